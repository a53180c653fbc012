"""The correction of a whole trajectory, for an arm whose own controller plays it."""

import math

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.checks import matched
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.servo.filters import pchip
from learning_control.servo.model import ServoModel

# Friction's correction turns within a few of these steps, so points must be about as close.
_STEP = 0.01  # s, between points that are filled in
_LONGEST_STEP = 0.05  # s, between points that are kept
_LONGEST_TRAJECTORY = 3600.0  # s; a longer one probably has its time in milliseconds
_LIMIT_SHARE = 2.0  # of the largest error in the model's log, as a plan may be brisker than that
_SPEED_SHARE = 1.05  # of the speed limit: a checked motion may be this fast between its points
_UNIT_RATIO = 10  # degrees and radians differ 57 times, and no choice of poses by this much


def corrected_trajectory(model: ServoModel, plan: Log, limit: float | None = None) -> Log:
    """Make the trajectory to send in place of a plan, so that the arm follows the plan.

    Corrections shrink where the model is unsure. If it has a URDF, they take no joint past its
    limits of position or speed. Joints that the model does not know are left as they are.

    Args:
        model: That of the arm's servos.
        plan: Times and positions, and perhaps their rates. Points far apart are filled in.
        limit: The largest correction, in the model's unit. By default it is twice the largest
            error in the model's log.

    Returns:
        A trajectory with the same joints, rates and duration.

    Raises:
        InputError: The plan is incomplete, lacks one of the model's joints, or has another unit.
    """
    _check_plan(plan)
    points = _positions_for(model, plan)
    _require_same_unit(model, points, plan.source)
    plan = _dense(plan.replace(effort=None, command=None))
    assert plan.time is not None
    wanted = _positions_for(model, plan)
    largest = np.maximum(model.summary["largest_error"], model.summary["usual_error"])
    commands = model.commands(plan.time, wanted, _LIMIT_SHARE * largest if limit is None else limit)
    if robot := model.regressor.robot:
        # A limit that the plan itself passes is not ours to enforce.
        lower = np.minimum(robot.limits.lower, points.min(axis=0))
        upper = np.maximum(robot.limits.upper, points.max(axis=0))
        steps = np.outer(np.diff(plan.time), robot.limits.velocity)
        commands = _within_speed(np.clip(commands, lower, upper), wanted, steps)

    position = plan.position.copy()
    if set(model.names) <= set(plan.names):
        position[:, [plan.names.index(name) for name in model.names]] = commands
    else:  # they were matched by order
        position[:] = commands
    return _with_new_rates(position, plan)


def _positions_for(model: ServoModel, plan: Log) -> Array:
    """The plan's positions (points, joints) of the model's joints, in their order."""
    (match,) = matched([plan], model.names)
    return match.log.position


def _with_new_rates(position: Array, plan: Log) -> Log:
    """A trajectory through `position` with the rates that `plan` has, and with its own at the ends.

    A controller joins the points by their rates, so those must be the new path's.
    """
    assert plan.time is not None
    corrected = Log(position, time=plan.time, names=plan.names)
    values = position
    for rate in ("velocity", "acceleration"):
        values = np.gradient(values, plan.time, axis=0)
        if (given := getattr(plan, rate)) is not None:
            values[[0, -1]] = given[[0, -1]]
            corrected = corrected.replace(**{rate: values})
    return corrected


def _check_plan(plan: Log) -> None:
    if plan.time is None or len(plan) < 2:
        raise InputError(f"{plan.source}: a trajectory needs times and at least two points")
    # A log can spare a row, but a plan that has lost a point is another motion.
    if lost := [note for note in plan.notes if "left out" in note]:
        raise InputError(f"{plan.source}: would lose a point ({lost[0]}); mend that row")
    columns = plan.time, *plan.replace(effort=None).quantities.values()
    if not all(np.isfinite(values).all() for values in columns):
        raise InputError(f"{plan.source}: has empty cells; give each point a value for each joint")
    if (np.diff(plan.time) <= 0).any():
        raise InputError(f"{plan.source}: its times must rise from each point to the next")
    if np.ptp(plan.time) > _LONGEST_TRAJECTORY:
        raise InputError(f"{plan.source}: lasts over an hour; check --time-unit, or cut it")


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
    filled = {name: pchip(time, plan.time, old) for name, old in plan.quantities.items()}
    return plan.replace(**filled | {"position": position, "time": time})


def _monotone_velocity(time: Array, position: Array) -> Array:
    """The velocity (points, joints) that joins positions from rest to rest, without overshoot."""
    from scipy.interpolate import PchipInterpolator

    velocity = np.asarray(PchipInterpolator(time, position)(time, 1))
    velocity[[0, -1]] = 0.0
    return velocity


def _require_same_unit(model: ServoModel, wanted: Array, source: str) -> None:
    """Refuse a plan in degrees for a model in radians, and the other way round."""
    logged = model.reach.max()
    planned = np.abs(wanted).max()
    is_too_large = planned > _UNIT_RATIO * max(logged, 1.0)
    is_too_small = planned < math.tau and logged > _UNIT_RATIO * math.tau
    if is_too_large or is_too_small:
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
