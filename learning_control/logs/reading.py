"""The two calls that read every kind of log.

A reader turns a file into signals (`readers/`). Each gets a meaning from its format, from the user
or from the table of aliases, and one is chosen for each quantity of each joint (`columns/`).
Here they become logs in SI units, with a record of what each column became.
"""

import os
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError, choose
from learning_control.logs.columns.aliases import joint_number
from learning_control.logs.columns.alignment import aligned, on_rows_of
from learning_control.logs.columns.clocks import SPARE_CLOCK
from learning_control.logs.columns.selection import ByJoint, check_cells, select_signals
from learning_control.logs.columns.signals import Clock, Signal, Source
from learning_control.logs.columns.units import LONGEST_STEP, Units, time_in_seconds
from learning_control.logs.log import SIGNALS, Column, Log
from learning_control.logs.options import ReadOptions, as_factors, as_names, as_range, is_among
from learning_control.logs.runs import LogRun, naming_file_in_errors, read_runs
from learning_control.logs.wording import listing
from learning_control.storage.atomic import PathLike

Paths = PathLike | Sequence[PathLike]


def read_log(path: Paths, **options: Any) -> Log:
    """Read one run, in SI units but otherwise as it is.

    Args:
        path: A bag, a matrix file, a table or a dataset; or else a list or a folder of files that
            each hold one quantity of the run.
        **options: The fields of `ReadOptions`.

    Returns:
        The log. If the run has episodes, they follow one another, each on its own clock.

    Raises:
        InputError: It cannot be read, or can be read in two ways. The message has the remedy.
    """
    settings = ReadOptions(**options)
    run, *others = read_runs(_as_list(path), settings)
    if others:
        names = listing([one.name for one in (run, *others)])
        raise InputError(f"{names}: are separate runs; give one, or read them all with read_logs")
    logs = _logs_of(run, settings)
    if len(logs) == 1:
        return logs[0]
    with naming_file_in_errors(run.name):
        if len({(log.names, *log.quantities) for log in logs}) > 1:
            raise InputError("its episodes differ in their columns; pick one with --episodes")
    log = Log.joined(logs)
    log.source = run.name
    log.episode = None
    log.notes += (f"its {len(logs)} episodes follow one another; read_logs keeps them apart",)
    return log


def read_logs(paths: Paths, **options: Any) -> list[Log]:
    """Read any number of runs, as `read_log` reads one.

    Args:
        paths: Files and folders.
        **options: The fields of `ReadOptions`, which hold for every file.

    Returns:
        A log for each episode of each run, in their order.
    """
    settings = ReadOptions(**options)
    runs = read_runs(_as_list(paths), settings)
    return [log for run in runs for log in _logs_of(run, settings)]


def read_columns(paths: Paths, **options: Any) -> list[Column]:
    """What the columns seem to be by their names alone, also where they make no log."""
    runs = read_runs(_as_list(paths), ReadOptions(**options))
    signals = [signal for run in runs for signal in run.episodes[0].signals]
    return [Column(one.name, one.quantity, one.joint, one.unit, one.reason) for one in signals]


def _as_list(paths: Paths) -> list[PathLike]:
    found = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not found:
        raise InputError("no log was given; give at least one")
    return found


def _logs_of(run: LogRun, options: ReadOptions) -> list[Log]:
    with naming_file_in_errors(run.name):
        logs = [log for source in run.episodes for log in _LogBuilder(source, options).logs()]
        if not logs:
            raise InputError(
                f"has no episode {options.episodes}; `inspect` lists those that it has"
            )
    for log in logs:
        log.source = run.name if log.episode is None else f"{run.name}, episode {log.episode}"
    return logs


