"""Tables whose columns the user describes: "time,position:6,velocity:6,effort:6"."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs.limits import check_joints
from learning_control.logs.log import Log
from learning_control.logs.readers.raw import Raw
from learning_control.logs.readers.spellings import spelling, time_spelling

EXAMPLE = "--layout time,position:6,velocity:6,effort:6"


class LaidOutColumns:
    """Columns counted from the left; those past the layout's end are ignored."""

    def __init__(self, layout: str | None, width: int) -> None:
        if layout is None:
            raise InputError(
                f"has {width} columns and no names for them; say what they are, as in {EXAMPLE}"
            )
        meanings = _meanings(layout, width)
        self._columns: dict[str, list[int]] = {}
        for index, meaning in enumerate(meanings):
            if meaning != "skip":
                self._columns.setdefault(meaning, []).append(index)
        self.used = [index for index, meaning in enumerate(meanings) if meaning != "skip"]
        counts = {len(columns) for what, columns in self._columns.items() if what != "time"}
        if "position" not in self._columns or len(counts) != 1 or meanings.count("time") > 1:
            raise InputError(
                f"--layout {layout} needs positions, as many of each other quantity and at most "
                f"one time, as in {EXAMPLE}"
            )
        check_joints(counts.pop())

    def read(self, columns: Mapping[int, Array]) -> Raw:
        """The log in these columns, which are equally long."""
        arrays: dict[str, Any] = {
            meaning: np.array([columns[index] for index in indices]).T
            for meaning, indices in self._columns.items()
        }
        return Raw(Log(**arrays))


def _meanings(layout: str, width: int) -> list[str]:
    """What each column holds. Quantities without counts share the columns that are left."""
    blocks = [_block(item) for item in layout.split(",")]
    uncounted = [what for what, count in blocks if count is None]
    if len(set(uncounted)) < len(uncounted):  # q,tau,q,tau names each column
        blocks, uncounted = [(what, count or 1) for what, count in blocks], []
    share, spare = divmod(width - sum(count or 0 for _, count in blocks), len(uncounted) or 1)
    if share < 0:
        raise InputError(f"has {width} columns, fewer than --layout {layout} describes")
    if uncounted and (spare or share < 1):
        raise InputError(
            f"has {width} columns, which --layout {layout} does not share out evenly; "
            f"give counts, as in {EXAMPLE}"
        )
    return [what for what, count in blocks for _ in range(count or share)]


def _block(item: str) -> tuple[str, int | None]:
    match = re.fullmatch(r"\s*([^\d:*\s]+)\s*(?:[:*]\s*([1-9]\d{0,5}))?\s*", item)
    if match:
        count = int(match[2] or 0)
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
