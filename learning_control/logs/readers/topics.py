"""Choosing one topic among several, in a bag or in PlotJuggler's export of one."""

import re
from collections.abc import Collection, Sequence

from learning_control.errors import InputError
from learning_control.logs.wording import listing

_POSITION = re.compile(r"(.+)/(?:[^/]+/position|position[\[./]\d+\]?)", re.IGNORECASE)


def choose_topic(topics: Collection[str], wanted: str | None, notes: list[str]) -> str:
    """`wanted`, else the only topic, else the only one that is called joint_states."""
    if wanted is not None:
        fitting = [topic for topic in topics if topic.strip("/") == wanted.strip("/")]
    else:
        fitting = [topic for topic in topics if topic.endswith("joint_states")] or list(topics)
    if len(fitting) != 1:
        cause = "has several sets of joints" if wanted is None else f"has no joints in {wanted}"
        raise InputError(f"{cause}; give --topic with one of: {listing(topics, 20)}")
    if wanted is None and len(topics) > 1:
        others = [topic for topic in topics if topic != fitting[0]]
        notes.append(f"read {fitting[0]}; --topic would read {listing(others)}")
    return fitting[0]


def within_topic(header: Sequence[str], wanted: str | None, notes: list[str]) -> list[str]:
    """PlotJuggler's header with one topic's prefix taken off, and all other topics blank."""
    stamped = {name.partition("/header/")[0] for name in header if "/header/" in name}
    topics = {
        next((topic for topic in stamped if name.startswith(f"{topic}/")), match[1])
        for name in header
        if (match := _POSITION.fullmatch(name))
    }
    if not topics:
        raise InputError(
            "holds no JointState (no column like <topic>/<joint>/position); "
            "export the topic of the joint states"
        )
    prefix = choose_topic(sorted(topics), wanted, notes) + "/"
    inner = tuple(f"{topic}/" for topic in topics if topic.startswith(prefix))
    return [
        name.removeprefix(prefix)
        if "/" not in name or (name.startswith(prefix) and not name.startswith(inner))
        else ""
        for name in header
    ]
