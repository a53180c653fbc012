"""Effort that no arm can have: dead, vanishing or unsigned. These checks need no URDF."""

from typing import NoReturn

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs.checks import moving_joints
from learning_control.logs.log import Log
from learning_control.logs.wording import listing

LEAST_ROWS = 30  # fewer show nothing that chance could not
_SCANNED_ROWS = 20_000  # of a long log
_LEAST_ARM_EFFORT = 1e-4  # N m; a gram at a centimetre
_LEAST_JOINT_SHARE = 1e-9  # of the strongest joint's effort; below it there is only rounding
_DEAD_SHARE = 0.9  # of the rows in motion; a passive swing or a saturated drive stays below it
_WRAP_GAP = 0.8  # of the largest effort, with no value in it
_INTEGER_RANGES = (2**16, 2**32)
_NEAR_ZERO = 0.03  # of the largest effort


def check_effort(log: Log) -> None:
    """Refuse effort that is vanishing, dead or unsigned. This needs no URDF.

    Args:
        log: One that `check_learnable` has passed.
    """
    assert log.effort is not None
    step = len(log) // _SCANNED_ROWS + 1
    position, effort = log.position[::step], log.effort[::step]
    whole = np.isfinite(position).all(axis=1) & np.isfinite(effort).all(axis=1)
    position, effort = position[whole], effort[whole]
    if len(effort) < LEAST_ROWS:
        return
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
    counts = effort if log.effort_scale is None else effort / log.effort_scale
    none_negative = bool((counts >= 0).all())
    for name, values in zip(log.names, counts.T, strict=True):
        if evidence := _wrapped(values) or _folded(values, none_negative):
            refuse(
                log,
                f"the effort of {name} seems to have lost its sign: {evidence}",
                "record it as a signed number, since --effort-scale cannot restore a sign",
            )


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
        value, share = values[counts.argmax()] + 0.0, counts.max() / len(in_motion)  # no -0
        return f"it is {value:.3g} in {share:.0%} of the rows"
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
    is_spread = 4 * low < below and len(effort) - gap > _NEAR_ZERO * len(effort)
    if above - below > _WRAP_GAP * high and is_spread and jumps > 1:
        return f"it is never negative, and jumps between {low:.3g} and {high:.6g}"
    return None


def _folded(effort: Array, none_negative: bool) -> str | None:
    """The evidence that only the effort's magnitude was logged.

    An effort that just comes down to zero turns there smoothly. A magnitude bounces off at speed.
    Drivers treat all joints alike, so it takes less if no joint's effort is ever negative.
    """
    high = effort.max()
    if not 0 <= effort.min() < _NEAR_ZERO * high / 3:
        return None
    is_low, is_clear = effort < _NEAR_ZERO * high, effort > 5 * _NEAR_ZERO * high
    bounces = np.count_nonzero(np.diff(is_low[is_low | is_clear].astype(int)) < 0)
    # At speed, it spends about as long in the lowest band of values as in each of the next four.
    dwell = 4 * is_low.sum() / max(int((~is_low & ~is_clear).sum()), 1)
    if dwell < 1.5 and (bounces >= 3 if none_negative else bounces >= 8 and dwell > 0.7):
        return f"it is never negative, and bounces off zero {bounces} times"
    return None
