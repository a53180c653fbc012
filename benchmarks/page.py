"""`learning-control demo pendulum` runs with its page, on the default model. A tick is answered if
the simulator got the command for it in time, as it counts on /diagnostics over 20 s. To keep the
browser's own load out, one run opens the page's websocket with a client that takes every message,
as a browser does, and draws nothing; the nodes and the page's server do all their work. Another run
has headless Chromium on the same cores, drawing the 3D view in software. Start-up runs from the
command to the first slow sample of the state that is 0.01 rad from the first; it is the slowest of
the three runs. For the Panda, `demo robot` runs with its URDF and meshes, the page is open in the
same way, and the count begins once the meshes have been sent.
"""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any, NamedTuple

import psutil

from benchmarks._measure import Row

SECONDS = 20


class Trial(NamedTuple):
    start_up: float
    answered: float
    rate: float
    page_load: float


def panda_arguments() -> list[str]:
    from learning_control.plants.example_robots import example_robot

    panda = example_robot("panda")
    return ["robot", f"--urdf={panda.urdf}", f"--set=joints={','.join(panda.joints)}"]


def trial(watcher: Any, panda: bool = False) -> Trial:
    """`watcher(address)` opens the page, as a context manager. With None, no page is served."""
    from sensor_msgs.msg import JointState

    from benchmarks._live import live_graph
    from support.browser import address_of
    from support.ros import wait_until

    with live_graph() as graph, ExitStack() as stack:
        probe = graph.probe
        states = probe.watch(JointState, "/plot/actual")
        began = time.monotonic()
        arguments = panda_arguments() if panda else ["pendulum"]
        simulator = f"/{arguments[0]}_simulator"
        demo = graph.command("demo", *arguments, "--port=0" if watcher else "--headless")
        wait_until(
            lambda: states and abs(states[-1].position[0] - states[0].position[0]) > 0.01, 60
        )
        start_up = time.monotonic() - began
        if watcher:
            client = stack.enter_context(watcher(address_of(demo)))
            wait_until(lambda: probe.node.count_subscribers("/markers"), 60, "drawing")
        probe.wait_for_status("/feedforward", "gpr", "model", 120)
        if panda:
            client.wait_for_text("/solid arm 11/0")
        pages = [p for p in psutil.Process(demo.child.pid).children() if "view" in p.cmdline()]

        def counts() -> list[float]:
            probe.wait_for_status(simulator, "True", "simulated")
            status = probe.status(simulator)
            busy = sum(sum(page.cpu_times()[:2]) for page in pages)
            return [time.monotonic(), int(status["ticks"]), int(status["answered"]), busy]

        first = counts()
        time.sleep(SECONDS - 0.5)
        span, ticks, answered, busy = (b - a for a, b in zip(first, counts(), strict=True))
    return Trial(start_up, answered / ticks, answered / span, busy / span)


def run() -> Iterator[Row]:
    os.environ["BROWSER"] = "true"  # opens nothing
    from support.bare_client import BareClient
    from support.browser import Tab, chromium

    headless, served = trial(None), trial(BareClient)
    with chromium() as browser:
        drawn = trial(lambda address: Tab(browser, address))

    def ticks(found: Trial) -> str:
        return f"{found.answered:.2%} ({found.rate:.0f} a second)"

    yield Row("Ticks answered, no page", ticks(headless))
    met = served.answered >= 0.99 and served.rate >= 990
    yield Row("Ticks answered, page open", ticks(served), target="≥ 99%", met=met)
    yield Row("The same, with a browser that draws in software", ticks(drawn))
    yield Row("CPU of the page's server", f"{served.page_load:.0%} of a core")
    meshes = trial(BareClient, panda=True)
    met = meshes.answered >= 0.99 and meshes.rate >= 990
    yield Row("Ticks answered, with a Panda's meshes", ticks(meshes), target="≥ 99%", met=met)
    yield Row("CPU of the page's server, with those", f"{meshes.page_load:.0%} of a core")
    slowest = max(found.start_up for found in (headless, served, drawn))
    yield Row("From the command to motion", f"{slowest:.1f} s", target="≤ 5 s", met=slowest <= 5)
