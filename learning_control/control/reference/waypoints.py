"""Trajectories from users' waypoints: those of a message, or of a file."""

from collections.abc import Callable, Sequence

import numpy as np

from learning_control.arrays import Array, finite
from learning_control.control.trajectory import Trajectory, at_rest
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.storage.atomic import PathLike

_RESTING_SPEED = 0.02  # rad/s; a planner's last point has rounding errors, and a log's has noise
_RUN_UP_SECONDS = 0.3  # to reach the speed with which a log begins, and to stop after its end
_OVERSHOOT = 1e-3  # rad, by which a spline may pass the points of a file
_SAME_POSITION = 1e-3  # rad; a joint that moves less from one point to the next is waiting
_SHORTEST_JOIN = 0.1  # s, to reach a trajectory that is already under way
_SHORTEST_STEP = 1e-6  # s; two times that are closer count as the same


def require_valid(waypoints: Log) -> None:
    """Raise InputError unless `waypoints` are finite, have rising times and end at rest."""
    assert waypoints.time is not None
    for name, values in waypoints.quantities.items():
        finite(values, name)
    if len(waypoints) > 1:
        _rising_from_zero(waypoints.time)
    if waypoints.velocity is not None and np.abs(waypoints.velocity[-1]).max() > _RESTING_SPEED:
        raise InputError("the trajectory ends in motion; give its last point zero velocity")


def starting_from(state: Array, waypoints: Log) -> Trajectory:
    """The trajectory from a present state through waypoints, to rest at the last.

    Waypoints that are positions alone are joined without overshoot.

    Args:
        state: q, qd and qdd at time 0, (3, joints).
        waypoints: Positions at times after 0, perhaps with velocities and accelerations.

    Raises:
        InputError: Unless the waypoints are finite, have rising times and end at rest.
    """
    require_valid(waypoints)
    assert waypoints.time is not None
    time = _rising_from_zero(np.append(0.0, waypoints.time))
    position = np.vstack([state[0], waypoints.position])
    if waypoints.velocity is None:
        knots = _monotone_knots(time, position)
    else:
        velocity = np.vstack([state[1], waypoints.velocity])
        if waypoints.acceleration is None:
            acceleration = np.gradient(velocity, time, axis=0)
        else:
            acceleration = np.vstack([state[2], waypoints.acceleration])
        knots = np.stack([position, velocity, acceleration], axis=1)
        # A plan sets off with a step in acceleration. Waiting for it must not wind the arm back.
        has_waited = (np.abs(np.diff(position, axis=0)) < _SAME_POSITION) & (velocity[1:] == 0)
        knots[1:, 2][has_waited] = 0.0
    knots[0] = state
    knots[-1] = at_rest(knots[-1, 0])
    return Trajectory.through(time, knots)


def joining(state: Array, motion: Trajectory, elapsed: float) -> tuple[Trajectory, Trajectory]:
    """Join a motion that is already under way, at its first knot that leaves time for that.

    Args:
        state: The present q, qd and qdd, (3, joints).
        motion: The motion to join.
        elapsed: How long ago it began, in s.

    Returns:
        The new first piece alone, and the whole trajectory that starts with it.
    """
    knot = int(motion.time.searchsorted(elapsed + _SHORTEST_JOIN))
    knot = min(knot, len(motion.time) - 1)
    shortest = min(motion.duration, _SHORTEST_JOIN)
    seconds = max(motion.time[knot] - elapsed, shortest)
    first = Trajectory.through(np.array([0.0, seconds]), np.array([state, motion.knots[knot]]))
    rest = Trajectory(motion.time[knot:] - motion.time[knot], motion.coefficients[knot:])
    return first, first.then(rest)


