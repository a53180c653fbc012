"""From a file's units to SI, by what the user says, else the file, else the numbers."""

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError, choose
from learning_control.logs.log import Log
from learning_control.logs.options import ReadOptions
from learning_control.logs.raw import Raw
from learning_control.logs.spellings import DEGREE, TIME_UNITS

_EPOCH_SECONDS = (9e8, 4.2e9)  # the years 1998 to 2103
_LONGEST_STEP = 0.5  # s between the rows of a robot's log


def in_si(raw: Raw, options: ReadOptions) -> Log:
    """Convert angles and time. Units that stay uncertain become the log's doubts."""
    log = raw.log
    for quantity, values in log.quantities.items():
        unnamed = DEGREE if options.degrees and quantity != "effort" else 1.0
        scales = [scale or unnamed for scale in raw.scales.get(quantity, [None])]
        if set(scales) != {1.0}:
            log = log.replace(**{quantity: values * scales})
    log = log.replace(time=_seconds(log, options.time_unit or raw.time_unit, options.rate))
    log.doubts += _doubts(raw, options)
    return log


def velocity_ratio(log: Log) -> float | None:
    """Change of position over time, divided by logged velocity; None if the two are unrelated."""
    if log.velocity is None or log.time is None:
        return None
    stride = max(1, min(5, len(log) // 20))  # several rows, to outweigh jitter and noise
    first = np.arange(0, len(log) - stride, max(1, len(log) // 5000))
    moved = log.position[first + stride] - log.position[first]
    speed = sum(log.velocity[first + offset] for offset in range(stride + 1)) / (stride + 1)
    expected = speed * (log.time[first + stride] - log.time[first])[:, None]
    known = np.isfinite(moved) & np.isfinite(expected)
    moved, expected = moved[known], expected[known]
    if not expected.any():
        return None
    fast = np.abs(expected) >= np.quantile(np.abs(expected[expected != 0]), 0.8)
    low, middle, high = np.quantile(moved[fast] / expected[fast], [0.25, 0.5, 0.75])
    return float(middle) if high - low < 0.7 * abs(middle) else None


def _seconds(log: Log, unit: str | None, rate: float | None) -> Array | None:
    if rate is not None:
        if not 0 < rate < np.inf:
            raise InputError(f"--rate {rate} is no rate; give the rows a second")
        return np.arange(len(log)) / rate
    if log.time is None:
        return None
    unit = choose(unit or _time_unit(log, log.time), TIME_UNITS, "--time-unit")
    return log.time / round(1 / TIME_UNITS[unit])


def _time_unit(log: Log, time: Array) -> str:
    time = time[np.isfinite(time)]
    steps = np.abs(np.diff(time))
    if not steps.any():
        return "s"
    step = float(np.median(steps[steps > 0]))
    ratio = velocity_ratio(log)
    for unit, scale in TIME_UNITS.items():
        if ratio is not None and 0.5 < ratio / scale < 2:
            return unit
    if step < _LONGEST_STEP:
        return "s"
    for unit, scale in TIME_UNITS.items():
        in_epoch = _EPOCH_SECONDS[0] < np.median(time) * scale < _EPOCH_SECONDS[1]
        if in_epoch and step * scale < _LONGEST_STEP:
            return unit
    if step * TIME_UNITS["us"] >= _LONGEST_STEP:
        return "ns"
    raise InputError(
        f"its time advances by {step:g} a row, in no stated unit; give --time-unit "
        f"({', '.join(TIME_UNITS)}), or --rate if it only counts rows"
    )


def _doubts(raw: Raw, options: ReadOptions) -> tuple[str, ...]:
    doubts = []
    for quantity, unit in raw.foreign_units.items():
        if quantity != "effort":
            doubts.append(f"its {quantity} is in {unit}; export it in radians or degrees")
        elif options.effort_scale is None:
            doubts.append(
                f"its effort is in {unit}; give N m per {unit} with --effort-scale "
                "(1 learns it as it is)"
            )
    if options.degrees is None and not raw.is_si and not any(raw.scales.get("position", ())):
        reach = np.fmax.reduce(np.abs(raw.log.position), axis=0)
        if np.mean(reach > 4 * np.pi) > 0.5:
            doubts.append(
                f"its angles reach {np.nanmax(reach):.0f}, which looks like degrees; "
                "give --degrees or --radians"
            )
    return tuple(doubts)
