"""A primitive of joints or of a pose as the reference of a URDF arm.

A hundred times a second, differential inverse kinematics follows the primitive within the arm's
limits and clear of obstacles. A smooth curve through its steps gives the reference of each tick.
"""

import math
from dataclasses import replace

import numpy as np

from learning_control.arrays import Array
from learning_control.control.differential_ik import DifferentialIk, Task
from learning_control.control.trajectory import at_rest
from learning_control.errors import InputError
from learning_control.plants.collision import Ball, Box
from learning_control.primitives import quaternions
from learning_control.primitives.canonical_system import Pace
from learning_control.primitives.coordinates import JointSpace, ToolSpace
from learning_control.primitives.coupling import Contact, CouplingLearner
from learning_control.primitives.examples import travel
from learning_control.primitives.motion import Motion
from learning_control.primitives.playback import Scene
from learning_control.primitives.pose import PoseDMP, flatten
from learning_control.primitives.practice import Practice
from learning_control.primitives.teaching import AnyPrimitive

SMOOTHED_STEPS = 4  # a change of acceleration is spread over these, for the limit on torque rate
_GAIN = 20.0  # 1/s, with which the reference closes on the primitive
_CATCH_UP = 0.15  # m/s at most; for joints, three times as many rad/s
_POSTURE_GAIN = 5.0  # rad of the way to the posture for each rad off and each m that the tool moves
_WITHDRAWAL = 0.2  # m/s at most, with which an arm that an obstacle has caught draws back
_SLOWEST_RATE = 0.05  # of the phase, while the arm keeps to the path
_OFF_THE_PATH = 0.1  # m or rad away, at which the phase no longer waits
_ARRIVED = 1e-3  # m or rad from the goal
_PATIENCE = 1.0  # s without coming nearer, after which the goal counts as out of reach
# Friction stops an arm some mm from its reference. So at a goal the reference leans on it.
_SETTLED = np.repeat([0.0007, 0.004], 3)  # m and rad
_MOST_LEAN = np.repeat([0.012, 0.04], 3)
_LEAN_GAIN, _LONGEST_LEAN = 3.0, 2.5  # 1/s and s
_RETURN_SPEED = 0.25  # m/s, from a contact to the start


