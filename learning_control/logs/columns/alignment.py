"""One row for each instant, where signals have clocks of their own or took turns on a topic."""

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs.columns.signals import Clock, Signal
from learning_control.logs.columns.unit_names import ticks_per_second
from learning_control.logs.columns.units import epoch_unit
from learning_control.logs.log import Log
from learning_control.logs.wording import listing

_LEAST_OVERLAP = 0.1  # of the longer of two clocks' spans; with less, they count from other zeros
_RESTART_SHARE = 0.1  # of a clock's span; rows that are merely out of order step back by less
_SAME_COUNT = 0.01  # joints of one driver have the same number of rows, but for a few lost ones


def on_rows_of(position: Signal, signal: Signal) -> Array | None:
    """The values of `signal` at the instants of `position`; None if nothing relates their rows.

    A signal with a clock of its own is interpolated, but not across its pauses or past its ends.
    """
    main, own = position.clock, signal.clock
    if main is None or own is None or own is main:
        return signal.values if len(signal.values) == len(position.values) else None
    if np.array_equal(main.readings, own.readings, equal_nan=True):
        return signal.values
    time = _in_ticks_of(main, own)
    known = np.isfinite(time) & np.isfinite(signal.values)
    values = np.full(len(position.values), np.nan)
    if known.sum() < 2:
        return values
    time = time[known]
    first, last = np.nanmin(main.readings), np.nanmax(main.readings)
    overlap = min(last, time.max()) - max(first, time.min())
    restarts = np.diff(time).min() < -_RESTART_SHARE * np.ptp(time)
    if restarts or overlap < _LEAST_OVERLAP * max(last - first, np.ptp(time)):
        raise InputError(
            f"the clock of {signal.name} ({time[0]:.10g} to {time[-1]:.10g}) does not run with "
            f"that of the positions ({first:.10g} to {last:.10g}); give files of one run, with one "
            "zero and unit of time, or give --rate if their rows were taken together"
        )
    _interpolate(values, main.readings, time, signal.values[known])
    values[(main.readings < time.min()) | (main.readings > time.max())] = np.nan
    return values


def _in_ticks_of(main: Clock, own: Clock) -> Array:
    """Two clocks have the same unit, unless both show theirs."""
    main_unit, own_unit = (one.unit or epoch_unit(one.readings) for one in (main, own))
    if main_unit and own_unit:
        return own.readings * (ticks_per_second(main_unit) / ticks_per_second(own_unit))
    return own.readings


def aligned(log: Log, keep_all: bool) -> Log:
    """Keep the rows of the main group of joints, and interpolate what came in other rows to them.

    Args:
        log: With NaN where a row lacks a joint.
        keep_all: Whether to keep joints that come apart from that group, and much more rarely or
            without its effort. Such is a gripper with a driver of its own. Otherwise they are left
            out with a note.
    """
    has_all_times = log.time is None or np.isfinite(log.time).all()
    # The minimum is NaN if any value is, and is the quickest test of that.
    if len(log) and has_all_times and not np.isnan(log.position.min()):
        return log
    present = ~np.isnan(log.position)
    if log.time is not None:
        if untimed := int(present[~np.isfinite(log.time)].any(axis=1).sum()):
            log.notes += (f"left out rows without a time: {untimed:,}",)
        present &= np.isfinite(log.time)[:, None]
    if not present.any():
        raise InputError(
            "has no row with a time and a position; check --layout, or export it again"
        )

    is_apart, is_minor = _joints_apart(log, present)
    rows = np.asarray(present[:, ~is_apart].any(axis=1))
    if is_minor.any() and not keep_all:
        names = np.array(log.names)
        log = log.joints(names[~is_minor].tolist())
        log.notes += (
            f"left out {listing(names[is_minor].tolist())}, which the rows of the other joints "
            "lack; --joints would keep them",
        )
    picked = log.rows(rows)
    if log.time is not None:
        for name, values in picked.signals.items():
            for column, original in zip(values.T, getattr(log, name).T, strict=True):
                _fill(column, original, log.time, rows)
    return picked


def _joints_apart(log: Log, present: Array) -> tuple[Array, Array]:
    """Masks of the joints that come apart from the main group, and of the minor ones among those.

    `present` (rows, joints) says which rows have a position of which joint.
    """
    counts = present.sum(axis=0)
    has_effort = np.zeros(len(counts), dtype=bool)
    if log.effort is not None:
        has_effort = (np.nan_to_num(log.effort) != 0).any(axis=0)
    group_sizes = (np.abs(counts[:, None] - counts) <= _SAME_COUNT * counts).sum(axis=0)
    # The main joint has rows; then if possible an effort; then the group with the most values.
    main = max(
        range(len(counts)),
        key=lambda joint: (
            counts[joint] > 0,
            has_effort[joint],
            counts[joint] * group_sizes[joint],
        ),
    )
    rows_shared = present[present[:, main]].sum(axis=0)
    is_apart = rows_shared <= counts[main] / 2
    is_rare = counts <= counts[main] / 2
    lacks_effort = ~has_effort & has_effort[main]
    return is_apart, is_apart & (is_rare | lacks_effort)


def _fill(column: Array, original: Array, time: Array, rows: Array) -> None:
    """Interpolate a signal to `rows` if it came mostly in others, but not across its pauses."""
    known = np.flatnonzero(np.isfinite(original) & np.isfinite(time))
    if len(known) < 2 or 2 * rows[known].sum() >= len(known):
        return
    _interpolate(column, time[rows], time[known], original[known])


def _interpolate(into: Array, wanted: Array, stamps: Array, values: Array) -> None:
    """Fill `into` at those `wanted` times that are within two usual steps of a stamp."""
    order = np.argsort(stamps, kind="stable")
    stamps, values = stamps[order], values[order]
    after = np.searchsorted(stamps, wanted).clip(1, len(stamps) - 1)
    nearest = np.minimum(np.abs(stamps[after] - wanted), np.abs(stamps[after - 1] - wanted))
    near = nearest <= 2 * np.median(np.diff(stamps))
    into[near] = np.interp(wanted[near], stamps, values)
