"""Film or photograph each demo as it runs: python docs/media/rebuild.py [NAME...]"""

import io
import os
import sys
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil
from PIL import Image

from learning_control.arrays import Array
from learning_control.nodes.client import client_node
from learning_control.nodes.runtime.messages import nanoseconds
from learning_control.plots import Shape, animate, draw_shapes, encode_gif, new_figure
from learning_control.storage.atomic import write_bytes
from learning_control.viewer import CurveFeed, DiagnosticsFeed, SceneFeed, View, find_view
from learning_control.viewer.charts import curve_colours

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "test"))

from support.browser import Tab, address_of, chromium  # noqa: E402
from support.ros import Graph, wait_until  # noqa: E402

FPS = 12.5  # a GIF counts in hundredths of a second, and this is eight of them
SLIDE_SECONDS = 2.5
PATIENCE_SECONDS = 300  # for one stage of a story, on a slow machine
LANDED_GAP = 0.003  # m, within which a glass looks set down
LEAST_TEXT_SIZE = 0.042  # of the scene's span, which can still be read in a small film


@dataclass(frozen=True)
class Script:
    """How one planar demo is filmed.

    Attributes:
        title: Above the film.
        seconds: Its length.
        caption: A template for figures of /diagnostics, shown under the scene.
        lead_in: For how many seconds the demo runs before the film begins.
        settings: Given to `demo` with --set.
        changes: (node, parameter, value), by the second of the film at which each is made.
    """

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
    "arm": Script(
        "A direct inverse misses; a distal teacher does not",
        10,
        "{controller}",
        settings=("controller=direct", "arm_controller.dwell=0.6"),
        changes={5: ("arm_controller", "controller", "distal")},
    ),
    "slip": Script("Bayesian optimisation finds a gait", 9, settings=("slip_tuner.pace=9",)),
    "primitives": Script("Taught reaches, blended round an obstacle", 6, lead_in=4),
    "placing": Script("The first trial feels for the table; the next ones know it", 14),
}
Frame = tuple[list[Shape], Mapping[str, str]]


def record(graph: Graph, demo: View, script: Script) -> tuple[list[Frame], list[Array]]:
    """Each frame's scene and figures, and the first plot's curves as (2, n) of time and value."""
    graph.demo(demo.name, *(f"--set={setting}" for setting in script.settings))
    with client_node("camera", "/") as node:
        scene = SceneFeed(node)
        curves = CurveFeed(node)
        reports = DiagnosticsFeed(node)
        curves.follow(demo.time_plots[0].curves)
        while not (shapes := scene.take(is_watched=True)):
            time.sleep(0.02)
        frames = []
        due = dict(script.changes)
        start = time.monotonic() + script.lead_in
        for moment in np.arange(-script.lead_in, script.seconds, 1 / FPS):
            time.sleep(max(0.0, start + moment - time.monotonic()))
            for when in [when for when in due if when <= moment]:
                graph.probe.set(*due.pop(when))
            curves.poll()
            shapes = scene.take(is_watched=True) or shapes
            frames.append((shapes, reports.take().figures))
        samples = [curves.recent(curve, script.seconds) for curve in demo.time_plots[0].curves]
    for times, _ in samples:
        times += script.seconds  # from the start of the film, and not before its end
    return frames[-round(script.seconds * FPS) :], samples


def film(demo: View, script: Script, frames: list[Frame], samples: list[Array]) -> bytes:
    """A GIF of what `record` gave: the scene on the left, and the curves on the right."""
    figure, (stage, chart) = new_figure(script.title, 1, 2, (6.2, 3.0))
    plot = demo.time_plots[0]
    x, _, z = demo.centre
    half = 0.47 * demo.span
    stage.set(xlim=(x - half, x + half), ylim=(z - 0.85 * half, z + 0.85 * half), aspect="equal")
    stage.set_axis_off()
    looks = [
        {"color": colour, "ls": "--" if curve.dashed else "-", "label": curve.label}
        for curve, colour in zip(plot.curves, curve_colours(plot), strict=True)
    ]
    # The whole curves are drawn once to fix the axes and the legend, and are then taken away.
    whole = [chart.plot(*curve, **look)[0] for curve, look in zip(samples, looks, strict=True)]
    chart.set(xlim=(0, script.seconds), xlabel="time (s)", ylabel=plot.label)
    chart.set_yscale("log" if plot.logarithmic else "linear")
    chart.set_ylim(chart.get_ylim())
    if len(whole) > 1:
        place = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "frameon": False}
        chart.legend(ncols=len(whole), fontsize=8, columnspacing=1, **place)
    for line in whole:
        line.remove()

    def legible(shape: Shape) -> Shape:
        if shape.kind != "text":
            return shape
        return replace(shape, size=max(shape.size, LEAST_TEXT_SIZE * demo.span))

    def draw(number: int) -> list[Any]:
        shapes, figures = frames[number]
        artists = draw_shapes(stage, map(legible, shapes))
        caption = script.caption.format_map(figures) if figures else ""
        artists.append(stage.text(0, -0.08, caption, transform=stage.transAxes))
        for curve, look in zip(samples, looks, strict=True):
            artists += chart.plot(*curve[:, curve[0] <= (number + 1) / FPS], **look)
        return artists

    return animate(figure, draw, len(frames), FPS)


