"""Which columns are clocks or count episodes, and which clock each signal follows."""

import re
from collections.abc import Sequence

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


def clock_spelling(name: str) -> tuple[int, str, str] | None:
    """(rank, unit, label) if `name` has a clock's word: (1, "ms", "robot") for robot_time_ms."""
    name = re.sub("[µμ\ufffd]s", "us", name)
    stem, bracket = split_bracket(name)
    if bracket.lower() not in TIME_UNITS and scale_to_si(bracket, "time"):  # [0.1 ms], [min]
        found = clock_spelling(stem)
        return found and (found[0], bracket, found[2])
    parts = words(name)
    unit = TIME_UNITS.get(parts[-1], "") if parts else ""
    rest = [word for word in (parts[:-1] if unit else parts) if word not in _FILLERS]
    ranks = [_CLOCKS.index(word) for word in rest if word in _CLOCKS]
    if not ranks:
        return (len(_CLOCKS), unit, "") if unit and not rest and parts != ["s"] else None
    label = "_".join(word for word in rest if word not in _CLOCKS)
    return 0 if "header" in parts else ranks[-1], unit, label


def is_episode(name: str) -> bool:
    return _EPISODE.fullmatch(name) is not None


def find_clocks(source: Source) -> None:
    """Mark the undecided signals that hold a time or the number of an episode.

    `robot_time`, and `t` beside `time`, may as well be a duration or a joint. They count as clocks
    only if they tick like one.
    """
    spellings = {s: found for s in source.undecided if (found := clock_spelling(s.name))}
    plain = [words(signal.name) for signal, found in spellings.items() if not found[2]]
    has_rival = plain.count(["t"]) > 1 or any(name[0] != "t" for name in plain)
    for signal, (rank, unit, label) in spellings.items():
        is_sure = not label and not (has_rival and words(signal.name)[0] == "t")
        if is_sure or ticks(signal.values):
            signal.mean("time", label, unit or signal.unit, rank=rank)
    for signal in source.undecided:
        if is_episode(signal.name) and _numbers_runs(signal.values):
            signal.mean("episode")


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
    return bool(not (values % 1 > 0).any() and 2 * np.count_nonzero(np.diff(values)) < len(values))


def _is_clock_of(clock: Signal, signal: Signal) -> bool:
    """Whether it is as `t_tau` or `torque.time` is to a torque."""
    label = words(clock.joint)
    if quantities := {ALIASES[word] for word in label if word in ALIASES}:
        return signal.quantity in quantities and signal.role != "desired"
    return bool(label) and set(label) <= set(words(signal.name))


def _best_clock(group: Sequence[Signal], used: set[Signal], notes: list[str]) -> Clock:
    """The first that runs, whose columns are added to `used`. Seconds and nanoseconds make one."""
    clocks: list[tuple[list[Signal], Array]] = []
    for signal in sorted(group, key=lambda one: (one.rank, one.unit in ("us", "ns"))):
        if clocks and signal.unit in ("us", "ns"):
            (whole, *others), seconds = clocks[-1]
            is_its_fraction = not others and (whole.rank, whole.unit) == (signal.rank, "s")
            if is_its_fraction and not (seconds % 1 > 0).any():
                fraction = signal.values / TICKS_PER_SECOND[signal.unit]
                clocks[-1] = [whole, signal], seconds + fraction
                continue
        clocks.append(([signal], signal.values))
    (columns, readings), *later = clocks
    if later and not _runs(readings):
        for other_columns, other in later:
            if _runs(other):
                notes.append("its stamps do not advance, so the times of receipt were used")
                columns, readings = other_columns, other
                break
    elif later and columns[0].rank == 0:
        readings = _with_unset_filled(readings, later[0][1])
    used.update(columns)
    return Clock(readings, columns[0].unit or None)


def ticks(readings: Array) -> bool:
    """Whether most steps are forward and about equal."""
    steps = np.diff(readings[np.isfinite(readings)][:5000])
    if not len(steps):
        return False
    low, high = np.quantile(steps, [0.2, 0.8])
    return bool(0 < high < 1.5 * low)


def _runs(readings: Array) -> bool:
    readings = readings[np.isfinite(readings)]
    is_set = np.count_nonzero(readings) >= 0.5 * len(readings) > 0
    return bool(is_set and np.count_nonzero(np.diff(readings)) >= 0.02 * (len(readings) - 1))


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
