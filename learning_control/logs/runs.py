"""The runs in the paths that a user gives, with a meaning for each of their signals.

Files that each hold one quantity of the same run are joined. What such a file holds is told by its
columns, or else by its label: the reading of its name, as in `run1_torque.csv`.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from learning_control.errors import InputError
from learning_control.logs.columns.aliases import (
    Reading,
    bare_readings,
    is_nameless,
    readings,
    words,
)
from learning_control.logs.columns.clocks import (
    advances_evenly,
    attach_clocks,
    find_clocks,
    parse_clock_name,
)
from learning_control.logs.columns.header import read_header
from learning_control.logs.columns.mapping import LAYOUT_EXAMPLE, ColumnMap, apply_layout
from learning_control.logs.columns.signals import DESIRED_ROLES, MEASURED_ROLES, Source
from learning_control.logs.log import QUANTITIES, SIGNALS
from learning_control.logs.options import ReadOptions, as_names
from learning_control.logs.readers.files import files_in, read_file
from learning_control.logs.readers.matrices import split_matrices, unflatten
from learning_control.logs.wording import listing
from learning_control.logs.writing import LOG_FORMAT
from learning_control.storage.atomic import PathLike

_HINTING_ROWS = 100  # of a column of text, which may say what each row holds


@dataclass
class LogRun:
    """One or more files that belong together, with a source for each of their episodes."""

    name: str
    episodes: list[Source]


@contextmanager
def naming_file_in_errors(name: PathLike) -> Iterator[None]:
    """Put `name` before the message of whatever goes wrong in reading."""
    with LOG_FORMAT.reading(name), np.errstate(all="ignore"):
        try:
            yield
        except MemoryError as error:
            raise InputError("does not fit in the memory that is free; split it") from error


def read_runs(paths: Sequence[PathLike], options: ReadOptions) -> list[LogRun]:
    """The runs in these files and folders, in their order."""
    files = [file for path in paths for file in files_in(path)]
    labels = _labels(files)
    columns = ColumnMap(options.columns)
    runs = []
    for file in files:
        with naming_file_in_errors(file):
            episodes = read_file(Path(file).expanduser(), options)
            for source in episodes:
                _interpret(source, options, columns, labels.get(file))
        runs.append(LogRun(file, episodes))
    with naming_file_in_errors(listing(files)):
        columns.check_all_matched()
    runs = _combined(runs, labels)
    for run in runs:
        with naming_file_in_errors(run.name):
            for source in run.episodes:
                unflatten(source, options.names)
                _check_bare_positions(source, run.name)
    return runs


def _interpret(
    source: Source, options: ReadOptions, columns: ColumnMap, label: Reading | None
) -> None:
    """Give every signal a meaning or a reason. `label` is what the file's name says it holds."""
    is_flat = all(signal.values.ndim == 1 for signal in source.signals)
    if options.layout and is_flat and len(source.undecided) == len(source.signals):
        apply_layout(source, options.layout)
    elif source.is_nameless:
        _number_columns(source, options, label)
    find_clocks(source)
    columns.apply(source)
    split_matrices(source, options.topic)
    wanted = as_names(options.joints) if options.joints else []
    has_time = bool(options.rate or source.step or label or source.of("time"))
    read_header(source, wanted, has_time)
    if label is not None and label.quantity in SIGNALS:
        _apply_label(source, label)
    attach_clocks(source)


def _apply_label(source: Source, label: Reading) -> None:
    """A file's name says what its columns leave open: their quantity, their role and their unit."""
    columns = [one for one in source.signals if one.quantity in SIGNALS and not one.is_mapped]
    is_bare = all(signal.is_bare or source.is_nameless for signal in columns)
    if columns and is_bare and label.quantity != "position":
        first = columns[0].name
        source.notes.append(f"by its file's name, {first} and the rest are {label.quantity}")
        for signal in columns:
            signal.quantity = label.quantity
            own = [one for one in readings(signal.name) if one.quantity == label.quantity]
            if own and own[0].is_numbered:  # in a file of efforts, u1 is that of joint 1
                signal.joint = own[0].joint
    if all(signal.quantity == label.quantity for signal in columns) and (label.alias or is_bare):
        for signal in columns:
            if signal.role == "plain":
                signal.role = label.role
            signal.unit = signal.unit or label.unit
            signal.rank += label.rank


def _check_bare_positions(source: Source, file: str) -> None:
    """Columns that name only joints are taken as positions, unless the file says otherwise."""
    columns = [signal for signal in source.signals if signal.quantity in SIGNALS]
    if not columns or not all(one.is_bare and one.quantity == "position" for one in columns):
        return
    names = listing([signal.name for signal in columns], 3)
    hints = {Path(file).name.partition(".")[0]: "the file is called"}
    for signal in source.signals:
        hints |= dict.fromkeys(signal.unread[:_HINTING_ROWS], f"its column {signal.name} says")
    for text, place in hints.items():
        one = next(iter(readings(text)), None)
        if one and one.has_word and one.quantity in QUANTITIES[1:] and is_nameless(one.joint):
            raise InputError(
                f"{place} {text}, so {names} could be {one.quantity} and no positions; give "
                "the positions' file with it, or say that they are with --columns 'position=*'"
            )
    source.notes.append(f"{names} name no quantity, and were taken as positions")


