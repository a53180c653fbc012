"""Movement primitives: teach a motion, play it within constraints, and adapt it to a contact.

The modules follow the papers:

- Ijspeert et al. 2013: `canonical_system`, `transformation_system`, `basis`, `dmp`, `rhythmic`
  with `periodicity`, and `execution`.
- Ude et al. 2014: `pose`, with `quaternions`.
- Krug and Dimitrov 2013: `multi_dmp`, with `blending` and `alignment`.
- Krug and Dimitrov 2015: `constraints`, `predictive_control` and its `quadratic_programme`, with
  `time_scaling` and `roadmap`.
- Gams et al. 2014: `coupling`, with `trials`, `terms`, `practice` and `rhythmic_contact`.

`teaching` and `preprocessing` lead from logs to a primitive, and `playback` from a primitive to a
robot's reference.
"""

from typing import TYPE_CHECKING

from learning_control.exports import lazy_exports

if TYPE_CHECKING:
    from learning_control.primitives.constraints import HalfSpace, Limits, Obstacle
    from learning_control.primitives.coupling import Contact, CouplingLearner
    from learning_control.primitives.dmp import DMP, DiscretePrimitive
    from learning_control.primitives.execution import PrimitiveMotion
    from learning_control.primitives.multi_dmp import MultiDMP
    from learning_control.primitives.pose import POSE_COLUMNS, PoseDMP, PoseMotion
    from learning_control.primitives.practice import (
        ContactPractice,
        SimulatedTrial,
        glass_learner,
        simulate,
    )
    from learning_control.primitives.predictive_control import ConstrainedMotion, InfeasibleError
    from learning_control.primitives.primitive import PRIMITIVE_FORMAT
    from learning_control.primitives.quaternions import angular_velocity
    from learning_control.primitives.rhythmic import RhythmicDMP
    from learning_control.primitives.teaching import (
        TaughtPrimitive,
        demonstrations,
        load_primitive,
        teach,
    )
    from learning_control.primitives.terms import TERMS_FORMAT, TermDatabase
    from learning_control.primitives.trials import ContactTrial

__all__ = [
    "DMP",
    "POSE_COLUMNS",
    "PRIMITIVE_FORMAT",
    "TERMS_FORMAT",
    "ConstrainedMotion",
    "Contact",
    "ContactPractice",
    "ContactTrial",
    "CouplingLearner",
    "DiscretePrimitive",
    "HalfSpace",
    "InfeasibleError",
    "Limits",
    "MultiDMP",
    "Obstacle",
    "PoseDMP",
    "PoseMotion",
    "PrimitiveMotion",
    "RhythmicDMP",
    "SimulatedTrial",
    "TaughtPrimitive",
    "TermDatabase",
    "angular_velocity",
    "demonstrations",
    "glass_learner",
    "load_primitive",
    "simulate",
    "teach",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "HalfSpace": "constraints",
        "Limits": "constraints",
        "Obstacle": "constraints",
        "Contact": "coupling",
        "CouplingLearner": "coupling",
        "DMP": "dmp",
        "DiscretePrimitive": "dmp",
        "PrimitiveMotion": "execution",
        "MultiDMP": "multi_dmp",
        "POSE_COLUMNS": "pose",
        "PoseDMP": "pose",
        "PoseMotion": "pose",
        "ContactPractice": "practice",
        "SimulatedTrial": "practice",
        "glass_learner": "practice",
        "simulate": "practice",
        "ConstrainedMotion": "predictive_control",
        "InfeasibleError": "predictive_control",
        "PRIMITIVE_FORMAT": "primitive",
        "angular_velocity": "quaternions",
        "RhythmicDMP": "rhythmic",
        "TaughtPrimitive": "teaching",
        "demonstrations": "teaching",
        "load_primitive": "teaching",
        "teach": "teaching",
        "TERMS_FORMAT": "terms",
        "TermDatabase": "terms",
        "ContactTrial": "trials",
    },
)
