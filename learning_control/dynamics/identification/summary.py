"""How a fit went, as plain values that JSON can hold."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.dataset import Rows, poorly_excited
from learning_control.dynamics.identification.training_logs import TrainingLogs
from learning_control.dynamics.predictor import Predictor
from learning_control.dynamics.rigid_body import Chain, UrdfBodies
from learning_control.dynamics.rigid_body.gravity import tilt_of
from learning_control.dynamics.rigid_body.inertia import GRAVITY
from learning_control.dynamics.scores import Scores

_NOTED_TILT = 3.0  # degrees; errors of the joints' zero angles can look like one or two
_NOTED_SPRING = 0.3  # of a joint's RMS torque; a cable takes far less


def fit_summary(
    training: TrainingLogs, rows: Rows, predictor: Predictor, scores: Scores, is_classic: bool
) -> dict[str, Any]:
    """The `summary` of a model.

    Args:
        training: Its logs.
        rows: Those of their rows that it learned from.
        predictor: The model.
        scores: On held-out motion.
        is_classic: Whether it has the classic settings.
    """
    structure = predictor.structure
    bodies = structure.bodies
    cutoffs = [log.cutoff for log in training.prepared if math.isfinite(log.cutoff)]
    repairs: Counter[str] = Counter()
    for log in training.prepared:
        repairs += Counter(log.repairs.counts())
    return {
        "structure": "classic" if is_classic else structure.kind,
        "rows": sum(len(log) for log in training.logs),
        "rows_used": len(rows.states),
        "cutoff": min(cutoffs, default=None),
        "repairs": dict(repairs),
        "friction_memory": structure.memory is not None,
        "gear_losses": structure.gears is not None,
        "delay": predictor.delay,
        "gravity": bodies.gravity.tolist() if isinstance(bodies, UrdfBodies) else None,
        "held_out": scores.by_joint(training.names),
        "poorly_excited": poorly_excited(rows.states, training.names),
        "checked": training.is_checked,
        "notes": [
            *training.notes,
            *_notes_on_bodies(training, predictor),
            *_notes_on_springs(training, predictor, scores),
        ],
    }


def _notes_on_bodies(training: TrainingLogs, predictor: Predictor) -> Iterator[str]:
    bodies = predictor.structure.bodies
    if isinstance(bodies, UrdfBodies):
        tilt = np.degrees(tilt_of(bodies.gravity))
        if tilt > _NOTED_TILT:
            x, y, z = (bodies.gravity / GRAVITY).round(2) + 0.0  # adding 0 turns -0 into 0
            yield (
                f"gravity points along ({x:g}, {y:g}, {z:g}) in the URDF, {tilt:.0f}° from its -z, "
                "and was fitted so"
            )
        assert training.bodies is not None
        yield from _notes_on_geometry(training.bodies.placements, bodies.placements)
    elif training.bodies is not None:
        yield (
            "the URDF was set aside, since a chain found in the log predicts clearly better; check "
            "its axes, lengths and zero angles, and the sign of the effort"
        )
    if isinstance(bodies, Chain) and not bodies.is_consistent(predictor.parameters.mean):
        yield (
            "no chain of turning joints with possible inertias explains the log; check the sign of "
            "the effort, and give a URDF if a joint slides or there are several arms"
        )


def _notes_on_geometry(described: Array, fitted: Array) -> Iterator[str]:
    """From the joints' placements (J, 4, 4) in the URDF and in the model."""
    if np.array_equal(described, fitted):
        return
    moves = np.linalg.inv(described) @ fitted
    shift = np.linalg.norm(moves[:, :3, 3], axis=1).max()
    cosines = (np.trace(moves[:, :3, :3], axis1=1, axis2=2) - 1) / 2
    turn = np.arccos(cosines.min().clip(-1.0, 1.0))
    yield (
        f"the URDF's geometry does not fit the log, so the model moves its joints by up to "
        f"{1000 * shift:.0f} mm and {np.degrees(turn):.1f}°; check its axes, lengths and zero "
        "angles, which an export leaves as they are"
    )


def _notes_on_springs(
    training: TrainingLogs, predictor: Predictor, scores: Scores
) -> Iterator[str]:
    structure = predictor.structure
    stiffness = predictor.parameters.mean[structure.blocks["stiffness"]]
    rms_travel = structure.terms.size[: len(stiffness)]
    for joint in np.flatnonzero(np.abs(stiffness) * rms_travel > _NOTED_SPRING * scores.torque):
        yield (
            f"{training.names[joint]} acts as a spring of {stiffness[joint]:.2g} N m/rad; if it "
            "has none, it leaned on something, so record again in free motion"
        )
