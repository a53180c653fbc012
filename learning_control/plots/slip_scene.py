"""The SLIP as shapes. The view follows the body: it stays at x = 0 while the ground slides by."""

import math

import numpy as np

from learning_control.arrays import Array
from learning_control.plants import slip_integrator as core
from learning_control.plants.slip import SlipRun
from learning_control.plots.shapes import BLACK, BLUE, GREEN, GREY, ORANGE, SKY, Shape, upright

BEHIND, AHEAD, HEIGHT = 2.2, 1.3, 1.5  # m of the scene around the body's place on the ground
_TRACE_POINTS = 70
_GROUND = Shape("ground", "box", np.array([[-BEHIND, -0.3, -0.04], [AHEAD, 0.3, 0.0]]), colour=GREY)
# A spring of unit length: (along, across).
_COIL = np.column_stack(
    [[0, 0.3, *np.linspace(0.33, 0.72, 8), 0.75, 1], [0, 0, *[0.05, -0.05] * 4, 0, 0]]
)


def walker_shapes(run: SlipRun, time: float) -> list[Shape]:
    """The body, its legs and its recent path at `time`, over ground marked every metre."""
    time = min(time, run.duration)
    nodes = run.nodes
    x = np.interp(time, nodes[:, core.TIME], nodes[:, core.X])
    since = np.interp(x - BEHIND, nodes[:, core.X], nodes[:, core.TIME])
    states, feet = run.sample(np.linspace(since, time, _TRACE_POINTS))
    x, y = states[-1, :2]
    body = np.array([0.0, y])
    metres = np.arange(math.ceil(x - BEHIND), x + AHEAD) - x
    marks = upright(np.column_stack([metres, np.full_like(metres, -0.1)]))
    shapes = [
        _GROUND,
        Shape("metres", "spheres", marks, 0.05, BLACK),
        Shape("trace", "line", upright(states[:, :2] - (x, 0)), 0.012, SKY),
    ]
    # Each landing brings the other leg down, so a leg keeps its colour.
    landed = np.count_nonzero(run.touchdown_nodes[:, core.TIME] <= time)
    standing = [(foot - x, 0.0) for foot in feet[-1] if not math.isnan(foot)]
    walker = run.walker
    reach, drop = (
        (walker.walk_reach, walker.walk_height)
        if standing
        else (walker.run_reach, walker.run_height)
    )
    for order, foot in enumerate([*standing, (reach, max(y - drop, 0.0))][:2]):
        leg = (landed - len(standing) + order) % 2
        look = 0.018, (ORANGE, GREEN)[leg], 1.0 if order < len(standing) else 0.35
        shapes.append(Shape(f"leg{leg + 1}", "line", _spring(body, np.array(foot)), *look))
    state = "fell" if run.fell and time == run.duration else f"{time:.1f} s"
    return [
        *shapes,
        Shape("body", "spheres", upright(body), 0.2, BLUE),
        Shape(
            "distance", "text", upright((0, HEIGHT - 0.2)), 0.09, BLACK, text=f"{x:.1f} m, {state}"
        ),
    ]


def _spring(hip: Array, foot: Array) -> Array:
    along = foot - hip
    across = np.array([-along[1], along[0]]) / (np.hypot(*along) or 1.0)
    return upright(hip + _COIL @ np.array([along, across]))
