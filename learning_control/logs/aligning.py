"""One row for each instant, where several publishers took turns on a topic."""

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.logs.wording import listing


def aligned(log: Log, keep_all: bool) -> Log:
    """The rows of the main group of joints, with what came in other rows interpolated to them.

    Joints that come apart from that group, and much more rarely or without its effort, are left
    out with a note, unless `keep_all`: such is a gripper with a driver of its own.
    """
    present = ~np.isnan(log.position)
    if log.time is not None:
        if untimed := int(present[~np.isfinite(log.time)].any(axis=1).sum()):
            log.notes += (f"left out rows without a time: {untimed:,}",)
        present &= np.isfinite(log.time)[:, None]
    if present.all() and len(log):
        return log
    counts = present.sum(axis=0)
    if not counts.any():
        raise InputError(
            "has no row with a time and a position; check --layout, or export it again"
        )
    has_effort = np.zeros(len(counts), dtype=bool)
    if log.effort is not None:
        has_effort = (np.nan_to_num(log.effort) != 0).any(axis=0)
    group_sizes = (np.abs(counts[:, None] - counts) <= 0.01 * counts).sum(axis=0)
    main = np.lexsort((-counts * group_sizes, ~has_effort, counts == 0))[0]
    apart = 2 * present[present[:, main]].sum(axis=0) <= counts[main]
    rows = np.asarray(present[:, ~apart].any(axis=1))
    minor = apart & ((2 * counts <= counts[main]) | (has_effort < has_effort[main]))
    if minor.any() and not keep_all:
        names = np.array(log.names)
        log = log.joints(names[~minor].tolist())
        log.notes += (
            f"left out {listing(names[minor].tolist())}, which the rows of the other joints "
            "lack; --joints would keep them",
        )
    picked = log.rows(rows)
    if log.time is not None:
        for name, values in picked.quantities.items():
            for column, original in zip(values.T, getattr(log, name).T, strict=True):
                _fill(column, original, log.time, rows)
    return picked


def _fill(column: Array, original: Array, time: Array, rows: Array) -> None:
    """Interpolate a signal to `rows` if it came mostly in others, but not across its pauses."""
    known = np.flatnonzero(np.isfinite(original) & np.isfinite(time))
    if len(known) < 2 or 2 * rows[known].sum() >= len(known):
        return
    known = known[np.argsort(time[known], kind="stable")]
    stamps, wanted = time[known], time[rows]
    after = np.searchsorted(stamps, wanted).clip(1, len(known) - 1)
    nearest = np.minimum(np.abs(stamps[after] - wanted), np.abs(stamps[after - 1] - wanted))
    near = nearest <= 2 * np.median(np.diff(stamps))
    column[near] = np.interp(wanted[near], stamps, original[known])
