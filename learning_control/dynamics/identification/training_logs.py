"""Users' logs made ready for a fit: matched to each other and to a URDF, checked, and smoothed."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.checks import (
    Match,
    ModelCheck,
    check_against_urdf,
    check_effort,
    matched_for_fit,
)
from learning_control.dynamics.dataset import RowSelection
from learning_control.dynamics.identification.model_selection import identify
from learning_control.dynamics.rigid_body import UrdfBodies
from learning_control.dynamics.rigid_body.gravity import shows_gravity
from learning_control.errors import InputError
from learning_control.logs.checks import check_learnable
from learning_control.logs.log import Log
from learning_control.logs.preparing import prepare
from learning_control.plants.urdf import UrdfRobot
from learning_control.storage.atomic import PathLike

MAX_MODEL_JOINTS = 32  # a humanoid's; with more, too few rows fit in the memory below
_MOST_ROWS = 20_000  # more take longer, and hardly change a few hundred parameters
_MOST_ROWS_BY_SQUARED_JOINTS = 800_000  # the features' memory grows as rows times joints squared
_REFERENCE_ROWS = 1000  # for a model that only has to tell one order of the joints from another


class TrainingLogs:
    """The logs of one fit. The arguments are those of `InverseDynamics.fit`.

    Raises:
        InputError: A log cannot be learned from, or fails a check.

    Attributes:
        logs: With the same joints in the same order.
        names: Those joints.
        is_checked: Whether the logs were checked against physics.
        prepared: What `prepare` made of each.
        selection: The rows to learn from.
        includes_gravity: As it was declared, or else as the URDF shows it.
        bodies: Those of the URDF, if there is one.
        notes: What was decided or found unusual, a sentence each.
    """

    def __init__(
        self,
        given: Log | Sequence[Log],
        urdf: PathLike | None,
        includes_gravity: bool | None,
        cutoff: float | None,
        check: bool,
    ) -> None:
        matches = _matched_logs(given, None if urdf is None else UrdfRobot(urdf))
        self.logs = [match.log for match in matches]
        self.names = self.logs[0].names
        self.is_checked = check
        self.notes = [match.by_order for match in matches if match.by_order]
        robot = None if urdf is None else UrdfRobot(urdf, self.names)
        if check:
            for log in self.logs:
                self.notes += check_effort(log)
        self.prepared = [prepare(log, cutoff) for log in self.logs]
        most_rows = min(_MOST_ROWS, _MOST_ROWS_BY_SQUARED_JOINTS // len(self.names) ** 2)
        self.selection = RowSelection(self.prepared, most_rows)

        self.includes_gravity = includes_gravity is not False
        self.bodies: UrdfBodies | None = None
        if robot is not None:
            self.includes_gravity = self._decide_gravity(robot, includes_gravity)
            self.bodies = UrdfBodies(robot, self.includes_gravity)
            if check:
                self.notes += check_against_urdf(robot, self.logs, self.prepared, includes_gravity)
        elif check:
            self._check_matches_by_order(matches)

    @property
    def effort_scale(self) -> Array | None:
        """The one that all the logs were read with, if there is one."""
        scale = self.logs[0].effort_scale
        is_common = all(np.array_equal(log.effort_scale, scale) for log in self.logs)  # type: ignore[arg-type]
        return scale if is_common else None

    def _decide_gravity(self, robot: UrdfRobot, declared: bool | None) -> bool:
        shown = shows_gravity(robot, self.selection.rows())
        if declared is False and shown:  # a controller would add the URDF's gravity a second time
            raise InputError(
                f"{self.logs[0].source}: its effort clearly includes gravity; "
                "leave out --no-gravity"
            )
        if declared is not None:
            return bool(declared)
        return shown is not False

    def _check_matches_by_order(self, matches: Sequence[Match]) -> None:
        """Without a URDF, hold the logs that were matched by order to a model of the others."""
        pairs = list(zip(matches, self.prepared, strict=True))
        by_name = [prepared for match, prepared in pairs if not match.by_order]
        if len(by_name) == len(matches):
            return
        reference_rows = RowSelection(by_name, _REFERENCE_ROWS)
        predictor, _ = identify(reference_rows, "gpr", bodies=None, progress=lambda *_: None)
        check = ModelCheck(predictor, self.names, self.includes_gravity)
        for match, prepared in pairs:
            if match.by_order:
                check.run(match.log, prepared)


def _matched_logs(given: Log | Sequence[Log], urdf: UrdfRobot | None) -> list[Match]:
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
