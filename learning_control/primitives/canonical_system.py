"""The canonical system, with phase stopping (Ijspeert et al. 2013).

The phase rises evenly from 0 to 1, where the paper's decays exponentially. So it is the primitive's
own time divided by its duration, and all that is left to decide is how fast that time passes.
"""

import math

from learning_control.arrays import Array

_RESPONSE_TIME = 0.03  # s, of the filter that keeps the velocity from jumping with the rate
_FULL_RATE = 1 - 1e-9  # the filter only nears 1, and at exactly 1 a motion can skip it


class PhaseStopping:
    """Slows the phase while the robot lags behind its reference.

    The wanted rate is 1 while the lag is within the tolerance, and falls smoothly to 0 at twice
    the tolerance. The rate follows it through a first-order filter.

    Attributes:
        tolerance: The lag in rad or m from which the phase slows.
        rate: How many of the primitive's seconds pass in each second, from 0 to 1.
    """

    def __init__(self, tolerance: float = 0.05) -> None:
        self.tolerance = tolerance
        self.rate = 1.0
        self._wanted_rate = 1.0

    @property
    def is_waiting(self) -> bool:
        """Whether the phase is at under half its rate, and not just setting off."""
        return max(self.rate, self._wanted_rate) < 0.5

    def advance(self, dt: float, lag: float) -> float:
        """Let time pass.

        Args:
            dt: The robot's time step in s.
            lag: How far the robot is from its reference, in rad or m. NaN stops the phase.

        Returns:
            How many of the primitive's own seconds have passed.
        """
        excess = max(lag / self.tolerance - 1, 0.0) if lag < 2 * self.tolerance else 1.0
        self._wanted_rate = 1 - excess**2 * (3 - 2 * excess)  # a smoothstep
        change = (self.rate - self._wanted_rate) * math.expm1(-dt / _RESPONSE_TIME)
        self.rate += change
        if self._wanted_rate == 1.0 and self.rate > _FULL_RATE:
            self.rate = 1.0
        # This is the exact integral of the filtered rate over the step.
        return max(self._wanted_rate * dt - change * _RESPONSE_TIME, 0.0)

    def in_robot_time(self, state: Array) -> Array:
        """Apply the chain rule to a state whose derivatives are by the primitive's time.

        Args:
            state: (3, joints) of position, velocity and acceleration.

        Returns:
            The same, with derivatives by the robot's time.
        """
        rate_change = (self._wanted_rate - self.rate) / _RESPONSE_TIME
        slowed = state.copy()
        slowed[1] *= self.rate
        slowed[2] *= self.rate**2
        slowed[2] += state[1] * rate_change
        return slowed
