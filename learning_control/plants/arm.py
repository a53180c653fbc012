"""A planar kinematic arm. Learners never see this file's equations, only samples of them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array, finite
from learning_control.errors import InputError

CLASSIC_LINKS = (1 / 3, 1 / 3, 1 / 3)  # m
MAX_LINKS = 12  # the most that the learners are meant for
_FIT_TOLERANCE = 0.02  # of the reach: more than a recording's noise, and less than a wrong link


def classic_limits(joints: int) -> tuple[Array, Array]:
    """The lower and upper limits (joints,) in rad: ±π/2 for the first joint, and else 0 to π."""
    lower = np.zeros(joints)
    lower[0] = -np.pi / 2
    return lower, lower + np.pi


class Arm:
    """A chain of links in the x-y plane, with its base at the origin.

    The first angle is from the x axis, and each other one from the link before, anticlockwise:

        tip = Σ_k l_k (cos, sin)(q_1 + ... + q_k)

    Args:
        links: The lengths l in m.

    Attributes:
        reach: The length of the stretched arm, in m.
        lower: The joints' lower limits, (links,) in rad, which are those of `classic_limits`.
        upper: Their upper limits.
    """

    def __init__(self, links: Sequence[float] = CLASSIC_LINKS) -> None:
        self.links = finite(links, "link lengths")
        if self.links.ndim != 1 or not 2 <= self.links.size <= MAX_LINKS:
            raise InputError(f"an arm has 2 to {MAX_LINKS} links, not {self.links.size}")
        if self.links.min() <= 0:
            raise InputError(f"link lengths must be positive, not {self.links.tolist()}")
        self.reach = float(self.links.sum())
        self.lower, self.upper = classic_limits(len(self.links))

    @classmethod
    def fit(cls, joints: Array, tips: Array) -> "Arm | None":
        """Fit link lengths to recorded pairs of joints and tip, by least squares.

        Args:
            joints: (rows, links) in rad.
            tips: (rows, 2) in m.

        Returns:
            The arm, or None if no arm of this kind explains the pairs.
        """
        directions = _directions(joints).transpose(0, 2, 1).reshape(tips.size, -1)
        links = np.linalg.lstsq(directions, tips.ravel(), rcond=None)[0]
        if links.min() <= 0:
            return None
        arm = cls(links.tolist())
        return arm if arm.explains(joints, tips) else None

    def explains(self, joints: Array, tips: Array) -> bool:
        """Whether recorded pairs are this arm's, to a mean of 2% of its reach."""
        if joints.shape[1] != len(self.links):
            return False
        misses = np.linalg.norm(self.tip(joints) - tips, axis=1)
        return bool(misses.mean() < _FIT_TOLERANCE * self.reach)

    def tip(self, joints: ArrayLike) -> Array:
        """The tip's position (..., 2) in m, for `joints` (..., links) in rad."""
        return self.links @ _directions(joints)

    def points(self, joints: ArrayLike) -> Array:
        """The base and the end of each link, (links + 1, 2) in m, for `joints` (links,) in rad."""
        return np.vstack([(0, 0), np.cumsum(self.links[:, None] * _directions(joints), axis=0)])

    def random_poses(self, count: int, rng: np.random.Generator) -> Array:
        """Poses (count, links) in rad, drawn uniformly within the limits."""
        return rng.uniform(self.lower, self.upper, (count, len(self.links)))


def _directions(joints: ArrayLike) -> Array:
    """The unit vector along each link, (..., links, 2)."""
    angles = np.cumsum(joints, axis=-1)
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)
