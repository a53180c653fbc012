"""Finding the joints that friction holds, whose measured velocity is only noise.

Damping that noise would shake such a joint loose, and it would then sag by the model's error.
"""

import numpy as np

from learning_control.arrays import Array
from learning_control.control.safety.oscillation import MOVING_SPEED

_STUCK_SECONDS = 0.02  # without a step of the encoder, which is several states of a slow driver


class StictionDetector:
    """Watches the encoders.

    Args:
        pose: Where the arm is now, (joints,) in rad. A joint counts as stuck until it leaves that.
    """

    def __init__(self, pose: Array) -> None:
        self._pose = pose
        self._unchanged_for = np.full(len(pose), _STUCK_SECONDS)

    def update(self, q: Array, qd: Array, dt: float) -> Array:
        """Take one tick.

        Args:
            q: The measured position, (joints,) in rad.
            qd: The measured velocity, (joints,) in rad/s.
            dt: The time in s since the last call.

        Returns:
            (joints,): whether each is stuck.
        """
        self._unchanged_for = np.where(q == self._pose, self._unchanged_for + dt, 0.0)
        self._pose = q
        return (self._unchanged_for >= _STUCK_SECONDS) & (np.abs(qd) <= MOVING_SPEED)
