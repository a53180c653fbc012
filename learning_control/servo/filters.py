"""The filters along a sampled motion, which are the same for a log and for a wanted path."""

import math

import numpy as np

from learning_control.arrays import Array
from learning_control.logs.smoothing import derivative, lowpass

# In Hz. Arms are not moved faster than this, and above it an encoder's steps swamp acceleration.
CUTOFF = 8.0
_AT_REST = 0.02  # of the highest speed, which leaves room for the error of extrapolating


def smooth_states(position: Array, step: float) -> Array:
    """The smoothed q, qd and qdd (samples, 3, joints) of positions that are `step` s apart."""
    smooth = lowpass(position, step, CUTOFF)
    velocity = derivative(smooth, step)
    return np.stack([smooth, velocity, derivative(velocity, step)], axis=1)


def ends_at_rest(position: Array) -> bool:
    """Whether evenly spaced positions (samples, joints) come to rest, however hard they brake."""
    steps = np.diff(position, axis=0)
    # The last step is the speed half a step before the end, so it is extrapolated from there.
    at_the_end = 1.5 * steps[-1] - 0.5 * steps[-2]
    return bool(np.abs(at_the_end).max() <= _AT_REST * np.abs(steps).max())


def pchip(times: Array, time: Array, values: Array) -> Array:
    """Interpolate by cubics that do not overshoot (PCHIP), and hold the values beyond the ends.

    Args:
        times: (n,), at which values are wanted.
        time: (samples,), rising.
        values: (samples, joints) at those.

    Returns:
        (n, joints).
    """
    from scipy.interpolate import PchipInterpolator

    return np.asarray(PchipInterpolator(time, values)(np.clip(times, time[0], time[-1])))


class IntegralAction:
    """The high-pass filter s / (s + rate), which is what a servo's integrator leaves of an error.

    It starts settled, and keeps its state from one call to the next.

    Args:
        rate: The integral gain over the proportional one, in 1/s; 0 if there is no integrator.
    """

    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._last_input: Array | None = None
        self._last_output: Array | float = 0.0

    def filtered(self, values: Array, step: float) -> Array:
        """Filter the next `values` (samples, ...), which are `step` s apart."""
        if not self._rate:
            return values
        # The exact response to a straight line from each sample to the next.
        decay = math.exp(-self._rate * step)
        gain = (1 - decay) / (self._rate * step)
        before = values[0] if self._last_input is None else self._last_input
        result = gain * np.diff(values, axis=0, prepend=before[None])
        for row in result:
            row += decay * self._last_output
            self._last_output = row
        self._last_input = values[-1]
        return result
