"""Choosing one topic among several, in a bag or in PlotJuggler's export of one."""

from collections.abc import Collection

from learning_control.errors import InputError
from learning_control.logs.wording import listing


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
