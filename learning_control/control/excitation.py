"""Designing the motion that teaches the most about an arm, within its limits and its room.

Each joint follows a cubic B-spline. Its first and last three control points are at home, so the
motion starts and ends at rest. L-BFGS moves the others to lower the variance that would be left in
the model (dynamics/information.py), with a penalty on each limit. The result is then scaled toward
home until it passes an exact check, so no limit depends on how well the search went.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array, finite
from learning_control.control.clearance import Clearance
from learning_control.control.feasibility import MotionCheck
from learning_control.control.trajectory import Trajectory
from learning_control.dynamics.information import Information
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.logs.wording import listing
from learning_control.plants.collision import Box, CollisionModel
from learning_control.plants.limits import JointLimits
from learning_control.plants.urdf import UrdfRobot
from learning_control.plants.urdf_model import UrdfModel, arm_joints
from learning_control.regression.threads import one_thread
from learning_control.storage.atomic import PathLike

SHORTEST, LONGEST = 3.0, 600.0  # s
_LONGEST_LAP = 30.0  # s. A longer motion plays its lap backward and forward in turn
# Knots this far apart keep the motion under 2 Hz, well below an arm's resonances.
_KNOT_SPACING = 0.25  # s
_RESTING = 3  # control points at each end
# Rows are the powers 1, u, u², u³ within a span, and columns are its four control points.
_B_SPLINE = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6

_UNKNOWN_SPEED_LIMIT = 3.0  # rad/s, where the URDF has none
_HIGHEST_SPEED = 4.0  # rad/s. Some URDFs state limits that no drive reaches
_LIMIT_MARGIN, _LIMIT_MARGIN_SHARE = 0.1, 0.1  # rad, or of the range if that is less
# Of the torque limit. The rest is for feedback, and for all that the URDF does not know.
_TORQUE_SHARE = 0.8

# The lead-in: slow reversals, whose speed grows. They show friction near rest.
_LEAD_IN_SHARE, _LONGEST_LEAD_IN = 0.2, 4.0  # of a lap; s
_LEAD_IN_SPEEDS = 0.05, 0.25  # rad/s
_LEAD_IN_PERIODS = 1.3, 1.9  # s, spread over the joints so that they reverse at different times

_PENALTIES = (3.0, 10.0, 30.0, 100.0, 300.0, 1000.0, 3000.0)  # one for each round of the search
_AIM = 0.98  # of a limit, where its penalty sets in
# Regressors that a search may compute, times joints. It bounds the work, and not the time, so
# that a slow computer designs the same motion.
_WORK = 3_000_000
_FEWEST_STEPS, _MOST_STEPS = 3, 25  # in each round
_SHRINK, _SMALLEST_SCALE = 0.95, 0.02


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
        time = np.arange(math.ceil(self.motion.duration * rate - 1e-6) + 1) / rate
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
    acceleration: ArrayLike = 8.0,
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

    Raises:
        InputError: No motion is possible, as when the arm touches something at home.
    """
    home = np.atleast_1d(finite(home, "home"))
    names = tuple(joints or arm_joints(UrdfRobot(urdf), home.size))
    arm = UrdfModel(urdf, names)
    arm.place_other_joints(other_joints or {})
    limits = limits or arm.limits
    _check_request(names, limits, home, duration, speed_share, trust_home)

    collisions = CollisionModel(urdf, arm, boxes, floor)
    room = Clearance(collisions, home, clearance, trust_home)
    torque_limit = arm.limits.effort if carries_weight else limits.effort
    weight = np.abs(arm.gravity(home))
    for j in np.flatnonzero(weight >= torque_limit).tolist():
        raise InputError(
            f"{names[j]} needs {weight[j]:.4g} N m to stay at home, over its limit of "
            f"{torque_limit[j]:.4g}; choose a home that is less stretched out"
        )
    speed_limit = np.where(np.isfinite(limits.velocity), limits.velocity, _UNKNOWN_SPEED_LIMIT)
    margin = np.minimum(_LIMIT_MARGIN, _LIMIT_MARGIN_SHARE * (limits.upper - limits.lower))
    bounds = _Bounds(
        below=np.minimum(limits.lower + margin - home, 0.0),
        above=np.maximum(limits.upper - margin - home, 0.0),
        swing=_each_joint(swing, "swing", len(names)),
        speed=np.minimum(speed_share * speed_limit, _HIGHEST_SPEED),
        acceleration=_each_joint(acceleration, "acceleration", len(names)),
        torque=np.maximum(_TORQUE_SHARE * torque_limit, (weight + torque_limit) / 2),
    )
    commanded = _TORQUE_SHARE * limits.effort if carries_weight else bounds.torque
    check = MotionCheck(names, limits._replace(effort=commanded), arm, carries_weight)

    laps = math.ceil(duration / _LONGEST_LAP)
    spline = _Spline(duration / laps)
    information = Information(UrdfRobot(arm.text, names))
    offsets = _Search(information, room, spline, home, bounds, seed).run()
    offsets = _made_feasible(offsets, spline, home, bounds, check, room)

    motion = spline.trajectory(home + offsets)
    peaks = _peaks(motion, home, arm)
    for lap in range(1, laps):
        motion = motion.then(spline.trajectory(home + (offsets[::-1] if lap % 2 else offsets)))
    return Excitation(names, motion, peaks, _notes(arm, collisions, limits))