class _LogBuilder:
    """Makes the logs of one source: one, or one for each value of its column of episodes."""

    def __init__(self, source: Source, options: ReadOptions) -> None:
        self._source = source
        self._options = options
        self._chosen = self._wanted(select_signals(source))
        if options.rate is None:
            for clock in source.of("time"):
                check_cells(clock, source.notes)
        # The first joint's position sets the rows and the clock of the log.
        self._first = next(iter(self._chosen["position"].values()))
        self._row_count = len(self._first.values)
        self._units = Units(self._chosen["position"], options)

    def logs(self) -> list[Log]:
        """The episodes that the options ask for."""
        whole = self._whole()
        wanted = self._options.episodes
        return [
            self._finished(whole.rows(rows), episode)
            for episode, rows in self._episodes()
            if wanted is None or is_among(episode or 0, wanted)
        ]

    def _wanted(self, chosen: dict[str, ByJoint]) -> dict[str, ByJoint]:
        """What --names, --joints and --ignore leave of the `chosen` signals."""
        old_names = self._kept_joints(list(chosen["position"]))
        for quantity in as_names(self._options.ignore) if self._options.ignore else ():
            choose(quantity, SIGNALS[1:], "quantity to --ignore")
            for signal in chosen.pop(quantity, {}).values():
                signal.ignore("--ignore leaves it out")
        wanted = {}
        for quantity, signals in chosen.items():
            kept = {new: signals[old] for new, old in old_names.items() if old in signals}
            if kept:
                wanted[quantity] = kept
            for joint, signal in signals.items():
                if joint not in old_names.values():
                    signal.ignore("--joints leaves it out")
        return wanted

    def _kept_joints(self, own: list[str]) -> dict[str, str]:
        """For each joint of the log, in order, which of the file's `own` joints it is."""
        options = self._options
        names = own if options.names is None else as_names(options.names)
        if not len(set(names)) == len(names) == len(own):
            raise InputError(f"{len(own)} joints need {len(own)} different names, not {names}")
        kept = names if options.joints is None else as_names(options.joints)
        return {name: own[names.index(choose(name, names, "joint"))] for name in kept}

    def _whole(self) -> Log:
        """All rows, in SI units but for the time and the effort's scale."""
        names = list(self._chosen["position"])
        if self._options.rate is not None:  # the rows were taken together, whatever their clocks
            for signal in self._source.signals:
                if len(signal.values) == self._row_count:
                    signal.clock = None
        arrays: dict[str, Any] = {
            quantity: self._matrix([signals.get(joint) for joint in names])
            for quantity, signals in self._chosen.items()
        }
        clock = self._clock()
        return Log(**arrays, time=clock.readings if clock else None, names=names)

    def _matrix(self, signals: list[Signal | None]) -> Array | None:
        """(rows, joints) in SI units, with NaN for a joint that has no signal; None if none has."""
        columns = [self._on_common_rows(signal) if signal else None for signal in signals]
        if all(values is None for values in columns):
            return None
        scales = [
            self._units.scale(signal, joint) if signal else 1.0
            for signal, joint in zip(signals, self._chosen["position"], strict=True)
        ]
        if (own := _own_matrix(signals, columns)) is not None:
            return own if set(scales) == {1.0} else own * scales
        matrix = np.empty((self._row_count, len(signals)), order="F")
        for column, values, scale in zip(matrix.T, columns, scales, strict=True):
            np.multiply(np.nan if values is None else values, scale, out=column)
        return matrix

    def _on_common_rows(self, signal: Signal) -> Array | None:
        """The values of `signal` in the log's rows; None if it must be ignored."""
        values = on_rows_of(self._first, signal)
        if values is None:
            misfit = f"has {len(signal.values)} rows but the positions have {self._row_count}"
            if signal.quantity in ("position", "effort"):
                name = signal.name.partition("[")[0]
                raise InputError(f"{name} {misfit}; save them at the same instants, or with times")
            signal.ignore(f"it {misfit}")
        elif values is not signal.values:
            note = f"its {signal.quantity} has its own clock, and was interpolated to the positions"
            if note not in self._source.notes:
                self._source.notes.append(note)
        return values

    def _clock(self) -> Clock | None:
        """That of the positions, else the source's first, else one made from its step."""
        if self._first.clock is not None or self._options.rate is not None:
            return self._first.clock
        if times := self._source.of("time"):
            time = times[0]
            if len(time.values) != self._row_count:
                raise InputError(
                    f"{time.name} has {len(time.values)} rows but the positions have "
                    f"{self._row_count}; save them at the same instants, or give --rate"
                )
            return Clock(time.values, time.unit or None)
        if (step := self._source.step) is None:
            return None
        return Clock(np.arange(self._row_count) * step, "s" if step < LONGEST_STEP else None)

    def _episodes(self) -> list[tuple[int | None, slice | Array]]:
        """The number and the rows of each episode."""
        columns = [one for one in self._source.of("episode") if len(one.values) == self._row_count]
        if not columns:
            return [(self._source.episode, slice(None))]
        numbers = columns[0].values
        order = np.argsort(numbers, kind="stable")[: np.isfinite(numbers).sum()]  # NaN sorts last
        cuts = [0, *np.flatnonzero(np.diff(numbers[order])) + 1, len(order)]
        return [(int(numbers[order[first]]), order[first:end]) for first, end in pairwise(cuts)]

    def _finished(self, log: Log, episode: int | None) -> Log:
        """One episode in SI units, with its notes, its doubts and the record of its columns."""
        options = self._options
        log.format = self._source.format
        log.episode = episode
        log.notes = tuple(self._source.notes)
        log = aligned(log, keep_all=options.joints is not None)

        clock = self._clock()
        stated_unit = options.time_unit or (clock.unit if clock else None)
        log, time_unit = time_in_seconds(log, stated_unit, options.rate)
        log = _rows_wanted(log, options)
        if options.effort_scale is not None and log.effort is not None:
            factors = as_factors(options.effort_scale, len(log.names))
            log.effort_scale = np.full(len(log.names), factors)
            log.effort = log.effort * log.effort_scale

        log.doubts = self._units.doubts(log, self._chosen.get("effort", {}), self._source.is_si)
        log.columns = tuple(self._columns(log, time_unit))
        if not log.is_named and options.names is None and not self._first.is_exact:
            log.first_number = joint_number(self._first.joint)
        log.notes += _ignored_note(log.columns)
        return log

    def _columns(self, log: Log, time_unit: str) -> list[Column]:
        """What each of the file's columns became in `log`."""
        joints = {
            signal: joint for signals in self._chosen.values() for joint, signal in signals.items()
        }
        columns = []
        for signal in self._source.signals:
            name, quantity = signal.name, signal.quantity
            joint = joints.get(signal, "")
            if quantity == "time" and self._options.rate is not None:
                column = Column(name, None, reason="--rate takes its place")
            elif quantity == "time":
                unit = time_unit if self._options.time_unit else signal.unit or time_unit
                column = Column(name, quantity, unit=unit)
            elif quantity in SIGNALS and joint not in log.names:
                reason = "the rows of the other joints lack it; --joints would keep it"
                column = Column(name, None, reason=reason)
            elif quantity in SIGNALS:
                column = Column(name, quantity, joint, self._units.of(signal, joint))
            else:
                column = Column(name, quantity, reason=signal.reason)
            columns.append(column)
        reason = "it is no series of numbers"
        return columns + [Column(name, None, reason=reason) for name in self._source.unused]


