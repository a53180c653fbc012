"""A simulated person's hand, which pulls an arm's tool along or shoves it."""

import numpy as np

from learning_control.arrays import Array

# For an arm of a Panda's size. The largest pull over the damping is an unhurried 0.3 m/s.
_STIFFNESS = 200.0  # N/m
_DAMPING = 40.0  # N s/m
_LARGEST_PULL = 12.0  # N
_SHOVE = np.array([0.0, 30.0, 0.0])  # N, sideways, and clearly more than any pull
_SHOVE_SECONDS = 0.3
_GRIP_SECONDS = 0.5  # after its last goal, so that a page that dies lets go


class Hand:
    """A spring and damper between the tool and a goal, for as long as goals keep coming.

        force = clip(stiffness (goal - tool)) - damping (the tool's velocity)

    Args:
        size: Of the arm, where a Panda is 1. All forces are in proportion to it.
    """

    def __init__(self, size: float) -> None:
        self._size = size
        self._goal = np.zeros(3)
        self._last_tool = np.zeros(3)
        self._grip_seconds_left = 0.0
        self._shove_seconds_left = 0.0

    @property
    def is_touching(self) -> bool:
        """Whether it pulls or shoves now."""
        return self._grip_seconds_left > 0 or self._shove_seconds_left > 0

    def pull(self, tool: Array, goal: Array) -> None:
        """Take hold of the tool, which is at `tool`, and lead it to `goal`. Both are (3,) in m."""
        if self._grip_seconds_left <= 0:
            self._last_tool = tool
        self._goal = goal
        self._grip_seconds_left = _GRIP_SECONDS

    def shove(self) -> None:
        """Give the tool a short, hard push to the side."""
        self._shove_seconds_left = _SHOVE_SECONDS

    def force(self, tool: Array, dt: float) -> Array:
        """Let `dt` seconds pass, with the tool at `tool` (3,) in m.

        Returns:
            The force (3,) in N for that time. The last one before the hand lets go is zero.
        """
        self._grip_seconds_left -= dt
        self._shove_seconds_left -= dt
        force = _SHOVE if self._shove_seconds_left > 0 else np.zeros(3)
        if self._grip_seconds_left > 0:
            spring = _STIFFNESS * (self._goal - tool)
            spring /= max(1.0, float(np.linalg.norm(spring)) / _LARGEST_PULL)
            force = force + spring - _DAMPING * (tool - self._last_tool) / dt
        self._last_tool = tool
        return self._size * force
