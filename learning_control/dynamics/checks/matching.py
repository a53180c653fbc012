"""Which joint of a log is which joint of a URDF, of a model or of another log.

Names win. Order decides only where one side merely numbers its joints, and such a match is told.
"""

from collections.abc import Sequence
from typing import NamedTuple

from learning_control.errors import InputError
from learning_control.logs.checks import (
    by_own_numbers,
    check_sliding_joints,
    match_joints,
)
from learning_control.logs.log import Log
from learning_control.logs.wording import listing
from learning_control.plants.urdf import UrdfRobot


class Match(NamedTuple):
    """A log with the wanted joints, and a sentence on how they were found if not by name."""

    log: Log
    by_order: str | None


def matched(logs: Sequence[Log], names: Sequence[str]) -> list[Match]:
    """Each log with the joints `names`, in that order. Its other joints are dropped."""
    matches = []
    for given, log in zip(logs, match_joints(logs, names), strict=True):
        note = None
        if not set(names) <= set(given.names):
            note = f"{log.source}: its joints were matched by order to {listing(names, len(names))}"
        matches.append(Match(log, note))
    return matches


def matched_for_fit(logs: Sequence[Log], urdf: UrdfRobot | None) -> list[Match]:
    """The logs with common joints.

    Args:
        logs: At least one.
        urdf: With all of its joints, or None.

    Returns:
        The joints are the first log's. If that only numbers them, they take the names of the URDF,
        or else of the first log that has names.
    """
    if urdf is None:
        return matched(logs, match_joints(logs)[0].names)
    first = by_own_numbers(logs[0], urdf.names)
    names = first.names if first.is_named else _numbered_in(urdf, first)
    matches = matched(logs, names)
    sliding = [name for name, slides in zip(urdf.names, urdf.prismatic, strict=True) if slides]
    for match in matches:
        check_sliding_joints(match.log, sliding)
    return matches


def _numbered_in(urdf: UrdfRobot, log: Log) -> tuple[str, ...]:
    """The URDF's joints that a log's joint1, joint2, ... stand for."""
    count = len(log.names)
    if not set(log.names) <= set(urdf.names):
        if count != len(urdf.names):
            raise InputError(
                f"{log.source}: only numbers its {count} joints, and the URDF has "
                f"{len(urdf.names)} ({listing(urdf.names)}); say which they are with --names"
            )
        return urdf.names
    return log.names
