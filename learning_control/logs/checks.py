"""Whether logs can teach torques, and whether they are of the same robot."""

from collections.abc import Collection, Sequence

import numpy as np

from learning_control.errors import InputError
from learning_control.logs.columns.units import ASSUMED_DEGREES
from learning_control.logs.log import Log, joint_names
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


def match_joints(logs: Sequence[Log], names: Sequence[str] | None = None) -> list[Log]:
    """The logs with the same joints in the same order: `names`, or else the first log's.

    Joints beyond those are dropped. Names win: order decides only for a log that just numbers its
    joints, or where all that is wanted is numbers. Its notes then say so.
    """
    if not logs:
        raise InputError("no log was given; give at least one")
    named = next((log for log in logs if log.is_named), logs[0])
    logs = [by_own_numbers(log, named.names if names is None else names) for log in logs]
    if names is None:
        names = logs[0].names if logs[0].is_named or _has(named, logs[0].names) else named.names
    wanted = tuple(names)
    is_numbered = wanted == joint_names(len(wanted))
    matched = []
    for log in logs:
        if log.is_named and is_numbered and not _has(log, wanted) and _has(log, named.names):
            log = log.joints(named.names)  # all named logs then get the same numbers
        if _has(log, wanted) and (log.is_named or len(log.names) == len(wanted)):
            matched.append(log.joints(wanted))
        elif len(log.names) == len(wanted) and (is_numbered or not log.is_named):
            matched.append(_renamed(log, wanted))
            matched[-1].notes += (f"its joints were matched by their order to {listing(wanted)}",)
        else:
            raise InputError(
                f"{log.source}: has the joints {listing(log.names)}, but {listing(wanted)} are "
                "needed; give logs of one robot, pick with --joints or rename with --names"
            )
    return matched


def by_own_numbers(log: Log, names: Sequence[str]) -> Log:
    """`log` with the file's own numbers, if `names` counts from 0 as it did: q0 is then joint0."""
    own = [f"joint{number}" for number in range(len(log.names))]
    return _renamed(log, own) if log.first_number == 0 and set(own) <= set(names) else log


def check_sliding_joints(log: Log, prismatic: Collection[str]) -> None:
    """Refuse a log in which --degrees converted the length of a prismatic joint."""
    for column in log.columns:
        if column.joint in prismatic and column.unit == ASSUMED_DEGREES:
            raise InputError(
                f"{log.source}: {column.joint} slides, so --degrees must not convert "
                f"{column.name}; give its unit, as in --units {column.joint}=m (with --names, "
                "if the file only numbers its joints)"
            )


def _renamed(log: Log, names: Sequence[str]) -> Log:
    """`log` with other names for its joints, in its record of the columns too."""
    new = dict(zip(log.names, names, strict=True))
    renamed = log.replace(names=names)
    renamed.columns = tuple(one._replace(joint=new.get(one.joint, "")) for one in log.columns)
    return renamed


def _has(log: Log, names: Sequence[str]) -> bool:
    return set(names) <= set(log.names)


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
