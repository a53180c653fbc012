"""From the paths that a user gives to sources whose signals have meanings.

Files that each hold one quantity of the same run become one source.
"""

import csv
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs.columns.aliases import bare_readings, is_nameless, readings, words
from learning_control.logs.columns.clocks import attach_clocks, clock_spelling, find_clocks, ticks
from learning_control.logs.columns.header import read_header
from learning_control.logs.columns.mapping import LAYOUT_EXAMPLE, ColumnMap, apply_layout
from learning_control.logs.columns.signals import DESIRED_ROLES, Source
from learning_control.logs.limits import check_file_size
from learning_control.logs.log import QUANTITIES, SIGNALS
from learning_control.logs.options import ReadOptions, as_names
from learning_control.logs.readers import matrix_files
from learning_control.logs.readers.bags import BAG_SUFFIXES, bag_files, read_bag
from learning_control.logs.readers.matrices import from_variables, split_matrices, unflatten
from learning_control.logs.readers.parquet import lerobot_root, read_parquet
from learning_control.logs.readers.tables import read_table
from learning_control.logs.readers.unpacking import (
    COMPRESSIONS,
    SPREADSHEET,
    decompressed,
    sheet_as_csv,
)
from learning_control.logs.wording import listing, number_order
from learning_control.logs.writing import LOG_FORMAT
from learning_control.storage.atomic import PathLike
from learning_control.storage.formats import stored_kind

_MATRIX_FILES: dict[str, tuple[str, Callable[[Path], dict[str, Array]]]] = {
    ".mat": ("MATLAB file", matrix_files.load_mat),
    ".npz": ("NumPy archive", matrix_files.load_npz),
    ".npy": ("NumPy array", matrix_files.load_npy),
    ".h5": ("HDF5 file", matrix_files.load_hdf5),
    ".hdf5": ("HDF5 file", matrix_files.load_hdf5),
}
BINARY_SUFFIXES = (*_MATRIX_FILES, *BAG_SUFFIXES, *COMPRESSIONS, SPREADSHEET, ".parquet")
_SUFFIXES_IN_A_FOLDER = (*BINARY_SUFFIXES, ".csv", ".tsv", ".txt", ".dat")
_HINTING_ROWS = 100  # of a column of text, which may say what each row holds


@dataclass
class Run:
    """One or more files that belong together, with a source for each of their episodes."""

    name: str
    episodes: list[Source]


@contextmanager
def naming(name: PathLike) -> Iterator[None]:
    """Put `name` before the message of whatever goes wrong in reading."""
    with LOG_FORMAT.reading(name), np.errstate(all="ignore"):
        try:
            yield
        except MemoryError as error:
            raise InputError("does not fit in the memory that is free; split it") from error
        except csv.Error as error:
            raise InputError(f"is not a table ({error}); give a log") from error


def read_runs(paths: Sequence[PathLike], options: ReadOptions) -> list[Run]:
    """The runs in these files and folders, in their order."""
    files = [file for path in paths for file in _files(path)]
    quantities = [_quantity_in_name(file) for file in files]
    if "position" not in quantities or not set(quantities) - {"position", None}:
        quantities = [None] * len(files)  # as for the demonstrations speed_1.csv and speed_2.csv
    columns, runs = ColumnMap(options.columns), []
    for file, quantity in zip(files, quantities, strict=True):
        with naming(file):
            episodes = _read(Path(file).expanduser(), options)
            for source in episodes:
                _interpret(source, options, columns, quantity)
        runs.append(Run(file, episodes))
    with naming(listing(files)):
        columns.check_all_matched()
    runs = _combined(runs)
    for run in runs:
        with naming(run.name):
            for source in run.episodes:
                unflatten(source, options.names)
                _check_bare_positions(source, run.name)
    return runs


def _files(path: PathLike) -> list[str]:
    """`path`, or the files in it if it is a folder of logs and not itself one."""
    folder = Path(path).expanduser()
    if not folder.is_dir() or bag_files(folder) or lerobot_root(folder):
        return [os.fspath(path)]
    names = [
        file.name
        for file in folder.glob("[!.]*")
        if file.suffix.lower() in _SUFFIXES_IN_A_FOLDER
        and not file.stem.lower().startswith(("readme", "license"))
        and stored_kind(file) is None
    ]
    if not names:
        raise InputError(f"{path}: is no bag and holds no logs; give a log's path")
    return [str(Path(path, name)) for name in sorted(names, key=number_order)]


def _read(path: Path, options: ReadOptions) -> list[Source]:
    size = path.stat().st_size
    if files := bag_files(path):
        return [read_bag(files, options.topic)]
    if lerobot_root(path):
        return read_parquet(path, options)
    if not path.is_file():
        raise InputError("is a pipe or a device; save it as a file first")
    check_file_size(size)
    with decompressed(path) as plain:
        suffix = plain.suffix.lower()
        if suffix in _MATRIX_FILES:
            kind, load = _MATRIX_FILES[suffix]
            return from_variables(kind, load(plain), options)
        if suffix == ".parquet":
            return read_parquet(plain, options)
        if suffix == SPREADSHEET:
            with sheet_as_csv(plain, options.topic) as sheet:
                return read_table(sheet, options)
        return read_table(plain, options)


