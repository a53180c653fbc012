"""Pairs of joint angles and tip positions, which are all that a learner knows of an arm."""

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array, finite
from learning_control.errors import InputError
from learning_control.plants.arm import MAX_LINKS, Arm

MIN_ROWS = 50  # a tenth is held out, and fewer than five pairs cannot choose between models
MAX_ROWS = 1_000_000  # far more than training uses
SIMULATED_ROWS = 2000  # as many as training uses
_LARGEST_ANGLE = 4 * np.pi  # rad; few joints make two turns, so a larger angle is in degrees
_LEAST_RANGE = 1e-6  # rad; a joint with less range cannot be scaled to a code
_MEAN_SCATTER = 0.1  # of a joint's range: far enough to fill the gaps between recorded poses


class Samples:
    """Recorded poses of a planar arm, each with the position of its tip.

    Args:
        joints: (rows, joints) in rad.
        tips: (rows, 2) in m.
        limits: The lower and upper limits, each (joints,) in rad. By default each joint is kept to
            the range in which it was seen.

    Attributes:
        lower: (joints,) in rad.
        upper: (joints,) in rad.

    Raises:
        InputError: The shapes differ, something never moves, or the angles look like degrees.
    """

    def __init__(
        self, joints: ArrayLike, tips: ArrayLike, limits: tuple[Array, Array] | None = None
    ) -> None:
        self.joints = finite(joints, "joint angles")
        self.tips = finite(tips, "tip positions")
        self._check_shapes()
        self._check_values()
        self.lower: Array = limits[0] if limits else self.joints.min(axis=0)
        self.upper: Array = limits[1] if limits else self.joints.max(axis=0)

    @classmethod
    def of(cls, arm: Arm, seed: int = 0, rows: int = SIMULATED_ROWS) -> "Samples":
        """Sample a simulated arm in `rows` random poses, which is known as motor babbling."""
        joints = arm.random_poses(rows, np.random.default_rng(seed))
        return cls(joints, arm.tip(joints), (arm.lower, arm.upper))

    def __len__(self) -> int:
        return len(self.joints)

    def shuffled(self, rng: np.random.Generator, most: int) -> tuple[Array, Array]:
        """The joints and the tips of at most `most` rows, in random order."""
        rows = rng.permutation(len(self))[:most]
        return self.joints[rows], self.tips[rows]

    def poses_nearby(self, count: int, rng: np.random.Generator) -> Array:
        """Draw new poses within the limits.

        Most are near recorded ones, where a learned model holds. A few lie far enough away to meet
        several limits at once, which uniformly random poses almost never do.

        Returns:
            (count, joints) in rad.
        """
        deviations = rng.exponential(_MEAN_SCATTER, (count, 1)) * (self.upper - self.lower)
        recorded = rng.choice(self.joints, count)
        return rng.normal(recorded, deviations).clip(self.lower, self.upper)

    def _check_shapes(self) -> None:
        if self.joints.ndim != 2 or self.tips.shape != (len(self.joints), 2):
            raise InputError(
                f"joint angles are {self.joints.shape} and tip positions {self.tips.shape}; "
                "give (rows, joints) and (rows, 2)"
            )
        rows, joints = self.joints.shape
        if not MIN_ROWS <= rows <= MAX_ROWS:
            raise InputError(f"has {rows} pairs; give {MIN_ROWS} to {MAX_ROWS:,}")
        if not 2 <= joints <= MAX_LINKS:
            raise InputError(f"has {joints} joints; give 2 to {MAX_LINKS}")

    def _check_values(self) -> None:
        largest = abs(self.joints).max()
        if largest > _LARGEST_ANGLE:
            raise InputError(f"joint angles reach {largest:.4g}, like degrees; give radians")
        still = np.flatnonzero(np.ptp(self.joints, axis=0) < _LEAST_RANGE)
        if still.size:
            raise InputError(f"joint {still[0] + 1} never moves; move it, or leave its column out")
        if not np.ptp(self.tips, axis=0).any():
            raise InputError("the tip never moves; check its columns")
