"""One call that reads every kind of log."""

import csv
from pathlib import Path
from typing import Any

import numpy as np

from learning_control.errors import InputError, choose
from learning_control.logs.aligning import aligned
from learning_control.logs.limits import check_file_size
from learning_control.logs.log import QUANTITIES, Log
from learning_control.logs.options import ReadOptions, as_factors, as_names, as_range
from learning_control.logs.readers import matrix_files
from learning_control.logs.readers.bags import BAG_SUFFIXES, read_bag
from learning_control.logs.readers.matrices import from_variables
from learning_control.logs.readers.raw import Raw
from learning_control.logs.readers.tables import read_table
from learning_control.logs.units import angles_in_si, time_in_seconds, unit_doubts
from learning_control.logs.writing import LOG_FORMAT
from learning_control.storage.atomic import PathLike

_LOADERS = {
    ".mat": matrix_files.load_mat,
    ".npz": matrix_files.load_npz,
    ".npy": matrix_files.load_npy,
}
BINARY_SUFFIXES = (*_LOADERS, *BAG_SUFFIXES)


def read_log(path: PathLike, **options: Any) -> Log:
    """Read a bag, a .mat or .npz file or a table, in SI units but otherwise as it is.

    `options` are the fields of `ReadOptions`. Raises InputError with the cause and the remedy.
    """
    settings = ReadOptions(**options)
    with LOG_FORMAT.reading(path), np.errstate(all="ignore"):
        try:
            raw = _read(Path(path).expanduser(), settings)
            log = _finished(raw, settings)
        except MemoryError as error:
            raise InputError("does not fit in the memory that is free; split it") from error
        except csv.Error as error:
            raise InputError(f"is not a table ({error}); give a log") from error
    log.source = str(path)
    return log


def _read(path: Path, options: ReadOptions) -> Raw:
    size = path.stat().st_size
    if path.is_dir() or path.suffix in (*BAG_SUFFIXES, ".zstd") or path.name == "metadata.yaml":
        return read_bag(path, options)
    if not path.is_file():
        raise InputError("is a pipe or a device; save it as a file first")
    check_file_size(size)
    if load := _LOADERS.get(path.suffix.lower()):
        return from_variables(load(path), options)
    return read_table(path, options)


def _finished(raw: Raw, options: ReadOptions) -> Log:
    log = _columns_wanted(angles_in_si(raw, options.degrees), options)
    log.notes = tuple(raw.notes)
    log = aligned(log, keep_all=options.joints is not None)
    log = time_in_seconds(log, options.time_unit or raw.time_unit, options.rate)
    log = _rows_wanted(log, options)
    if options.effort_scale is not None and log.effort is not None:
        log.effort_scale = np.full(len(log.names), as_factors(options.effort_scale, len(log.names)))
        log.effort = log.effort * log.effort_scale
    log.doubts = unit_doubts(log, raw, options)
    return log


def _columns_wanted(log: Log, options: ReadOptions) -> Log:
    if options.names is not None:
        log = log.replace(names=as_names(options.names))
    if options.joints is not None:
        log = log.joints(as_names(options.joints))
    for quantity in as_names(options.ignore) if options.ignore else ():
        log = log.replace(**{choose(quantity, QUANTITIES[1:], "quantity to --ignore"): None})
    return log


def _rows_wanted(log: Log, options: ReadOptions) -> Log:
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
