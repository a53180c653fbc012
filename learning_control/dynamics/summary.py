"""How a fit went, as plain values that JSON can hold."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from learning_control.dynamics.excitation import poorly_excited
from learning_control.dynamics.predictor import Predictor
from learning_control.dynamics.rows import Rows
from learning_control.dynamics.scores import Scores
from learning_control.dynamics.training_logs import TrainingLogs
from learning_control.dynamics.urdf_bodies import DOWN, GRAVITY, UrdfBodies

_NOTED_TILT = 3.0  # degrees; errors of the joints' zero angles can look like one or two
_NOTED_SPRING = 0.3  # of a joint's RMS torque; a cable takes far less


def fit_summary(
    training: TrainingLogs, rows: Rows, predictor: Predictor, scores: Scores, is_classic: bool
) -> dict[str, Any]:
    """For the model that was learned from these `rows` of the logs, with its held-out `scores`."""
    structure, prepared = predictor.structure, training.prepared
    bodies = structure.bodies
    return {
        "structure": "classic" if is_classic else structure.kind,
        "rows": sum(map(len, training.logs)),
        "rows_used": len(rows.states),
        "cutoff": min((one.cutoff for one in prepared if math.isfinite(one.cutoff)), default=None),
        "repairs": dict(sum((Counter(one.repairs.counts()) for one in prepared), Counter())),
        "friction_memory": structure.memory is not None,
        "gear_losses": structure.gears is not None,
        "delay": predictor.delay,
        "gravity": bodies.gravity.tolist() if isinstance(bodies, UrdfBodies) else None,
        "held_out": scores.by_joint(training.names),
        "poorly_excited": poorly_excited(rows.states, training.names),
        "checked": training.is_checked,
        "notes": [*training.notes, *_findings(training, predictor, scores)],
    }


def _findings(training: TrainingLogs, predictor: Predictor, scores: Scores) -> Iterator[str]:
    """What the fit found that a user may not expect."""
    structure = predictor.structure
    if isinstance(structure.bodies, UrdfBodies):
        gravity = structure.bodies.gravity
        tilt = np.degrees(np.arccos(np.clip(gravity @ DOWN / GRAVITY**2, -1.0, 1.0)))
        if tilt > _NOTED_TILT:
            x, y, z = (gravity / GRAVITY).round(2) + 0.0  # no -0
            yield (
                f"gravity points along ({x:g}, {y:g}, {z:g}) in the URDF, {tilt:.0f}° from its -z, "
                "and was fitted so"
            )
    elif training.bodies is not None:
        yield (
            "the URDF was set aside, since a chain found in the log predicts clearly better; check "
            "its axes, lengths and zero angles, and the sign of the effort"
        )
    stiffness = predictor.parameters.mean[structure.blocks["stiffness"]]
    travel = structure.terms.size[: len(stiffness)]
    for joint in np.flatnonzero(np.abs(stiffness) * travel > _NOTED_SPRING * scores.torque):
        yield (
            f"{training.names[joint]} acts as a spring of {stiffness[joint]:.2g} N m/rad; if it "
            "has none, it leaned on something, so record again in free motion"
        )
