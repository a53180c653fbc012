"""Taylor-series integration of the SLIP, with events found on each step's own polynomial.

It is written on plain floats and tuples, so that numba can compile it where that is installed. It
must stay one file, because numba's cache misses a change to a function in another file.

A run is a list of nodes, one for the start and one for the end of each step:

    (time, x, y, vx, vy, old foot, new foot, event)

A foot is its x on the ground, or NaN in the air. In single stance, the standing foot is the old
one. The event is the one that ended the step.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from learning_control.arrays import Array

try:
    from numba import njit
except ImportError:
    njit = None

_Function = TypeVar("_Function", bound=Callable[..., Any])
Series = list[float]
"""The coefficients of a polynomial in the time since a node, from the constant term upward."""
Node = tuple[float, float, float, float, float, float, float, float]

# The columns of a node.
TIME, X, Y, VX, VY, OLD_FOOT, NEW_FOOT, EVENT = range(8)
STATE = slice(X, VY + 1)

# The events. Their order matters: touchdowns, then lifts, then those that end a run.
NO_EVENT = 0
LANDING = 1  # from flight to single stance
SECOND_FOOT = 2  # from single to double stance
OLD_LIFTS = 3  # from double to single stance
NEW_LIFTS = 4  # likewise, but back onto the old foot
TAKE_OFF = 5  # from single stance to flight
GROUND = 6  # y has reached zero
BACKWARD = 7  # vx has reached zero
DISTANCE_CAP = 8
TIME_CAP = 9
FIRST_ENDING = GROUND

# The rows of the table of series: the state, and for each leg l² followed by 1/l.
_X_ROW, _Y_ROW, _VX_ROW, _VY_ROW = range(4)
_OLD_LEG_ROW = 4
_NEW_LEG_ROW = 6
_ROWS = 8

_TERMS = 20  # with so many, a stance takes only a few steps
_TOLERANCE = 2e-11  # m/s, for a step's last terms; energy then drifts by under a billionth
_LONGEST_STEP = 1.0  # s; flight is an exact parabola, so the tolerance sets no step there

# The direction in which a series crosses the level of an event.
_FALLING = 1.0
_RISING = -1.0
# The search for a crossing.
_BARELY_OPEN = 1e-300  # a gap that is positive, but closes at once if it shrinks at all
_LEAST_CURVATURE = 1e-12  # it divides by this, which is zero for a straight line
_SHORTEST_STRIDE = 1e-15  # s; about the rounding of the time, which must still advance


class Walker(NamedTuple):
    """The constants of a `Slip` in SI units.

    A foot lands `reach` ahead of the body at the moment when the body falls through `height`.
    """

    stiffness_per_mass: float
    rest_length: float
    gravity: float
    walk_height: float
    walk_reach: float
    run_height: float
    run_reach: float


def integrate(
    walker: Walker, node: Node, max_distance: float, max_time: float, max_transitions: int
) -> Array:
    """Integrate from `node` until a fall or a limit.

    Args:
        walker: The model's constants.
        node: The start.
        max_distance: The x at which to stop, in m.
        max_time: The time at which to stop, in s.
        max_transitions: The number of touchdowns and lifts after which to stop.

    Returns:
        The nodes (n, 8), beginning with `node`.
    """
    return _integrate(
        walker, node, float(max_distance), float(max_time), max_transitions, _empty_series()
    )


def states_after(walker: Walker, node: Node, delays: Array) -> Array:
    """The states (n, 4) at `delays` (n,) s after `node`, all within the step that starts there."""
    series = _empty_series()
    _expand(walker, node, series)
    powers = delays[:, None] ** np.arange(_TERMS)
    return powers @ np.asarray(series)[: _VY_ROW + 1, :_TERMS].T


def _compiled(function: _Function) -> _Function:
    return njit(cache=True, nogil=True, error_model="numpy")(function) if njit else function


def _empty_series() -> Any:
    """The table of series. numba is fastest on an array, and plain Python on lists."""
    series = np.zeros((_ROWS, _TERMS + 1))
    return series if njit else series.tolist()


@_compiled
def _integrate(
    walker: Walker,
    node: Node,
    max_distance: float,
    max_time: float,
    max_transitions: int,
    series: list[Series],
) -> Array:
    nodes = [node]
    transitions = 0
    while node[EVENT] < FIRST_ENDING and transitions < max_transitions:
        _expand(walker, node, series)
        step = _step_size(series[_VX_ROW], series[_VY_ROW])
        event = NO_EVENT
        if step >= max_time - node[TIME]:
            step = max_time - node[TIME]
            event = TIME_CAP
        step, event = _first_event(walker, node, series, max_distance, step, event)
        node = _advance(walker, node, series, step, event)
        nodes.append(node)
        if event != NO_EVENT:
            transitions += 1
    return np.array(nodes)


@_compiled
def _expand(walker: Walker, node: Node, series: list[Series]) -> None:
    """Fill `series` with the Taylor coefficients at `node`, one order k at a time.

    With x counted from a standing foot, that foot's leg adds to the acceleration

        (stiffness / mass) (rest_length u - 1) (x, y),  where u = s^(-1/2) and s = x² + y².

    The coefficients of a product are (a b)_k = Σ_j a_j b_(k-j). Those of u follow from
    2 s u' = -s' u, which gives u_k = -Σ_(j<k) (k + j) s_(k-j) u_j / (2 k s_0).
    """
    x, y = series[_X_ROW], series[_Y_ROW]
    vx, vy = series[_VX_ROW], series[_VY_ROW]
    x[0], y[0] = node[X], node[Y]
    vx[0], vy[0] = node[VX], node[VY]
    for k in range(_TERMS):
        ax = 0.0
        ay = -walker.gravity if k == 0 else 0.0
        for foot, row in ((node[OLD_FOOT], _OLD_LEG_ROW), (node[NEW_FOOT], _NEW_LEG_ROW)):
            if math.isnan(foot):
                break
            s, u = series[row], series[row + 1]
            x[0] = node[X] - foot  # only the constant term depends on where x is counted from

            s_k = 0.0
            for j in range(k + 1):
                s_k += x[j] * x[k - j] + y[j] * y[k - j]
            s[k] = s_k

            # The three sums over the known terms of u share one loop, which is faster.
            u_sum = ux_k = uy_k = 0.0
            for j in range(k):
                u_sum += (k + j) * s[k - j] * u[j]
                ux_k += u[j] * x[k - j]
                uy_k += u[j] * y[k - j]
            u[k] = 1 / math.sqrt(s_k) if k == 0 else -u_sum / (2 * k * s[0])
            ux_k += u[k] * x[0]
            uy_k += u[k] * y[0]

            ax += walker.stiffness_per_mass * (walker.rest_length * ux_k - x[k])
            ay += walker.stiffness_per_mass * (walker.rest_length * uy_k - y[k])

        # Integrating a term of order k gives one of order k + 1.
        factor = 1 / (k + 1)
        x[k + 1], y[k + 1] = vx[k] * factor, vy[k] * factor
        vx[k + 1], vy[k + 1] = ax * factor, ay * factor
    x[0] = node[X]


@_compiled
def _step_size(vx: Series, vy: Series) -> float:
    """The longest step in s that keeps the last two terms small. One could vanish by symmetry."""
    step = _LONGEST_STEP
    for k in (_TERMS - 2, _TERMS - 1):
        size = abs(vx[k]) + abs(vy[k])
        if size * step**k > _TOLERANCE:
            step = (_TOLERANCE / size) ** (1 / k)
    return step


@_compiled
def _first_event(
    walker: Walker, node: Node, series: list[Series], max_distance: float, step: float, event: int
) -> tuple[float, int]:
    """The time and kind of the earliest event before `step`, or else `step` and `event`."""
    in_flight = math.isnan(node[OLD_FOOT])
    on_both_feet = not math.isnan(node[NEW_FOOT])
    on_one_foot = not in_flight and not on_both_feet
    rest_squared = walker.rest_length**2
    # Whether the phase allows it, the event, the series that crosses a level, and how it does.
    for is_possible, kind, row, level, direction in (
        (in_flight, LANDING, _Y_ROW, walker.run_height, _FALLING),
        (on_one_foot, SECOND_FOOT, _Y_ROW, walker.walk_height, _FALLING),
        (on_one_foot, TAKE_OFF, _OLD_LEG_ROW, rest_squared, _RISING),
        (on_both_feet, OLD_LIFTS, _OLD_LEG_ROW, rest_squared, _RISING),
        (on_both_feet, NEW_LIFTS, _NEW_LEG_ROW, rest_squared, _RISING),
        (True, GROUND, _Y_ROW, 0.0, _FALLING),
        (not in_flight, BACKWARD, _VX_ROW, 0.0, _FALLING),
        (True, DISTANCE_CAP, _X_ROW, max_distance, _RISING),
    ):
        if is_possible:
            gap = direction * (series[row][0] - level)
            # A touchdown must come from strictly above. Other events may start at their level, as
            # a leg does that has just landed.
            if kind > SECOND_FOOT:
                gap = max(gap, _BARELY_OPEN)
            time = _closing_time(gap, direction, series[row], step)
            if time < step:
                step, event = time, kind
    return step, event


@_compiled
def _closing_time(gap: float, direction: float, series: Series, limit: float) -> float:
    """The time at which g first falls through zero, or `limit` if it does not before then.

        g(t) = gap + direction (series(t) - series(0))

    With |g''| bounded, each stride is one within which no such root can lie. So the briefest
    crossing is found, and a simple root is approached as fast as by Newton's method.
    """
    # Bounds within the limit, by Horner's rule: on the terms above the first over t², and on |g''|.
    higher_terms = curvature = 0.0
    for k in range(_TERMS - 1, 1, -1):
        higher_terms = higher_terms * limit + abs(series[k])
        curvature = curvature * limit + k * (k - 1) * abs(series[k])
    largest_change = (abs(series[1]) + higher_terms * limit) * limit
    if abs(gap) > largest_change:
        return limit
    curvature += _LEAST_CURVATURE

    time = 0.0
    value = gap
    slope = direction * series[1]
    while True:
        was_open = value > 0
        # g cannot reach zero before |g| + opening t - curvature t² / 2 does. The two forms of that
        # root are equal, and each avoids a cancellation.
        opening = slope if was_open else -slope
        radical = math.sqrt(slope * slope + 2 * curvature * abs(value))
        if opening >= 0:
            stride = (opening + radical) / curvature
        else:
            stride = 2 * abs(value) / (radical - opening)
        still_rising = slope / curvature  # for so long, g cannot fall at all
        time += max(stride, still_rising, _SHORTEST_STRIDE)
        if not time < limit:  # written so that NaN ends the search too
            return limit

        # Horner's rule for (series(t) - series(0)) / t, and for its derivative.
        mean_rate = mean_rate_slope = 0.0
        for k in range(_TERMS - 1, 0, -1):
            mean_rate_slope = mean_rate_slope * time + mean_rate
            mean_rate = mean_rate * time + series[k]
        value = gap + direction * mean_rate * time
        slope = direction * (mean_rate + mean_rate_slope * time)
        if was_open and value <= 0:
            return time


@_compiled
def _advance(walker: Walker, node: Node, series: list[Series], step: float, event: int) -> Node:
    """The node `step` s after `node`, with the feet as `event` leaves them."""
    x, y = _value(series[_X_ROW], step), _value(series[_Y_ROW], step)
    vx, vy = _value(series[_VX_ROW], step), _value(series[_VY_ROW], step)
    old_foot, new_foot = node[OLD_FOOT], node[NEW_FOOT]
    # Heights are set exactly, so that equal angles cannot put both feet down at once.
    if event == LANDING:
        y = walker.run_height
        old_foot = x + walker.run_reach
    elif event == SECOND_FOOT:
        y = walker.walk_height
        new_foot = x + walker.walk_reach
    elif event == NEW_LIFTS:
        new_foot = math.nan
    elif event in (OLD_LIFTS, TAKE_OFF):
        old_foot = new_foot
        new_foot = math.nan
    return node[TIME] + step, x, y, vx, vy, old_foot, new_foot, float(event)


@_compiled
def _value(series: Series, time: float) -> float:
    """The polynomial at `time`, by Horner's rule."""
    total = 0.0
    for k in range(_TERMS - 1, -1, -1):
        total = total * time + series[k]
    return total
