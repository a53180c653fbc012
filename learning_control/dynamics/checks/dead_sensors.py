"""The tests for a torque sensor that reports nothing but noise, which need no URDF.

Noise alone proves nothing, since a light wrist or a slow base may need less torque than its sensor
can show. But a joint in the middle of a chain carries all the links beyond it. So a sensor is dead
if it shows only noise between two joints whose torques are far above that noise.
"""

import numpy as np

from learning_control.arrays import Array
from learning_control.logs.columns.header import EXTRA_JOINT
from learning_control.logs.log import Log
from learning_control.logs.summary import rate_of

_BLOCK_SECONDS = 0.1  # means over this keep an arm's motion, and outlast a sensor's filter
_FEWEST_BLOCKS = 50  # fewer cannot tell noise from a signal
# Von Neumann's ratio is 1 for white noise, give or take 1 / √blocks, and near 0 for a signal.
_NOISE_DEVIATIONS = 3.0
_SMOOTH_RATIO = 0.25  # that of a sine of about 1 Hz; a brisker joint's torque may look like noise
_ABOVE_NOISE = 20.0  # for the neighbours' torques, which allows for a joint that is lightly loaded
_LONGEST_CHAIN = 8  # joints; more may be two arms, where a wrist comes just before a shoulder


class SensorNoise:
    """Finds the moving joints of a log whose effort is nothing but noise.

    Args:
        log: With effort. One without time, or of under five seconds, shows nothing.

    Attributes:
        only_noise: The names of those joints.
    """

    def __init__(self, log: Log) -> None:
        self._names = log.names
        self.only_noise: list[str] = []
        position, effort = _block_means(log)
        if len(effort) < _FEWEST_BLOCKS:
            return
        self._spread = effort.std(axis=0)
        is_noise = _von_neumann_ratio(effort) > 1 - _NOISE_DEVIATIONS / np.sqrt(len(effort))
        moves_smoothly = _von_neumann_ratio(position) < _SMOOTH_RATIO
        self.only_noise = [log.names[joint] for joint in np.flatnonzero(is_noise & moves_smoothly)]

    def evidence_of_load(self, name: str) -> str | None:
        """The evidence that one of `only_noise` must carry a load; None if it need not."""
        joint = self._names.index(name)
        if not 0 < joint < len(self._names) - 1 or len(self._names) > _LONGEST_CHAIN:
            return None
        before, _, after = three = self._names[joint - 1 : joint + 2]
        if any(map(EXTRA_JOINT.search, three)):  # a gripper or a rail may be listed anywhere
            return None
        least = min(self._spread[joint - 1], self._spread[joint + 1])
        if least < _ABOVE_NOISE * self._spread[joint]:
            return None
        return (
            f"it is only noise, between {before} and {after}, whose efforts vary by "
            f"{least:.2g} RMS or more"
        )


def _block_means(log: Log) -> tuple[Array, Array]:
    """The means (blocks, joints) of the position and of the effort, where both are known."""
    rate = rate_of(log)
    if rate is None or log.effort is None:
        return np.empty(0), np.empty(0)
    rows = max(1, round(_BLOCK_SECONDS * rate))
    shape = (len(log) // rows, rows, len(log.names))
    position, effort = (
        values[: shape[0] * rows].reshape(shape).mean(axis=1)
        for values in (log.position, log.effort)
    )
    known = np.isfinite(position).all(axis=1) & np.isfinite(effort).all(axis=1)
    return position[known], effort[known]


def _von_neumann_ratio(values: Array) -> Array:
    """(joints,): the mean squared step over twice the variance; NaN for a constant."""
    with np.errstate(all="ignore"):
        return np.mean(np.diff(values, axis=0) ** 2, axis=0) / (2 * values.var(axis=0))
