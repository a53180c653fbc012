"""Which columns are clocks or count episodes, and which clock each signal follows."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.logs.columns.aliases import ALIASES, words
from learning_control.logs.columns.signals import Clock, Signal, Source
from learning_control.logs.columns.unit_names import (
    TICKS_PER_SECOND,
    TIME_UNITS,
    scale_to_si,
    split_bracket,
)

SPARE_CLOCK = "another clock is used"
# Of several clocks, the earlier one here is believed.
_CLOCKS = (
    *("stamp", "time", "times", "timestamp", "timestamps"),
    *("t", "ts", "tout", "datetime", "received"),
)
_FILLERS = {
    *("field", "header", "elapsed", "sim", "simulation", "ros", "unix", "epoch", "rel"),
    *("relative", "vec", "vector", "date", "in", "log", "sample", "system", "utc", "data"),
}
_EPISODE = re.compile(
    r"(episode|ep|demo|demonstration|trial|traj|trajectory|run)([_ ]?(index|idx|id|no|number))?",
    re.IGNORECASE,
)
_STAMP_RANK = _CLOCKS.index("stamp")
_TICKED_ROWS = 5000  # enough to show whether a column advances evenly
_LEAST_ADVANCING = 0.02  # of the rows; a clock that is 50 times coarser than they are still runs


class ClockName(NamedTuple):
    """What the name of a clock says. The examples are for `robot_time_ms`.

    Attributes:
        rank: Of several clocks, the lowest is believed. Here it is that of "time".
        unit: Here "ms"; empty if it names none.
        label: The rest of the name, which is here "robot".
    """

    rank: int
    unit: str
    label: str


def parse_clock_name(name: str) -> ClockName | None:
    """Read `name` as that of a clock; None if it has no word for one."""
    name = re.sub("[µμ\ufffd]s", "us", name)
    stem, bracket = split_bracket(name)
    if bracket.lower() not in TIME_UNITS and scale_to_si(bracket, "time"):  # [0.1 ms], [min]
        found = parse_clock_name(stem)
        return found._replace(unit=bracket) if found else None
    parts = words(name)
    unit = TIME_UNITS.get(parts[-1], "") if parts else ""
    rest = [word for word in (parts[:-1] if unit else parts) if word not in _FILLERS]
    ranks = [_CLOCKS.index(word) for word in rest if word in _CLOCKS]
    if ranks:
        label = "_".join(word for word in rest if word not in _CLOCKS)
        return ClockName(_STAMP_RANK if "header" in parts else ranks[-1], unit, label)
    if unit and not rest and parts != ["s"]:  # `millis` is a clock, but `s` may be a joint
        return ClockName(len(_CLOCKS), unit, "")
    return None


def is_episode(name: str) -> bool:
    """Whether a column of this name may number the episodes."""
    return _EPISODE.fullmatch(name) is not None


def find_clocks(source: Source) -> None:
    """Mark the undecided signals that hold a time or the number of an episode.

    `robot_time`, and `t` beside `time`, may as well be a duration or a joint. They count as clocks
    only if they tick like one.
    """
    names = {one: found for one in source.undecided if (found := parse_clock_name(one.name))}
    unlabelled = [words(signal.name) for signal, name in names.items() if not name.label]
    t_has_rival = unlabelled.count(["t"]) > 1 or any(parts[0] != "t" for parts in unlabelled)
    for signal, name in names.items():
        is_doubtful = name.label or (t_has_rival and words(signal.name)[0] == "t")
        if not is_doubtful or advances_evenly(signal.values):
            signal.assign("time", name.label, name.unit or signal.unit, rank=name.rank)
    for signal in source.undecided:
        if is_episode(signal.name) and _numbers_runs(signal.values):
            signal.assign("episode")


def attach_clocks(source: Source) -> None:
    """Give each signal its clock: one that is named after it, or else the file's."""
    clocks = sorted(source.of("time"), key=lambda clock: (not clock.is_mapped, clock.rank))
    chosen: dict[tuple[Signal, ...], Clock] = {}
    used: set[Signal] = set()
    for signal in source.signals:
        if signal.quantity in (None, "time") or signal.clock is not None:
            continue
        fitting = [clock for clock in clocks if len(clock.values) == len(signal.values)]
        group = tuple(
            [clock for clock in fitting if clock.is_mapped]
            or [clock for clock in fitting if _is_clock_of(clock, signal)]
            or [clock for clock in fitting if not clock.joint]
            or fitting
        )
        if group and group not in chosen:
            chosen[group] = _best_clock(group, used, source.notes)
        signal.clock = chosen.get(group)
    for clock in clocks:
        if used and clock not in used:
            clock.ignore(SPARE_CLOCK)