def read_motion(
    path: PathLike, names: Sequence[str], read: Callable[[PathLike], Log] | None = None
) -> Trajectory:
    """The positions in any log, with a run-up and a run-out where it does not rest at its ends.

    Args:
        path: The log.
        names: The joints, in the order that is wanted.
        read: Reads the file in place of `read_log`, as with the user's options.

    Raises:
        InputError: If the log has no times, a gap in them, or other joints.
    """
    from learning_control.logs.preparing import prepare
    from learning_control.logs.reading import read_log

    log = (read or read_log)(path)
    if log.time is None:
        raise InputError(f"{path}: has no times, which a trajectory needs; add a time column")
    if sorted(log.names) != sorted(names):
        raise InputError(
            f"{path}: has joints {', '.join(log.names)}; give one for {', '.join(names)}"
        )
    log, *later = prepare(log).stretches
    if later:
        raise InputError(f"{path}: has a gap in time, which cannot be followed; cut the file there")
    assert log.time is not None
    order = [log.names.index(name) for name in names]
    try:
        time = _rising_from_zero(log.time)
        position = finite(log.position[:, order], "position")
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return _from_rest_to_rest(_through_samples(time, position))


def _from_rest_to_rest(motion: Trajectory) -> Trajectory:
    """Add a run-up and a run-out where they are needed. Each goes at half the speed, on average."""
    first, last = motion.knots[0], motion.knots[-1]
    if np.abs(first[1]).max() > _RESTING_SPEED:
        start = at_rest(first[0] - first[1] * _RUN_UP_SECONDS / 2)
        run_up = Trajectory.through(np.array([0.0, _RUN_UP_SECONDS]), np.array([start, first]))
        motion = run_up.then(motion)
    if np.abs(last[1]).max() > _RESTING_SPEED:
        end = last[0] + last[1] * _RUN_UP_SECONDS / 2
        motion = motion.then(Trajectory.easing(last, end, _RUN_UP_SECONDS))
    return motion


def _rising_from_zero(time: Array) -> Array:
    if len(time) < 2:
        raise InputError("a trajectory needs times and at least two points")
    if not np.all(np.diff(finite(time, "time")) > _SHORTEST_STEP):
        raise InputError("a trajectory's times must rise from each point to the next")
    return time - time[0]


def _through_samples(time: Array, position: Array) -> Trajectory:
    """A cubic spline, unless the samples are so few that it would swing out between them."""
    from scipy.interpolate import CubicSpline

    spline = CubicSpline(time, position)
    middle = spline((time[1:] + time[:-1]) / 2)
    lowest = np.minimum(position[:-1], position[1:])
    highest = np.maximum(position[:-1], position[1:])
    if np.abs(middle - np.clip(middle, lowest, highest)).max() > _OVERSHOOT:
        return Trajectory.through(time, _monotone_knots(time, position))
    return Trajectory.through(time, np.stack([position, spline(time, 1), spline(time, 2)], axis=1))


def _monotone_knots(time: Array, position: Array) -> Array:
    """(samples, 3, joints), at rest at both ends, such that no piece leaves its ends' range.

    Each inner point gets the rates of the parabola through it and its neighbours. They are then
    cut until the Bézier points of both its pieces lie between those pieces' ends: a piece of h
    seconds that leaves p with v and a has the points p + v h / 5 and p + 2 v h / 5 + a h² / 20.
    """
    spans = np.diff(time)[:, None]
    steps = np.diff(position, axis=0)
    before, after = spans[:-1], spans[1:]
    slope_in, slope_out = steps[:-1] / before, steps[1:] / after
    velocity = (after * slope_in + before * slope_out) / (before + after)
    acceleration = 2 * (slope_out - slope_in) / (before + after)

    # 2 v h / 5 may not pass the next point, and the velocity is zero where the joint turns round.
    fastest = 5 / 2 * np.minimum(np.abs(slope_in), np.abs(slope_out))
    velocity = np.where(slope_in * slope_out > 0, np.clip(velocity, -fastest, fastest), 0.0)
    # Nor may 2 v h / 5 + a h² / 20: in the piece after the point, and backward in the one before.
    for span, step in ((after, steps[1:]), (-before, -steps[:-1])):
        bounds = np.array([np.minimum(step, 0.0), np.maximum(step, 0.0)])
        lowest, highest = 20 * (bounds - 2 / 5 * velocity * span) / span**2
        acceleration = np.clip(acceleration, lowest, highest)

    knots = np.zeros((len(time), 3, position.shape[1]))
    knots[:, 0] = position
    knots[1:-1, 1] = velocity
    knots[1:-1, 2] = acceleration
    return knots
