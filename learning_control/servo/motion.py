"""The rates and the friction's states along a sampled motion, alike for a log and a wanted path."""

import numpy as np

from learning_control.arrays import Array
from learning_control.logs.smoothing import derivative, lowpass

# In Hz. Arms are not moved faster than this, and above it an encoder's steps swamp acceleration.
CUTOFF = 8.0


def smooth_states(position: Array, step: float) -> Array:
    """(samples, 3, joints) of q, qd and qdd, from positions (samples, joints) `step` s apart."""
    smooth = lowpass(position, step, CUTOFF)
    velocity = derivative(smooth, step)
    return np.stack([smooth, velocity, derivative(velocity, step)], axis=1)


def interpolated(times: Array, time: Array, values: Array) -> Array:
    """`values` (samples, joints) at other `times`, without overshoot, and held beyond the ends."""
    from scipy.interpolate import PchipInterpolator

    return np.asarray(PchipInterpolator(time, values)(np.clip(times, time[0], time[-1])))
