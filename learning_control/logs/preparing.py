"""From a log as it was recorded to rows that a model can learn from."""

import math
from dataclasses import dataclass

import numpy as np

from learning_control.errors import InputError
from learning_control.logs.cleaning import Repairs, clean, complete_rows, mended_pieces
from learning_control.logs.log import Log
from learning_control.logs.smoothing import choose_cutoff, derivative, lowpass, step_of

_RATES = {"velocity": "position", "acceleration": "velocity"}
_VELOCITY_TOLERANCE = 0.5  # of the distance moved


@dataclass(frozen=True)
class Prepared:
    stretches: list[Log]
    """Unbroken, finite motion, each with velocity and acceleration."""
    repairs: Repairs
    cutoff: float
    """In Hz; infinity if nothing was smoothed."""

    def joined(self) -> Log:
        """All stretches, one after the other."""
        return Log.joined(self.stretches)


def prepare(log: Log, cutoff: float | None = None) -> Prepared:
    """Clean `log`, derive the rates that it lacks, and smooth motion and effort alike, without lag.

    `cutoff` is in Hz: None chooses it from the data, and infinity smooths nothing. A log that has
    velocity and acceleration is neither resampled nor smoothed, unless it has time and a `cutoff`.
    """
    if cutoff is not None and not cutoff > 0:
        raise InputError(f"a cutoff of {cutoff} Hz would leave nothing; give one above 0")
    first_repairs = Repairs()
    log = _without_idle_rates(complete_rows(log, first_repairs), first_repairs)
    if log.velocity is not None and log.acceleration is not None:
        if log.time is None or not np.diff(log.time).any():
            return Prepared([log], first_repairs, math.inf)
        if cutoff is None:
            return Prepared(mended_pieces(log, first_repairs), first_repairs, math.inf)
    stretches, repairs = clean(log)
    repairs.incomplete_rows = first_repairs.incomplete_rows
    repairs.unusable_rates = first_repairs.unusable_rates
    if _has_foreign_velocity(max(stretches, key=len)):
        stretches = [stretch.replace(velocity=None, acceleration=None) for stretch in stretches]
        repairs.unusable_rates += len(log.names)
    cutoff = cutoff or choose_cutoff(max(stretches, key=len))
    smoothed = [_smoothed(stretch, cutoff) for stretch in stretches]
    if not any(smoothed):
        raise InputError(
            f"{log.source}: has no unbroken motion of {2 / cutoff:.2g} s, which smoothing at "
            f"{cutoff:.3g} Hz needs; record for longer"
        )
    repairs.stray_rows += sum(
        len(s) for s, kept in zip(stretches, smoothed, strict=True) if not kept
    )
    return Prepared([stretch for stretch in smoothed if stretch], repairs, cutoff)


def _without_idle_rates(log: Log, repairs: Repairs) -> Log:
    """Some drivers fill a rate with zeros, for a joint that moves."""
    for rate, of in _RATES.items():
        values, integral = getattr(log, rate), getattr(log, of)
        if log.time is not None and values is not None:
            changes = np.ptp(log.position if integral is None else integral, axis=0) > 0.01
            if (changes & ~values.any(axis=0)).any():
                log = log.replace(**{rate: None})
                repairs.unusable_rates += len(log.names)
    return log


def _has_foreign_velocity(stretch: Log) -> bool:
    """Whether the velocity fails to add up to the positions, as `qd` does if it means desired."""
    span = min(20, len(stretch) // 20)
    if stretch.velocity is None or not span:
        return False
    first = np.arange(0, len(stretch) - span, len(stretch) // 5000 + 1)
    moved = stretch.position[first + span] - stretch.position[first]
    rows = stretch.velocity[np.add.outer(first, np.arange(span + 1))]
    added_up = (rows[:, 1:] + rows[:, :-1]).sum(axis=1) * step_of(stretch) / 2
    return bool(np.linalg.norm(added_up - moved) > _VELOCITY_TOLERANCE * np.linalg.norm(moved))


def _smoothed(stretch: Log, cutoff: float) -> Log:
    step = step_of(stretch)
    # Neither the filter nor a difference can see past the ends.
    unsettled = math.ceil(1 / (cutoff * step))
    if len(stretch) <= 2 * unsettled:
        return stretch.rows(slice(0))
    fields = {name: lowpass(values, step, cutoff) for name, values in stretch.signals.items()}
    for rate, of in _RATES.items():
        if rate not in fields:
            fields[rate] = derivative(fields[of], step)
    return stretch.replace(**fields).rows(slice(unsettled, len(stretch) - unsettled))
