"""Pairs of joint angles and tip positions: all that a learner knows of an arm."""

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array, finite
from learning_control.errors import InputError
from learning_control.plants.arm import MAX_LINKS, Arm

MIN_ROWS, MAX_ROWS = 50, 1_000_000
SIMULATED_ROWS = 2000


class Samples:
    """`joints` (rows, joints) in rad and `tips` (rows, 2) in m.

    `limits` is (lower, upper); without it, each joint is kept to the range that it was seen in.
    """

    def __init__(
        self, joints: ArrayLike, tips: ArrayLike, limits: tuple[Array, Array] | None = None
    ) -> None:
        self.joints, self.tips = finite(joints, "joint angles"), finite(tips, "tip positions")
        self._check_shapes()
        self._check_values()
        self.lower: Array = limits[0] if limits else self.joints.min(axis=0)
        self.upper: Array = limits[1] if limits else self.joints.max(axis=0)

    @classmethod
    def of(cls, arm: Arm, seed: int = 0, rows: int = SIMULATED_ROWS) -> "Samples":
        """Motor babbling: random poses of `arm`, and where its tip went."""
        joints = arm.random_poses(rows, np.random.default_rng(seed))
        return cls(joints, arm.tip(joints), (arm.lower, arm.upper))

    def __len__(self) -> int:
        return len(self.joints)

    def shuffled(self, rng: np.random.Generator, most: int) -> tuple[Array, Array]:
        """(joints, tips) of at most `most` rows, in random order."""
        rows = rng.permutation(len(self))[:most]
        return self.joints[rows], self.tips[rows]

    def poses_nearby(self, count: int, rng: np.random.Generator) -> Array:
        """New poses within the limits. Most are near recorded ones, where a learned model holds.

        A few stray far enough to meet several limits at once, which random poses almost never do.
        """
        strays = rng.exponential(0.1, (count, 1)) * (self.upper - self.lower)
        return rng.normal(rng.choice(self.joints, count), strays).clip(self.lower, self.upper)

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
        if largest > 4 * np.pi:
            raise InputError(f"joint angles reach {largest:.4g}, like degrees; give radians")
        still = np.flatnonzero(np.ptp(self.joints, axis=0) < 1e-6)
        if still.size:
            raise InputError(f"joint {still[0] + 1} never moves; move it, or leave its column out")
        if not np.ptp(self.tips, axis=0).any():
            raise InputError("the tip never moves; check its columns")
