"""Whether a log can teach torques."""

import numpy as np

from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.logs.wording import listing

_LEAST_MOTION = 5e-3  # rad or m; a joint that is held trembles less


def check_learnable(log: Log, must_move: bool = True) -> None:
    """Refuse, with the reason, a log from which no torques can be learned."""
    reason = next(iter(log.doubts), None) or _effort_fault(log)
    if len(log) == 0:
        reason = "has no rows; record some motion"
    if reason is None and must_move and not moving_joints(log):
        reason = (
            f"the robot never moves (no joint by more than {_LEAST_MOTION} rad); "
            "record it while it follows a varied motion"
        )
    if reason:
        raise InputError(f"{log.source}: {reason}")


def moving_joints(log: Log) -> list[str]:
    """The joints that move by more than noise and glitches."""
    moving = []
    for name, angle in zip(log.names, log.position.T, strict=True):
        angle = angle[:: max(1, len(angle) // 100_000)]
        angle = angle[np.isfinite(angle)]
        if len(angle) and np.ptp(np.quantile(angle, [0.002, 0.998])) > _LEAST_MOTION:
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
