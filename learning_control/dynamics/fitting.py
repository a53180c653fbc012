"""From users' logs and options to a predictor, and a summary of how the fit went."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics import classic
from learning_control.dynamics.excitation import poorly_excited
from learning_control.dynamics.learning import Progress, learn
from learning_control.dynamics.predictor import Predictor
from learning_control.dynamics.residuals import LEARNERS
from learning_control.dynamics.rows import Rows
from learning_control.dynamics.scores import Scores
from learning_control.dynamics.urdf_bodies import UrdfBodies, shows_gravity
from learning_control.errors import InputError, choose
from learning_control.logs.checks import check_learnable, match_joints
from learning_control.logs.log import Log
from learning_control.logs.preparing import prepare
from learning_control.plants.urdf import UrdfRobot
from learning_control.regression.threads import one_thread
from learning_control.storage.atomic import PathLike

MAX_MODEL_JOINTS = 32
_MOST_ROWS = 20_000
_MOST_FEATURES = 20_000_000  # rows x joints x parameters, of which there are about 25 a joint


@dataclass(frozen=True)
class FitOptions:
    """The arguments of `InverseDynamics.fit`."""

    method: str
    urdf: PathLike | None
    classic: float | None
    includes_gravity: bool | None
    cutoff: float | None


@one_thread()
def fit_logs(
    given: Log | Sequence[Log], options: FitOptions, progress: Progress
) -> tuple[tuple[str, ...], bool, Predictor, dict[str, Any], Array | None]:
    """The joints' names, whether the torques include gravity, the predictor, the summary, and
    the scale of the effort.
    """
    method = choose(options.method, LEARNERS, "method")
    if options.classic is not None and options.urdf is not None:
        raise InputError("the classic settings use no URDF; leave out one of the two")
    logs = _checked(given, options.urdf)
    names = logs[0].names
    robot = None if options.urdf is None else UrdfRobot(options.urdf, names)
    prepared = [prepare(log, options.cutoff) for log in logs]
    gravity = options.includes_gravity is not False
    if options.classic is None:
        rows = Rows.of(prepared, min(_MOST_ROWS, _MOST_FEATURES // (25 * len(names) ** 2)))
        bodies = None
        if robot is not None:
            gravity = _gravity(options.includes_gravity, shows_gravity(robot, rows), logs[0].source)
            bodies = UrdfBodies(robot, gravity)
        predictor, scores = learn(rows, method, bodies, progress)
    else:
        rows = Rows.of(prepared, classic.CLASSIC_ROWS)
        predictor = classic.classic_predictor(rows, method, options.classic)
        errors = classic.leave_one_out_errors(rows, method, options.classic)
        variance = predictor.predict(rows.states)[1] + predictor.noise
        scores = Scores.of(rows.torque, rows.torque - errors, variance)
    progress("done", 1.0)
    summary = {
        "structure": "classic" if options.classic else predictor.structure.description()["kind"],
        "rows": sum(map(len, logs)),
        "rows_used": len(rows.states),
        "cutoff": min((one.cutoff for one in prepared if math.isfinite(one.cutoff)), default=None),
        "repairs": dict(sum((Counter(one.repairs.counts()) for one in prepared), Counter())),
        "held_out": scores.by_joint(names),
        "poorly_excited": poorly_excited(rows.states, names),
    }
    return names, gravity, predictor, summary, _common_effort_scale(logs)


def _common_effort_scale(logs: Sequence[Log]) -> Array | None:
    scale = logs[0].effort_scale
    return scale if all(np.array_equal(log.effort_scale, scale) for log in logs) else None  # type: ignore[arg-type]


def _gravity(declared: bool | None, shown: bool | None, source: str) -> bool:
    if declared is False and shown:  # a controller would add the URDF's gravity a second time
        raise InputError(f"{source}: its effort clearly includes gravity; leave out --no-gravity")
    return shown is not False if declared is None else bool(declared)


def _checked(given: Log | Sequence[Log], urdf: PathLike | None) -> list[Log]:
    """The logs with the same joints; those that only number them take the URDF's names."""
    logs: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
    if not all(isinstance(log, Log) for log in logs):
        raise InputError("fit takes a Log or a list of them; read a file with read_log(path)")
    logs = match_joints(logs)
    for log in logs:
        check_learnable(log)
    joints = len(logs[0].names)
    if joints > MAX_MODEL_JOINTS:
        raise InputError(
            f"{logs[0].source}: has {joints} joints, and a model takes {MAX_MODEL_JOINTS}; "
            "pick the arm's with --joints"
        )
    if urdf is not None and not logs[0].is_named:
        moving = UrdfRobot(urdf).names
        if not set(logs[0].names) <= set(moving):
            return match_joints(logs, moving)
    return logs
