"""Correcting a whole trajectory, for an arm whose own controller plays it."""

import math

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.checks import matched
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.servo.model import ServoModel
from learning_control.servo.motion import interpolated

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
    points, plan = plan, _dense(_checked(plan))
    assert plan.time is not None
    wanted = matched([plan], model.names)[0].log.position
    _require_same_unit(model, wanted, plan.source)
    largest = np.maximum(model.summary["largest_error"], model.summary["usual_error"])
    commands = model.commands(plan.time, wanted, _LIMIT_SHARE * largest if limit is None else limit)
    if robot := model.regressor.robot:
        lower, upper, speed, _ = robot.limits
        given = matched([points], model.names)[0].log.position  # which may lie past a limit
        commands = np.clip(
            commands, np.minimum(lower, given.min(0)), np.maximum(upper, given.max(0))
        )
        commands = _within_speed(commands, wanted, np.outer(np.diff(plan.time), speed))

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
    plan = plan.replace(effort=None, command=None)
    if not all(np.isfinite(values).all() for values in (plan.time, *plan.quantities.values())):
        raise InputError(f"{plan.source}: has empty cells; give each point a value for each joint")
    assert plan.time is not None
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
    # Bare positions are joined as the nodes join them: from rest to rest, and without overshoot.
    velocity = (
        _monotone_velocity(plan.time, plan.position) if plan.velocity is None else plan.velocity
    )
    position = CubicHermiteSpline(plan.time, plan.position, velocity)(time)
    rates = {
        name: interpolated(time, plan.time, values) for name, values in plan.quantities.items()
    }
    return plan.replace(**rates | {"position": position, "time": time})


def _monotone_velocity(time: Array, position: Array) -> Array:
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
