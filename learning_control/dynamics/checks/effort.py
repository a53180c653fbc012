"""The checks for effort that no arm can have: dead, vanishing or unsigned. They need no URDF."""

from typing import NoReturn

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.checks.dead_sensors import SensorNoise
from learning_control.errors import InputError
from learning_control.logs.checks import moving_joints
from learning_control.logs.log import Log
from learning_control.logs.wording import listing

LEAST_ROWS = 30  # fewer show nothing that chance could not
_SCANNED_ROWS = 20_000  # of a long log
_LEAST_ARM_EFFORT = 1e-4  # N m; a gram at a centimetre
_LEAST_JOINT_SHARE = 1e-9  # of the strongest joint's effort; below it there is only rounding
_DEAD_SHARE = 0.9  # of the rows in motion; a passive swing or a saturated drive stays below it
# The signs of an unsigned integer.
_INTEGER_RANGES = (2**16, 2**32)
_WRAP_GAP = 0.8  # of the largest effort, with no value in it
_SPIKE_SHARE = 0.03  # of the rows; fewer beyond that gap are lone spikes

# The signs of a magnitude. The first three are shares of the largest effort.
_TOUCHES_ZERO = 0.01
_NEAR_ZERO = 0.03
_CLEAR_OF_ZERO = 5 * _NEAR_ZERO
_BOUNCES_OF_ALL = 3  # where no joint is ever negative
_BOUNCES_OF_ONE = 8  # where other joints are
_DWELL_RATIOS = (0.7, 1.5)  # about 1, as for a signal that passes zero at a steady speed


def check_effort(log: Log) -> list[str]:
    """Refuse effort that is vanishing, dead or unsigned. This needs no URDF.

    Args:
        log: One that `check_learnable` has passed.

    Returns:
        A note on any joint whose effort is only noise, but that may be too light to need more.

    Raises:
        InputError: With the joint, the evidence and the remedy.
    """
    assert log.effort is not None
    step = len(log) // _SCANNED_ROWS + 1
    position, effort = log.position[::step], log.effort[::step]
    whole = np.isfinite(position).all(axis=1) & np.isfinite(effort).all(axis=1)
    position, effort = position[whole], effort[whole]
    if len(effort) < LEAST_ROWS:
        return []
    largest = np.abs(effort).max()
    if largest < _LEAST_ARM_EFFORT:
        refuse(
            log,
            f"the effort of {listing(log.names)} never exceeds {largest:.2g}, which moves no arm",
            "check how the driver's numbers were decoded, or give N m per unit with --effort-scale",
        )
    moving = moving_joints(log)
    dead = {}
    for joint, name in enumerate(log.names):
        if name in moving and (evidence := _dead(effort[:, joint], position[:, joint], largest)):
            dead[name] = evidence
    if dead:
        refuse_dead(log, list(dead), f"{next(iter(dead.values()))} while the joint moves")
    noise = SensorNoise(log)
    for name in noise.only_noise:
        if evidence := noise.evidence_of_load(name):
            refuse_dead(log, [name], evidence)
    counts = effort if log.effort_scale is None else effort / log.effort_scale
    none_negative = bool((counts >= 0).all())
    for name, values in zip(log.names, counts.T, strict=True):
        if evidence := _wrapped(values) or _folded(values, none_negative):
            refuse(
                log,
                f"the effort of {name} seems to have lost its sign: {evidence}",
                "record it as a signed number, since --effort-scale cannot restore a sign",
            )
    if not noise.only_noise:
        return []
    return [
        f"{log.source}: the effort of {listing(noise.only_noise)} is only noise while it moves; "
        "unless it carries almost no load, its sensor is dead"
    ]


def refuse(log: Log, cause: str, remedy: str) -> NoReturn:
    """Raise the one line of a failed check."""
    raise InputError(f"{log.source}: {cause}; {remedy} (--no-check takes the log as it is)")


def refuse_dead(log: Log, dead: list[str], evidence: str) -> NoReturn:
    """Refuse a log for the joints whose effort is `dead`."""
    others = ",".join(name for name in log.names if name not in dead)
    remedy = "record a topic that reports it"
    if others:
        remedy += f", or keep the others with --joints {others}"
    refuse(log, f"the effort of {listing(dead)} is dead: {evidence}", remedy)


def _dead(effort: Array, position: Array, largest: float) -> str | None:
    """The evidence that a moving joint's effort is stuck, or is nothing but rounding."""
    in_motion = effort[1:][np.diff(position) != 0]
    values, counts = np.unique(in_motion, return_counts=True)
    if len(in_motion) >= LEAST_ROWS and counts.max() >= _DEAD_SHARE * len(in_motion):
        value = values[counts.argmax()] + 0.0  # which turns -0 into 0
        return f"it is {value:.3g} in {counts.max() / len(in_motion):.0%} of the rows"
    if np.abs(effort).max() < _LEAST_JOINT_SHARE * largest:
        return f"it never exceeds {np.abs(effort).max():.2g}"
    return None


def _wrapped(effort: Array) -> str | None:
    """The evidence that negative numbers were read as unsigned integers, and so became huge."""
    low, high = effort.min(), effort.max()
    if low < 0:
        return None
    for size in _INTEGER_RANGES:
        if _WRAP_GAP * size < low < high < size:
            return f"it stays just below {size:,}, as a negative integer does when read unsigned"
    ordered = np.sort(effort)
    gap = int(np.diff(ordered).argmax())
    below, above = ordered[gap], ordered[gap + 1]
    jumps = np.count_nonzero(np.diff(effort > below))
    # Lone spikes, or a drive that is switched on, also leave a gap.
    is_spread = low < below / 4 and len(effort) - gap > _SPIKE_SHARE * len(effort)
    if above - below > _WRAP_GAP * high and is_spread and jumps > 1:
        return f"it is never negative, and jumps between {low:.3g} and {high:.6g}"
    return None


def _folded(effort: Array, none_negative: bool) -> str | None:
    """The evidence that only the effort's magnitude was logged.

    An effort that just comes down to zero turns there smoothly. A magnitude bounces off at speed.
    Drivers treat all joints alike, so it takes less if no joint's effort is ever negative.
    """
    high = effort.max()
    if not 0 <= effort.min() < _TOUCHES_ZERO * high:
        return None
    is_low = effort < _NEAR_ZERO * high
    is_clear = effort > _CLEAR_OF_ZERO * high
    low_or_clear = is_low[is_low | is_clear]  # the band between them is a hysteresis against noise
    bounces = np.count_nonzero(low_or_clear[:-1] & ~low_or_clear[1:])
    # At speed, it spends about as long in the lowest band of values as in each of the next four.
    dwell = 4 * is_low.sum() / max(int((~is_low & ~is_clear).sum()), 1)
    if none_negative:
        is_folded = bounces >= _BOUNCES_OF_ALL and dwell < _DWELL_RATIOS[1]
    else:
        is_folded = bounces >= _BOUNCES_OF_ONE and _DWELL_RATIOS[0] < dwell < _DWELL_RATIOS[1]
    return f"it is never negative, and bounces off zero {bounces} times" if is_folded else None
