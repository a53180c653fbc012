"""The options with which a user says what a file does not say itself."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from learning_control.arrays import Array, finite
from learning_control.errors import InputError


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of `read_log`. Each also takes the text that its command-line option takes."""

    topic: str | None = None
    """The topic of a bag or of a PlotJuggler export, a matrix file's variable, or a sheet."""
    joints: str | Sequence[str] | None = None
    """The joints to keep, in this order."""
    names: str | Sequence[str] | None = None
    """New names for the file's joints, given before `joints` picks among them."""
    layout: str | None = None
    """The columns from the left, as in "time,position:6,skip:6,effort:6"."""
    columns: str | None = None
    """The columns by name or pattern, as in "position=enc*,effort=load*,skip=temp"."""
    episodes: str | int | Sequence[int] | None = None
    """The episodes to keep, by the file's own numbers: "0,2", "3:10" or [0, 2]."""
    ignore: str | Sequence[str] | None = None
    """Quantities to leave out, such as a poor "velocity,acceleration", which are then derived."""
    effort_scale: str | float | Sequence[float] | None = None
    """N m for each unit of the file's effort: one factor, or one for each joint kept."""
    degrees: bool | None = None
    """Whether angles are in degrees. None: as the header says, or else radians."""
    units: str | None = None
    """The unit of some joints' positions, over all else, as in "rail=mm,wrist*=0.088 deg"."""
    time_unit: str | None = None
    """s, ms, us or ns. None: as the header or the data show."""
    rate: float | None = None
    """Rows a second, in place of the file's time."""
    rows: str | tuple[int | None, int | None] | None = None
    """Rows to keep, as a slice counted from 0: "195:4966" or (195, 4966)."""
    seconds: str | tuple[float | None, float | None] | None = None
    """Seconds to keep, counted from the first row: "2:30" or (2, 30)."""


def as_names(value: str | Sequence[str]) -> list[str]:
    """Names from a list, or from text with commas."""
    names = [name.strip() for name in value.split(",")] if isinstance(value, str) else list(value)
    if not names or not all(names):
        raise InputError(f"{value!r} has an empty name; write names as in: shoulder,elbow")
    return names


def as_factors(value: str | float | Sequence[float], joints: int) -> Array:
    """The factors of --effort-scale: either one, or one for each of `joints`."""
    items = re.split(r"[,\s]+", value.strip()) if isinstance(value, str) else value
    factors = finite(items, "--effort-scale").ravel()
    if len(factors) not in (1, joints) or not factors.all():
        raise InputError(
            f"--effort-scale has {len(factors)} factors for {joints} joints; "
            "give one, or one for each joint, and none of them 0"
        )
    return factors


def as_range(value: str | tuple[float | None, float | None], option: str) -> tuple[float, float]:
    """The ends of "first:end" or "first-end", either of which may be left out of `option`."""
    refusal = f"{option} {value!r} is not a range; write it as in 10:500, 10: or :500"
    try:
        given_first, given_end = re.split(r":|(?<=\d)-", value) if isinstance(value, str) else value
        first = float(given_first or 0)
        end = np.inf if given_end is None or given_end == "" else float(given_end)
    except (TypeError, ValueError) as error:
        raise InputError(refusal) from error
    if not 0 <= first < end:
        raise InputError(refusal)
    return first, end


def is_among(episode: int, wanted: str | int | Sequence[int]) -> bool:
    """Whether --episodes, a list of numbers and ranges, has this one."""
    items = wanted.split(",") if isinstance(wanted, str) else map(str, np.ravel(wanted))
    ranges: list[tuple[float, float]] = []
    for item in items:
        if item.strip().isdecimal():
            ranges.append((int(item), int(item) + 1))
        else:
            ranges.append(as_range(item, "--episodes"))
    return any(first <= episode < end for first, end in ranges)
