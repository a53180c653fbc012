"""Learned inverse dynamics: robot-shaped priors over the regressors.

The public names load on first use, so that a module of this package can be imported alone.
"""

from typing import TYPE_CHECKING

from learning_control.exports import lazy_exports

if TYPE_CHECKING:
    from learning_control.dynamics.evaluation import evaluate
    from learning_control.dynamics.export import export_model
    from learning_control.dynamics.inverse_dynamics import InverseDynamics
    from learning_control.dynamics.motion import Follower
    from learning_control.dynamics.parameters import Estimate, Parameters
    from learning_control.dynamics.payload import Payload
    from learning_control.dynamics.verdict import Verdict, verdict_of_evaluation, verdict_of_fit

__all__ = [
    "Estimate",
    "Follower",
    "InverseDynamics",
    "Parameters",
    "Payload",
    "Verdict",
    "evaluate",
    "export_model",
    "verdict_of_evaluation",
    "verdict_of_fit",
]

_MODULES = {
    "Estimate": "parameters",
    "Follower": "motion",
    "InverseDynamics": "inverse_dynamics",
    "Parameters": "parameters",
    "Payload": "payload",
    "Verdict": "verdict",
    "evaluate": "evaluation",
    "export_model": "export",
    "verdict_of_evaluation": "verdict",
    "verdict_of_fit": "verdict",
}


__getattr__ = lazy_exports(__name__, _MODULES)