class ArmPlayback:
    """Travels to the start, plays, and repeats. Call `scene_changed` after changing the `scene`.

    Args:
        primitive: Of the arm's joints with a JointSpace, or of a pose with a ToolSpace.
        ik: Follows it, with a period of a whole number of ticks.
        tool: The arm's tool, which for a pose is `space` itself.
        dt: The tick in s.
        contact: A surface on which a pose is to end, with its normal (3,) in the root frame.
        boxes: What stands in the arm's way for good.

    Attributes:
        stage: rest, travel or play.
        problem: Why it has stopped short of its goal; "" if it has not.
        force, surface: For a contact, the force along its normal in N, and the surface's height in
            m if that is known. The caller keeps them fresh.
        practice: The trials of a contact, from the first play on.
    """

    def __init__(
        self,
        primitive: AnyPrimitive,
        space: JointSpace | ToolSpace,
        ik: DifferentialIk,
        tool: ToolSpace,
        dt: float,
        contact: Contact | None = None,
        boxes: tuple[Box, ...] = (),
    ) -> None:
        self.primitive, self.space, self.contact = primitive, space, contact
        self._ik, self._tool, self._boxes = ik, tool, boxes
        start = primitive.rollout().position[0]
        self.scene = Scene(start, primitive.goal, None, np.zeros(3))
        self.plays, self.force = 0, 0.0
        self.surface: float | None = None
        self.practice: Practice | None = None
        self._practised = np.zeros(0)  # the start, goal and speed that its terms belong to
        self._curve = _smooth_curve(round(ik.period / dt), ik.period)
        self._radius, self._is_looking_done = 0.0, False
        self._posture, self._origin = ik.position, np.eye(3)
        self.rest_at(ik.position)

    @property
    def position(self) -> Array:
        """The newest joint angles of the reference."""
        return self._state[0]

    @property
    def pace(self) -> float:
        """The rate of the phase: 1 unless it waits for the robot."""
        return self._pace.rate

    def start_joints(self) -> Array:
        """The joint angles from which it plays. Raises InputError if there are none."""
        if isinstance(self.space, JointSpace):
            return self.space.to_joints(self.scene.start)
        model, taught = self.space.tool.model, getattr(self.primitive, "posture", {})
        posture = [taught.get(*pair) for pair in zip(model.names, self._ik.position, strict=True)]
        self.space.target(self.scene.start[:3])
        return self.space.solve(
            self.scene.start, [np.array(posture), self._ik.position, model.home]
        )

    def rest_at(self, q: Array) -> Array:
        """Stand at the joint angles `q` at once, and set off again from there."""
        self._ik.rest_at(q)
        self._steps = np.tile(q, (self._curve.shape[2], 1))
        self._state, self._tick, self._is_looking_done = at_rest(q), 0, False
        self.motion: Motion | None = None
        self.stage, self.problem = "rest", ""
        self._pace, self._caught = Pace(), 0.0
        self._head_for_goal()
        return self._state

    def scene_changed(self) -> None:
        scene, ik = self.scene, self._ik
        centres = np.reshape(
            scene.obstacle if scene.obstacle is not None and scene.radius else (), (-1, 3)
        )
        if (len(centres), scene.radius) != (ik.balls, self._radius) and (len(centres) or ik.balls):
            ik.collisions.set_obstacles(
                [*(Ball(one, scene.radius) for one in centres), *self._boxes]
            )
            ik.balls, self._radius = len(centres), scene.radius
        for index, centre in enumerate(centres):
            ik.collisions.move_obstacle(index, centre)
        ik.obstacle_velocity = scene.obstacle_velocity
        if self.motion and self.stage == "play" and not self.contact:
            goal = scene.goal
            if isinstance(self.primitive, PoseDMP):
                goal = flatten(goal, self._origin_quaternion, self.motion.goal)
            if (goal != self.motion.goal).any():
                self.motion.move_goal(goal)
                self._head_for_goal()

    def step(self, measured: Array | None) -> Array:
        """(3, joints) of q, qd and qdd. It waits for the `measured` joints, and pauses for None."""
        if self._tick == 0:
            self._plan(measured)
            self._steps = np.vstack([self._steps[1:], self._ik.position])
        elif self._tick == len(self._curve) // 2 and self.motion:
            self._look_around()  # in a tick of its own, so that neither is late
        # Measured from the newest step, an arm at rest has rates of exactly zero.
        self._state = self._curve[self._tick].dot(self._steps - self._steps[-1])
        self._state[0] += self._steps[-1]
        self._tick = (self._tick + 1) % len(self._curve)
        return self._state

    def _look_around(self) -> None:
        if self.scene.obstacle_velocity.any():
            self.scene.drift(self._ik.period)
            self.scene_changed()
        self._ik.look_around()
        self._is_looking_done = True

    def _plan(self, measured: Array | None) -> None:
        ik, period = self._ik, self._ik.period
        self._pace.tolerance = self.scene.tolerance
        lag = math.nan if measured is None else float(np.abs(measured - self.position).max())
        self._pace.advance(period, lag)
        if measured is not None and self._is_ready_for_next():
            self._begin_next()
        if self.motion is None or (self._pace.rate < 1e-3 and np.abs(ik.velocity).max() < 1e-3):
            ik.rest_at(ik.position)
            return
        if not self._is_looking_done:
            self._look_around()
        in_joints = self.stage == "travel" or isinstance(self.space, JointSpace)
        task, error = self._joint_task() if in_joints else self._pose_task()
        # Slowing down keeps the arm on the path. Once it has had to leave it, waiting is no use.
        slowest = min(_SLOWEST_RATE + error / _OFF_THE_PATH, 1.0)
        rate = ik.step(self._withdrawing(task), self._pace.rate, slowest)
        self._is_looking_done = False
        self._note_if_caught(task)
        if rate < 1e-6:
            return
        if self.practice and self.stage == "play":
            self.practice.repeat = self.scene.repeat
            self._wanted = self.practice.step(self._wanted[0], self.force, self.surface, rate)
            self.problem = "the last trial found no surface" if self.practice.missed else ""
            return
        self._wanted = self.motion.step(rate * period)
        if self.motion.is_played:
            self._await_arrival(error, None if in_joints else measured)
        else:
            self._lean *= 1 - _LEAN_GAIN * period

    def _joint_task(self) -> tuple[Task, float]:
        """The task, and how far the reference is from the primitive."""
        state, count = self._wanted, len(self._ik.position)
        if self.stage == "play" and isinstance(self.space, JointSpace):
            state = self.space.to_joints(state.T).T
        error = state[0] - self._ik.position
        velocity = state[1] + state[2] * self._ik.period / 2
        correction = self._correction(error, 3 * _CATCH_UP)
        task = Task(np.eye(count), velocity, correction, np.ones(count), np.zeros(count))
        return task, float(np.abs(error).max())

    def _pose_task(self) -> tuple[Task, float]:
        space, tool, q = self._tool, self._tool.tool, self._ik.position
        flat, rate = self._wanted[0], self._wanted[1] + self._wanted[2] * self._ik.period / 2
        tool.update(q)
        self._goal_pose = flat[:3], tool.pin.exp3(flat[3:]) @ self._origin
        self._residual = tool.error_to(*self._goal_pose) + self._lean
        error = space.scale * self._residual
        # The derivative of a rotation vector becomes an angular velocity by the left Jacobian.
        velocity = space.scale * np.r_[rate[:3], tool.pin.Jexp3(flat[3:]).T @ rate[3:]]
        posture = _POSTURE_GAIN * np.linalg.norm(velocity) * self._pace.rate * (self._posture - q)
        correction = np.r_[
            self._correction(error[:3], _CATCH_UP), self._correction(error[3:], _CATCH_UP)
        ]
        jacobian = space.scale[:, None] * tool.jacobian
        task = Task(jacobian, velocity, correction, space.weights, posture.clip(-0.5, 0.5))
        return task, float(np.linalg.norm(space.weights**2 * error))

    def _correction(self, error: Array, fastest: float) -> Array:
        speed = _GAIN * np.linalg.norm(error)
        return error * (_GAIN * self._pace.rate * fastest / max(speed, fastest))

    def _note_if_caught(self, task: Task) -> None:
        """How fast, smoothed, the task would go if no obstacle held it."""
        held = 0.0
        if self._ik.is_at_obstacle:
            wanted = task.velocity * self._pace.rate + task.correction
            missing = wanted - task.jacobian @ self._ik.velocity
            held = max(float(missing @ wanted), 0.0) / max(float(np.linalg.norm(wanted)), 1e-9)
        self._caught += 0.05 * (min(held, _WITHDRAWAL) - self._caught)

    def _withdrawing(self, task: Task) -> Task:
        """A tool slides round a ball by itself, but a link that lies across one would stay there.

        So the arm is drawn back along its own length, until the obstacle slips past its tip.
        """
        if self._caught < 1e-4 or self._stalled_for > _PATIENCE:
            return task
        tool, q = self._tool.tool, self._ik.position
        tool.update(q)
        skeleton = tool.model.skeleton(q)
        inward = skeleton[len(skeleton) // 2] - tool.position
        motion = np.r_[inward * self._caught / np.linalg.norm(inward), np.zeros(3)]
        jacobian = self._tool.scale[:, None] * tool.jacobian
        joints = jacobian.T @ np.linalg.solve(jacobian @ jacobian.T + 1e-3 * np.eye(6), motion)
        return task._replace(correction=task.correction + self._pace.rate * task.jacobian @ joints)

    def _head_for_goal(self) -> None:
        self._nearest, self._stalled_for, self._leaned_for = math.inf, 0.0, 0.0
        self._has_ended, self.problem = False, ""
        if self.motion is None:
            self._lean = np.zeros(6)

    def _await_arrival(self, error: float, measured: Array | None) -> None:
        """After the primitive's end: see that the reference gets there, and then the arm."""
        period = self._ik.period
        if error > _ARRIVED and not self._leaned_for:
            is_nearer = error < self._nearest - _ARRIVED / 10
            self._stalled_for = 0.0 if is_nearer else self._stalled_for + period
            self._nearest = min(error, self._nearest) if is_nearer else self._nearest
            if self._stalled_for > 2 * _PATIENCE:
                reason = self._ik.hindrance or "it is out of reach"
                self.problem = f"it ends {error:.2g} short of its goal: {reason}"
                self._has_ended = True
            return
        self.problem = ""
        if measured is None or self._leaned_for > _LONGEST_LEAN:
            self._has_ended = True
            return
        tool = self._tool.tool
        tool.update(measured)
        miss = tool.error_to(*self._goal_pose) - self._residual
        if (np.abs(miss) < _SETTLED).all():
            self._leaned_for = math.inf
            return
        self._leaned_for += period
        self._lean = np.clip(self._lean + _LEAN_GAIN * period * miss, -_MOST_LEAN, _MOST_LEAN)

    def _is_ready_for_next(self) -> bool:
        if self.motion is None:
            return not self.problem
        if self.practice and self.stage == "play":
            return self.practice.trial is None and not np.array_equal(self._practised, self._task())
        return self._has_ended and (self.stage == "travel" or self.scene.repeat)

    def _begin_next(self) -> None:
        here = self._ik.position
        self.motion = None
        self._head_for_goal()
        if self.stage == "travel" or (self.practice and self.stage == "play"):
            self.stage, self.plays = "play", self.plays + 1
            self._posture, self.motion = here, self._begin_play(here)
            return
        try:
            start = self.start_joints()
        except InputError as error:
            self.stage, self.problem = "rest", str(error)
            return
        self.stage, self.motion = "travel", travel(here, start, self.scene.travel_speed).begin()
        self._wanted = self.motion.state

    def _begin_play(self, here: Array) -> Motion:
        scene, primitive = self.scene, self.primitive
        start, duration = self.space.from_joints(here), primitive.durations.mean() / scene.speed
        if not isinstance(primitive, PoseDMP):
            motion = primitive.begin(start, scene.goal, duration)
            self._wanted = motion.state
            return motion
        first, last, self._origin_quaternion = primitive.flat_ends(start, scene.goal)
        self._origin = quaternions.matrix(self._origin_quaternion)
        motion = primitive.flat.begin(first, last, duration)
        self._wanted = motion.state
        if self.contact and not np.array_equal(self._practised, self._task()):
            contact = replace(self.contact, normal=np.r_[self.contact.normal, np.zeros(3)])
            first = primitive.flat_ends(scene.start, scene.goal)[0]
            learner = CouplingLearner(primitive.flat, contact, first, last, duration)
            self.practice = Practice(learner, self._ik.period, _RETURN_SPEED)
            self._practised = self._task()
        elif self.practice:
            self.practice.abandon()
        return motion

    def _task(self) -> Array:
        """What a coupling term belongs to: with another start, goal or speed it is learned anew."""
        return np.r_[self.scene.start, self.scene.goal, self.scene.speed]


def _smooth_curve(ticks: int, period: float) -> Array:
    """For each tick of a period, the matrix (3, steps) from the last steps to q, qd and qdd.

    The curve is a cubic B-spline on the running mean of the steps. Both are weighted means, so it
    keeps to every limit of position, speed and acceleration that the steps keep to.
    """
    u = np.arange(ticks) / ticks
    one, zero = np.ones(ticks), np.zeros(ticks)
    powers = [[one, u, u**2, u**3], [zero, one, 2 * u, 3 * u**2], [zero, zero, 2 * one, 6 * u]]
    spline = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6
    mean = sum(np.eye(4, 3 + SMOOTHED_STEPS, k) for k in range(SMOOTHED_STEPS)) / SMOOTHED_STEPS
    per_second = period ** -np.arange(3.0)[:, None]
    return np.transpose(powers, (2, 0, 1)) @ spline @ mean * per_second