def let_time_pass(graph: Graph, seconds: float) -> None:
    """Wait by the nodes' clock, which in lockstep runs more slowly than the wall's."""

    def now() -> float:
        return nanoseconds(graph.probe.diagnostics[-1].header.stamp) / 1e9

    end = now() + seconds
    wait_until(lambda: now() >= end, PATIENCE_SECONDS)


def workcell_story(tab: Tab, graph: Graph) -> Iterator[None]:
    """Like the next two, it works the page and yields whenever there is something to see."""

    def press(button: str, outcome: str, linger: float = 0.0) -> None:
        tab.press(button)
        tab.wait_for_text(outcome, seconds=PATIENCE_SECONDS)
        let_time_pass(graph, linger)

    press("Enable", "The arm sags")
    press("Excite", "lags behind", 12)
    yield
    press("Learn", "mmnow: model gpr", 4)
    yield
    press("Push", "has stopped", 1)
    yield
    press("Guide", "The arm floats")
    press("Record", "Recording")
    with tab.holding("tool") as move:
        for place in ((-0.05, -0.15), (-0.25, -0.15), (-0.25, 0.05)):
            move(place)
            let_time_pass(graph, 2)
    yield
    press("Teach", "A primitive, in green")
    press("Play", "plays what you showed", 4)
    yield
    tab.wait_for_text("The motion has been played", seconds=PATIENCE_SECONDS)
    press("Place", "Trial 2: the arm has learned")
    scene = SceneFeed(graph.probe.node, "/workcell/markers")
    wait_until(lambda: LANDED_GAP < glass_gap(scene) < np.inf, PATIENCE_SECONDS)
    wait_until(lambda: glass_gap(scene) < LANDED_GAP, PATIENCE_SECONDS)
    yield


def glass_gap(scene: SceneFeed) -> float:
    """How far the glass is above the table, in m; infinite while nothing new is drawn."""
    heights = {part.name: part.points[:, 2] for part in scene.take(is_watched=True) or ()}
    if not {"glass", "table"} <= heights.keys():
        return np.inf
    return float(heights["glass"].min() - heights["table"].max())


def robot_story(tab: Tab, graph: Graph) -> Iterator[None]:
    tab.wait_for_text("mmnow: as launched")
    yield
    tab.wait_for_text("mmnow: model gpr", seconds=120)
    yield


def pendulum_story(tab: Tab, graph: Graph) -> Iterator[None]:
    tab.wait_for_text("mmnow: as launched")
    graph.probe.set("/feedforward", "model", "gpr")
    tab.wait_for_text("mmnow: model gpr", seconds=120)
    time.sleep(3)
    yield


# For each file: the arguments of `demo`, and what is done on its page.
STORIES = {
    "workcell.gif": (("workcell", "--robot=panda", "--set=lockstep=true"), workcell_story),
    "robot.gif": (("robot", "--set=feedforward.collect=20"), robot_story),
    "page.png": (("pendulum", "--set=model=none"), pendulum_story),
}


def photograph(graph: Graph, file: str) -> bytes:
    """The page at each point of a story: as a picture, or as slides."""
    os.environ["BROWSER"] = "true"  # opens nothing
    arguments, story = STORIES[file]
    pictures = []
    demo = graph.command("demo", *arguments, "--port=0")
    with chromium() as browser, Tab(browser, address_of(demo), draft=True) as tab:
        (server,) = (p for p in psutil.Process(demo.child.pid).children() if "view" in p.cmdline())
        tab.wait_for_text("Now:")
        tab.page.wait_for_function("!document.body.innerText.includes('Read-only')")
        for _ in story(tab, graph):
            server.suspend()  # software rendering needs a while to draw all of one moment
            pictures.append(Image.open(io.BytesIO(tab.screenshot())).convert("RGB"))
            server.resume()
    if file.endswith(".gif"):
        return encode_gif(pictures, 1 / SLIDE_SECONDS, shaded=True)
    content = io.BytesIO()
    pictures[0].save(content, "PNG", optimize=True)
    return content.getvalue()


def main() -> None:
    photographed = {Path(file).stem: file for file in STORIES}
    for name in sys.argv[1:] or [*photographed, *SCRIPTS]:
        with (
            TemporaryDirectory() as folder,
            Graph(Path(folder), limit=10 * PATIENCE_SECONDS) as graph,
        ):
            if file := photographed.get(name):
                write_bytes(HERE / file, photograph(graph, file))
                continue
            demo = find_view(name)
            script = SCRIPTS[name]
            recording = record(graph, demo, script)
        write_bytes(HERE / f"{name}.gif", film(demo, script, *recording))


if __name__ == "__main__":
    main()
