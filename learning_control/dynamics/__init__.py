"""Learned inverse dynamics: rigid bodies, friction and a residual, with their variance.

`InverseDynamics` (model.py) is the place to start. It learns through `identification/`, after the
`checks/` of its logs, and holds a `Predictor`. That is a `Structure` of physical terms
(`rigid_body/`, joint_terms.py and friction.py) and a residual. `evaluate` and the verdicts judge a
model, and `export_model` writes it for other programs.

The public names load on first use, so that a module of this package can be imported alone.
"""

from typing import TYPE_CHECKING

from learning_control.exports import lazy_exports

if TYPE_CHECKING:
    from learning_control.dynamics.classic import leave_one_out
    from learning_control.dynamics.dataset import Rows, poorly_excited
    from learning_control.dynamics.evaluation import ModelEvaluation, TorqueComparison, evaluate
    from learning_control.dynamics.export import Export, export_model
    from learning_control.dynamics.friction import FrictionMemory, dahl_states
    from learning_control.dynamics.model import InverseDynamics
    from learning_control.dynamics.model_file import MODEL_FORMAT
    from learning_control.dynamics.parameters import (
        Estimate,
        JointParameters,
        LinkParameters,
        ModelParameters,
    )
    from learning_control.dynamics.payload import Payload
    from learning_control.dynamics.predictor import LivePredictor, Predictor
    from learning_control.dynamics.rigid_body.gravity import shows_gravity
    from learning_control.dynamics.rigid_body.urdf import (
        UrdfBodies,
        typical_parameters,
        urdf_torque,
    )
    from learning_control.dynamics.scores import Scores
    from learning_control.dynamics.verdict import Verdict, verdict_of_evaluation, verdict_of_fit

__all__ = [
    "MODEL_FORMAT",
    "Estimate",
    "Export",
    "FrictionMemory",
    "InverseDynamics",
    "JointParameters",
    "LinkParameters",
    "LivePredictor",
    "ModelEvaluation",
    "ModelParameters",
    "Payload",
    "Predictor",
    "Rows",
    "Scores",
    "TorqueComparison",
    "UrdfBodies",
    "Verdict",
    "dahl_states",
    "evaluate",
    "export_model",
    "leave_one_out",
    "poorly_excited",
    "shows_gravity",
    "typical_parameters",
    "urdf_torque",
    "verdict_of_evaluation",
    "verdict_of_fit",
]

_MODULES = {
    "leave_one_out": "classic",
    "Rows": "dataset",
    "poorly_excited": "dataset",
    "ModelEvaluation": "evaluation",
    "TorqueComparison": "evaluation",
    "evaluate": "evaluation",
    "Export": "export",
    "export_model": "export",
    "FrictionMemory": "friction",
    "dahl_states": "friction",
    "InverseDynamics": "model",
    "MODEL_FORMAT": "model_file",
    "Estimate": "parameters",
    "JointParameters": "parameters",
    "LinkParameters": "parameters",
    "ModelParameters": "parameters",
    "Payload": "payload",
    "LivePredictor": "predictor",
    "Predictor": "predictor",
    "shows_gravity": "rigid_body.gravity",
    "UrdfBodies": "rigid_body.urdf",
    "typical_parameters": "rigid_body.urdf",
    "urdf_torque": "rigid_body.urdf",
    "Scores": "scores",
    "Verdict": "verdict",
    "verdict_of_evaluation": "verdict",
    "verdict_of_fit": "verdict",
}

__getattr__ = lazy_exports(__name__, _MODULES)
