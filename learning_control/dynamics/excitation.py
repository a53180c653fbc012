"""Which joints moved too little for their dynamics to be learned."""

from collections.abc import Sequence

import numpy as np

from learning_control.arrays import Array

_LEAST_TRAVEL = 0.2  # rad
_LEAST_SPEED = 0.1  # rad/s, each way
_LEAST_ACCELERATION = 0.2  # rad/s²
_LOCKSTEP = 0.98  # correlation of two joints' velocities


def poorly_excited(states: Array, names: Sequence[str], each_alone: bool = False) -> dict[str, str]:
    """The reason for each such joint, from states (n, 3 J).

    With `each_alone`, joints may move in step: that hinders a fit, but not a test of one.
    """
    low, high = np.quantile(states, [0.01, 0.99], axis=0).reshape(2, 3, -1)
    travel, one_way = high[0] - low[0], np.minimum(high[1], -low[1])
    speed, acceleration = np.maximum(high, -low)[1:]
    velocity = np.hsplit(states, 3)[1]
    directions = velocity / (np.linalg.norm(velocity, axis=0) + 1e-12)
    likeness = np.abs(directions.T @ directions) - np.eye(len(names))
    reasons = {}
    for joint, name in enumerate(names):
        if travel[joint] < _LEAST_TRAVEL:
            reasons[name] = f"it travels only {travel[joint]:.2g} rad"
        elif speed[joint] < _LEAST_SPEED:
            reasons[name] = f"it reaches only {speed[joint]:.2g} rad/s"
        elif one_way[joint] < 0.1 * speed[joint]:
            reasons[name] = "it hardly moves but one way, so friction looks like weight"
        elif acceleration[joint] < _LEAST_ACCELERATION:
            reasons[name] = f"it accelerates by only {acceleration[joint]:.2g} rad/s²"
        elif likeness[joint].max() > _LOCKSTEP and not each_alone:
            reasons[name] = f"it moves in step with {names[likeness[joint].argmax()]}"
    return reasons
