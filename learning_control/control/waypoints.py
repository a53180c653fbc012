"""Motions from users' waypoints: a trajectory message, or a file."""

from collections.abc import Sequence

import numpy as np
from scipy.interpolate import CubicSpline

from learning_control.arrays import Array, finite
from learning_control.control.motion import Motion, at_rest
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.plants.plant import Plant
from learning_control.storage.atomic import PathLike

_STILL = 0.02  # rad/s
_RUN_UP_SECONDS = 0.3


def through(waypoints: Log, ends: str = "clamped") -> Motion:
    """Pass through `waypoints`. Rates that they lack come from a cubic spline with those `ends`."""
    if waypoints.time is None or len(waypoints) < 2:
        raise InputError("a trajectory needs times and at least two points")
    time, position = finite(waypoints.time, "time"), finite(waypoints.position, "position")
    if not np.all(np.diff(time) > 1e-6):
        raise InputError("a trajectory's times must rise from each point to the next")
    time = time - time[0]
    velocity, acceleration = waypoints.velocity, waypoints.acceleration
    if velocity is None:
        spline = CubicSpline(time, position, bc_type=ends)
        velocity, acceleration = spline(time, 1), spline(time, 2)
    elif acceleration is None:
        acceleration = np.gradient(velocity, time, axis=0)
        acceleration[[0, -1]] = 0.0
    return Motion(time, finite(np.stack([position, velocity, acceleration], axis=1), "each rate"))


def starting_from(state: Array, waypoints: Log) -> Motion:
    """From `state` (3, joints) of (q, qd, qdd) at time 0 through `waypoints`, to rest."""
    given = (waypoints.position, waypoints.velocity, waypoints.acceleration)
    rows = [None if b is None else np.vstack([a, b]) for a, b in zip(state, given, strict=True)]
    motion = through(Log(rows[0], rows[1], rows[2], time=np.append(0.0, waypoints.time)))  # type: ignore[arg-type]
    knots = motion.knots
    if np.abs(knots[-1, 1]).max() > _STILL:
        raise InputError("the trajectory ends in motion; give its last point zero velocity")
    knots[0], knots[-1] = state, at_rest(knots[-1, 0])
    return Motion(motion.time, knots)


def read_motion(path: PathLike, names: Sequence[str]) -> Motion:
    """The positions in any log, with a run-up and a run-out where it does not rest at its ends."""
    from learning_control.logs.preparing import prepare
    from learning_control.logs.reading import read_log

    log = read_log(path)
    if log.time is None:
        raise InputError(f"{path}: has no times, which a trajectory needs; add a time column")
    if sorted(log.names) != sorted(names):
        raise InputError(
            f"{path}: has joints {', '.join(log.names)}; give one for {', '.join(names)}"
        )
    log, *later = prepare(log).stretches
    if later:
        raise InputError(f"{path}: has a gap in time, which cannot be followed; cut the file there")
    order = [log.names.index(name) for name in names]
    try:
        motion = through(Log(log.position[:, order], time=log.time), ends="not-a-knot")
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    (first, last), span = motion.knots[[0, -1]], np.array([0.0, _RUN_UP_SECONDS])
    if np.abs(first[1]).max() > _STILL:
        run_up = Motion(span, np.stack([at_rest(first[0] - first[1] * span[1] / 2), first]))
        motion = run_up.then(motion)
    if np.abs(last[1]).max() > _STILL:
        run_out = Motion(span, np.stack([last, at_rest(last[0] + last[1] * span[1] / 2)]))
        motion = motion.then(run_out)
    return motion


def check_torque(motion: Motion, plant: Plant, limit: Array) -> None:
    """Refuse a motion whose hardest knots need more than `limit` (joints,) in N m."""
    hardest = np.abs(motion.knots[:, 1:]).argmax(axis=0).ravel()
    needed = np.abs(plant.torque(*motion.knots[hardest].transpose(1, 0, 2))).max(axis=0)
    if np.any(needed > limit):
        joint = int(np.argmax(needed / limit))
        raise InputError(
            f"{plant.names[joint]} would need {needed[joint]:.3g} N m, over its limit of "
            f"{limit[joint]:.3g}; make the motion slower or smoother"
        )
