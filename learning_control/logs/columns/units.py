"""From a file's units to SI: by what the user says, else the file, else the numbers."""

import re
from fnmatch import fnmatchcase

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError, choose
from learning_control.logs.columns.signals import POSE_COLUMNS, Signal
from learning_control.logs.columns.unit_names import TICKS_PER_SECOND, scale_to_si, ticks_per_second
from learning_control.logs.log import Log
from learning_control.logs.options import ReadOptions, as_names
from learning_control.logs.wording import listing

ASSUMED_DEGREES = "deg, by --degrees"
_EPOCH_SECONDS = (9e8, 4.2e9)  # the years 1998 to 2103
_LONGEST_STEP = 0.5  # s between the rows of a robot's log
_SHORTEST_STEP = 0.05  # ms between them
_SLOWEST_MOTION = 0.03  # of a joint's range in a second
_LONGEST_REACH = 12.0  # m
_SAMPLE = 5000  # rows that are enough to judge a unit
_POINT = ("x", "y", "z")
_SLIDES = re.compile("rail|slid|prismatic|linear|torso|track", re.IGNORECASE)


class Units:
    """The unit that each chosen signal is read in.

    For a position it is that of --units, else the file's, else that of --degrees. A rate or a
    command without a unit of its own has that of its position.
    """

    def __init__(self, positions: dict[str, Signal], options: ReadOptions) -> None:
        self._positions, self._options = positions, options
        self._given: dict[str, str] = {}
        has_point = set(_POINT) <= {joint.lower() for joint in positions}
        self._no_angles = [j for j in positions if has_point and j.lower() in POSE_COLUMNS]
        for item in as_names(options.units) if options.units else ():
            pattern, _, unit = (part.strip() for part in item.rpartition("="))
            joints = [joint for joint in positions if fnmatchcase(joint, pattern)]
            if not joints or not scale_to_si(unit, "position"):
                raise InputError(
                    f"--units has {item!r}; write JOINT=UNIT with one of {listing(positions)} and "
                    "a unit such as m, mm, rad, deg or 0.088 deg"
                )
            self._given = dict.fromkeys(joints, unit) | self._given

    def of(self, signal: Signal, joint: str) -> str:
        """Empty where nothing names one, and it is taken as SI."""
        if signal.quantity == "effort" or (signal.unit and signal.quantity != "position"):
            return signal.unit
        stated = self._positions[joint].unit
        if joint in self._given:
            return self._given[joint]
        if stated and (scale_to_si(stated, "position") or self._options.degrees is None):
            return stated
        return ASSUMED_DEGREES if self._options.degrees and joint not in self._no_angles else ""

    def scale(self, signal: Signal, joint: str) -> float:
        """The factor to SI; 1 for a unit that has none, which `doubts` then names."""
        unit = self.of(signal, joint).removesuffix(", by --degrees")
        return scale_to_si(unit, str(signal.quantity)) or 1.0

    def doubts(self, log: Log, efforts: dict[str, Signal], is_si: bool) -> tuple[str, ...]:
        """Signs that `log` is still not in SI units, each with the option that settles it."""
        doubts = []
        units = {joint: self.of(self._positions[joint], joint) for joint in log.names}
        foreign = {u for u in units.values() if u and not scale_to_si(u, "position")}
        if foreign := foreign - {ASSUMED_DEGREES}:
            doubts.append(
                f"its positions are in {min(foreign)}; give their size, as in --units '*=0.088 deg'"
            )
        stated = {signal.unit for joint, signal in efforts.items() if joint in log.names}
        foreign = {unit for unit in stated if unit and not scale_to_si(unit, "effort")}
        if foreign and log.effort is not None and self._options.effort_scale is None:
            doubts.append(
                f"its effort is in {min(foreign)}; give N m per {min(foreign)} with --effort-scale "
                "(1 learns it as it is)"
            )
        sample = np.nan_to_num(log.position[:: len(log) // _SAMPLE + 1], posinf=0, neginf=0)
        lengths = [not unit and joint in self._no_angles for joint, unit in units.items()]
        is_open = self._options.degrees is not False and not is_si and any(lengths)
        if is_open and (reach := np.abs(sample[:, lengths]).max()) > _LONGEST_REACH:
            doubts.append(
                f"its x, y and z reach {reach:.0f}, which is far for metres; give their unit, as "
                "in --units x=mm,y=mm,z=mm"
            )
        unstated = [not unit and joint not in self._no_angles for joint, unit in units.items()]
        is_open = self._options.degrees is None and not is_si and any(unstated)
        if is_open and (reach := _reach_in_degrees(sample[:, unstated])):
            doubts.append(
                f"its angles reach {reach:.0f}, which looks like degrees; "
                "give --degrees or --radians"
            )
        assumed = [joint for joint, unit in units.items() if unit == ASSUMED_DEGREES]
        doubts += _lengths_among_degrees(dict(zip(log.names, sample.T, strict=True)), assumed)
        ratio = _velocity_ratio(log)
        if ratio is not None and not 0.7 < ratio < 1.4:
            doubts.append(
                f"its positions change {ratio:.3g} times as fast as its velocities say; check "
                "--time-unit, --rate and --degrees, or derive them with --ignore "
                "velocity,acceleration"
            )
        return tuple(doubts)


def time_in_seconds(log: Log, unit: str | None, rate: float | None) -> tuple[Log, str]:
    """The log with its time in seconds and the oldest row first, and the unit that it had."""
    if rate is not None:
        if not 0 < rate < np.inf:
            raise InputError(f"--rate {rate} is no rate; give the rows a second")
        return log.replace(time=np.arange(len(log)) / rate), ""
    if log.time is None:
        return log, ""
    if 4 * (np.diff(log.time) < 0).sum() > len(log):  # newest first, or sorted by another column
        log = log.rows(np.argsort(log.time, kind="stable"))
    unit = unit or _time_unit(log)
    if not scale_to_si(unit, "time"):
        choose(unit, TICKS_PER_SECOND, "--time-unit")
    return log.replace(time=np.asarray(log.time) / ticks_per_second(unit)), unit


def epoch_unit(readings: Array) -> str | None:
    """The unit in which these readings are a date of our time, counted from 1970."""
    middle = np.nanmedian(readings[:: len(readings) // _SAMPLE + 1])
    for unit, ticks in TICKS_PER_SECOND.items():
        if _EPOCH_SECONDS[0] < middle / ticks < _EPOCH_SECONDS[1]:
            return unit
    return None


def _reach_in_degrees(position: Array) -> float | None:
    """The largest angle, if over a quarter of the joints that leave zero go beyond two turns."""
    reach = np.quantile(np.abs(position), 0.99, axis=0)
    return float(reach.max()) if 4 * (reach > 4 * np.pi).sum() > (reach > 0.5).sum() else None


def _lengths_among_degrees(positions: dict[str, Array], assumed: list[str]) -> list[str]:
    """While others swing, a joint may slide if it is called so, or moves within one "degree"."""
    degrees = {joint: np.degrees(positions[joint]) for joint in assumed}
    if not any(np.abs(values).max() > 10 for values in degrees.values()):
        return []
    return [
        f"{joint} stays within {np.abs(values).max():.2g}, so it may be a length that --degrees "
        f"must not convert; give --units {joint}=m or --units {joint}=deg"
        for joint, values in degrees.items()
        if np.abs(values).max() < (5 if _SLIDES.search(joint) else 1)
        and (_SLIDES.search(joint) or _moves_smoothly(values))
    ]


def _moves_smoothly(values: Array) -> bool:
    return bool(np.ptp(values) > max(0.01, 4 * np.abs(np.diff(values)).max(initial=0)))


def _velocity_ratio(log: Log) -> float | None:
    """Change of position over time, divided by logged velocity; None if the two are unrelated."""
    if log.velocity is None or log.time is None or len(log) < 10:
        return None
    stride = max(1, min(5, len(log) // 20))  # several rows, to outweigh jitter and noise
    first = np.arange(0, len(log) - stride, len(log) // _SAMPLE + 1)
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
    time = np.asarray(log.time)
    steps = np.abs(np.diff(time[: 20 * _SAMPLE]))
    if not steps.any():
        return "s"
    step = float(np.median(steps[steps > 0]))
    if ratio := _velocity_ratio(log):
        for unit, ticks in TICKS_PER_SECOND.items():
            if 0.5 < ratio * ticks < 2:
                return unit
    epoch = epoch_unit(time)
    if epoch and step / TICKS_PER_SECOND[epoch] < _LONGEST_STEP:
        return epoch
    if step < _SHORTEST_STEP or (step < _LONGEST_STEP and not _creeps(log, step)):
        return "s"
    if step / TICKS_PER_SECOND["us"] >= _LONGEST_STEP:
        return "ns"
    span = np.ptp(time)
    raise InputError(
        f"its time advances by {step:g} a row, so it could last {span:.4g} s or {span:.4g} ms; "
        f"give --time-unit ({', '.join(TICKS_PER_SECOND)}), or --rate if it only counts rows"
    )


def _creeps(log: Log, step: float) -> bool:
    """Whether the joints move, but so slowly in seconds that milliseconds are as likely."""
    position = np.nan_to_num(log.position[: 20 * _SAMPLE])
    reach = np.ptp(position, axis=0).max()
    speed = np.quantile(np.abs(np.diff(position, axis=0)), 0.9, axis=0).max() / step
    return bool(reach > 0.01 and speed < _SLOWEST_MOTION * reach and len(log) * step > 30)
