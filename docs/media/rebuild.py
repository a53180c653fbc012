"""Film each demo as it runs, and photograph the page: python docs/media/rebuild.py [NAME...]"""

import io
import os
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from PIL import Image

from learning_control.arrays import Array
from learning_control.nodes.client.graph import client_node
from learning_control.plots.animation import animate
from learning_control.plots.shapes import Shape
from learning_control.plots.style import draw_shapes, new_figure
from learning_control.storage.atomic import write_bytes
from learning_control.viewer.charts import curve_colours
from learning_control.viewer.feeds import CurveFeed, ReportFeed
from learning_control.viewer.scene_feed import SceneFeed
from learning_control.viewer.views import View, find_view

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "test"))

from support.browser import Tab, address_of, chromium  # noqa: E402
from support.ros import Graph  # noqa: E402

FPS = 12.5
# A scene in space is turned to be seen as on the page.
OBLIQUE = np.array([[0.8, 0.6, 0], [0, 0, 0], [-0.25, 0.33, 0.91]])


@dataclass(frozen=True)
class Script:
    """`changes` holds (node, parameter, value) by the second of the film at which each is made."""

    title: str
    seconds: float
    caption: str = ""
    lead_in: float = 0.0
    settings: tuple[str, ...] = ()
    changes: Mapping[float, tuple[str, str, Any]] = field(default_factory=dict)


SCRIPTS = {
    "pendulum": Script(
        "Learned torques bring the tip onto the path",
        7,
        "model: {model}",
        changes={-2.5: ("feedforward", "model", "none"), 3: ("feedforward", "model", "gpr")},
        lead_in=6,
    ),
    "robot": Script("An arm learns its payload and friction", 6.4, "model: {model}", lead_in=10.5),
    "arm": Script(
        "A direct inverse misses; a distal teacher does not",
        10,
        "{controller}",
        settings=("controller=direct", "arm_controller.dwell=0.6"),
        changes={5: ("arm_controller", "controller", "distal")},
    ),
    "slip": Script("Bayesian optimisation finds a gait", 7, settings=("slip_tuner.pace=2.5",)),
    "primitives": Script("Taught reaches, blended round an obstacle", 6, lead_in=4),
    "placing": Script("Each trial sets the glass down more gently", 11),
}
Frame = tuple[list[Shape], Mapping[str, str]]


def record(graph: Graph, demo: View, script: Script) -> tuple[list[Frame], list[Array]]:
    """Each frame's scene and figures, and the first plot's curves as (2, n) of time and value."""
    graph.demo(demo.name, *(f"--set={setting}" for setting in script.settings))
    with client_node("camera", "/") as node:
        scene, curves, reports = SceneFeed(node), CurveFeed(node), ReportFeed(node)
        curves.follow(demo.plots[0].curves)
        while not (shapes := scene.take(watched=True)):
            time.sleep(0.02)
        frames, due, start = [], dict(script.changes), time.monotonic() + script.lead_in
        for moment in np.arange(-script.lead_in, script.seconds, 1 / FPS):
            time.sleep(max(0.0, start + moment - time.monotonic()))
            for when in [when for when in due if when <= moment]:
                graph.probe.set(*due.pop(when))
            curves.poll()
            shapes = scene.take(watched=True) or shapes
            frames.append((shapes, reports.take()[0]))
        samples = [curves.recent(curve, script.seconds) for curve in demo.plots[0].curves]
    return frames[-round(script.seconds * FPS) :], [s + np.c_[[script.seconds, 0]] for s in samples]


def film(demo: View, script: Script, frames: list[Frame], samples: list[Array]) -> bytes:
    figure, (stage, chart) = new_figure(script.title, 1, 2, (6.2, 3.0))
    turn, plot = np.eye(3) if demo.planar else OBLIQUE, demo.plots[0]
    (x, _, z), half = turn @ demo.centre, 0.47 * demo.span
    stage.set(xlim=(x - half, x + half), ylim=(z - 0.85 * half, z + 0.85 * half), aspect="equal")
    stage.set_axis_off()
    looks = [
        {"color": colour, "ls": "--" if curve.dashed else "-", "label": curve.label}
        for curve, colour in zip(plot.curves, curve_colours(plot), strict=True)
    ]
    whole = [chart.plot(*curve, **look)[0] for curve, look in zip(samples, looks, strict=True)]
    chart.set(xlim=(0, script.seconds), xlabel="time (s)", ylabel=plot.label)
    chart.set_yscale("log" if plot.logarithmic else "linear")
    chart.set_ylim(chart.get_ylim())
    if len(whole) > 1:
        place = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "frameon": False}
        chart.legend(ncols=len(whole), fontsize=8, columnspacing=1, **place)
    for line in whole:
        line.remove()

    def staged(shape: Shape) -> Shape:
        legible = 0.042 * demo.span if shape.kind == "text" else 0.0
        return replace(shape, points=shape.points @ turn.T, size=max(shape.size, legible))

    def draw(number: int) -> list[Any]:
        shapes, figures = frames[number]
        artists = draw_shapes(stage, map(staged, shapes))
        caption = script.caption.format_map(figures) if figures else ""
        artists.append(stage.text(0, -0.08, caption, transform=stage.transAxes))
        for curve, look in zip(samples, looks, strict=True):
            artists += chart.plot(*curve[:, curve[0] <= (number + 1) / FPS], **look)
        return artists

    return animate(figure, draw, len(frames), FPS)


def photograph(graph: Graph) -> bytes:
    """The pendulum's page, just after a swap from none to gpr."""
    os.environ["BROWSER"] = "true"  # opens nothing
    demo = graph.command("demo", "pendulum", "--port=0")
    with chromium() as browser, Tab(browser, address_of(demo)) as tab:
        tab.wait_for_text("model gpr")
        for model in ("none", "gpr"):
            graph.probe.set("/feedforward", "model", model)
            tab.page.wait_for_timeout(7500)
        picture = Image.open(io.BytesIO(tab.page.screenshot()))
    picture.save(content := io.BytesIO(), "PNG", optimize=True)
    return content.getvalue()


def main() -> None:
    for name in sys.argv[1:] or [*SCRIPTS, "page"]:
        with TemporaryDirectory() as folder, Graph(Path(folder)) as graph:
            if name == "page":
                write_bytes(HERE / "page.png", photograph(graph))
                continue
            demo, script = find_view(name), SCRIPTS[name]
            recording = record(graph, demo, script)
        write_bytes(HERE / f"{name}.gif", film(demo, script, *recording))


if __name__ == "__main__":
    main()