def _number_columns(source: Source, options: ReadOptions, label: Reading | None) -> None:
    """Columns without names are read where the file's name, or --names, says what they are."""
    width = len(source.signals)
    quantity = label.quantity if label else None
    if quantity == "time" and width == 1:
        source.signals[0].assign("time")
    elif quantity not in (None, "time"):  # `_apply_label` then gives them that quantity
        has_clock = width > 1 and advances_evenly(source.signals[0].values)
        apply_layout(source, "time,position" if has_clock else "position")
    elif options.names is not None and width in (1, len(as_names(options.names))):
        apply_layout(source, "position")
    else:
        raise InputError(
            f"has {width} columns and no names for them; say what they are, as in {LAYOUT_EXAMPLE}"
        )


def _labels(files: list[str]) -> dict[str, Reading]:
    """What files called `run1_torque.csv`, `t.npy` or `q_des/run1.csv` hold.

    A label's `joint` names the run. Labels count only where some files hold positions and others
    do not: speed_1.csv and speed_2.csv alone are two demonstrations.
    """
    labels = {}
    for file in files:
        path = Path(file)
        stem = path.name.partition(".")[0]
        if label := _label(stem):
            labels[file] = label._replace(joint=str(path.parent / label.joint))
        elif (label := _label(path.parent.name)) and label.alias and not label.joint:
            labels[file] = label._replace(joint=str(path.parent.parent / stem))
    roles = {label.role for label in labels.values() if label.quantity != "time"}
    if len(roles) == 1:  # a qualifier that all have is a part of the name, as in test_set_q.csv
        labels = {file: label._replace(role="plain") for file, label in labels.items()}
    are_positions = [label.is_position for label in labels.values()]
    return labels if any(are_positions) and not all(are_positions) else {}


def _label(name: str) -> Reading | None:
    """The reading of a file's or a folder's name, with the rest of the name as its joint."""
    found = [one for one in readings(name) if one.has_word or not one.joint]
    found += [one for one in bare_readings(name) if one.role in DESIRED_ROLES]  # command.csv
    # Only qualifiers right beside the alias count, with no part of the run's name between them.
    label = next((one for one in found if "*" not in one.pattern.strip("* ")), None)
    if label is None and (clock := parse_clock_name(name)):
        label = Reading("time", "time", "plain", clock.label, clock.unit, pattern="")
    if label is None:
        return None
    run = [word for word in words(label.joint) if word not in ("joint", "joints")]
    is_amount = re.search(rf"\d_?{re.escape(label.unit)}", name)  # as in step_position_30deg.csv
    return label._replace(joint="_".join(run), unit="" if is_amount else label.unit)


def _combined(runs: list[LogRun], labels: dict[str, Reading]) -> list[LogRun]:
    """Join each file without positions to the one with positions that it belongs to."""
    mains = [run for run in runs if _has_motion(run, labels)]
    parts = [run for run in runs if not _has_motion(run, labels)]
    if not mains:  # the first without positions will be refused, with the columns that it has
        return runs if runs[0].episodes[0].of("position") else runs[:1]
    files = {run.name: [run.name] for run in mains}
    for part in parts:
        if not any(part.episodes[0].of(quantity) for quantity in (*SIGNALS, "time")):
            return [part]  # to be refused in the same way
        main = _main_file_of(part, mains, labels)
        files[main.name].append(part.name)
        for source, more in zip(main.episodes, part.episodes, strict=True):
            _add(source, more, Path(part.name).name)
    return [LogRun(" + ".join(files[run.name]), run.episodes) for run in mains]


def _has_motion(run: LogRun, labels: dict[str, Reading]) -> bool:
    """Whether a file has the measured positions of a run."""
    positions = run.episodes[0].of("position")
    if run.name in labels:
        return any(signal.role in MEASURED_ROLES for signal in positions)
    if labels:  # beside files that say what they hold, columns that name only joints are unclear
        return any(not signal.is_bare for signal in positions)
    return bool(positions)


def _main_file_of(part: LogRun, mains: list[LogRun], labels: dict[str, Reading]) -> LogRun:
    """The only one of `mains`, or else the one whose name differs only in the quantity."""
    run_names = {file: label.joint for file, label in labels.items()}
    own = run_names.get(part.name, part.name)
    fitting = [run for run in mains if len(mains) == 1 or run_names.get(run.name) == own]
    is_unlabelled = part.name not in labels and part.episodes[0].of("position")
    if is_unlabelled or len(fitting) != 1 or len(fitting[0].episodes) != len(part.episodes):
        raise InputError(
            f"{part.name}: it is not clear what it holds, or which run it belongs to; name the "
            "files of a run alike, as in run1_position.csv and run1_effort.csv, or leave it out"
        )
    return fitting[0]


def _add(source: Source, more: Source, file: str) -> None:
    """Give `source` the signals of `more`, which came from `file`."""
    for signal in more.signals:
        signal.name = f"{signal.name} in {file}"
    source.signals += more.signals
    source.notes += more.notes
    source.unused += more.unused
    if not any(more.of(quantity) for quantity in SIGNALS):  # a file of times
        attach_clocks(source)
