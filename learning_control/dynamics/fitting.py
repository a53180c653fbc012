"""From users' logs and options to a predictor, and a summary of how the fit went."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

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
from learning_control.dynamics.gravity import shows_gravity
from learning_control.dynamics.identification import Progress, identify
from learning_control.dynamics.predictor import Predictor
from learning_control.dynamics.residuals import LEARNERS
from learning_control.dynamics.rows import Rows, Selection
from learning_control.dynamics.scores import Scores
from learning_control.dynamics.urdf_bodies import UrdfBodies
from learning_control.errors import InputError, choose
from learning_control.logs.checks import check_learnable
from learning_control.logs.log import Log
from learning_control.logs.preparing import Prepared, prepare
from learning_control.plants.description import is_text, read_description, read_source
from learning_control.plants.urdf import UrdfRobot
from learning_control.regression.threads import one_thread
from learning_control.storage.atomic import PathLike

MAX_MODEL_JOINTS = 32
_MOST_ROWS = 20_000
_SAMPLE_ROWS = 500  # kept in the model, to show what its logs covered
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


class Fitted(NamedTuple):
    """The fields of an `InverseDynamics`."""

    names: tuple[str, ...]
    method: str
    includes_gravity: bool
    predictor: Predictor
    summary: dict[str, Any]
    effort_scale: Array | None
    urdf: str | None
    urdf_source: str | None
    sample: Rows


@one_thread()
def fit_logs(given: Log | Sequence[Log], options: FitOptions, progress: Progress) -> Fitted:
    """Match and check the logs, prepare them, and learn from them."""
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
        selection = Selection(prepared, min(_MOST_ROWS, _MOST_FEATURES // (25 * len(names) ** 2)))
        rows = selection.rows()
        bodies = None
        if robot is not None:
            gravity = _gravity(options.includes_gravity, shows_gravity(robot, rows), logs[0].source)
            bodies = UrdfBodies(robot, gravity)
            if options.check:
                notes += check_against_urdf(robot, logs, prepared, options.includes_gravity)
        predictor, scores = identify(selection, method, bodies, progress)
    else:
        rows = Rows.of(prepared, classic.CLASSIC_ROWS)
        predictor = classic.classic_predictor(rows, method, options.classic)
        errors = classic.leave_one_out_errors(rows, method, options.classic)
        variance = predictor.predict(rows.states)[1] + predictor.noise
        scores = Scores.of(rows.torque, rows.torque - errors, variance)
    progress("done", 1.0)
    summary = {
        "structure": "classic" if options.classic else predictor.structure.kind,
        "rows": sum(map(len, logs)),
        "rows_used": len(rows.states),
        "cutoff": min((one.cutoff for one in prepared if math.isfinite(one.cutoff)), default=None),
        "repairs": dict(sum((Counter(one.repairs.counts()) for one in prepared), Counter())),
        "held_out": scores.by_joint(names),
        "poorly_excited": poorly_excited(rows.states, names),
        "checked": options.check,
        "notes": notes,
    }
    text = source = None
    if options.urdf is not None and predictor.structure.kind == "urdf":
        text, source = read_description(options.urdf), read_source(options.urdf)
        summary["urdf"] = None if is_text(options.urdf) else str(Path(options.urdf).resolve())
    scale, sample = _common_effort_scale(logs), rows.thinned(_SAMPLE_ROWS)
    return Fitted(names, method, gravity, predictor, summary, scale, text, source, sample)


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
    predictor, _ = identify(Selection(by_name, _REFERENCE_ROWS), "gpr", None, lambda *_: None)
    check = ModelCheck(predictor, matches[0].log.names, includes_gravity)
    for match, one in zip(matches, prepared, strict=True):
        if match.by_order:
            check.run(match.log, one)
