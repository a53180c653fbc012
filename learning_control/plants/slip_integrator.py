"""Taylor-series integration of the SLIP, with events found on each step's own polynomial.

Written once, on plain floats: numba compiles it where it is installed. It is one file
because numba's cache does not notice a change to a function that is called from another.

A node is (t, x, y, vx, vy, old foot, new foot, event). A foot is its place on the ground, or NaN
in the air; a lone stance foot is the old one. The event is the one that led to the node.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from learning_control.arrays import Array

Function = TypeVar("Function", bound=Callable[..., Any])
Series = list[float]
Node = tuple[float, float, float, float, float, float, float, float]

TIME, X, Y, VX, VY, OLD_FOOT, NEW_FOOT, EVENT = range(8)
STATE = slice(X, VY + 1)
NO_EVENT, LANDING, SECOND_FOOT, OLD_LIFTS, NEW_LIFTS, TAKE_OFF = range(6)
GROUND, BACKWARD, DISTANCE_CAP, TIME_CAP = range(6, 10)

TERMS = 20
TOLERANCE = 2e-11  # m/s, the size of a step's last terms
LONGEST_STEP = 1.0  # s


class Walker(NamedTuple):
    """In SI units. A foot lands `reach` ahead of the body when that falls through `height`."""

    stiffness_per_mass: float
    rest_length: float
    gravity: float
    walk_height: float
    walk_reach: float
    run_height: float
    run_reach: float


try:
    from numba import njit
except ImportError:
    njit = None


def compiled(function: Function) -> Function:
    return njit(cache=True, nogil=True, error_model="numpy")(function) if njit else function


def _workspace() -> Any:
    """Room for eight series: numba is fastest on an array, and Python on lists."""
    series = np.zeros((8, TERMS + 1))
    return series if njit else series.tolist()


def integrate(walker: Walker, node: Node, limits: tuple[float, float, int]) -> Array:
    """The nodes (n, 8) of all steps from `node`, to a fall or a limit on x, t or transitions."""
    return _integrate(walker, node, limits, _workspace())


def states_after(walker: Walker, node: Node, delays: Array) -> Array:
    """States (n, 4) at `delays` after `node`, all within the step that starts there."""
    series = _workspace()
    _expand(walker, node, series)
    return delays[:, None] ** np.arange(TERMS) @ np.asarray(series)[:4, :TERMS].T


@compiled
def _integrate(
    walker: Walker, node: Node, limits: tuple[float, float, int], series: list[Series]
) -> Array:
    max_distance, max_time, max_transitions = limits
    nodes = [node]
    transitions = 0
    while node[EVENT] < GROUND and transitions < max_transitions:
        _expand(walker, node, series)
        step, event = _step_size(series[2], series[3]), NO_EVENT
        if step >= max_time - node[TIME]:
            step, event = max_time - node[TIME], TIME_CAP
        step, event = _first_event(walker, node, series, max_distance, step, event)
        node = _advance(walker, node, series, step, event)
        nodes.append(node)
        transitions += event != NO_EVENT
    return np.array(nodes)


@compiled
def _expand(walker: Walker, node: Node, series: list[Series]) -> None:
    """Fill `series` with the coefficients of x, y, vx, vy, then of l² and 1/l for each leg.

    Each foot f adds (k/m)(l0/l - 1)(x - f, y) to the acceleration.
    """
    x, y, vx, vy = series[0], series[1], series[2], series[3]
    x[0], y[0], vx[0], vy[0] = node[X], node[Y], node[VX], node[VY]
    for k in range(TERMS):
        ax, ay = 0.0, -walker.gravity if k == 0 else 0.0
        for leg, foot in enumerate((node[OLD_FOOT], node[NEW_FOOT])):
            if math.isnan(foot):
                break
            square, inverse = series[4 + 2 * leg], series[5 + 2 * leg]
            x[0] = node[X] - foot
            product = power = along = up = 0.0
            for j in range(k + 1):
                product += x[j] * x[k - j] + y[j] * y[k - j]
            square[k] = product
            for j in range(k):  # the recurrence of square ** -0.5
                power += (k + j) * square[k - j] * inverse[j]
                along += inverse[j] * x[k - j]
                up += inverse[j] * y[k - j]
            inverse[k] = -power / (2 * k * square[0]) if k else 1 / math.sqrt(product)
            spring, rest = walker.stiffness_per_mass, walker.rest_length
            ax += spring * (rest * (along + inverse[k] * x[0]) - x[k])
            ay += spring * (rest * (up + inverse[k] * y[0]) - y[k])
        share = 1 / (k + 1)
        x[k + 1], y[k + 1] = vx[k] * share, vy[k] * share
        vx[k + 1], vy[k + 1] = ax * share, ay * share
    x[0] = node[X]


@compiled
def _step_size(vx: Series, vy: Series) -> float:
    step = LONGEST_STEP
    for k in (TERMS - 2, TERMS - 1):
        size = abs(vx[k]) + abs(vy[k])
        if size * step**k > TOLERANCE:
            step = (TOLERANCE / size) ** (1 / k)
    return step


@compiled
def _first_event(
    walker: Walker, node: Node, series: list[Series], max_distance: float, step: float, event: int
) -> tuple[float, int]:
    """The time and kind of the earliest event before `step`, or else `step` and `event`."""
    flight, double = math.isnan(node[OLD_FOOT]), not math.isnan(node[NEW_FOOT])
    rest_square = walker.rest_length**2
    # Whether it can happen now, the event, its series, the level crossed, 1 if from above.
    for possible, kind, index, level, side in (
        (flight, LANDING, 1, walker.run_height, 1.0),
        (not flight and not double, SECOND_FOOT, 1, walker.walk_height, 1.0),
        (not flight, OLD_LIFTS if double else TAKE_OFF, 4, rest_square, -1.0),
        (double, NEW_LIFTS, 6, rest_square, -1.0),
        (True, GROUND, 1, 0.0, 1.0),
        (not flight, BACKWARD, 2, 0.0, 1.0),
        (True, DISTANCE_CAP, 0, max_distance, -1.0),
    ):
        if possible:
            gap = side * (series[index][0] - level)
            if kind > SECOND_FOOT:  # only a touchdown must come from strictly above
                gap = max(gap, 1e-300)
            time = _closing_time(gap, side, series[index], step)
            if time < step:
                step, event = time, kind
    return step, event


@compiled
def _closing_time(gap: float, side: float, series: Series, limit: float) -> float:
    """When g(t) = gap + side (series(t) - series(0)) first falls through zero, or `limit`.

    With |g''| bounded, each stride is one within which no such root can lie. So the briefest
    crossing is found, and a simple root is approached as fast as by Newton's method.
    """
    reach = curvature = 0.0
    for k in range(TERMS - 1, 1, -1):
        reach = reach * limit + abs(series[k])
        curvature = curvature * limit + k * (k - 1) * abs(series[k])
    if abs(gap) > (abs(series[1]) + reach * limit) * limit:
        return limit
    curvature += 1e-12
    time, value, slope = 0.0, gap, side * series[1]
    while True:
        was_open = value > 0
        away = slope if was_open else -slope
        root = math.sqrt(slope * slope + 2 * curvature * abs(value))
        stride = (away + root) / curvature if away >= 0 else 2 * abs(value) / (root - away)
        time += max(stride, slope / curvature, 1e-15)
        if not time < limit:
            return limit
        mean_rate = bend = 0.0
        for k in range(TERMS - 1, 0, -1):
            bend = bend * time + mean_rate
            mean_rate = mean_rate * time + series[k]
        value, slope = gap + side * mean_rate * time, side * (mean_rate + bend * time)
        if was_open and value <= 0:
            return time


@compiled
def _advance(walker: Walker, node: Node, series: list[Series], step: float, event: int) -> Node:
    x, y = _value(series[0], step), _value(series[1], step)
    vx, vy = _value(series[2], step), _value(series[3], step)
    old, new = node[OLD_FOOT], node[NEW_FOOT]
    # Heights are set exactly, so that equal angles cannot put both feet down at once.
    if event == LANDING:
        y, old = walker.run_height, x + walker.run_reach
    elif event == SECOND_FOOT:
        y, new = walker.walk_height, x + walker.walk_reach
    elif event == NEW_LIFTS:
        new = math.nan
    elif event in (OLD_LIFTS, TAKE_OFF):
        old, new = new, math.nan
    return node[TIME] + step, x, y, vx, vy, old, new, float(event)


@compiled
def _value(series: Series, time: float) -> float:
    total = 0.0
    for k in range(TERMS - 1, -1, -1):
        total = total * time + series[k]
    return total
