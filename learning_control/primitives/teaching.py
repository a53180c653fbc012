"""From logs to a primitive of the right kind, and back from its file."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias, cast

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError, choose
from learning_control.logs.log import Log, joint_names
from learning_control.plants.kinematics import ToolKinematics
from learning_control.plants.urdf_model import UrdfModel, mimic_joints
from learning_control.primitives import quaternions
from learning_control.primitives.alignment import moving_rows
from learning_control.primitives.dmp import DMP
from learning_control.primitives.mending import mended, on_one_turn
from learning_control.primitives.multi_dmp import MultiDMP
from learning_control.primitives.pose import COLUMNS, PoseDMP
from learning_control.primitives.primitive import read_primitive
from learning_control.primitives.rhythmic import RhythmicDMP, cycle_phase
from learning_control.primitives.validation import demonstration
from learning_control.storage.atomic import PathLike

AnyPrimitive: TypeAlias = DMP | MultiDMP | RhythmicDMP | PoseDMP
MOTIONS = ("discrete", "rhythmic", "pose")
_REST_KEPT = 0.1  # at each end of a discrete motion, as a share of its duration
# A pose's column ends in its axis, as in x, qw, pose.position.y or quat_z.
_AXIS = re.compile(r"(.*?)[._/ ]?([xyzw])", re.IGNORECASE)
_OF_ORIENTATION = re.compile(r"(q|quat|quaternion|ori|orientation|rot|rotation)$", re.IGNORECASE)


class Lesson(NamedTuple):
    """A primitive, and how closely it repeats each demonstration, RMS in rad or m."""

    primitive: AnyPrimitive
    errors: list[float]


def teach(
    logs: Sequence[Log],
    motion: str | None = None,
    bases: int | None = None,
    period: float | None = None,
    urdf: PathLike | None = None,
    frame: str = "",
) -> Lesson:
    """Learn a primitive from logs. They are mended, trimmed to their motion, and aligned.

    Args:
        logs: The demonstrations, with time and position.
        motion: discrete, rhythmic or pose. By default it is a pose if there is a `urdf` or the
            columns are those of a pose, and otherwise discrete.
        bases: For each joint; 30 unless a motion has more detail than 30 can hold.
        period: Of a rhythm, in s; by default it is found.
        urdf: The arm whose joints were logged. What is learned is then the pose of its `frame`.
        frame: The name of a link; by default the one at the arm's tip.
    """
    if not logs:
        raise InputError("a primitive needs a demonstration; give a log")
    for log in logs:
        if log.doubts:
            raise InputError(f"{log.source}: {log.doubts[0]}")
    is_pose = urdf is not None or {*_pose_columns(logs[0].names)} == {*COLUMNS}
    motion = choose(motion or ("pose" if is_pose else "discrete"), MOTIONS, "motion")
    if period is not None and motion != "rhythmic":
        raise InputError("only a rhythmic motion has a period; add --motion rhythmic")
    if urdf is not None:
        if motion != "pose":
            raise InputError(f"a {motion} motion is taught as joints; leave out --urdf")
        return _teach_tool(logs, bases, urdf, frame)
    if frame:
        raise InputError(f"the frame {frame} is a link of an arm; give its --urdf")
    shown = demonstrations(logs, motion)
    primitive = _fit(shown, motion, bases, period)
    return Lesson(primitive, [_error(primitive, log) for log in shown])


def as_pose(primitive: AnyPrimitive, tool: ToolKinematics) -> PoseDMP:
    """The motion of `tool` in a primitive of its arm's joints, or a pose primitive itself."""
    if isinstance(primitive, PoseDMP):
        return primitive
    if isinstance(primitive, RhythmicDMP):
        raise InputError("a rhythm never ends on a surface; give a contact to a discrete motion")
    path = _with_joints(primitive.rollout(dt=primitive.duration / 400), tool.model.names)
    pose = PoseDMP.fit(path.time, tool.poses(path.position))
    pose.frame, pose.posture = tool.frame, dict(zip(path.names, path.position[0], strict=True))
    return pose


def load_primitive(path: PathLike) -> AnyPrimitive:
    """Read a primitive of any kind."""
    kinds = {kind.kind: kind for kind in (DMP, MultiDMP, RhythmicDMP, PoseDMP)}
    return cast(AnyPrimitive, read_primitive(path, kinds))


def demonstrations(logs: Sequence[Log], motion: str = "discrete") -> list[Log]:
    """Each log's positions, mended and without idle ends, with the joints of the first log."""
    shown = []
    for log in logs:
        with _naming(log):
            ordered = _in_pose_order(log) if motion == "pose" else _with_joints(log, logs[0].names)
        shown.append(mended(ordered, has_quaternion=motion == "pose"))
    margin = 0.0 if motion == "rhythmic" else _REST_KEPT
    shown = [log.rows(moving_rows(log.position, margin)) for log in shown]
    return shown if motion == "pose" else on_one_turn(shown)


