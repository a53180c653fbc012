"""Mending a log's faults, and cutting it into evenly sampled stretches."""

from itertools import pairwise

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs.encoders import glitch_rows, unwrapped
from learning_control.logs.log import Log
from learning_control.logs.repairs import Repairs
from learning_control.logs.resampling import evenly_sampled, usual_step

GAP_STEPS = 5.5
MIN_STRETCH_ROWS = 5


def clean(log: Log, bridge_gaps: bool = False) -> tuple[list[Log], Repairs]:
    """Finite, evenly sampled stretches with continuous angles, unsmoothed, and what was mended.

    With `bridge_gaps` there is one stretch, as a demonstration needs, and gaps are interpolated.
    """
    repairs = Repairs()
    log = complete_rows(log, repairs)
    if log.time is None:
        raise InputError(f"{log.source}: has no time; add a column of it, or give --rate")
    log = _in_order(log, log.time, repairs)
    time = np.asarray(log.time)
    if len(log) < 2:
        raise InputError(f"{log.source}: its time never advances; give --rate, or record longer")
    step, steps = usual_step(time), np.diff(time)
    is_gap = (steps < 0) | (steps > GAP_STEPS * step)
    repairs.gaps = int(is_gap.sum())
    repairs.jittered_stamps = int((~is_gap & (np.abs(steps - step) > 0.1 * step)).sum())
    position, repairs.wrapped_angles = unwrapped(log.position)
    log = log.replace(position=position)
    cuts = [0, len(log)] if bridge_gaps else [0, *np.flatnonzero(is_gap) + 1, len(log)]
    stretches = []
    for first, end in pairwise(cuts):
        if end - first < min(MIN_STRETCH_ROWS, len(log)):
            repairs.stray_rows += int(end - first)
        else:
            stretches.append(
                evenly_sampled(_unglitched(log.rows(slice(first, end)), repairs), step)
            )
    if not stretches:
        raise InputError(f"{log.source}: its time is too irregular to use; give --rate")
    return stretches, repairs


def complete_rows(log: Log, repairs: Repairs) -> Log:
    """Drop the rows that lack a value, but rather a whole rate that most rows lack."""
    for name in ("velocity", "acceleration", "effort"):
        values = getattr(log, name)
        if values is not None and np.isfinite(values).all(axis=1).sum() < 0.5 * len(log):
            log = log.replace(**{name: None})
    complete = np.ones(len(log), dtype=bool) if log.time is None else np.isfinite(log.time)
    for values in log.quantities.values():
        complete &= np.isfinite(values).all(axis=1)
    if not complete.any():
        raise InputError(
            f"{log.source}: no row has a value for every joint; pick some with --joints"
        )
    repairs.incomplete_rows += int((~complete).sum())
    return log if complete.all() else log.rows(complete)


def _in_order(log: Log, time: Array, repairs: Repairs) -> Log:
    """Sort rows that overtook each other, and drop repeated stamps. A clock's restart stays."""
    steps = np.diff(time)
    if (steps > 0).all():
        return log
    restarts = steps < -20 * usual_step(time) if steps.any() else steps < 0
    run = np.r_[0, np.cumsum(restarts)]
    repairs.rows_out_of_order = int(((steps < 0) & ~restarts).sum())
    order = np.lexsort((time, run))
    fresh = np.r_[True, np.diff(time[order]) != 0]
    repairs.repeated_stamps = int((~fresh).sum())
    return log.rows(order[fresh])


def _unglitched(log: Log, repairs: Repairs) -> Log:
    rows = glitch_rows(np.asarray(log.time), log.position)
    if not len(rows):
        return log
    repairs.encoder_glitches += len(rows)
    keep = np.ones(len(log), dtype=bool)
    # A driver's velocity is a difference of positions, so the neighbours are spoilt too.
    keep[
        np.clip(rows[:, None] + ([0] if log.velocity is None else [-1, 0, 1]), 0, len(log) - 1)
    ] = False
    return log.rows(keep)
