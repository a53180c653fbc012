"""The canonical system, with phase stopping (Ijspeert et al. 2013).

The phase rises evenly from 0 to 1, where the paper's decays. Its rate falls while the robot lags.
"""

import math

from learning_control.arrays import Array

RESPONSE_TIME = 0.03  # s


class Pace:
    """The rate of the phase: 1 while the lag is within `tolerance`, and 0 from twice that."""

    def __init__(self, tolerance: float = 0.05) -> None:
        self.tolerance = tolerance
        self.rate = 1.0
        self._wanted = 1.0

    @property
    def is_waiting(self) -> bool:
        """Whether it is at under half its rate, and not just setting off."""
        return max(self.rate, self._wanted) < 0.5

    def advance(self, dt: float, lag: float) -> float:
        """How much of the primitive's own time passes in `dt`. An unknown (NaN) lag stops it."""
        excess = max(lag / self.tolerance - 1, 0.0) if lag < 2 * self.tolerance else 1.0
        self._wanted = 1 - excess**2 * (3 - 2 * excess)
        change = (self.rate - self._wanted) * math.expm1(-dt / RESPONSE_TIME)
        self.rate += change
        if self._wanted == 1.0 and self.rate > 1 - 1e-9:
            self.rate = 1.0
        return max(self._wanted * dt - change * RESPONSE_TIME, 0.0)

    def slowed(self, state: Array) -> Array:
        """`state` (3, joints) with its derivatives in the robot's time, by the chain rule."""
        slowed = state.copy()
        slowed[1] *= self.rate
        slowed[2] *= self.rate**2
        slowed[2] += state[1] * ((self._wanted - self.rate) / RESPONSE_TIME)
        return slowed
