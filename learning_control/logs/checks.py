"""The least that a log needs for torques to be learned from it: motion, and an effort."""

import numpy as np

from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.logs.wording import listing

_LEAST_MOTION = 5e-3  # rad or m; a joint that is held trembles less
_SCANNED_ROWS = 100_000  # of a long log, which are enough to show a joint's range
_OUTLIER_SHARE = 0.002  # of the rows at each end of that range, which may be glitches


def check_learnable(log: Log, must_move: bool = True) -> None:
    """Refuse a log from which no torques can be learned.

    Args:
        log: As it was read.
        must_move: Whether to refuse a robot that stands still.

    Raises:
        InputError: It has no rows, no effort or no motion, or its units are in doubt.
    """
    if len(log) == 0:
        raise InputError(f"{log.source}: has no rows; record some motion")
    if log.doubts:
        raise InputError(f"{log.source}: {log.doubts[0]}")
    if fault := _effort_fault(log):
        raise InputError(f"{log.source}: {fault}")
    if must_move and not moving_joints(log):
        raise InputError(
            f"{log.source}: the robot never moves (no joint by more than {_LEAST_MOTION} rad); "
            "record it while it follows a varied motion"
        )


def moving_joints(log: Log) -> list[str]:
    """The names of the joints that move by more than noise and glitches."""
    stride = max(1, len(log) // _SCANNED_ROWS)
    moving = []
    for name, column in zip(log.names, log.position[::stride].T, strict=True):
        angle = column[np.isfinite(column)]
        if len(angle):
            low, high = np.quantile(angle, [_OUTLIER_SHARE, 1 - _OUTLIER_SHARE])
            if high - low > _LEAST_MOTION:
                moving.append(name)
    return moving


def _effort_fault(log: Log) -> str | None:
    remedy = "record a topic whose driver reports torques or currents"
    if log.effort is None:
        return f"has no effort (the field is empty or absent); {remedy}, or find it with --layout"
    known = np.isfinite(log.effort)
    if not known.any():
        return f"its effort is empty or NaN throughout; {remedy}"
    if not (known & (log.effort != 0)).any():
        return f"its effort is zero throughout; {remedy}"
    present = np.isfinite(log.position).sum(axis=0)
    lacking = known.sum(axis=0) <= 0.5 * present
    if lacking.any():
        names = np.array(log.names)
        return (
            f"its effort is missing or NaN for {listing(names[lacking].tolist())}; "
            f"keep the others with --joints {','.join(names[~lacking])}"
        )
    return None
