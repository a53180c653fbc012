"""What a log must pass before anything is learned from it, or scored on it.

A held-out score cannot see an error that is consistent: a model learns reversed effort as well as
any other. Each check raises InputError with the joint, the evidence and the remedy.
"""

from learning_control.dynamics.checks.conventions import ModelCheck, effort_contradiction
from learning_control.dynamics.checks.effort import check_effort
from learning_control.dynamics.checks.matching import Match, matched, matched_for_fit
from learning_control.dynamics.checks.urdf_check import UrdfCheck, check_against_urdf

__all__ = [
    "Match",
    "ModelCheck",
    "UrdfCheck",
    "check_against_urdf",
    "check_effort",
    "effort_contradiction",
    "matched",
    "matched_for_fit",
]
