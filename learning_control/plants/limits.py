"""The limits of a robot's joints."""

from typing import NamedTuple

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
