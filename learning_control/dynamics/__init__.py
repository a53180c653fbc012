"""Learned inverse dynamics: robot-shaped priors over the regressors.

The public names load on first use, so that a module of this package can be imported alone.
"""

from typing import TYPE_CHECKING

from learning_control.exports import lazy_exports

if TYPE_CHECKING:
    from learning_control.dynamics.evaluation import Comparison, Evaluation, evaluate
    from learning_control.dynamics.excitation import poorly_excited
    from learning_control.dynamics.export import Export, export_model
    from learning_control.dynamics.friction_memory import FrictionMemory, dahl_states
    from learning_control.dynamics.gravity import shows_gravity
    from learning_control.dynamics.inverse_dynamics import InverseDynamics
    from learning_control.dynamics.model_file import MODEL_FORMAT
    from learning_control.dynamics.motion import Follower
    from learning_control.dynamics.parameters import Estimate, Parameters
    from learning_control.dynamics.payload import Payload
    from learning_control.dynamics.predictor import Predictor
    from learning_control.dynamics.rows import Rows
    from learning_control.dynamics.scores import Scores
    from learning_control.dynamics.urdf_bodies import UrdfBodies, typical_parameters
    from learning_control.dynamics.verdict import Verdict, verdict_of_evaluation, verdict_of_fit

__all__ = [
    "MODEL_FORMAT",
    "Comparison",
    "Estimate",
    "Evaluation",
    "Export",
    "Follower",
    "FrictionMemory",
    "InverseDynamics",
    "Parameters",
    "Payload",
    "Predictor",
    "Rows",
    "Scores",
    "UrdfBodies",
    "Verdict",
    "dahl_states",
    "evaluate",
    "export_model",
    "poorly_excited",
    "shows_gravity",
    "typical_parameters",
    "verdict_of_evaluation",
    "verdict_of_fit",
]

_MODULES = {
    "Comparison": "evaluation",
    "Evaluation": "evaluation",
    "evaluate": "evaluation",
    "poorly_excited": "excitation",
    "Export": "export",
    "export_model": "export",
    "FrictionMemory": "friction_memory",
    "dahl_states": "friction_memory",
    "shows_gravity": "gravity",
    "InverseDynamics": "inverse_dynamics",
    "MODEL_FORMAT": "model_file",
    "Follower": "motion",
    "Estimate": "parameters",
    "Parameters": "parameters",
    "Payload": "payload",
    "Predictor": "predictor",
    "Rows": "rows",
    "Scores": "scores",
    "UrdfBodies": "urdf_bodies",
    "typical_parameters": "urdf_bodies",
    "Verdict": "verdict",
    "verdict_of_evaluation": "verdict",
    "verdict_of_fit": "verdict",
}

__getattr__ = lazy_exports(__name__, _MODULES)
