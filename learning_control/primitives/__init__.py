"""Movement primitives: teach a motion, play it within constraints, and adapt it to a contact."""

from learning_control.primitives.constrained_motion import InfeasibleError
from learning_control.primitives.constraints import HalfSpace, Limits, Obstacle
from learning_control.primitives.coupling import Contact, CouplingLearner
from learning_control.primitives.dmp import DMP
from learning_control.primitives.multi_dmp import MultiDMP
from learning_control.primitives.pose import PoseDMP
from learning_control.primitives.practice import glass_learner, simulate
from learning_control.primitives.quaternions import angular_velocity
from learning_control.primitives.rhythmic import RhythmicDMP
from learning_control.primitives.teaching import load_primitive, teach
from learning_control.primitives.terms import TermDatabase

__all__ = [
    "DMP",
    "Contact",
    "CouplingLearner",
    "HalfSpace",
    "InfeasibleError",
    "Limits",
    "MultiDMP",
    "Obstacle",
    "PoseDMP",
    "RhythmicDMP",
    "TermDatabase",
    "angular_velocity",
    "glass_learner",
    "load_primitive",
    "simulate",
    "teach",
]
