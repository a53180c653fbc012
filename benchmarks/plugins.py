"""The pendulum demo runs on the wall clock for 10 s, on a plug-in that wraps our own Gaussian
process. The peer is the built-in `gpr`. A tick is answered if an outside subscriber gets its state
and a command with the same stamp.
"""

from collections.abc import Iterator

from benchmarks._live import Window, live_graph, observe
from benchmarks._measure import Row
from learning_control.plants.pendulum import Pendulum
from support.plugins import TROUBLE

SECONDS = 10


def watch(model: str) -> tuple[Window, dict[str, str]]:
    """What a subscriber sees of the demo on `model`, and the feedforward node's figures."""
    with live_graph() as graph:
        demo = graph.demo("pendulum", f"--set=plugins={TROUBLE}", f"--set=model={model}")
        window = observe(graph, demo, Pendulum(), SECONDS)
        return window, graph.probe.status("/feedforward")


def run() -> Iterator[Row]:
    wrapped, figures = watch("OurGaussianProcess")
    built_in, _ = watch("gpr")
    rate = int(figures["model_rate_hz"])
    yield Row("Predictions a second", f"{rate}", target="1,000", met=rate == 1000)
    answered = f"{wrapped.answered:.2%}", f"{built_in.answered:.2%}"
    yield Row("Ticks answered", *answered, "≥ 99%", wrapped.answered >= 0.99)
    errors = f"{wrapped.tip_rms:.2f} mm", f"{built_in.tip_rms:.2f} mm"
    is_same = abs(wrapped.tip_rms / built_in.tip_rms - 1) <= 0.05
    yield Row("Tip error RMS", *errors, "the same, within 5%", is_same)
    yield Row("CPU", f"{wrapped.cpu:.0%}", f"{built_in.cpu:.0%}")
