"""Learned inverse kinematics of a planar arm: the direct inverse and the distal teacher.

`learn` and `learn_classic` turn `Samples` of an arm into an `InverseKinematics`. Each trains a
forward model, then a direct inverse, and then a controller through the frozen forward model.
"""

from typing import TYPE_CHECKING

from learning_control.exports import lazy_exports

if TYPE_CHECKING:
    from learning_control.kinematics.arm_data import ArmData, read_arm_data
    from learning_control.kinematics.classic import learn_classic
    from learning_control.kinematics.default import learn
    from learning_control.kinematics.inverse_kinematics import InverseKinematics, Solution
    from learning_control.kinematics.samples import Samples
    from learning_control.kinematics.training import Training

__all__ = [
    "ArmData",
    "InverseKinematics",
    "Samples",
    "Solution",
    "Training",
    "learn",
    "learn_classic",
    "read_arm_data",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "ArmData": "arm_data",
        "InverseKinematics": "inverse_kinematics",
        "Samples": "samples",
        "Solution": "inverse_kinematics",
        "Training": "training",
        "learn": "default",
        "learn_classic": "classic",
        "read_arm_data": "arm_data",
    },
)
