"""From a log as it was recorded to rows that a model can learn from."""

import math
from dataclasses import dataclass

import numpy as np

from learning_control.errors import InputError
from learning_control.logs.cleaning import clean, complete_rows
from learning_control.logs.log import Log
from learning_control.logs.repairs import Repairs
from learning_control.logs.smoothing import choose_cutoff, derivative, lowpass, step_of


@dataclass(frozen=True)
class Prepared:
    stretches: list[Log]
    """Unbroken, finite motion, each with velocity and acceleration."""
    repairs: Repairs
    cutoff: float
    """In Hz; infinity if nothing was smoothed."""

    def joined(self) -> Log:
        """All stretches, one after the other."""
        first = self.stretches[0]
        if len(self.stretches) == 1:
            return first
        fields = [*first.quantities, "time"]
        return first.replace(
            **{name: np.concatenate([getattr(s, name) for s in self.stretches]) for name in fields}
        )


def prepare(log: Log, cutoff: float | None = None) -> Prepared:
    """Clean `log`, derive the rates that it lacks, and smooth motion and effort alike, without lag.

    `cutoff` is in Hz: None chooses it from the data, and infinity smooths nothing. A log that has
    velocity and acceleration only loses its incomplete rows, unless it has time and a `cutoff`.
    """
    if cutoff is not None and not cutoff > 0:
        raise InputError(f"a cutoff of {cutoff} Hz would leave nothing; give one above 0")
    repairs = Repairs()
    whole = complete_rows(log, repairs)
    has_rates = whole.velocity is not None and whole.acceleration is not None
    if has_rates and (cutoff is None or log.time is None):
        return Prepared([whole], repairs, math.inf)
    stretches, repairs = clean(log)
    cutoff = cutoff or choose_cutoff(max(stretches, key=len))
    smoothed = [_smoothed(stretch, cutoff) for stretch in stretches]
    if not any(smoothed):
        raise InputError(f"{log.source}: is too short to smooth at {cutoff:g} Hz; record longer")
    return Prepared([stretch for stretch in smoothed if stretch], repairs, cutoff)


def _smoothed(stretch: Log, cutoff: float) -> Log:
    step = step_of(stretch)
    fields = {name: lowpass(values, step, cutoff) for name, values in stretch.quantities.items()}
    for rate, of in (("velocity", "position"), ("acceleration", "velocity")):
        if rate not in fields:
            fields[rate] = derivative(fields[of], step)
    unsettled = math.ceil(1 / (cutoff * step))  # the filter cannot see past the ends
    return stretch.replace(**fields).rows(slice(unsettled, max(0, len(stretch) - unsettled)))
