"""Tables whose columns the user describes: "time,position:6,velocity:6,effort:6"."""

import re

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs.limits import MAX_COLUMNS, check_joints
from learning_control.logs.log import Log
from learning_control.logs.raw import Raw
from learning_control.logs.spellings import spelling, time_spelling

EXAMPLE = "--layout time,position:6,velocity:6,effort:6"


def from_layout(table: Array, layout: str | None) -> Raw:
    """Read (rows, columns) from the left; columns past the layout's end are ignored."""
    if layout is None:
        raise InputError(
            f"has {table.shape[1]} columns and no names for them; say what they are, "
            f"as in {EXAMPLE}"
        )
    meanings = np.array(_meanings(layout, table.shape[1]))
    if len(meanings) > table.shape[1]:
        raise InputError(f"has {table.shape[1]} columns, but --layout describes {len(meanings)}")
    parts = {str(what): table[:, np.flatnonzero(meanings == what)] for what in set(meanings)}
    parts.pop("skip", None)
    time = parts.pop("time", None)
    widths = {part.shape[1] for part in parts.values()}
    if "position" not in parts or len(widths) != 1 or (time is not None and time.shape[1] > 1):
        raise InputError(
            f"--layout {layout} needs positions, as many of each other quantity and at most "
            f"one time, as in {EXAMPLE}"
        )
    check_joints(widths.pop())
    return Raw(Log(time=time, **parts))  # type: ignore[arg-type]


def _meanings(layout: str, width: int) -> list[str]:
    """What each column holds. Quantities without counts share the columns that are left."""
    blocks = [_block(item) for item in layout.split(",")]
    uncounted = [what for what, count in blocks if count is None]
    if len(set(uncounted)) < len(uncounted):  # q,tau,q,tau names each column
        return [what for what, count in blocks for _ in range(count or 1)]
    share, spare = divmod(width - sum(count or 0 for _, count in blocks), len(uncounted) or 1)
    if uncounted and (spare or share < 1):
        raise InputError(
            f"has {width} columns, which --layout {layout} does not share out evenly; "
            f"give counts, as in {EXAMPLE}"
        )
    return [what for what, count in blocks for _ in range(count or share)]


def _block(item: str) -> tuple[str, int | None]:
    match = re.fullmatch(r"\s*([^\d:*\s]+)\s*(?:[:*]\s*([1-9]\d{0,5}))?\s*", item)
    if match and (count := int(match[2] or 0)) <= MAX_COLUMNS:
        if match[1].lower() in ("skip", "_", "-"):
            return "skip", count or 1
        if time_spelling(match[1]):
            return "time", count or 1
        if quantity := spelling(match[1]).quantity:
            return quantity, count or None
    raise InputError(
        f"--layout has {item.strip()!r}; use time, position, velocity, acceleration, effort "
        f"and skip, as in {EXAMPLE}"
    )