def _numbers_runs(values: Array) -> bool:
    """Whether the values are whole, and mostly the same from row to row."""
    has_fractions = (values % 1 > 0).any()
    return bool(not has_fractions and np.count_nonzero(np.diff(values)) < len(values) / 2)


def _is_clock_of(clock: Signal, signal: Signal) -> bool:
    """Whether it is as `t_tau` or `torque.time` is to a torque."""
    label = words(clock.joint)
    if quantities := {ALIASES[word] for word in label if word in ALIASES}:
        return signal.quantity in quantities and signal.role != "desired"
    return bool(label) and set(label) <= set(words(signal.name))


def _best_clock(group: Sequence[Signal], used: set[Signal], notes: list[str]) -> Clock:
    """The most believed clock in `group` that runs. Its columns are added to `used`."""
    (columns, readings), *later = _with_fractions_joined(group)
    if later and not _runs(readings):
        for other_columns, other in later:
            if _runs(other):
                notes.append("its stamps do not advance, so the times of receipt were used")
                columns, readings = other_columns, other
                break
    elif later and columns[0].rank == _STAMP_RANK:
        _, received = later[0]
        readings = _with_unset_filled(readings, received)
    used.update(columns)
    return Clock(readings, columns[0].unit or None)


def _with_fractions_joined(group: Sequence[Signal]) -> list[tuple[list[Signal], Array]]:
    """Each clock's columns and readings, by rank. Whole seconds and their nanoseconds make one."""
    clocks: list[tuple[list[Signal], Array]] = []
    for signal in sorted(group, key=lambda one: (one.rank, one.unit in ("us", "ns"))):
        if clocks and signal.unit in ("us", "ns"):
            (whole, *others), seconds = clocks[-1]
            is_its_fraction = not others and whole.rank == signal.rank and whole.unit == "s"
            if is_its_fraction and not (seconds % 1 > 0).any():
                fraction = signal.values / TICKS_PER_SECOND[signal.unit]
                clocks[-1] = [whole, signal], seconds + fraction
                continue
        clocks.append(([signal], signal.values))
    return clocks


def advances_evenly(readings: Array) -> bool:
    """Whether most steps are forward, and differ by less than a half."""
    steps = np.diff(readings[np.isfinite(readings)][:_TICKED_ROWS])
    if not len(steps):
        return False
    low, high = np.quantile(steps, [0.2, 0.8])
    return bool(0 < high < 1.5 * low)


def _runs(readings: Array) -> bool:
    """Whether a clock is set in most rows, and advances."""
    readings = readings[np.isfinite(readings)]
    if not len(readings) or np.count_nonzero(readings) < len(readings) / 2:
        return False
    return bool(np.count_nonzero(np.diff(readings)) >= _LEAST_ADVANCING * (len(readings) - 1))


def _with_unset_filled(stamps: Array, received: Array) -> Array:
    """A stamp of zero after the first was never set; place it by its time of receipt."""
    unset = stamps == 0
    known = (stamps > 0) & np.isfinite(received)
    if not known.any() or not unset.any():
        return stamps
    span = np.ptp(stamps[known])
    if stamps[known].min() <= span:  # a simulation's clock, which does start at zero
        return stamps
    return np.where(unset, np.interp(received, received[known], stamps[known]), stamps)
