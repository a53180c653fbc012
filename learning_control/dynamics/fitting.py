"""From users' logs and options to a predictor, and a summary of how the fit went."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics import classic
from learning_control.dynamics.checks import (
    Match,
    ModelCheck,
    check_against_urdf,
    check_effort,
    matched_for_fit,
)
from learning_control.dynamics.excitation import poorly_excited
from learning_control.dynamics.learning import Progress, learn
from learning_control.dynamics.predictor import Predictor
from learning_control.dynamics.residuals import LEARNERS
from learning_control.dynamics.rows import Rows
from learning_control.dynamics.scores import Scores
from learning_control.dynamics.urdf_bodies import UrdfBodies, shows_gravity
from learning_control.errors import InputError, choose
from learning_control.logs.checks import check_learnable
from learning_control.logs.log import Log
from learning_control.logs.preparing import Prepared, prepare
from learning_control.plants.urdf import UrdfRobot
from learning_control.regression.threads import one_thread
from learning_control.storage.atomic import PathLike

MAX_MODEL_JOINTS = 32
_MOST_ROWS = 20_000
_REFERENCE_ROWS = 1000  # for a model that only has to tell one order of the joints from another
_MOST_FEATURES = 20_000_000  # rows x joints x parameters, of which there are about 25 a joint


@dataclass(frozen=True)
class FitOptions:
    """The arguments of `InverseDynamics.fit`."""

    method: str
    urdf: PathLike | None
    classic: float | None
    includes_gravity: bool | None
    cutoff: float | None
    check: bool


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
    urdf = None if options.urdf is None else UrdfRobot(options.urdf)
    matches = _learnable(given, urdf)
    logs, names = [match.log for match in matches], matches[0].log.names
    notes = [match.by_order for match in matches if match.by_order]
    robot = None if options.urdf is None else UrdfRobot(options.urdf, names)
    if options.check:
        for log in logs:
            check_effort(log)
    prepared = [prepare(log, options.cutoff) for log in logs]
    gravity = options.includes_gravity is not False
    if options.check and robot is None:
        _check_matches_by_order(matches, prepared, gravity)
    if options.classic is None:
        rows = Rows.of(prepared, min(_MOST_ROWS, _MOST_FEATURES // (25 * len(names) ** 2)))
        bodies = None
        if robot is not None:
            gravity = _gravity(options.includes_gravity, shows_gravity(robot, rows), logs[0].source)
            bodies = UrdfBodies(robot, gravity)
            if options.check:
                notes += check_against_urdf(robot, logs, prepared, options.includes_gravity)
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
        "checked": options.check,
        "notes": notes,
    }
    return names, gravity, predictor, summary, _common_effort_scale(logs)


def _common_effort_scale(logs: Sequence[Log]) -> Array | None:
    scale = logs[0].effort_scale
    return scale if all(np.array_equal(log.effort_scale, scale) for log in logs) else None  # type: ignore[arg-type]


def _gravity(declared: bool | None, shown: bool | None, source: str) -> bool:
    if declared is False and shown:  # a controller would add the URDF's gravity a second time
        raise InputError(f"{source}: its effort clearly includes gravity; leave out --no-gravity")
    return shown is not False if declared is None else bool(declared)


def _learnable(given: Log | Sequence[Log], urdf: UrdfRobot | None) -> list[Match]:
    """The logs with the same joints, if torques can be learned from each."""
    logs: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
    if not logs or not all(isinstance(log, Log) for log in logs):
        raise InputError("fit takes a Log or a list of them; read a file with read_log(path)")
    matches = matched_for_fit(logs, urdf)
    for match in matches:
        check_learnable(match.log)
    joints = len(matches[0].log.names)
    if joints > MAX_MODEL_JOINTS:
        raise InputError(
            f"{logs[0].source}: has {joints} joints, and a model takes {MAX_MODEL_JOINTS}; "
            "pick the arm's with --joints"
        )
    return matches


def _check_matches_by_order(
    matches: Sequence[Match], prepared: Sequence[Prepared], includes_gravity: bool
) -> None:
    """Without a URDF, hold the logs that were matched by order to a model of the others."""
    by_name = [one for match, one in zip(matches, prepared, strict=True) if not match.by_order]
    if len(by_name) == len(matches):
        return
    predictor, _ = learn(Rows.of(by_name, _REFERENCE_ROWS), "gpr", None, lambda *_: None)
    check = ModelCheck(predictor, matches[0].log.names, includes_gravity)
    for match, one in zip(matches, prepared, strict=True):
        if match.by_order:
            check.run(match.log, one)
