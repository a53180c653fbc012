"""A simulated person's hand, which pulls an arm's tool along or shoves it."""

import numpy as np

from learning_control.arrays import Array

# For an arm of a Panda's size. The pull over the damping is an unhurried 0.3 m/s.
_STIFFNESS, _DAMPING, _MOST_PULL = 200.0, 40.0, 12.0  # N/m, N s/m, N
_SHOVE, _SHOVE_SECONDS = np.array([0.0, 30.0, 0.0]), 0.3  # N
_GRIP_SECONDS = 0.5  # after its last goal, so that a page that dies lets go


class Hand:
    """F = clip(k (goal - tool)) - d tool', while it has a goal.

    Args:
        size: Of the arm, where a Panda is 1. All its forces are in proportion.
    """

    def __init__(self, size: float) -> None:
        self._size = size
        self._goal = self._last = np.zeros(3)
        self._grip_left = self._shove_left = 0.0

    @property
    def is_touching(self) -> bool:
        return self._grip_left > 0 or self._shove_left > 0

    def pull(self, tool: Array, goal: Array) -> None:
        """Take hold of the tool, which is at `tool`, and lead it to `goal`. Both are (3,) in m."""
        if self._grip_left <= 0:
            self._last = tool
        self._goal, self._grip_left = goal, _GRIP_SECONDS

    def shove(self) -> None:
        self._shove_left = _SHOVE_SECONDS

    def force(self, tool: Array, dt: float) -> Array:
        """The force (3,) in N for the next `dt` seconds. The last before it lets go is zero."""
        self._grip_left, self._shove_left = self._grip_left - dt, self._shove_left - dt
        force = _SHOVE if self._shove_left > 0 else np.zeros(3)
        if self._grip_left > 0:
            spring = _STIFFNESS * (self._goal - tool)
            spring /= max(1.0, float(np.linalg.norm(spring)) / _MOST_PULL)
            force = force + spring - _DAMPING * (tool - self._last) / dt
        self._last = tool
        return self._size * force
