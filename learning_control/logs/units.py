"""From a file's units to SI: by what the user says, else the file, else the numbers."""

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError, choose
from learning_control.logs.log import Log
from learning_control.logs.options import ReadOptions
from learning_control.logs.readers.raw import Raw
from learning_control.logs.readers.vocabulary import DEGREE, TICKS_PER_SECOND

_EPOCH_SECONDS = (9e8, 4.2e9)  # the years 1998 to 2103
_LONGEST_STEP = 0.5  # s between the rows of a robot's log


def angles_in_si(raw: Raw, degrees: bool | None) -> Log:
    """A rate without a unit of its own has that of its position."""
    log = raw.log
    unnamed: list[float | None] = [None] * len(log.names)
    default = DEGREE if degrees else 1.0
    of_position = [scale or default for scale in raw.scales.get("position", unnamed)]
    for quantity, values in log.quantities.items():
        inherited = [1.0] * len(log.names) if quantity == "effort" else of_position
        stated = raw.scales.get(quantity, unnamed)
        scales = [own or other for own, other in zip(stated, inherited, strict=True)]
        if set(scales) != {1.0}:
            log = log.replace(**{quantity: values * scales})
    return log


def time_in_seconds(log: Log, unit: str | None, rate: float | None) -> Log:
    """The log with its time in seconds, and the oldest row first."""
    if rate is not None:
        if not 0 < rate < np.inf:
            raise InputError(f"--rate {rate} is no rate; give the rows a second")
        return log.replace(time=np.arange(len(log)) / rate)
    if log.time is None:
        return log
    if 4 * (np.diff(log.time) < 0).sum() > len(log):  # newest first, or sorted by another column
        log = log.rows(np.argsort(log.time, kind="stable"))
    unit = choose(unit or _time_unit(log), TICKS_PER_SECOND, "--time-unit")
    return log.replace(time=np.asarray(log.time) / TICKS_PER_SECOND[unit])


def unit_doubts(log: Log, raw: Raw, options: ReadOptions) -> tuple[str, ...]:
    """Signs that `log` is still not in SI units."""
    doubts = []
    for quantity, unit in raw.foreign_units.items():
        if quantity == "position" and options.degrees is None:
            doubts.append(
                f"its positions are in {unit}; convert them, or give --degrees or --radians"
            )
        elif quantity == "effort" and log.effort is not None and options.effort_scale is None:
            doubts.append(
                f"its effort is in {unit}; give N m per {unit} with --effort-scale "
                "(1 learns it as it is)"
            )
    is_stated = options.degrees is not None or any(raw.scales.get("position", ()))
    if not is_stated and not raw.is_si and (reach := _reach_in_degrees(log.position)):
        doubts.append(
            f"its angles reach {reach:.0f}, which looks like degrees; give --degrees or --radians"
        )
    ratio = _velocity_ratio(log)
    if ratio is not None and not 0.7 < ratio < 1.4:
        doubts.append(
            f"its positions change {ratio:.3g} times as fast as its velocities say; check "
            "--time-unit, --rate and --degrees, or derive them with --ignore velocity,acceleration"
        )
    return tuple(doubts)


def _reach_in_degrees(position: Array) -> float | None:
    """The largest angle, if over a quarter of the joints that leave zero go beyond two turns."""
    sample = np.abs(np.nan_to_num(position[:: len(position) // 5000 + 1], posinf=0, neginf=0))
    reach = np.quantile(sample, 0.99, axis=0)
    return float(reach.max()) if 4 * (reach > 4 * np.pi).sum() > (reach > 0.5).sum() else None


def _velocity_ratio(log: Log) -> float | None:
    """Change of position over time, divided by logged velocity; None if the two are unrelated."""
    if log.velocity is None or log.time is None or len(log) < 10:
        return None
    stride = max(1, min(5, len(log) // 20))  # several rows, to outweigh jitter and noise
    first = np.arange(0, len(log) - stride, len(log) // 5000 + 1)
    moved = log.position[first + stride] - log.position[first]
    speed = sum(log.velocity[first + offset] for offset in range(stride + 1)) / (stride + 1)
    expected = speed * (log.time[first + stride] - log.time[first])[:, None]
    known = np.isfinite(moved) & np.isfinite(expected) & (expected != 0)
    if known.sum() < 5:
        return None
    moved, expected = moved[known], expected[known]
    fast = np.abs(expected) >= np.quantile(np.abs(expected), 0.8)
    low, middle, high = np.quantile(moved[fast] / expected[fast], [0.25, 0.5, 0.75])
    return float(middle) if high - low < 0.7 * abs(middle) else None


def _time_unit(log: Log) -> str:
    steps = np.abs(np.diff(np.asarray(log.time)))
    if not steps.any():
        return "s"
    step, middle = float(np.median(steps[steps > 0])), np.median(np.asarray(log.time))
    if ratio := _velocity_ratio(log):
        for unit, ticks in TICKS_PER_SECOND.items():
            if 0.5 < ratio * ticks < 2:
                return unit
    if step < _LONGEST_STEP:
        return "s"
    for unit, ticks in TICKS_PER_SECOND.items():
        if _EPOCH_SECONDS[0] < middle / ticks < _EPOCH_SECONDS[1] and step / ticks < _LONGEST_STEP:
            return unit
    if step / TICKS_PER_SECOND["us"] >= _LONGEST_STEP:
        return "ns"
    raise InputError(
        f"its time advances by {step:g} a row, in no stated unit; give --time-unit "
        f"({', '.join(TICKS_PER_SECOND)}), or --rate if it only counts rows"
    )
