"""From logs to a primitive of the right kind, and back from its file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias, cast

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError, choose
from learning_control.logs.log import Log
from learning_control.plants.kinematics import ToolKinematics
from learning_control.plants.urdf_model import UrdfModel, mimic_joints
from learning_control.primitives import quaternions
from learning_control.primitives.basis import periodic_path
from learning_control.primitives.coupling import Contact
from learning_control.primitives.demonstration import checked_demonstration
from learning_control.primitives.dmp import DMP
from learning_control.primitives.multi_dmp import MultiDMP
from learning_control.primitives.periodicity import cycle_phase, mean_cycle
from learning_control.primitives.pose import POSE_COLUMNS, PoseDMP
from learning_control.primitives.preprocessing import (
    cleaned_positions,
    in_pose_order,
    moving_rows,
    on_one_turn,
    pose_columns,
    with_joints,
)
from learning_control.primitives.primitive import read_primitive
from learning_control.primitives.rhythmic import RhythmicDMP
from learning_control.storage.atomic import PathLike

AnyPrimitive: TypeAlias = DMP | MultiDMP | RhythmicDMP | PoseDMP

_MOTIONS = ("discrete", "rhythmic", "pose")
_REST_KEPT = 0.1  # at each end of a discrete motion, as a share of its duration
_POSE_SAMPLES = 400  # of a primitive of joints that becomes a pose: enough for 60 bases
_HOVER_CLEARANCE = 0.02  # m above the highest surface, from where a rhythm comes down
_DESCENT_SPEED = 0.05  # m/s, its mean once the surface is known, as in the example `place`


class TaughtPrimitive(NamedTuple):
    """The result of `teach`.

    Attributes:
        primitive: A DMP, MultiDMP, RhythmicDMP or PoseDMP.
        errors: How closely it repeats each demonstration, RMS in rad or m.
    """

    primitive: AnyPrimitive
    errors: list[float]


def teach(
    logs: Sequence[Log],
    motion: str | None = None,
    bases: int | None = None,
    period: float | None = None,
    urdf: PathLike | None = None,
    frame: str = "",
) -> TaughtPrimitive:
    """Learn a primitive from logs, which are first cleaned, trimmed to their motion and aligned.

    Args:
        logs: The demonstrations, with time and position.
        motion: discrete, rhythmic or pose. By default it is a pose if there is a `urdf` or the
            columns are those of a pose, and otherwise discrete.
        bases: For each joint; 30 unless a motion has more detail than 30 can hold.
        period: Of a rhythm, in s; by default it is found.
        urdf: The arm whose joints were logged. What is learned is then the pose of its `frame`.
        frame: The name of a link; by default the one at the arm's tip.

    Returns:
        The primitive, and its error on each log.

    Raises:
        InputError: If a log's unit is in doubt, its position jumps, or the logs do not fit
            together. It names the log.
    """
    if not logs:
        raise InputError("a primitive needs a demonstration; give a log")
    for log in logs:
        if log.doubts:
            raise InputError(f"{log.source}: {log.doubts[0]}")
    if not motion:
        has_pose_columns = set(pose_columns(logs[0].names)) == set(POSE_COLUMNS)
        motion = "pose" if urdf is not None or has_pose_columns else "discrete"
    choose(motion, _MOTIONS, "motion")
    if period is not None and motion != "rhythmic":
        raise InputError("only a rhythmic motion has a period; add --motion rhythmic")
    if urdf is not None:
        if motion != "pose":
            raise InputError(f"a {motion} motion is taught as joints; leave out --urdf")
        return _teach_tool_pose(logs, bases, urdf, frame)
    if frame:
        raise InputError(f"the frame {frame} is a link of an arm; give its --urdf")
    shown = demonstrations(logs, motion)
    primitive = _fit(shown, motion, bases, period)
    return TaughtPrimitive(primitive, [_reproduction_error(primitive, log) for log in shown])


def load_primitive(path: PathLike) -> AnyPrimitive:
    """Read a primitive of any kind.

    Args:
        path: A file from `save`, or from the command `teach`.

    Raises:
        InputError: If the file is missing, damaged or no primitive.
    """
    return cast(AnyPrimitive, read_primitive(path, [DMP, MultiDMP, RhythmicDMP, PoseDMP]))


def demonstrations(logs: Sequence[Log], motion: str = "discrete") -> list[Log]:
    """Prepare logs as `teach` does.

    Args:
        logs: With time and position.
        motion: discrete, rhythmic or pose.

    Returns:
        The positions of each, cleaned and without idle ends, with the joints of the first log.
    """
    is_pose = motion == "pose"
    margin = 0.0 if motion == "rhythmic" else _REST_KEPT
    prepared = []
    for log in logs:
        with _naming_errors(log):
            ordered = in_pose_order(log) if is_pose else with_joints(log, logs[0].names)
        cleaned = cleaned_positions(ordered, has_quaternion=is_pose)
        prepared.append(cleaned.rows(moving_rows(cleaned.position, margin)))
    return prepared if is_pose else on_one_turn(prepared)


def as_pose(primitive: DMP | MultiDMP | PoseDMP, tool: ToolKinematics) -> PoseDMP:
    """The motion of `tool` under a `primitive` of its arm's joints. A pose is returned as it is.

    Raises:
        InputError: For a primitive of other joints.
    """
    if isinstance(primitive, PoseDMP):
        return primitive
    path = with_joints(primitive.rollout(dt=primitive.duration / _POSE_SAMPLES), tool.model.names)
    pose = PoseDMP.fit(path.time, tool.poses(path.position))
    pose.frame = tool.frame
    pose.posture = dict(zip(path.names, path.position[0], strict=True))
    return pose


def as_landing_and_cycle(
    rhythm: RhythmicDMP, tool: ToolKinematics, contact: Contact
) -> tuple[PoseDMP, RhythmicDMP]:
    """The motion of `tool` under a `rhythm` of its arm's joints, which is to press on a surface.

    Returns:
        A straight way down the normal to the cycle's first pose, from beyond where the surface
        may be; and the cycle, in the tangent coordinates of that way.

    Raises:
        InputError: For a rhythm of other joints.
    """
    period = rhythm.period
    path = rhythm.rollout(duration=period, dt=period / _POSE_SAMPLES)
    path = with_joints(path, tool.model.names)
    poses = tool.poses(path.position)
    turns = quaternions.between(quaternions.continuous(poses[:, 3:]), poses[0, 3:])
    points = np.hstack([poses[:, :3], quaternions.logarithm(turns * np.sign(turns[0, 3]))])
    weights, _ = mean_cycle(points, np.asarray(path.time) / period, rhythm.bases)

    height = contact.uncertainty + _HOVER_CLEARANCE
    above = poses[0].copy()
    above[:3] += height * np.asarray(contact.normal) / np.linalg.norm(contact.normal)
    landing = PoseDMP.fit([0.0, height / _DESCENT_SPEED], [above, poses[0]])
    landing.frame = tool.frame
    landing.posture = dict(zip(path.names, path.position[0], strict=True))
    return landing, RhythmicDMP(weights[None], rhythm.durations, landing.tangent.names, rhythm.rows)


def _teach_tool_pose(
    logs: Sequence[Log], bases: int | None, urdf: PathLike, frame: str
) -> TaughtPrimitive:
    robot = UrdfModel(urdf)
    mimics = mimic_joints(robot.text)
    names = [name for name in ToolKinematics(robot, frame).moved_by if name not in mimics]
    if not names:
        raise InputError(f"no joint moves the frame {frame}; name a link nearer to the tool")
    tool = ToolKinematics(UrdfModel(urdf, names), frame)

    postures, shown = [], []
    for log in logs:
        with _naming_errors(log):
            joints = with_joints(log, names)
        joints = cleaned_positions(joints)
        poses = tool.poses(joints.position)
        poses[:, 3:] = quaternions.continuous(poses[:, 3:])
        rows = moving_rows(poses, _REST_KEPT)
        postures.append(joints.position[rows][0])
        shown.append(joints.replace(position=poses, names=POSE_COLUMNS).rows(rows))

    primitive = cast(PoseDMP, _fit(shown, "pose", bases, period=None))
    from_start = [np.linalg.norm(log.position[0, :3] - primitive.start[:3]) for log in shown]
    nearest_posture = postures[np.argmin(from_start)]
    primitive.frame = tool.frame
    primitive.posture = dict(zip(names, nearest_posture.tolist(), strict=True))
    return TaughtPrimitive(primitive, [_reproduction_error(primitive, log) for log in shown])


def _fit(shown: list[Log], motion: str, bases: int | None, period: float | None) -> AnyPrimitive:
    names = shown[0].names
    singles: list[AnyPrimitive] = []
    for log in shown:  # one by one at first, so that a refusal names its log
        with _naming_errors(log):
            if motion == "pose":
                singles.append(PoseDMP.fit(log.time, log.position, bases))
            elif motion == "rhythmic":
                singles.append(RhythmicDMP.fit(log.time, log.position, bases, names, period))
            else:
                singles.append(DMP.fit(log.time, log.position, bases, names))
    if len(shown) == 1:
        return singles[0]
    if motion == "rhythmic":
        return RhythmicDMP.mean(cast(list[RhythmicDMP], singles))
    pairs = [(log.time, log.position) for log in shown]
    if motion == "pose":
        return PoseDMP.blend(pairs, bases, align=True)
    return MultiDMP.fit(pairs, bases, names, align=True)


def _reproduction_error(primitive: AnyPrimitive, shown: Log) -> float:
    """The RMS distance between a demonstration and the primitive that is asked to repeat it."""
    time = np.asarray(shown.time) - np.asarray(shown.time)[0]
    if isinstance(primitive, RhythmicDMP):
        return _rhythm_error(primitive, time, shown.position)
    path = primitive.rollout(shown.position[0], shown.position[-1], time[-1], dt=time[1])
    return float(np.sqrt(np.mean((path.position - shown.position) ** 2)))


def _rhythm_error(primitive: RhythmicDMP, time: Array, position: Array) -> float:
    """The same at the demonstration's own pace, and from where in the cycle it begins."""
    from scipy.optimize import minimize_scalar  # SciPy is slow to import

    phase = cycle_phase(checked_demonstration(time, position), primitive.period)
    cycle = periodic_path(primitive.weights[0])

    def error(shift: float) -> float:
        return float(np.sqrt(np.mean((cycle.along(phase + shift)[0] - position) ** 2)))

    step = 1 / primitive.bases
    rough = min(np.arange(0, 1, step), key=error)
    return float(minimize_scalar(error, bounds=(rough - step, rough + step)).fun)


@contextmanager
def _naming_errors(log: Log) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{log.source}: {error}") from error
