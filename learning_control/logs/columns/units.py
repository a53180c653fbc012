"""From a file's units to SI: by what the user says, else the file, else the numbers."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError, choose
from learning_control.logs.columns.signals import POSE_COLUMNS, Signal
from learning_control.logs.columns.unit_names import (
    TICKS_PER_SECOND,
    lacks_si_factor,
    scale_to_si,
    ticks_per_second,
)
from learning_control.logs.log import Log
from learning_control.logs.options import ReadOptions, as_names
from learning_control.logs.wording import listing

ASSUMED_DEGREES = "deg, by --degrees"
_SAMPLED_ROWS = 5000  # enough to judge a unit
_TIMED_ROWS = 100_000  # at a log's start, which show its step and how fast it moves

# The signs of a clock's unit.
_EPOCH_SECONDS = (9e8, 4.2e9)  # the years 1998 to 2103
LONGEST_STEP = 0.5  # s between the rows of a robot's log
_SHORTEST_STEP = 0.05  # ms between them, so a smaller step is in seconds
_SLOWEST_MOTION = 0.03  # of a joint's range in a second
_SHORTEST_CREEP = 30.0  # s; a shorter log would last only a moment in milliseconds

# The signs of a position's unit.
_NOTABLE_RANGE = 0.01  # in any unit; less may be noise
_LONGEST_REACH = 12.0  # m, beyond that of any arm
_LARGEST_ANGLE = 4 * np.pi  # rad; few joints make two turns
_SWINGING_DEGREES = 10.0  # beside joints that reach so far, one that stays small stands out
_LONGEST_RAIL = 5.0  # m, for a joint whose name says that it slides
_LONGEST_STROKE = 1.0  # m, for any other
_VELOCITY_RATIOS = (0.7, 1.4)  # a driver's filter stays within these, and another unit does not
_POINT = ("x", "y", "z")
_SLIDES = re.compile("rail|slid|prismatic|linear|torso|track", re.IGNORECASE)


class Units:
    """The unit that each chosen signal is read in.

    For a position it is that of --units, else the file's, else that of --degrees. A rate or a
    command without a unit of its own has that of its position.
    """

    def __init__(self, positions: dict[str, Signal], options: ReadOptions) -> None:
        self._positions = positions
        self._options = options
        has_point = set(_POINT) <= {joint.lower() for joint in positions}
        self._of_pose = [name for name in positions if has_point and name.lower() in POSE_COLUMNS]
        self._given: dict[str, str] = {}  # the first item of --units that matches a joint counts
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
        """The unit of a signal of `joint`; empty where nothing names one, and SI is assumed."""
        if signal.quantity == "effort" or (signal.unit and signal.quantity != "position"):
            return signal.unit
        stated = self._positions[joint].unit
        if joint in self._given:
            return self._given[joint]
        if stated and (scale_to_si(stated, "position") or self._options.degrees is None):
            return stated
        return ASSUMED_DEGREES if self._options.degrees and joint not in self._of_pose else ""

    def scale(self, signal: Signal, joint: str) -> float:
        """The factor to SI; 1 for a unit that has none, which `doubts` then names."""
        unit = self.of(signal, joint).removesuffix(", by --degrees")
        return scale_to_si(unit, str(signal.quantity)) or 1.0

    def doubts(self, log: Log, efforts: dict[str, Signal], is_si: bool) -> tuple[str, ...]:
        """Signs that a log is still not in SI units, each with the option that settles it.

        Args:
            log: Converted as far as its units are known.
            efforts: The signal of each joint's effort.
            is_si: Whether its format prescribes SI units, so that large values are no such sign.
        """
        units = {joint: self.of(self._positions[joint], joint) for joint in log.names}
        sample = np.nan_to_num(log.position[:: len(log) // _SAMPLED_ROWS + 1], posinf=0, neginf=0)
        doubts = list(self._units_without_factor(log, units, efforts))
        if not is_si:
            doubts += self._implausible_sizes(units, sample)
        assumed = [joint for joint, unit in units.items() if unit == ASSUMED_DEGREES]
        doubts += _lengths_among_degrees(dict(zip(log.names, sample.T, strict=True)), assumed)
        ratio = _velocity_ratio(log)
        if ratio is not None and not _VELOCITY_RATIOS[0] < ratio < _VELOCITY_RATIOS[1]:
            doubts.append(
                f"its positions change {ratio:.3g} times as fast as its velocities say; check "
                "--time-unit, --rate and --degrees, or derive them with --ignore "
                "velocity,acceleration"
            )
        return tuple(doubts)

    def _units_without_factor(
        self, log: Log, units: dict[str, str], efforts: dict[str, Signal]
    ) -> Iterator[str]:
        """The doubts about units that the file names, such as counts or amperes."""
        stated = set(units.values()) - {ASSUMED_DEGREES}
        if unknown := [unit for unit in sorted(stated) if lacks_si_factor(unit, "position")]:
            yield f"its positions are in {unknown[0]}; give their size, as in --units '*=0.088 deg'"
        stated = {signal.unit for joint, signal in efforts.items() if joint in log.names}
        unknown = [unit for unit in sorted(stated) if lacks_si_factor(unit, "effort")]
        if unknown and log.effort is not None and self._options.effort_scale is None:
            yield (
                f"its effort is in {unknown[0]}; give N m per {unknown[0]} with --effort-scale "
                "(1 learns it as it is)"
            )

    def _implausible_sizes(self, units: dict[str, str], sample: Array) -> Iterator[str]:
        """The doubts about positions without a unit, from a `sample` (rows, joints) of them."""
        is_length = [not unit and joint in self._of_pose for joint, unit in units.items()]
        is_angle = [not unit and joint not in self._of_pose for joint, unit in units.items()]
        if any(is_length) and self._options.degrees is not False:
            reach = np.abs(sample[:, is_length]).max()
            if reach > _LONGEST_REACH:
                yield (
                    f"its x, y and z reach {reach:.0f}, which is far for metres; give their unit, "
                    "as in --units x=mm,y=mm,z=mm"
                )
        if any(is_angle) and self._options.degrees is None:
            reach = _reach_in_degrees(sample[:, is_angle])
            if reach is not None:
                yield (
                    f"its angles reach {reach:.0f}, which looks like degrees; "
                    "give --degrees or --radians"
                )


def time_in_seconds(log: Log, unit: str | None, rate: float | None) -> tuple[Log, str]:
    """Convert a log's time to seconds, with the oldest row first.

    Args:
        log: With its time as the file has it.
        unit: That of the time, if the file or the user names it. Otherwise the data must show it.
        rate: Rows a second, which take the place of the file's time.

    Returns:
        The log, and the unit that its time had.
    """
    if rate is not None:
        if not 0 < rate < np.inf:
            raise InputError(f"--rate {rate} is no rate; give the rows a second")
        return log.replace(time=np.arange(len(log)) / rate), ""
    if log.time is None:
        return log, ""
    steps_back = np.count_nonzero(log.time[1:] < log.time[:-1])
    if steps_back > len(log) / 4:  # newest first, or sorted by another column
        log = log.rows(np.argsort(log.time, kind="stable"))
    unit = unit or _time_unit(log)
    if unit == "s":
        return log, unit
    if not scale_to_si(unit, "time"):
        choose(unit, TICKS_PER_SECOND, "--time-unit")
    return log.replace(time=np.asarray(log.time) / ticks_per_second(unit)), unit


def epoch_unit(readings: Array) -> str | None:
    """The unit in which these readings are a date of our time, counted from 1970."""
    sample = readings[:: len(readings) // _SAMPLED_ROWS + 1]
    known = sample[np.isfinite(sample)]
    if not len(known):
        return None
    middle = _quantiles(known, 0.5)
    for unit, ticks in TICKS_PER_SECOND.items():
        if _EPOCH_SECONDS[0] < middle / ticks < _EPOCH_SECONDS[1]:
            return unit
    return None


def _reach_in_degrees(position: Array) -> float | None:
    """The largest angle, if over a quarter of the joints that leave zero go beyond two turns."""
    if np.abs(position).max() <= _LARGEST_ANGLE:
        return None
    reach = np.quantile(np.abs(position), 0.99, axis=0)
    leaving_zero = np.count_nonzero(reach > 0.5)
    beyond_two_turns = np.count_nonzero(reach > _LARGEST_ANGLE)
    return float(reach.max()) if beyond_two_turns > leaving_zero / 4 else None


def _lengths_among_degrees(positions: dict[str, Array], assumed: list[str]) -> list[str]:
    """While others swing, a joint may slide if it is called so, or moves within one "degree"."""
    degrees = {joint: np.degrees(positions[joint]) for joint in assumed}
    if not any(np.abs(values).max() > _SWINGING_DEGREES for values in degrees.values()):
        return []
    doubts = []
    for joint, values in degrees.items():
        reach = np.abs(values).max()
        if _SLIDES.search(joint):
            may_slide = reach < _LONGEST_RAIL
        else:
            may_slide = reach < _LONGEST_STROKE and _moves_smoothly(values)
        if may_slide:
            doubts.append(
                f"{joint} stays within {reach:.2g}, so it may be a length that --degrees "
                f"must not convert; give --units {joint}=m or --units {joint}=deg"
            )
    return doubts


def _moves_smoothly(values: Array) -> bool:
    """Whether it moves by over four of its largest steps, which a joint that trembles does not."""
    largest_step = np.abs(np.diff(values)).max(initial=0)
    return bool(np.ptp(values) > max(_NOTABLE_RANGE, 4 * largest_step))


def _velocity_ratio(log: Log) -> float | None:
    """Change of position over time, divided by logged velocity; None if the two are unrelated."""
    if log.velocity is None or log.time is None or len(log) < 10:
        return None
    stride = max(1, min(5, len(log) // 20))  # several rows, to outweigh jitter and noise
    # `rows[k]` picks the k-th row of every sampled window. Slices copy nothing.
    apart = len(log) // _SAMPLED_ROWS + 1
    rows = [slice(k, len(log) - stride + k, apart) for k in range(stride + 1)]
    moved = log.position[rows[-1]] - log.position[rows[0]]
    speed = sum(log.velocity[row] for row in rows) / len(rows)
    expected = speed * (log.time[rows[-1]] - log.time[rows[0]])[:, None]
    known = np.isfinite(moved) & np.isfinite(expected) & (expected != 0)
    if known.sum() < 5:
        return None
    moved, expected = moved[known], expected[known]
    # The fastest fifth has the least noise. The two are related if its ratios mostly agree.
    is_fast = np.abs(expected) >= _quantiles(np.abs(expected), 0.8)
    low, middle, high = _quantiles(moved[is_fast] / expected[is_fast], [0.25, 0.5, 0.75])
    return float(middle) if high - low < 0.7 * abs(middle) else None


def _quantiles(values: Array, shares: float | list[float]) -> Array:
    """As `np.quantile` of finite values. That imports numpy.ma, which takes as long as a read."""
    return np.interp(np.asarray(shares), np.linspace(0, 1, len(values)), np.sort(values))


def _time_unit(log: Log) -> str:
    """The unit that the velocities show, else that of a date, else that of a plausible step."""
    time = np.asarray(log.time)
    steps = np.abs(np.diff(time[:_TIMED_ROWS]))
    if not steps.any():
        return "s"
    step = float(_quantiles(steps[steps > 0], 0.5))
    if ratio := _velocity_ratio(log):
        for unit, ticks in TICKS_PER_SECOND.items():
            if 0.5 < ratio * ticks < 2:
                return unit
    epoch = epoch_unit(time)
    if epoch and step / TICKS_PER_SECOND[epoch] < LONGEST_STEP:
        return epoch
    if step < _SHORTEST_STEP or (step < LONGEST_STEP and not _creeps(log, step)):
        return "s"
    if step / TICKS_PER_SECOND["us"] >= LONGEST_STEP:
        return "ns"
    span = np.ptp(time)
    raise InputError(
        f"its time advances by {step:g} a row, so it could last {span:.4g} s or {span:.4g} ms; "
        f"give --time-unit ({', '.join(TICKS_PER_SECOND)}), or --rate if it only counts rows"
    )


def _creeps(log: Log, step: float) -> bool:
    """Whether the joints move, but so slowly in seconds that milliseconds are as likely."""
    position = np.nan_to_num(log.position[:_TIMED_ROWS])
    reach = np.ptp(position, axis=0).max()
    speed = np.quantile(np.abs(np.diff(position, axis=0)), 0.9, axis=0).max() / step
    is_long = len(log) * step > _SHORTEST_CREEP
    return bool(is_long and reach > _NOTABLE_RANGE and speed < _SLOWEST_MOTION * reach)
