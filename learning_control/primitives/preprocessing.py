"""From a log as it was recorded to a demonstration that is fit to learn from.

A primitive repeats what it is shown, so a fault in a log would become a jolt of the arm.
"""

import math
import re
from collections.abc import Sequence

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs.cleaning import Repairs, clean, complete_rows
from learning_control.logs.encoders import jumps
from learning_control.logs.log import Log, joint_names
from learning_control.primitives import quaternions
from learning_control.primitives.pose import POSE_COLUMNS

# A pose's column ends in its axis, as in x, qw, pose.position.y or quat_z.
_STEM_AND_AXIS = re.compile(r"(.*?)[._/ ]?([xyzw])", re.IGNORECASE)
_ORIENTATION_STEM = re.compile(r"(q|quat|quaternion|ori|orientation|rot|rotation)$", re.IGNORECASE)

_JUMP_RATIO = 8.0  # times the usual step, as for any jump of an encoder
_USUAL_STEP_QUANTILE = 0.9  # a step of the fast part of the motion, but no outlier
_MOST_STRAY_ROWS = 4  # so few rows beyond a jump are a driver starting or stopping, and no motion
_FEWEST_UPDATES = 8  # of a sensor, to tell its rate
_WRAP_TOLERANCE = 0.25 * math.tau  # starts this near to a whole turn apart are one pose
_WIDEST_ANGLE = 1.01 * math.tau  # a driver that wraps reports none beyond, but for rounding

# A joint is at rest while it stays within its noise, kept between these shares of the widest range.
_REST_BAND = (0.002, 0.02)
_NOISE_WIDTHS = 6.0  # standard deviations that the noise of a joint at rest stays within
_NOISE_ORDER = 4  # differences of this order leave a smooth motion out...
_NOISE_GAIN = math.comb(2 * _NOISE_ORDER, _NOISE_ORDER)  # ...and multiply the noise's variance so


def with_joints(log: Log, names: Sequence[str]) -> Log:
    """The joints `names` of `log`, in that order.

    They are matched by name wherever the names are there, and by order only if one side merely
    numbers its joints.

    Raises:
        InputError: If they cannot be matched.
    """
    missing = [name for name in names if name not in log.names]
    if not missing:
        return log.joints(names)
    if log.is_named and tuple(names) != joint_names(len(names)):
        raise InputError(
            f"has no joint {', '.join(missing)}, but {', '.join(log.names)}; "
            "if it is of the same arm, rename them with --names"
        )
    if len(log.names) != len(names):
        raise InputError(f"has {len(log.names)} joints, not {len(names)}; use --joints")
    return log.replace(names=names)


def pose_columns(names: Sequence[str]) -> dict[str, str]:
    """For each of POSE_COLUMNS that is among a log's `names`, what it is called there."""
    found = {}
    for name in names:
        if match := _STEM_AND_AXIS.fullmatch(name):
            stem, axis = match[1], match[2].lower()
            is_orientation = axis == "w" or _ORIENTATION_STEM.search(stem) or len(names) == 4
            found[f"q{axis}" if is_orientation else axis] = name
    return found


def in_pose_order(log: Log) -> Log:
    """The columns of `log` in the order of POSE_COLUMNS, in which unnamed ones are taken to be.

    Raises:
        InputError: If it names only some of a pose's columns.
    """
    found = pose_columns(log.names)
    if not found:
        return log
    has_position = any(axis in found for axis in POSE_COLUMNS[:3])
    wanted = POSE_COLUMNS if has_position else POSE_COLUMNS[3:]
    if missing := [column for column in wanted if column not in found]:
        raise InputError(
            f"has no column {', '.join(missing)} for a pose; name its columns with --names, as in "
            f"--names {','.join(POSE_COLUMNS)}"
        )
    return log.joints([found[column] for column in wanted]).replace(names=wanted)


def cleaned_positions(log: Log, has_quaternion: bool = False) -> Log:
    """The positions of a log as one evenly sampled motion.

    Beside what `clean` does for any log, it drops what a driver sent before it had a reading, and
    interpolates between the readings of a sensor that is slower than the log.

    Args:
        log: With time and position.
        has_quaternion: Whether its last four columns are one.

    Raises:
        InputError: If the position jumps within the motion.
    """
    log = log.replace(velocity=None, acceleration=None, effort=None, command=None)
    log = _without_zero_rows(complete_rows(log, Repairs()))
    if has_quaternion:  # before cleaning, which would interpolate between q and -q
        orientations = quaternions.continuous(log.position[:, -4:])
        log = log.replace(position=np.hstack([log.position[:, :-4], orientations]))
    stretches, _ = clean(log, bridge_gaps=True)
    return _without_jumps(_at_sensor_rate(stretches[0]))