def _teach_tool(logs: Sequence[Log], bases: int | None, urdf: PathLike, frame: str) -> Lesson:
    whole = UrdfModel(urdf)
    chain = ToolKinematics(whole, frame).moved_by
    names = [name for name in chain if name not in mimic_joints(whole.text)]
    if not names:
        raise InputError(f"no joint moves the frame {frame}; name a link nearer to the tool")
    tool = ToolKinematics(UrdfModel(urdf, names), frame)
    postures, shown = [], []
    for log in logs:
        with _naming(log):
            joints = _with_joints(log, names)
        joints = mended(joints)
        poses = tool.poses(joints.position)
        poses[:, 3:] = quaternions.continuous(poses[:, 3:])
        rows = moving_rows(poses, _REST_KEPT)
        postures.append(joints.position[rows][0])
        shown.append(joints.replace(position=poses, names=COLUMNS).rows(rows))
    primitive = cast(PoseDMP, _fit(shown, "pose", bases, None))
    from_start = [np.linalg.norm(log.position[0, :3] - primitive.start[:3]) for log in shown]
    primitive.frame = tool.frame
    primitive.posture = dict(zip(names, postures[np.argmin(from_start)].tolist(), strict=True))
    return Lesson(primitive, [_error(primitive, log) for log in shown])


def _with_joints(log: Log, names: Sequence[str]) -> Log:
    """By name wherever the names are there; by order only if one side merely numbers its joints."""
    is_numbered = not log.is_named or tuple(names) == joint_names(len(names))
    if {*names} <= {*log.names} or not is_numbered:
        return log.joints(names)
    if len(log.names) != len(names):
        raise InputError(f"has {len(log.names)} joints, not {len(names)}; use --joints")
    return log.replace(names=names)


def _pose_columns(names: Sequence[str]) -> dict[str, str]:
    """For each of COLUMNS that is among `names`, what it is called there."""
    found = {}
    for name in names:
        if match := _AXIS.fullmatch(name):
            axis = match[2].lower()
            is_turn = axis == "w" or _OF_ORIENTATION.search(match[1]) or len(names) == 4
            found[f"q{axis}" if is_turn else axis] = name
    return found


def _in_pose_order(log: Log) -> Log:
    """The columns in the order of COLUMNS. Those that name no axis are taken to be in it."""
    found = _pose_columns(log.names)
    if not found:
        return log
    wanted = COLUMNS if {*found} & {*COLUMNS[:3]} else COLUMNS[3:]
    if missing := [column for column in wanted if column not in found]:
        raise InputError(
            f"has no column {', '.join(missing)} for a pose; name its columns with --names, as in "
            f"--names {','.join(COLUMNS)}"
        )
    return log.joints([found[column] for column in wanted]).replace(names=wanted)


def _fit(shown: list[Log], motion: str, bases: int | None, period: float | None) -> AnyPrimitive:
    names, pairs = shown[0].names, [(log.time, log.position) for log in shown]
    singles: list[AnyPrimitive] = []
    for log, pair in zip(shown, pairs, strict=True):  # one by one, so that a refusal names its log
        with _naming(log):
            if motion == "pose":
                singles.append(PoseDMP.fit(*pair, bases))
            elif motion == "rhythmic":
                singles.append(RhythmicDMP.fit(*pair, bases, names, period))
            else:
                singles.append(DMP.fit(*pair, bases, names))
    if len(shown) == 1:
        return singles[0]
    if motion == "rhythmic":
        return RhythmicDMP.mean(cast(list[RhythmicDMP], singles))
    if motion == "pose":
        return PoseDMP.blend(pairs, bases, align=True)
    return MultiDMP.fit(pairs, bases, names, align=True)


def _error(primitive: AnyPrimitive, shown: Log) -> float:
    """RMS over rows and joints, between a demonstration and the primitive asked to repeat it."""
    time = np.asarray(shown.time) - np.asarray(shown.time)[0]
    if isinstance(primitive, RhythmicDMP):
        return _rhythm_error(primitive, time, shown.position)
    path = primitive.rollout(shown.position[0], shown.position[-1], time[-1], dt=time[1])
    return float(np.sqrt(np.mean((path.position - shown.position) ** 2)))


def _rhythm_error(primitive: RhythmicDMP, time: Array, position: Array) -> float:
    """The same at the demonstration's own pace, and from where in the cycle it begins."""
    from scipy.optimize import minimize_scalar

    phase = cycle_phase(demonstration(time, position), primitive.period)
    cycle = primitive.begin(period=1.0).plan.paths

    def error(shift: float) -> float:
        return float(np.sqrt(np.mean((cycle.along(phase + shift)[0] - position) ** 2)))

    step = 1 / primitive.bases
    rough = min(np.arange(0, 1, step), key=error)
    return float(minimize_scalar(error, bounds=(rough - step, rough + step)).fun)


@contextmanager
def _naming(log: Log) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{log.source}: {error}") from error
