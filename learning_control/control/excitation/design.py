"""Designing the motion that teaches the most about an arm, within its limits and its room.

The search's result must pass an exact check, or is scaled toward home until it does, so no limit
depends on how well the search went.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array, finite
from learning_control.control.excitation.clearance import Clearance
from learning_control.control.excitation.search import ExcitationSearch, MotionBounds
from learning_control.control.excitation.spline import UniformSpline
from learning_control.control.reference.feasibility import MotionCheck
from learning_control.control.trajectory import Trajectory
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.logs.wording import listing
from learning_control.plants.collision import Box, CollisionModel
from learning_control.plants.limits import JointLimits
from learning_control.plants.urdf import UrdfRobot
from learning_control.plants.urdf_model import UrdfModel, arm_joints, mimic_joints
from learning_control.regression import one_thread
from learning_control.storage.atomic import PathLike

SHORTEST, LONGEST = 3.0, 600.0  # s: room for a few reversals; and more than a fit can use
_LONGEST_LAP = 30.0  # s. A longer motion plays its lap backward and forward in turn
_UNKNOWN_SPEED_LIMIT = 3.0  # rad/s, where the URDF has none
_HIGHEST_SPEED = 4.0  # rad/s. Some URDFs state limits that no drive reaches
# What is kept from the position limits, for errors of tracking: this in rad, or this share of the
# range if that is less.
_LIMIT_MARGIN = 0.1
_LIMIT_MARGIN_SHARE = 0.1
# Of the torque limit. The rest is for feedback, and for all that the URDF does not know.
_TORQUE_SHARE = 0.8

# The scales to try on a motion that fails the check. They end at 3%, where it teaches nothing.
_SHRINKING = 0.93 ** np.arange(1, 50)
# Peaks are found from this many samples of each span, which miss the top by under this share.
_PEAK_SAMPLES = 25
_PEAK_MARGIN = 0.002
_REPORTED_SAMPLES = 10  # of each span, for the peaks that are only shown


@dataclass(frozen=True)
class Excitation:
    """A designed motion.

    Attributes:
        names: Its joints.
        motion: From rest at home to rest at home.
        peaks: (4, joints): the farthest from home in rad, and the top speed, acceleration and
            torque, the last by the URDF.
        notes: What was assumed, in sentences.
    """

    names: tuple[str, ...]
    motion: Trajectory
    peaks: Array
    notes: tuple[str, ...]

    def log(self, rate: float = 100.0) -> Log:
        """Positions, velocities and accelerations at `rate` Hz, with both ends."""
        steps = math.ceil(round(self.motion.duration * rate, 6))  # rounding must add no row
        time = np.arange(steps + 1) / rate
        q, qd, qdd = self.motion.along(time)
        return Log(q, qd, qdd, time=time, names=self.names)


@one_thread()
def design_excitation(
    urdf: PathLike,
    home: ArrayLike,
    *,
    joints: Sequence[str] | None = None,
    swing: ArrayLike = 0.3,
    duration: float = 30.0,
    speed_share: float = 0.7,
    acceleration: ArrayLike = 5.0,
    floor: float | None = 0.0,
    boxes: Sequence[Box] = (),
    clearance: float | None = None,
    limits: JointLimits | None = None,
    other_joints: Mapping[str, float] | None = None,
    carries_weight: bool = False,
    trust_home: bool = False,
    seed: int = 0,
) -> Excitation:
    """Design a motion from which `InverseDynamics.fit` learns the most.

    Args:
        urdf: A path or XML text. Meshes are found from a path.
        home: (joints,) in rad, where the motion starts and ends.
        joints: Those that move, by default the arm's without its gripper.
        swing: How far a joint may get from home, in rad: one value, or one for each joint.
        duration: In s.
        speed_share: The share of each joint's speed limit that may be used.
        acceleration: The highest in rad/s²: one value, or one for each joint.
        floor: Its height in m, along z of the URDF's root link; None if there is none.
        boxes: Obstacles.
        clearance: What the links keep from all else, in m; by default 4% of the arm's length.
        limits: In place of the URDF's.
        other_joints: Where the joints are that do not move, by name; by default at zero.
        carries_weight: The drives do, so `limits` bounds the torque without gravity.
        trust_home: The arm is at home now, so what seems to touch there does not.
        seed: Another one gives another motion, such as one to check the model on.

    Returns:
        The motion, with its peaks and what was assumed.

    Raises:
        InputError: No motion is possible, as when the arm touches something at home.
    """
    home = np.atleast_1d(finite(home, "home"))
    if joints:
        names = tuple(joints)
    else:
        names, home = _joints_of(UrdfRobot(urdf), home)
    arm = UrdfModel(urdf, names)
    arm.place_other_joints(other_joints or {})
    limits = limits or arm.limits
    _check_request(names, home, duration, speed_share)
    if not trust_home:
        _check_home(names, home, limits)

    collisions = CollisionModel(urdf, arm, boxes, floor)
    room = Clearance(collisions, home, clearance, trust_home)
    torque_limit = arm.limits.effort if carries_weight else limits.effort
    usable_torque = _usable_torque(arm, home, torque_limit)
    speed_limit = np.where(np.isfinite(limits.velocity), limits.velocity, _UNKNOWN_SPEED_LIMIT)
    margin = np.minimum(_LIMIT_MARGIN, _LIMIT_MARGIN_SHARE * (limits.upper - limits.lower))
    bounds = MotionBounds(
        below=np.minimum(limits.lower + margin - home, 0.0),
        above=np.maximum(limits.upper - margin - home, 0.0),
        swing=_each_joint(swing, "swing", len(names)),
        speed=np.minimum(speed_share * speed_limit, _HIGHEST_SPEED),
        acceleration=_each_joint(acceleration, "acceleration", len(names)),
        torque=usable_torque,
    )
    # Drives that carry the weight are sent the torque without it, which `limits` then bounds.
    commanded = _TORQUE_SHARE * limits.effort if carries_weight else bounds.torque
    check = MotionCheck(names, limits._replace(effort=commanded), arm, carries_weight)

    laps = math.ceil(duration / _LONGEST_LAP)
    spline = UniformSpline(duration / laps)
    candidates = ExcitationSearch(arm, room, spline, home, bounds, seed).candidates()
    offsets = _first_feasible(candidates, spline, home, bounds, (check.require, room.require))

    motion = spline.trajectory(home + offsets)
    peaks = _peaks(motion, home, arm)
    for _ in range(laps - 1):
        offsets = offsets[::-1]
        motion = motion.then(spline.trajectory(home + offsets))
    return Excitation(names, motion, peaks, _notes(arm, collisions, limits))


def _usable_torque(arm: UrdfModel, home: Array, limit: Array) -> Array:
    """(joints,) in N m. A joint whose weight takes most of its `limit` may use half of the rest."""
    weight = np.abs(arm.gravity(home))
    if (weight >= limit).any():
        joint = int(np.argmax(weight >= limit))
        raise InputError(
            f"{arm.names[joint]} needs {weight[joint]:.4g} N m to stay at home, over its limit of "
            f"{limit[joint]:.4g}; choose a home that is less stretched out"
        )
    return np.maximum(_TORQUE_SHARE * limit, (weight + limit) / 2)


def _first_feasible(
    candidates: Iterable[Array],
    spline: UniformSpline,
    home: Array,
    bounds: MotionBounds,
    checks: Sequence[Callable[[Trajectory], object]],
) -> Array:
    """The first control points whose whole motion passes the `checks`, or the last ones shrunk."""
    sampling = spline.sampling(_PEAK_SAMPLES)
    limits = (1 - _PEAK_MARGIN) * np.array([bounds.swing, bounds.speed, bounds.acceleration])
    for points in _then_shrinking(candidates):
        peaks = np.abs(sampling @ points).max(axis=1)
        overshoot = (peaks / limits).max(axis=0).clip(1.0)  # of each joint's tightest limit
        offsets = points / overshoot
        try:
            for check in checks:
                check(spline.trajectory(home + offsets))
        except InputError as error:
            cause = error
        else:
            return offsets
    raise InputError(f"the arm has no room to move from home: {cause}; choose another home")


def _then_shrinking(candidates: Iterable[Array]) -> Iterator[Array]:
    for last in candidates:
        yield last
    for scale in _SHRINKING:
        yield scale * last


def _peaks(motion: Trajectory, home: Array, arm: UrdfModel) -> Array:
    samples = _REPORTED_SAMPLES * len(motion.coefficients) + 1
    q, qd, qdd = motion.along(np.linspace(0, motion.duration, samples))
    return np.abs([q - home, qd, qdd, arm.torque(q, qd, qdd)]).max(axis=1)


def _joints_of(robot: UrdfRobot, home: Array) -> tuple[tuple[str, ...], Array]:
    """The joints that `home` stands for, and their part of it. A mimic joint only follows."""
    names = arm_joints(robot, home.size)
    followers = mimic_joints(robot.text)
    is_driven = [name not in followers for name in names]
    return tuple(compress(names, is_driven)), home.ravel()[is_driven]


def _each_joint(given: ArrayLike, name: str, joints: int) -> Array:
    values = np.ravel(finite(given, name))
    if len(values) not in (1, joints) or (values <= 0).any():
        raise InputError(
            f"{name} must be positive: give one value, or one for each of {joints} joints"
        )
    return np.full(joints, values)


def _check_request(names: Sequence[str], home: Array, duration: float, speed_share: float) -> None:
    if home.shape != (len(names),):
        raise InputError(f"home has {home.size} values; give one for each of {', '.join(names)}")
    if not SHORTEST <= duration <= LONGEST:
        raise InputError(f"the duration is {duration:g} s; give {SHORTEST:g} to {LONGEST:g} s")
    if not 0 < speed_share <= 1:
        raise InputError(f"the share of the speed limit is {speed_share:g}; give over 0, up to 1")


def _check_home(names: Sequence[str], home: Array, limits: JointLimits) -> None:
    for name, angle, lower, upper in zip(names, home, limits.lower, limits.upper, strict=True):
        if not lower <= angle <= upper:
            raise InputError(
                f"home has {name} at {angle:.4g}; give it in rad, within {lower:.4g} to {upper:.4g}"
            )


def _notes(arm: UrdfModel, collisions: CollisionModel, limits: JointLimits) -> tuple[str, ...]:
    notes = []
    if collisions.guessed_links:
        notes.append(
            f"no mesh or other shape was found for {listing(collisions.guessed_links)}. Each is "
            "taken as a rod from joint to joint, so what sticks out of that is not kept clear"
        )
    if not arm.mass:
        notes.append("the URDF has no masses, so the torques are not known and not limited")
    if still := [name for name in arm.whole_robot.names if name not in arm.names]:
        notes.append(f"the motion leaves out {listing(still)}")
    if unknown := list(compress(arm.names, np.isinf(limits.velocity))):
        assumed = f"{_UNKNOWN_SPEED_LIMIT:g} rad/s is assumed"
        notes.append(f"no speed limit is known for {listing(unknown)}, so {assumed}")
    if unknown := list(compress(arm.names, np.isinf(limits.effort))):
        notes.append(f"no torque limit is known for {listing(unknown)}, so none is kept")
    return tuple(notes)
