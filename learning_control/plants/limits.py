"""The limits of a robot's joints."""

from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array


class JointLimits(NamedTuple):
    """Each field is (joints,), and infinite where there is no limit.

    Attributes:
        lower, upper: Position in rad, or m for a prismatic joint.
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
