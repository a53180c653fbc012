"""Which joint of a log is which joint of a URDF, of a model or of another log.

Names win. Order decides only where one side merely numbers its joints, and such a match is told.
"""

from collections.abc import Sequence
from typing import NamedTuple

from learning_control.errors import InputError
from learning_control.logs.columns.units import ASSUMED_DEGREES
from learning_control.logs.log import Log, joint_names
from learning_control.logs.wording import listing
from learning_control.plants.urdf import UrdfRobot


class Match(NamedTuple):
    """A log with the wanted joints.

    Attributes:
        log: With just those joints, in their order.
        by_order: A note for the user if they were found by order; None if by name.
    """

    log: Log
    by_order: str | None


def matched(logs: Sequence[Log], names: Sequence[str]) -> list[Match]:
    """Give each log the joints `names`, in that order. Its other joints are dropped.

    Raises:
        InputError: A log lacks one of them, and cannot be matched by order either.
    """
    if not logs:
        raise InputError("no log was given; give at least one")
    named = _first_named(logs)
    matches = []
    for given in logs:
        log = _with_joints(given, tuple(names), named)
        note = None
        if not _has(given, names):
            note = f"{log.source}: its joints were matched by order to {listing(names, len(names))}"
        matches.append(Match(log, note))
    return matches


def matched_for_fit(logs: Sequence[Log], urdf: UrdfRobot | None) -> list[Match]:
    """Give the logs of one fit the same joints.

    Those are the first log's. If that only numbers them, they take the names of the URDF, or else
    of the first log that has names.

    Args:
        logs: At least one.
        urdf: With all of its joints, or None.

    Raises:
        InputError: The joints cannot be matched, or --degrees has converted a prismatic one.
    """
    named = _first_named(logs)
    first = _by_own_numbers(logs[0], named.names if urdf is None else urdf.names)
    if urdf is None:
        is_own = first.is_named or _has(named, first.names)
        return matched(logs, first.names if is_own else named.names)
    matches = matched(logs, first.names if first.is_named else _numbered_in(urdf, first))
    sliding = [name for name, slides in zip(urdf.names, urdf.prismatic, strict=True) if slides]
    for match in matches:
        _check_sliding_joints(match.log, sliding)
    return matches


def _with_joints(log: Log, names: tuple[str, ...], named: Log) -> Log:
    """`log` with these joints. If they are mere numbers, `named` says which joint has which."""
    log = _by_own_numbers(log, names)
    are_numbers = names == joint_names(len(names))
    if are_numbers and log.is_named and not _has(log, names) and _has(log, named.names):
        log = log.joints(named.names)
    if _has(log, names) and (log.is_named or len(log.names) == len(names)):
        return log.joints(names)
    if len(log.names) == len(names) and (are_numbers or not log.is_named):
        return _renamed(log, names)
    raise InputError(
        f"{log.source}: has the joints {listing(log.names)}, but {listing(names)} are needed; "
        "give logs of one robot, pick with --joints or rename with --names"
    )


def _by_own_numbers(log: Log, names: Sequence[str]) -> Log:
    """`log` with the file's own numbers, if `names` counts from 0 as it did: q0 is then joint0."""
    own = [f"joint{number}" for number in range(len(log.names))]
    return _renamed(log, own) if log.first_number == 0 and set(own) <= set(names) else log


def _numbered_in(urdf: UrdfRobot, log: Log) -> tuple[str, ...]:
    """The URDF's joints that a log's joint1, joint2, ... stand for."""
    if set(log.names) <= set(urdf.names):
        return log.names
    if len(log.names) != len(urdf.names):
        raise InputError(
            f"{log.source}: only numbers its {len(log.names)} joints, and the URDF has "
            f"{len(urdf.names)} ({listing(urdf.names)}); say which they are with --names"
        )
    return urdf.names


def _check_sliding_joints(log: Log, prismatic: Sequence[str]) -> None:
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


def _first_named(logs: Sequence[Log]) -> Log:
    return next((log for log in logs if log.is_named), logs[0])
