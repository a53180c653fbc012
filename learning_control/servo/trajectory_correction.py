"""Correcting a whole trajectory, for an arm whose own controller plays it."""

import math

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.checks import matched
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.servo.filters import interpolated
from learning_control.servo.model import ServoModel

# Friction's correction turns within a few of these, so points must be about as close.
_STEP, _LONGEST_STEP = 0.01, 0.05  # s
_LONGEST_TRAJECTORY = 3600.0  # s
_LIMIT_SHARE = 2.0  # of the largest error in the model's log
_SPEED_SHARE = 1.05  # of the speed limit: a checked motion may be this fast between its points


def corrected_trajectory(model: ServoModel, plan: Log, limit: float | None = None) -> Log:
    """The trajectory to send in place of `plan`, with the same joints and the same duration.

    Corrections shrink where the model is unsure. If it has a URDF, they take no joint past its
    limits of position or speed. Joints that the model does not know are left as they are.

    Args:
        plan: Times and positions, and perhaps their rates. Points far apart are filled in.
        limit: The largest correction; by default twice the largest error in the model's log.
    """
    points = matched([_checked(plan)], model.names)[0].log.position
    _require_same_unit(model, points, plan.source)
    plan = _dense(plan.replace(effort=None, command=None))
    assert plan.time is not None
    wanted = matched([plan], model.names)[0].log.position
    largest = np.maximum(model.summary["largest_error"], model.summary["usual_error"])
    commands = model.commands(plan.time, wanted, _LIMIT_SHARE * largest if limit is None else limit)
    if robot := model.regressor.robot:
        lower, upper, speed, _ = robot.limits
        # A limit that the plan itself passes is not ours to enforce.
        lower, upper = np.minimum(lower, points.min(axis=0)), np.maximum(upper, points.max(axis=0))
        steps = np.outer(np.diff(plan.time), speed)
        commands = _within_speed(np.clip(commands, lower, upper), wanted, steps)

    position = plan.position.copy()
    is_named = set(model.names) <= set(plan.names)
    position[:, list(map(plan.names.index, model.names)) if is_named else slice(None)] = commands
    corrected = Log(position, time=plan.time, names=plan.names)
    # A controller joins the points by their rates, so those must be the new path's.
    values = position
    for rate in ("velocity", "acceleration"):
        values = np.gradient(values, plan.time, axis=0)
        if (given := getattr(plan, rate)) is not None:
            values[[0, -1]] = given[[0, -1]]
            corrected = corrected.replace(**{rate: values})
    return corrected


def _checked(plan: Log) -> Log:
    if plan.time is None or len(plan) < 2:
        raise InputError(f"{plan.source}: a trajectory needs times and at least two points")
    # A log can spare a row, but a plan that has lost a point is another motion.
    if lost := [note for note in plan.notes if "left out rows" in note or "cut off" in note]:
        raise InputError(f"{plan.source}: would lose a point ({lost[0]}); mend that row")
    columns = plan.time, *plan.replace(effort=None).quantities.values()
    if not all(np.isfinite(values).all() for values in columns):
        raise InputError(f"{plan.source}: has empty cells; give each point a value for each joint")
    if (np.diff(plan.time) <= 0).any():
        raise InputError(f"{plan.source}: its times must rise from each point to the next")
    if np.ptp(plan.time) > _LONGEST_TRAJECTORY:
        raise InputError(f"{plan.source}: lasts over an hour; check --time-unit, or cut it")
    return plan


def _dense(plan: Log) -> Log:
    """`plan`, on even steps if its points are too far apart to carry the corrections."""
    from scipy.interpolate import CubicHermiteSpline

    assert plan.time is not None
    if np.diff(plan.time).max() <= _LONGEST_STEP:
        return plan
    time = np.linspace(plan.time[0], plan.time[-1], math.ceil(np.ptp(plan.time) / _STEP) + 1)
    velocity = plan.velocity
    if velocity is None:
        velocity = _monotone_velocity(plan.time, plan.position)
    position = CubicHermiteSpline(plan.time, plan.position, velocity)(time)
    filled = {name: interpolated(time, plan.time, old) for name, old in plan.quantities.items()}
    return plan.replace(**filled | {"position": position, "time": time})


def _monotone_velocity(time: Array, position: Array) -> Array:
    """That which joins bare positions from rest to rest, and without overshoot."""
    from scipy.interpolate import PchipInterpolator

    velocity = np.asarray(PchipInterpolator(time, position)(time, 1))
    velocity[[0, -1]] = 0.0
    return velocity


def _require_same_unit(model: ServoModel, wanted: Array, source: str) -> None:
    """Degrees and radians differ 57 times, which no choice of poses explains."""
    logged, planned = model.reach.max(), np.abs(wanted).max()
    if planned > 10 * max(logged, 1.0) or (planned < math.tau and logged > 10 * math.tau):
        raise InputError(
            f"{source}: its positions reach {planned:.3g} and the model's {logged:.3g}, so their "
            "units differ; give --degrees to both or to neither"
        )


def _within_speed(commands: Array, wanted: Array, steps: Array) -> Array:
    """`commands`, with no step longer than `steps` (points - 1, joints) or than the plan's own."""
    longest = np.maximum(_SPEED_SHARE * steps, np.abs(np.diff(wanted, axis=0)))
    if (np.abs(np.diff(commands, axis=0)) <= longest).all():
        return commands
    limited = commands.copy()
    for row, step in enumerate(longest):
        limited[row + 1] = np.clip(commands[row + 1], limited[row] - step, limited[row] + step)
    return limited