def _own_matrix(signals: Sequence[Signal | None], columns: Sequence[Array | None]) -> Array | None:
    """The file's matrix, if `columns` are all of its own in their order. It need not be copied."""
    first = signals[0]
    if first is None or first.origin is None:
        return None
    matrix = first.origin.matrix
    for index, (signal, values) in enumerate(zip(signals, columns, strict=True)):
        if signal is None or signal.origin is None or values is not signal.values:
            return None
        if signal.origin.matrix is not matrix or signal.origin.column != index:
            return None
    return matrix if matrix.shape[1] == len(signals) else None


def _ignored_note(columns: Sequence[Column]) -> tuple[str, ...]:
    """The ignored columns, but for spare clocks and those that the user's options left out."""
    names = [
        column.name
        for column in columns
        if column.name
        and column.reason not in ("", SPARE_CLOCK)
        and not column.reason.startswith("--")
    ]
    return (f"ignored {listing(names)}; `learning-control inspect` says why",) if names else ()


def _rows_wanted(log: Log, options: ReadOptions) -> Log:
    """The part of `log` that --rows and --seconds ask for."""
    if options.rows is None and options.seconds is None:
        return log
    keep = np.ones(len(log), dtype=bool)
    if options.rows is not None:
        first, end = as_range(options.rows, "--rows")
        keep &= (first <= np.arange(len(log))) & (np.arange(len(log)) < end)
    if options.seconds is not None:
        if log.time is None:
            raise InputError("has no time for --seconds to count; use --rows, or give --rate")
        first, end = as_range(options.seconds, "--seconds")
        keep &= (first <= log.time - log.time[0]) & (log.time - log.time[0] <= end)
    if not keep.any():
        raise InputError(f"none of its {len(log)} rows is in the range given; widen it")
    return log if keep.all() else log.rows(keep)
