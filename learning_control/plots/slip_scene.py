"""The SLIP as shapes. The view follows the body: it stays at x = 0 while the ground slides by."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.plants import slip_integrator as core
from learning_control.plants.slip import SlipRun
from learning_control.plots.shapes import BLACK, BLUE, GREEN, GREY, ORANGE, SKY, Shape, upright
from learning_control.tuning.gait_task import GaitTask
from learning_control.tuning.space import Point

# The extent of the scene in m, from the point of the ground under the body.
BEHIND = 2.2
AHEAD = 1.3
HEIGHT = 1.5

_TRACE_POINTS = 70  # one each 3 cm
_REST_SECONDS = 0.7  # at the end of a run, before it plays again
_LEG_COLOURS = (ORANGE, GREEN)
_SWINGING_OPACITY = 0.35  # of a leg that is in the air
_GROUND = Shape("ground", "box", np.array([[-BEHIND, -0.3, -0.04], [AHEAD, 0.3, 0.0]]), colour=GREY)
# A spring of unit length, as points (along, across): straight at both ends, and a zigzag between.
_COIL = np.column_stack(
    [[0, 0.3, *np.linspace(0.33, 0.72, 8), 0.75, 1], [0, 0, *[0.05, -0.05] * 4, 0, 0]]
)
_CAPTION = Shape("caption", "text", upright((0, HEIGHT)), 0.1, BLACK, text="No evaluation yet")


class GaitPlayback:
    """Plays one evaluated gait over and over.

    Attributes:
        caption: Names the evaluation that plays, and its result.
    """

    def __init__(self) -> None:
        self.caption = ""
        self._choice: Any = None
        self._run: SlipRun | None = None
        self._began: float | None = None

    def choose(
        self, task: GaitTask, number: int, point: Point, changes: tuple[float, float]
    ) -> None:
        """Play an evaluation from its start, unless it is the one that plays already.

        Args:
            task: The search's.
            number: Of the evaluation, from 1.
            point: Its parameters.
            changes: The shares by which the height and the speed at the start are disturbed.
        """
        choice = (task, number, point, changes)
        if choice == self._choice:
            return
        self._choice = choice
        self._run = task.run(point, *changes)
        self._began = None
        self.caption = f"Evaluation {number}: {self._run.gait}, {self._run.distance:.1f} m"

    def shapes(self, clock: float) -> list[Shape]:
        """The scene at `clock` seconds, counted from any origin."""
        if self._run is None:
            return [_CAPTION]
        if self._began is None:
            self._began = clock
        time = (clock - self._began) % (self._run.duration + _REST_SECONDS)
        return [*walker_shapes(self._run, time), replace(_CAPTION, text=self.caption)]


def walker_shapes(run: SlipRun, time: float) -> list[Shape]:
    """The body, its legs and its recent path at `time` s into `run`, over marked ground."""
    time = min(time, run.duration)
    times = run.nodes[:, core.TIME]
    distances = run.nodes[:, core.X]
    trace_start = np.interp(np.interp(time, times, distances) - BEHIND, distances, times)
    states, feet = run.sample(np.linspace(trace_start, time, _TRACE_POINTS))
    x, y = states[-1, :2]

    whole_metres = np.arange(math.ceil(x - BEHIND), x + AHEAD)
    marks = upright([(metre - x, -0.1) for metre in whole_metres])
    standing_feet = [(foot - x, 0.0) for foot in feet[-1] if not math.isnan(foot)]
    state = "fell" if run.fell and time == run.duration else f"{time:.1f} s"
    label = f"{x:.1f} m, {state}"
    return [
        _GROUND,
        Shape("metres", "spheres", marks, 0.05, BLACK),
        Shape("trace", "line", upright(states[:, :2] - (x, 0)), 0.012, SKY),
        *_legs(run, time, y, standing_feet),
        Shape("body", "spheres", upright((0.0, y)), 0.2, BLUE),
        Shape("distance", "text", upright((0, HEIGHT - 0.2)), 0.09, BLACK, text=label),
    ]


def _legs(
    run: SlipRun, time: float, height: float, standing_feet: list[tuple[float, float]]
) -> list[Shape]:
    """The legs that stand, and the one that is held out to land next."""
    feet = list(standing_feet)
    walker = run.walker
    if not standing_feet:
        feet.append((walker.run_reach, max(height - walker.run_height, 0.0)))
    elif len(standing_feet) == 1:
        feet.append((walker.walk_reach, max(height - walker.walk_height, 0.0)))

    # Each landing brings the other leg down, so counting them lets a leg keep its colour.
    landings = np.count_nonzero(run.touchdown_nodes[:, core.TIME] <= time)
    legs = []
    for index, foot in enumerate(feet):
        leg = (landings - len(standing_feet) + index) % 2
        spring = _spring(np.array([0.0, height]), np.array(foot))
        opacity = 1.0 if index < len(standing_feet) else _SWINGING_OPACITY
        legs.append(Shape(f"leg{leg + 1}", "line", spring, 0.018, _LEG_COLOURS[leg], opacity))
    return legs


def _spring(hip: Array, foot: Array) -> Array:
    along = foot - hip
    across = np.array([-along[1], along[0]]) / (np.hypot(*along) or 1.0)
    return upright(hip + _COIL @ np.array([along, across]))
