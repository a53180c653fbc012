"""The scaling of joint angles and tip positions to the codes, from -1 to 1, that networks see."""

from dataclasses import dataclass

import numpy as np

from learning_control.arrays import Array
from learning_control.kinematics.samples import Samples


@dataclass(frozen=True)
class Encoding:
    """Converts between SI units and codes.

    With s = (q - lower) / (upper - lower), the codes are

        joint code = 2 s - 1, or cos(π s)
        tip code = (tip - centre) / radius

    On the classic arm the cosine code is qnet = (cos(q1 + π/2), cos q2, cos q3). It is flat at the
    limits, so there the tip depends on it with infinite slope, which networks fit badly.

    Attributes:
        lower: The joints' lower limits, (joints,) in rad.
        upper: Their upper limits.
        centre: The middle of the workspace, (2,) in m.
        radius: The distance from there to the farthest tip, in m.
        cosine: Whether joints have the cosine code.
    """

    lower: Array
    upper: Array
    centre: Array
    radius: float
    cosine: bool = False

    @classmethod
    def of(cls, samples: Samples, cosine: bool = False) -> "Encoding":
        """The encoding that just covers `samples`."""
        centre = (samples.tips.min(axis=0) + samples.tips.max(axis=0)) / 2
        radius = float(np.linalg.norm(samples.tips - centre, axis=1).max())
        return cls(samples.lower, samples.upper, centre, radius, cosine)

    def encode_joints(self, joints: Array) -> Array:
        """The codes of `joints`, (..., joints) in rad."""
        fraction = (joints - self.lower) / (self.upper - self.lower)
        return np.cos(np.pi * fraction) if self.cosine else 2 * fraction - 1

    def decode_joints(self, codes: Array) -> Array:
        """Angles (..., joints) in rad, which are within the limits whatever the codes are."""
        fraction = np.arccos(codes.clip(-1, 1)) / np.pi if self.cosine else (codes + 1) / 2
        return (self.lower + fraction * (self.upper - self.lower)).clip(self.lower, self.upper)

    def encode_tips(self, tips: Array) -> Array:
        """The codes of `tips`, (..., 2) in m."""
        return (tips - self.centre) / self.radius

    def decode_tips(self, codes: Array) -> Array:
        """Tip positions (..., 2) in m."""
        return codes * self.radius + self.centre