class _Bounds(NamedTuple):
    """Each is (joints,). `below` and `above` are the position limits, counted from home."""

    below: Array
    above: Array
    swing: Array
    speed: Array
    acceleration: Array
    torque: Array


class _Spline:
    """A uniform cubic B-spline of `duration` s, whose control points are (points, joints)."""

    def __init__(self, duration: float) -> None:
        self.duration, self.spans = duration, round(duration / _KNOT_SPACING)
        self.points, self.spacing = self.spans + 3, duration / self.spans

    def trajectory(self, points: Array) -> Trajectory:
        coefficients = np.zeros((self.spans, 6, points.shape[1]))
        windows = np.stack([points[first : first + self.spans] for first in range(4)], axis=1)
        coefficients[:, :4] = _B_SPLINE @ windows
        return Trajectory.uniform(coefficients, self.duration)

    def sampling(self, per_span: int) -> Array:
        """(3, samples, points): the matrices that take control points to q, qd and qdd."""
        times = np.linspace(0, self.duration, per_span * self.spans + 1)
        return self.trajectory(np.eye(self.points)).along(times)


class _Search:
    """Finds the control points (points, joints), as offsets from home."""

    def __init__(
        self,
        information: Information,
        room: Clearance,
        spline: _Spline,
        home: Array,
        bounds: _Bounds,
        seed: int,
    ) -> None:
        self._information, self._room, self._home, self._bounds = information, room, home, bounds
        self._free = slice(_RESTING, -_RESTING)
        self._coarse = spline.sampling(2)[:, :, self._free]
        self._fine = spline.sampling(4)[:, :, self._free]
        self._limits = np.array([bounds.swing, bounds.speed, bounds.acceleration])[:, None]

        time = spline.spacing * np.arange(1, spline.points - 2 * _RESTING + 1)
        random = np.random.default_rng(seed)
        self._is_lead_in = time <= min(_LEAD_IN_SHARE * spline.duration, _LONGEST_LEAD_IN)
        self._lead_in = self._slow_reversals(time[self._is_lead_in], random)
        # The search works in units of a step that the limits allow, so that all weigh alike.
        step = np.minimum(bounds.speed * spline.spacing, bounds.acceleration * spline.spacing**2)
        self._unit = np.tile(np.minimum(step, bounds.swing), (len(time), 1))
        self._unit[self._is_lead_in] = np.abs(self._lead_in).max(axis=0, initial=0.0)
        self._start = 0.3 * self._unit * random.standard_normal(self._unit.shape)
        self._start[self._is_lead_in] = self._lead_in

    def run(self) -> Array:
        from scipy.optimize import Bounds, minimize

        joints = len(self._home)
        work = self._coarse.shape[1] * (3 * joints + 1) * joints * len(_PENALTIES)
        steps = int(np.clip(_WORK // work, _FEWEST_STEPS, _MOST_STEPS))
        # A B-spline stays between its control points, so bounding them keeps the position limits.
        below, above = (np.ravel(one / self._unit) for one in self._bounds[:2])
        scaled = np.clip(np.ravel(self._start / self._unit), below, above)
        for penalty in _PENALTIES:
            self._room.linearise(self._home + self._coarse[0] @ self._offsets(scaled))
            scaled = minimize(
                self._cost,
                scaled,
                args=(penalty,),
                jac=True,
                method="L-BFGS-B",
                bounds=Bounds(below, above),
                options={"maxfun": steps, "maxiter": steps},
            ).x
        return np.pad(self._offsets(scaled), ((_RESTING, _RESTING), (0, 0)))

    def _offsets(self, scaled: Array) -> Array:
        return scaled.reshape(self._unit.shape) * self._unit

    def _slow_reversals(self, time: Array, random: np.random.Generator) -> Array:
        joints = len(self._home)
        rate = 2 * np.pi / random.permutation(np.linspace(*_LEAD_IN_PERIODS, joints))
        speed = np.geomspace(*_LEAD_IN_SPEEDS, len(time))[:, None]
        amplitude = np.minimum(
            speed / rate, 0.5 * (self._limits[:, 0] / rate ** [[0], [1], [2]]).min(0)
        )
        return amplitude * np.sin(rate * time[:, None]) * random.choice([-1.0, 1.0], joints)

    def _cost(self, scaled: Array, penalty: float) -> tuple[float, Array]:
        """The log variance plus the penalties, and its gradient by `scaled`."""
        offsets, information = self._offsets(scaled), self._information
        weight = penalty / self._coarse.shape[1]
        states = self._coarse @ offsets
        states[0] += self._home
        cost, by_regressor, regressors = information.predict(states)

        excess, by_torque = _excess(regressors @ information.nominal, self._bounds.torque)
        cost += weight * excess
        by_regressor += weight * by_torque[:, :, None] * information.nominal
        by_state = information.by_state(states, regressors, by_regressor)

        excess, by_position = self._room.excess(states[0])
        cost += weight * excess
        by_state[0] += weight * by_position

        excess, by_fine_state = _excess(self._fine @ offsets, self._limits)
        cost += weight * excess
        # Over orders of derivative d, samples s, control points c and joints j.
        gradient = np.einsum("dsc,dsj->cj", self._coarse, by_state, optimize=True)
        gradient += weight * np.einsum("dsc,dsj->cj", self._fine, by_fine_state, optimize=True)
        gradient *= self._unit

        # The lead-in is only drawn to its shape, so that it can give way to a limit.
        strayed = (offsets[self._is_lead_in] - self._lead_in) / self._unit[self._is_lead_in]
        cost += 0.01 * np.sum(strayed**2)
        gradient[self._is_lead_in] += 0.02 * strayed
        return cost, gradient.ravel()


def _excess(values: Array, limit: Array) -> tuple[float, Array]:
    """The sum of the squared shares by which `values` pass ±limit, and its gradient."""
    over = np.maximum(np.abs(values) / limit - _AIM, 0.0)
    return float(np.sum(over**2)), 2 * over * np.sign(values) / limit


def _made_feasible(
    offsets: Array,
    spline: _Spline,
    home: Array,
    bounds: _Bounds,
    check: MotionCheck,
    room: Clearance,
) -> Array:
    """`offsets`, scaled toward home until the whole motion keeps to every limit."""
    peaks = np.abs(spline.sampling(25) @ offsets).max(axis=1)
    limits = 0.998 * np.array(
        [bounds.swing, bounds.speed, bounds.acceleration]
    )  # for the peaks between samples
    offsets = offsets / (peaks / limits).max(axis=0).clip(1.0)
    scale = 1.0
    while True:
        motion = spline.trajectory(home + scale * offsets)
        try:
            check.require(motion)
            room.require(motion)
        except InputError as error:
            scale *= _SHRINK
            if scale < _SMALLEST_SCALE:
                raise InputError(f"the arm has no room to move from home: {error}") from error
        else:
            return scale * offsets


def _peaks(motion: Trajectory, home: Array, arm: UrdfModel) -> Array:
    states = motion.along(np.linspace(0, motion.duration, 10 * len(motion.coefficients) + 1))
    return np.abs([states[0] - home, *states[1:], arm.torque(*states)]).max(axis=1)


def _each_joint(given: ArrayLike, name: str, joints: int) -> Array:
    values = np.ravel(finite(given, name))
    if len(values) not in (1, joints) or (values <= 0).any():
        raise InputError(
            f"{name} must be positive: give one value, or one for each of {joints} joints"
        )
    return np.full(joints, values)


def _check_request(
    names: Sequence[str],
    limits: JointLimits,
    home: Array,
    duration: float,
    speed_share: float,
    trust_home: bool,
) -> None:
    if home.shape != (len(names),):
        raise InputError(f"home has {home.size} values; give one for each of {', '.join(names)}")
    if not SHORTEST <= duration <= LONGEST:
        raise InputError(f"the duration is {duration:g} s; give {SHORTEST:g} to {LONGEST:g} s")
    if not 0 < speed_share <= 1:
        raise InputError(f"the share of the speed limit is {speed_share:g}; give over 0, up to 1")
    outside = (home < limits.lower) | (home > limits.upper)
    for j in [] if trust_home else np.flatnonzero(outside).tolist():
        raise InputError(
            f"home has {names[j]} at {home[j]:.4g}; give it in rad, within "
            f"{limits.lower[j]:.4g} to {limits.upper[j]:.4g}"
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
    for bound, assumed in (
        (
            limits.velocity,
            f"speed limit is known for {{}}, so {_UNKNOWN_SPEED_LIMIT:g} rad/s is assumed",
        ),
        (limits.effort, "torque limit is known for {}, so none is kept"),
    ):
        if unknown := [name for name, one in zip(arm.names, bound, strict=True) if np.isinf(one)]:
            notes.append("no " + assumed.format(listing(unknown)))
    return tuple(notes)
