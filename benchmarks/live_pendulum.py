"""The pendulum demo runs on the course's 501 rows, at normal priority, while another process
subscribes to its states, references and commands. A tick is answered if that subscriber gets its
state and a command with the same stamp. The peer is the same nodes with timers and callbacks on
rclpy's `SingleThreadedExecutor`. CPU is in percent of one core. Online learning is judged on the
task's 2 s that begin 3 s after the payload is added, against the 2 s before it.
"""

import sys
from collections.abc import Iterator

from benchmarks._live import live_graph, observe, rms
from benchmarks._measure import OUTSIDE_DATA, ROOT, Row
from learning_control.nodes.demos import find_demo
from learning_control.nodes.demos.plans import plan_demo
from learning_control.plants.pendulum import Pendulum

DATA = f"feedforward.data={OUTSIDE_DATA / 'course' / 'doublependulumdata.mat'}"


def run() -> Iterator[Row]:
    with live_graph() as graph:
        ours = observe(graph, graph.demo("pendulum", "--set", DATA), Pendulum(), 60)
        timing = graph.probe.status("/pendulum_simulator")
    with live_graph() as graph:
        (line,) = plan_demo(find_demo("pendulum"), assignments=[DATA]).lines.values()
        peer = graph.start(sys.executable, ROOT / "benchmarks" / "_stock_executor.py", *line)
        stock = observe(graph, peer, Pendulum(), 20)
    with live_graph() as graph:
        demo = graph.demo("pendulum", "--set", DATA, "--processes", "4")
        apart = observe(graph, demo, Pendulum(), 20)

    on_rate = abs(ours.rate - 1000) <= 2
    yield Row(
        "Commands a second, 60 s", f"{ours.rate:.1f}", f"{stock.rate:.0f}", "1,000 ± 2", on_rate
    )
    answered = f"{ours.answered:.2%}", f"{stock.answered:.0%}"
    yield Row("Ticks answered", *answered, "≥ 99.9%", ours.answered >= 0.999)
    late = int(timing["late_ticks"]) / int(timing["loop_ticks"])
    yield Row("Ticks begun over 1 ms late; the worst", f"{late:.2%}; {timing['worst_late_ms']} ms")
    yield Row("CPU", f"{ours.cpu:.0%}", f"{stock.cpu:.0%}", "≤ half", ours.cpu <= stock.cpu / 2)
    growth = ours.memory_growth
    yield Row("Memory growth", f"{growth:.1f} MB", "", "flat (< 1 MB)", growth < 1)
    tips = f"{ours.tip_rms:.2f} mm", f"{stock.tip_rms:.1f} mm"
    yield Row("Tip error RMS, one process", *tips, "≤ 1.5 mm", ours.tip_rms <= 1.5)
    yield Row(
        "The same, four processes", f"{apart.tip_rms:.2f} mm", "", "≤ 5 mm", apart.tip_rms <= 5
    )
    yield Row("Four processes: answered; CPU", f"{apart.answered:.2%}; {apart.cpu:.0%}")
    yield from _online()


def _online() -> Iterator[Row]:
    with live_graph() as graph:
        demo = graph.demo("pendulum", "--set", DATA)
        before = observe(graph, demo, Pendulum(), 2)
        graph.probe.set("/feedforward", "online", True)
        learning = observe(graph, demo, Pendulum(), 2)
        graph.probe.set("/pendulum_simulator", "payload", 1.0)
        after = observe(graph, demo, Pendulum(), 5, settle=0)
    late = rms(after.tip_errors[3000:])
    yield Row(
        "Online: tip error offline; online; 3 s after 1 kg is added",
        f"{before.tip_rms:.2f}; {learning.tip_rms:.2f}; {late:.2f} mm",
        "",
        "≤ twice the earlier",
        late <= 2 * learning.tip_rms,
    )
    yield Row("Online: ticks answered", f"{after.answered:.2%}", "", "all", after.answered == 1)
