"""The limits of a robot's joints."""

from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array


class JointLimits(NamedTuple):
    """The limits of a robot's joints. Each field is (joints,), and infinite where there is none.

    Attributes:
        lower: The least position in rad, or in m for a prismatic joint.
        upper: The greatest position.
        velocity: Speed in rad/s or m/s.
        effort: Torque in N m, or force in N.
    """

    lower: Array
    upper: Array
    velocity: Array
    effort: Array

    @property
    def middle(self) -> Array:
        """The middle (joints,) of each range of position. A missing limit counts as zero."""
        return np.nan_to_num(self.lower, neginf=0.0) / 2 + np.nan_to_num(self.upper, posinf=0.0) / 2