def moving_rows(position: Array, margin: float) -> slice:
    """The rows of a demonstration without its idle ends.

    Args:
        position: (samples, joints), evenly sampled.
        margin: The rest to keep at each end, as a share of the motion. A motion sets off so
            gently that its first tenth can pass for rest.
    """
    if len(position) <= _NOISE_ORDER:
        return slice(None)
    noise = np.sqrt(np.mean(np.diff(position, _NOISE_ORDER, axis=0) ** 2, axis=0) / _NOISE_GAIN)
    narrowest, widest = np.multiply(_REST_BAND, np.ptp(position, axis=0).max())
    band = np.clip(_NOISE_WIDTHS * noise, narrowest, widest)
    has_left = np.flatnonzero((np.abs(position - position[0]) > band).any(axis=1))
    has_not_arrived = np.flatnonzero((np.abs(position - position[-1]) > band).any(axis=1))
    if not has_left.size or not has_not_arrived.size or has_not_arrived[-1] <= has_left[0]:
        return slice(None)
    first = has_left[0] - 1
    last = has_not_arrived[-1] + 1
    kept = math.ceil(margin * (last - first))
    return slice(max(first - kept, 0), last + kept + 1)


def on_one_turn(logs: Sequence[Log]) -> list[Log]:
    """The `logs`, with angles moved by a whole turn where that brings them beside the first's.

    A joint that rests at π is reported as π in one run and as -π in the next.
    """
    reference = logs[0].position[0]
    moved = []
    for log in logs:
        start = log.position[0]
        is_a_turn_apart = np.abs(np.abs(start - reference) - math.tau) < _WRAP_TOLERANCE
        is_angle = np.maximum(np.abs(start), np.abs(reference)) <= _WIDEST_ANGLE
        turns = np.where(is_a_turn_apart & is_angle, np.sign(start - reference), 0.0)
        moved.append(log.replace(position=log.position - math.tau * turns))
    return moved


def _without_zero_rows(log: Log) -> Log:
    """Drop each run of rows that are zero for every joint, unless the motion leads there."""
    is_zero: Array = np.asarray(~log.position.any(axis=1))
    steps = np.abs(np.diff(log.position, axis=0)).max(axis=1)
    real_steps = steps[~is_zero[1:] & ~is_zero[:-1] & (steps > 0)]
    if not real_steps.size:
        return log
    largest_step = _JUMP_RATIO * np.quantile(real_steps, _USUAL_STEP_QUANTILE)
    keep = np.ones(len(log), dtype=bool)
    edges = np.flatnonzero(np.diff(is_zero, prepend=False, append=False))
    for first, end in edges.reshape(-1, 2):
        steps_in_and_out = [steps[row] for row in (first - 1, end - 1) if 0 <= row < len(steps)]
        keep[first:end] = min(steps_in_and_out) <= largest_step
    return log.rows(keep)


def _at_sensor_rate(log: Log) -> Log:
    """Where a joint's reading is repeated from row to row, join its readings by a smooth curve."""
    updates = [np.flatnonzero(np.diff(column)) + 1 for column in log.position.T]
    spacings = [np.diff(rows) for rows in updates if len(rows) >= _FEWEST_UPDATES]
    # A slow joint repeats its reading too, so the sensor's period is among the short spacings.
    period = min((np.sort(spacing)[(len(spacing) - 1) // 4] for spacing in spacings), default=1)
    if period < 2:
        return log
    from scipy.interpolate import Akima1DInterpolator  # SciPy is slow to import

    count = len(log)
    new_rows = np.linspace(0, count - 1, max(round(count / period), 2) + 1)
    columns = []
    for column, rows in zip(log.position.T, updates, strict=True):
        if not rows.size:
            columns.append(np.full(len(new_rows), column[0]))
            continue
        # A reading that lasts longer than usual was taken again just before it changed.
        follows_a_pause = np.diff(rows, prepend=0) >= 2 * period
        readings = np.unique(np.concatenate([[0], rows, rows[follows_a_pause] - period]))
        readings = np.append(readings, max(count - 1, readings[-1] + period))
        curve = Akima1DInterpolator(readings, column[readings.clip(max=count - 1)])
        columns.append(curve(new_rows))
    time = np.interp(new_rows, np.arange(count), np.asarray(log.time))
    return log.replace(position=np.column_stack(columns), time=time)


def _without_jumps(log: Log) -> Log:
    """Drop stray rows, or a stale reading, at either end. A jump within the motion is refused."""
    cuts: Array = np.flatnonzero(jumps(log.position)) + 1
    first, end = 0, len(log)
    for cut in cuts.tolist():
        if _is_stray(log.position[first:cut]):
            first = cut
        elif _is_stray(log.position[cut:end]):
            end = min(cut, end)
        else:
            time = np.asarray(log.time)
            raise InputError(
                f"{log.source}: its position jumps after {time[cut] - time[0]:.3g} s; "
                "keep one side of that with --seconds"
            )
    return log.rows(slice(first, end))


def _is_stray(position: Array) -> bool:
    return len(position) <= _MOST_STRAY_ROWS or not np.ptp(position, axis=0).any()