def _interpret(
    source: Source, options: ReadOptions, columns: ColumnMap, quantity: str | None
) -> None:
    """Give every signal a meaning or a reason. `quantity` is the one in the file's name."""
    is_flat = all(signal.values.ndim == 1 for signal in source.signals)
    if options.layout and is_flat and len(source.undecided) == len(source.signals):
        apply_layout(source, options.layout)
    elif source.is_nameless:
        _number_columns(source, options, quantity)
    find_clocks(source)
    columns.apply(source)
    split_matrices(source, options.topic)
    wanted = as_names(options.joints) if options.joints else []
    has_time = bool(options.rate or source.step or quantity or source.of("time"))
    read_header(source, wanted, has_time)
    if quantity in SIGNALS[1:] and not any(source.of(other) for other in SIGNALS[1:]):
        # Names such as `elbow` and `column 1` stand for what the file's name says.
        bare = [
            signal
            for signal in source.of("position")
            if not signal.is_mapped and (quantity == "command" or not readings(signal.name))
        ]
        for signal in bare:
            signal.quantity = quantity
        if bare:
            source.notes.append(f"by its file's name, {bare[0].name} and the rest are {quantity}")
    attach_clocks(source)


def _check_bare_positions(source: Source, file: str) -> None:
    """Columns that name only joints are taken as positions, unless the file says otherwise."""
    columns = [signal for signal in source.signals if signal.quantity in SIGNALS]
    if not columns or not all(s.is_bare and s.quantity == "position" for s in columns):
        return
    names = listing([signal.name for signal in columns], 3)
    hints = {Path(file).name.partition(".")[0]: "the file is called"}
    for signal in source.signals:
        hints |= dict.fromkeys(signal.unread[:_HINTING_ROWS], f"its column {signal.name} says")
    for text, place in hints.items():
        for one in readings(text)[:1]:
            if one.has_word and one.quantity in QUANTITIES[1:] and is_nameless(one.joint):
                raise InputError(
                    f"{place} {text}, so {names} could be {one.quantity} and no positions; give "
                    "the positions' file with it, or say that they are with --columns 'position=*'"
                )
    source.notes.append(f"{names} name no quantity, and were taken as positions")


def _number_columns(source: Source, options: ReadOptions, quantity: str | None) -> None:
    """Columns without names are read where the file's name, or --names, says what they are."""
    width = len(source.signals)
    if quantity == "time" and width == 1:
        source.signals[0].mean("time")
    elif quantity is not None and quantity != "time":
        has_clock = width > 1 and ticks(source.signals[0].values)
        apply_layout(source, "time,position" if has_clock else "position")
    elif options.names is not None and width in (1, len(as_names(options.names))):
        apply_layout(source, "position")
    else:
        raise InputError(
            f"has {width} columns and no names for them; say what they are, as in {LAYOUT_EXAMPLE}"
        )


def _quantity_in_name(file: str) -> str | None:
    """What a file called `run1_torque.csv` or `t.npy` holds."""
    stem = Path(file).name.partition(".")[0]
    found = [one for one in readings(stem) if one.has_word or not one.joint]
    best = (found or bare_readings(stem))[0]
    if best.quantity == "position" and best.role in DESIRED_ROLES:
        return "command"
    if found:
        return best.quantity
    return "time" if clock_spelling(stem) else None


def _run_in_name(file: str) -> tuple[Path, list[str]]:
    """What is the same for `a/run1_torque.csv` and `a/run1_position.csv`."""
    stem = Path(file).name.partition(".")[0]
    rest = next((one.joint for one in readings(stem)), None)
    if rest is None:
        clock = clock_spelling(stem)
        rest = clock[2] if clock else bare_readings(stem)[0].joint
    return Path(file).parent, [word for word in words(rest) if word not in ("joint", "joints")]


def _combined(runs: list[Run]) -> list[Run]:
    """Each file without positions joins the one with positions that it belongs to."""
    whole = [run for run in runs if run.episodes[0].of("position")]
    if not whole:
        return runs[:1]  # to be refused, with the columns that it has
    keys = {run.name: _run_in_name(run.name) for run in runs}
    parts = [run for run in runs if not run.episodes[0].of("position")]
    names = [[run.name] for run in whole]
    for part in parts:
        if not any(part.episodes[0].of(quantity) for quantity in (*SIGNALS, "time")):
            return [part]
        owners = [
            i for i, run in enumerate(whole) if len(whole) == 1 or keys[run.name] == keys[part.name]
        ]
        if len(owners) != 1 or len(whole[owners[0]].episodes) != len(part.episodes):
            raise InputError(
                f"{part.name}: has no positions, and it is not clear which run it belongs to; name "
                "the files of a run alike, as in run1_position.csv and run1_effort.csv"
            )
        names[owners[0]].append(part.name)
        for source, more in zip(whole[owners[0]].episodes, part.episodes, strict=True):
            _add(source, more, Path(part.name).name)
    return [Run(" + ".join(own), run.episodes) for own, run in zip(names, whole, strict=True)]


def _add(source: Source, more: Source, file: str) -> None:
    for signal in more.signals:
        signal.name = f"{signal.name} in {file}"
    source.signals += more.signals
    source.notes += more.notes
    source.unused += more.unused
    if not any(more.of(quantity) for quantity in SIGNALS):  # a file of times
        attach_clocks(source)
