"""One call that reads every kind of log."""

from pathlib import Path
from typing import Any

import numpy as np

from learning_control.errors import InputError
from learning_control.logs import matrices, tables
from learning_control.logs.log import Log
from learning_control.logs.options import ReadOptions, as_factors, as_names, as_range
from learning_control.logs.units import in_si
from learning_control.storage.atomic import PathLike
from learning_control.storage.formats import FileFormat

LOG_FORMAT = FileFormat("log", 1)


def read_log(path: PathLike, **options: Any) -> Log:
    """Read a bag, a .mat or .npz file or a table as it is, in SI units.

    `options` are the fields of `ReadOptions`. Raises InputError with the cause and the remedy.
    """
    settings = ReadOptions(**options)
    with LOG_FORMAT.reading(path):
        readers = {".mat": matrices.read_matlab, ".npz": matrices.read_numpy}
        raw = readers.get(Path(path).suffix, tables.read_table)(Path(path), settings)
        log = _selected(in_si(raw, settings), settings)
    log.source = str(path)
    return log


def _selected(log: Log, options: ReadOptions) -> Log:
    if options.names is not None:
        log = log.replace(names=as_names(options.names))
    if options.joints is not None:
        log = log.joints(as_names(options.joints))
    if options.effort_scale is not None and log.effort is not None:
        log = log.replace(effort=log.effort * as_factors(options.effort_scale, len(log.names)))
    keep = np.ones(len(log), dtype=bool)
    if options.rows is not None:
        first, end = as_range(options.rows, "--rows")
        keep &= (first <= np.arange(len(log))) & (np.arange(len(log)) < end)
    if options.seconds is not None:
        if log.time is None:
            raise InputError("has no time for --seconds to count; use --rows, or give --rate")
        first, end = as_range(options.seconds, "--seconds")
        elapsed = log.time - log.time[np.isfinite(log.time).argmax()]
        keep &= (first <= elapsed) & (elapsed <= end)
    if not keep.any():
        raise InputError(f"none of its {len(log)} rows is in the range given; widen it")
    return log if keep.all() else log.rows(keep)
