"""How networks see joints and tips: as codes between -1 and 1."""

from dataclasses import dataclass

import numpy as np

from learning_control.arrays import Array
from learning_control.kinematics.samples import Samples


@dataclass(frozen=True)
class Encoding:
    """With s a joint's place in its range, from 0 to 1, its code is 2 s - 1, or cos(π s).

    On the classic arm the `cosine` code is qnet = (cos(q1 + π/2), cos q2, cos q3). It is flat at
    the limits, so the tip depends on it there with infinite slope, which networks fit badly.
    A tip's code is (tip - centre) / radius.
    """

    lower: Array
    upper: Array
    centre: Array
    radius: float
    cosine: bool = False

    @classmethod
    def of(cls, samples: Samples, cosine: bool = False) -> "Encoding":
        centre = (samples.tips.min(axis=0) + samples.tips.max(axis=0)) / 2
        radius = float(np.linalg.norm(samples.tips - centre, axis=1).max())
        return cls(samples.lower, samples.upper, centre, radius, cosine)

    def encode_joints(self, joints: Array) -> Array:
        place = (joints - self.lower) / (self.upper - self.lower)
        return np.cos(np.pi * place) if self.cosine else 2 * place - 1

    def decode_joints(self, codes: Array) -> Array:
        """Angles within the limits, whatever the codes."""
        place = np.arccos(codes.clip(-1, 1)) / np.pi if self.cosine else (codes + 1) / 2
        return (self.lower + place * (self.upper - self.lower)).clip(self.lower, self.upper)

    def encode_tips(self, tips: Array) -> Array:
        return (tips - self.centre) / self.radius

    def decode_tips(self, codes: Array) -> Array:
        return codes * self.radius + self.centre
