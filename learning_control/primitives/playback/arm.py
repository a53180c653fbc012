"""Playback for an arm with a URDF, of its joints, of its tool's pose, or up to a contact."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.plants.collision import Ball, Box
from learning_control.primitives import quaternions
from learning_control.primitives.canonical_system import PhaseStopping
from learning_control.primitives.coupling import Contact, CouplingLearner
from learning_control.primitives.dmp import straight_move
from learning_control.primitives.execution import PrimitiveMotion
from learning_control.primitives.playback.ik_tracker import IkTracker
from learning_control.primitives.playback.spaces import JointSpace, ToolSpace
from learning_control.primitives.playback.task import PlaybackStage, PlaybackTask
from learning_control.primitives.pose import PoseDMP, to_tangent
from learning_control.primitives.practice import ContactPractice, TermWorker
from learning_control.primitives.rhythmic import RhythmicDMP
from learning_control.primitives.teaching import AnyPrimitive
from learning_control.primitives.terms import TermDatabase

_RETURN_SPEED = 0.25  # m/s from a contact to the start, which is the usual limit for teaching
_PAUSED_RATE = 1e-3  # of the phase, below which the arm stands
_HELD_UP_SHARE = 0.05  # of the wanted rate, below which a trial is getting nowhere
_MOVED_AWAY = 0.2  # rad from where a trial left it: more than the arm sags while it is stopped
_SAME_GOAL = 1e-9  # m or rad, for the rounding in a pose's conversion


class ArmPlayback:
    """Gives the joints' reference of each tick, within their limits and clear of obstacles.

    Args:
        primitive: Of the arm's joints with a JointSpace, or of a pose with a ToolSpace.
        space: The coordinates of that primitive.
        tracker: Turns it into the joints' reference.
        contact: A surface on which a pose is to end, with its normal (3,) in the root frame.
        boxes: What stands in the arm's way for good.
        worker: For a contact, it predicts coupling terms beside the control loop.
        rhythm: For a contact, a cycle in the pose's tangent coordinates that follows the landing.

    Attributes:
        task: What the user has asked for.
        stage: What it is doing.
        motion: The one under way, if any.
        plays: How many have begun.
        force: For a contact, the force along its normal in N. The caller keeps it fresh.
        surface_height: Likewise in m, if it is known.
        terms: What has been learned of the contact. It is used while it suits the task.
        practice: The trials of the contact, from the first play on.
    """

    def __init__(
        self,
        primitive: AnyPrimitive,
        space: JointSpace | ToolSpace,
        tracker: IkTracker,
        contact: Contact | None = None,
        boxes: Sequence[Box] = (),
        worker: TermWorker | None = None,
        rhythm: RhythmicDMP | None = None,
    ) -> None:
        self.primitive = primitive
        self.space = space
        self.contact = contact
        self.rhythm = rhythm
        self.task = PlaybackTask(
            start=primitive.rollout().position[0],
            goal=primitive.goal,
            obstacle=None,
            obstacle_velocity=np.zeros(3),
        )
        self.plays = 0
        self.force = 0.0
        self.surface_height: float | None = None
        self.terms = TermDatabase()
        self.practice: ContactPractice | None = None
        self._tracker = tracker
        self._ik = tracker.ik
        self._boxes = boxes
        self._worker = worker
        self._ball_radius = 0.0
        self._origin = np.zeros(4)  # of a pose's tangent coordinates, in the present play
        self._wanted: Array = np.zeros((3, 0))  # the primitive's state, in its own coordinates
        self._practised_task = np.zeros(0)
        self._last_practice_pose: Array | None = None
        self.rest_at(self._ik.position)

    @property
    def position(self) -> Array:
        """The newest joint angles (joints,) of the reference."""
        return self._tracker.state[0]

    @property
    def is_waiting(self) -> bool:
        """Whether the phase waits for the robot."""
        return self._pace.is_waiting

    @property
    def problem(self) -> str:
        """Why it has stopped short of its goal; "" if it has not."""
        if self.practice and self.practice.missed:
            return "the last trial found no surface, or lost it"
        if self._is_held_up and self._ik.hindrance:
            return f"waiting, since {self._ik.hindrance}"
        return self._start_problem or self._tracker.problem

    @property
    def has_ended(self) -> bool:
        """Whether a play has come to its end."""
        if self.stage is not PlaybackStage.PLAY:
            return False
        return self.practice.is_resting if self.practice else self._tracker.has_ended

    def start_joints(self) -> Array:
        """The joint angles (joints,) from which it plays; for a pose, near the taught posture.

        Raises:
            InputError: If the arm cannot get to the start.
        """
        start = self.task.start
        if isinstance(self.space, JointSpace):
            return self.space.to_joints(start)
        assert isinstance(self.primitive, PoseDMP)
        model = self.space.tool.model
        here = self._ik.position
        angles = dict(zip(model.names, here, strict=True)) | self.primitive.posture
        posture = np.array([angles[name] for name in model.names])
        place = self.space.target(start[:3])
        rotation = quaternions.matrix(start[3:])
        joints = self.space.inverse_kinematics(place, rotation, [posture, here, model.home])
        if joints is None:
            raise InputError(
                f"the arm cannot bring {self.space.tool.frame} to the start at "
                f"{place.round(3).tolist()} m; send another start, or guide the arm nearer to it"
            )
        return joints

    def rest_at(self, q: Array) -> Array:
        """Stand at the joint angles `q` at once, to set off from there. Return the reference."""
        self._tracker.rest_at(q)
        self.motion: PrimitiveMotion | None = None
        self.stage = PlaybackStage.REST
        self._pace = PhaseStopping()
        self._start_problem = ""
        self._is_held_up = False
        return self._tracker.state

    def defer(self, ticks: int) -> None:
        """After `rest_at`, let so many `ticks` pass before each period's heaviest one."""
        self._tracker.defer(ticks)

    def task_changed(self) -> None:
        """Apply the `task` to the motion under way. A contact takes a new goal after its trial."""
        self._place_obstacles()
        self._start_problem = ""
        if self._tracker.problem:
            self._tracker.try_again()
        if self.motion is None or self.stage is not PlaybackStage.PLAY or self.contact:
            return
        goal = self.task.goal
        if isinstance(self.space, ToolSpace):
            goal = to_tangent(goal, self._origin, near=self.motion.goal)
        if np.abs(goal - self.motion.goal).max() > _SAME_GOAL:
            self.motion.move_goal(goal)
            self._tracker.try_again()

    def step(self, measured: Array | None) -> Array:
        """Advance by one tick.

        Args:
            measured: The arm's joints (joints,), for which the phase waits. None pauses it.

        Returns:
            The reference (3, joints) of q, qd and qdd.
        """
        if self._tracker.is_due:
            self._advance_one_period(measured)
        return self._tracker.tick()

    def _advance_one_period(self, measured: Array | None) -> None:
        period = self._ik.period
        if self.task.obstacle_velocity.any():
            self.task.move_obstacle(period)
            self.task_changed()
        lag = math.nan if measured is None else float(np.abs(measured - self.position).max())
        self._pace.tolerance = self.task.tolerance
        self._pace.advance(period, lag)
        if measured is not None and self._is_stage_over():
            self._begin_next_stage()

        self._is_held_up = False
        if self.motion is None or self._pace.rate < _PAUSED_RATE:
            self._tracker.stand()
        elif self.practice and self.stage is PlaybackStage.PLAY:
            self._advance_practice(self.practice)
        else:
            self._advance_motion(self.motion, measured)

    def _advance_motion(self, motion: PrimitiveMotion, measured: Array | None) -> None:
        wanted = self._wanted
        if self.stage is PlaybackStage.PLAY and isinstance(self.space, JointSpace):
            wanted = self.space.to_joints(wanted.T).T
        if rate := self._tracker.follow(wanted, self._pace.rate):
            if motion.is_played and measured is not None:
                self._tracker.arrive(measured)
            self._wanted = motion.step(rate * self._ik.period)

    def _advance_practice(self, practice: ContactPractice) -> None:
        # An arm that had gone round something would catch up with a trial at speed, so it waits.
        rate = self._tracker.follow(self._wanted, self._pace.rate, keeps_path=True)
        self._is_held_up = rate < _HELD_UP_SHARE * self._pace.rate
        self._last_practice_pose = self._ik.position
        if rate:
            practice.repeat = self.task.repeat
            self._wanted = practice.step(self._wanted[0], self.force, self.surface_height, rate)

    def _is_stage_over(self) -> bool:
        if self.motion is None:
            return not self._start_problem
        if self.stage is PlaybackStage.TRAVEL:
            return self._tracker.has_ended
        if self.practice:
            return self.practice.trial is None and not self._is_task_practised()
        return self._tracker.has_ended and self.task.repeat

    def _begin_next_stage(self) -> None:
        here = self._ik.position
        self._tracker.begin()
        if self.stage is PlaybackStage.TRAVEL or self._is_where_practice_left_it():
            self.stage = PlaybackStage.PLAY
            self.plays += 1
            self.motion = self._begin_play(here)
        else:
            try:
                start = self.start_joints()
            except InputError as error:
                self.stage = PlaybackStage.REST
                self.motion = None
                self._start_problem = str(error)
                return
            self.stage = PlaybackStage.TRAVEL
            self.motion = straight_move(here, start, self.task.travel_speed).begin()
        self._wanted = self.motion.state

    def _is_where_practice_left_it(self) -> bool:
        """There it may touch the surface, so it must leave by the practice's own straight line."""
        pose = self._last_practice_pose
        return pose is not None and bool(np.abs(self._ik.position - pose).max() < _MOVED_AWAY)

    def _begin_play(self, here: Array) -> PrimitiveMotion:
        task, primitive = self.task, self.primitive
        start = self.space.from_joints(here)
        duration = primitive.durations.mean() / task.speed
        if not isinstance(primitive, PoseDMP):
            return primitive.begin(start, task.goal, duration)
        first, last, self._origin = primitive.tangent_ends(start, task.goal)
        self._tracker.begin(quaternions.matrix(self._origin))
        if self.contact and not self._is_task_practised():
            self._begin_practice(primitive, self.contact, duration)
        elif self.practice:
            self.practice.abandon()
        return primitive.tangent.begin(first, last, duration)

    def _begin_practice(self, primitive: PoseDMP, contact: Contact, duration: float) -> None:
        start, goal, _ = primitive.tangent_ends(self.task.start, self.task.goal)
        normal = np.concatenate([np.asarray(contact.normal), np.zeros(3)])  # it does not turn
        learner = CouplingLearner(
            primitive.tangent, replace(contact, normal=normal), start, goal, duration
        )
        if not self.terms.suits(learner.task):
            self.terms = TermDatabase(learner.task)
        rhythm = self.rhythm.faster(self.task.speed) if self.rhythm else None
        self.practice = ContactPractice(
            learner, self._ik.period, _RETURN_SPEED, self.terms, self._worker, rhythm
        )
        self._practised_task = self._task_numbers()

    def _is_task_practised(self) -> bool:
        """With another start, goal or speed, a coupling term must be learned anew."""
        return np.array_equal(self._practised_task, self._task_numbers())

    def _task_numbers(self) -> Array:
        return np.concatenate([self.task.start, self.task.goal, [self.task.speed]])

    def _place_obstacles(self) -> None:
        task, ik = self.task, self._ik
        centres = np.zeros((0, 3))
        if task.obstacle is not None and task.obstacle_radius > 0:
            centres = task.obstacle.reshape(-1, 3)
        is_resized = ik.moving_obstacles > 0 and task.obstacle_radius != self._ball_radius
        if len(centres) != ik.moving_obstacles or is_resized:
            balls = [Ball(centre, task.obstacle_radius) for centre in centres]
            ik.collisions.set_obstacles([*balls, *self._boxes])
            ik.moving_obstacles = len(balls)
            self._ball_radius = task.obstacle_radius
        for index, centre in enumerate(centres):
            ik.collisions.move_obstacle(index, centre)
        ik.obstacle_velocity = task.obstacle_velocity
