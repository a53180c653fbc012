"""A primitive as the reference of a URDF arm: go to its start, play it, and again."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.plants.collision import Ball, Box
from learning_control.primitives import quaternions
from learning_control.primitives.canonical_system import Pace
from learning_control.primitives.coordinates import JointSpace, ToolSpace
from learning_control.primitives.coupling import Contact, CouplingLearner
from learning_control.primitives.examples import travel
from learning_control.primitives.follower import Follower
from learning_control.primitives.motion import Motion
from learning_control.primitives.playback import Scene
from learning_control.primitives.pose import PoseDMP, flatten
from learning_control.primitives.practice import Practice
from learning_control.primitives.teaching import AnyPrimitive

_RETURN_SPEED = 0.25  # m/s, from a contact to the start
_PAUSED = 1e-3  # a pace below which the arm stands
_HELD_UP = 0.05  # a rate below which a trial is getting nowhere


class ArmPlayback:
    """Call `scene_changed` after changing the `scene`, whose obstacles are in metres.

    Args:
        primitive: Of the arm's joints with a JointSpace, or of a pose with a ToolSpace.
        follower: Turns it into the joints' reference.
        contact: A surface on which a pose is to end, with its normal (3,) in the root frame.
        boxes: What stands in the arm's way for good.

    Attributes:
        stage: rest, travel or play.
        force, surface: For a contact, the force along its normal in N, and the surface's height in
            m if that is known. The caller keeps them fresh.
        practice: The trials of a contact, from the first play on.
    """

    def __init__(
        self,
        primitive: AnyPrimitive,
        space: JointSpace | ToolSpace,
        follower: Follower,
        contact: Contact | None = None,
        boxes: Sequence[Box] = (),
    ) -> None:
        self.primitive, self.space, self.contact = primitive, space, contact
        self._follower, self._ik, self._boxes = follower, follower.ik, boxes
        self.scene = Scene(primitive.rollout().position[0], primitive.goal, None, np.zeros(3))
        self.plays, self.force = 0, 0.0
        self.surface: float | None = None
        self.practice: Practice | None = None
        self._practised = np.zeros(0)  # the task that its terms belong to
        self._radius, self._origin = 0.0, np.zeros(4)
        self._wanted: Array = np.zeros((3, 0))  # the primitive's state, in its own coordinates
        self.rest_at(self._ik.position)

    @property
    def position(self) -> Array:
        """The newest joint angles of the reference."""
        return self._follower.state[0]

    @property
    def is_waiting(self) -> bool:
        """Whether the phase waits for the robot."""
        return self._pace.is_waiting

    @property
    def problem(self) -> str:
        """Why it has stopped short of its goal; "" if it has not."""
        if self.practice and self.practice.missed:
            return "the last trial found no surface"
        if self._is_held_up and self._ik.hindrance:
            return f"waiting, since {self._ik.hindrance}"
        return self._cannot_start or self._follower.problem

    @property
    def has_ended(self) -> bool:
        """Whether a play has come to its end."""
        if self.stage == "play" and self.practice:
            return self.practice.is_resting
        return self.stage == "play" and self._follower.has_ended

    def start_joints(self) -> Array:
        """The joint angles from which it plays. Raises InputError if there are none."""
        start, here = self.scene.start, self._ik.position
        if isinstance(self.space, JointSpace):
            return self.space.to_joints(start)
        assert isinstance(self.primitive, PoseDMP)
        model, taught = self.space.tool.model, self.primitive.posture
        posture = np.array([taught.get(*pair) for pair in zip(model.names, here, strict=True)])
        place, rotation = self.space.target(start[:3]), quaternions.matrix(start[3:])
        return self.space.solve(place, rotation, [posture, here, model.home])

    def rest_at(self, q: Array) -> Array:
        """Stand at the joint angles `q` at once, and set off again from there."""
        self._follower.rest_at(q)
        self.motion: Motion | None = None
        self.stage, self._cannot_start, self._pace = "rest", "", Pace()
        self._is_held_up = False
        return self._follower.state

    def scene_changed(self) -> None:
        self._place_obstacles()
        self._cannot_start = ""
        if self._follower.problem:
            self._follower.try_again()
        if self.motion and self.stage == "play" and not self.contact:
            goal = self.scene.goal
            if isinstance(self.space, ToolSpace):
                goal = flatten(goal, self._origin, self.motion.goal)
            if not np.allclose(goal, self.motion.goal, rtol=0, atol=1e-9):
                self.motion.move_goal(goal)
                self._follower.try_again()

    def step(self, measured: Array | None) -> Array:
        """(3, joints) of q, qd and qdd. It waits for the `measured` joints, and pauses for None."""
        if self._follower.is_due:
            self._plan(measured)
        return self._follower.tick()

    def _plan(self, measured: Array | None) -> None:
        follower, period = self._follower, self._ik.period
        if self.scene.obstacle_velocity.any():
            self.scene.drift(period)
            self.scene_changed()
        self._pace.tolerance = self.scene.tolerance
        lag = math.nan if measured is None else float(np.abs(measured - self.position).max())
        self._pace.advance(period, lag)
        if measured is not None and self._is_ready_for_next():
            self._begin_next()
        if self.motion is None or self._pace.rate < _PAUSED:
            follower.stand()
            return
        wanted = self._wanted
        if self.stage == "play" and isinstance(self.space, JointSpace):
            wanted = self.space.to_joints(wanted.T).T
        # An arm that had gone round something would catch up with a trial at speed, so that waits.
        in_contact = self.stage == "play" and self.practice is not None
        rate = follower.follow(wanted, self._pace.rate, keeps_path=in_contact)
        self._is_held_up = in_contact and rate < _HELD_UP * self._pace.rate
        if not rate:
            return
        if in_contact and self.practice:
            self.practice.repeat = self.scene.repeat
            self._wanted = self.practice.step(wanted[0], self.force, self.surface, rate)
            return
        if self.motion.is_played and measured is not None:
            follower.arrive(measured)
        self._wanted = self.motion.step(rate * period)

    def _is_ready_for_next(self) -> bool:
        if self.motion is None:
            return not self._cannot_start
        if self.stage == "play" and self.practice:
            return self.practice.trial is None and not self._is_practised()
        return self._follower.has_ended and (self.stage == "travel" or self.scene.repeat)

    def _begin_next(self) -> None:
        here = self._ik.position
        self._follower.begin()
        # From a surface, the way back is a straight line of the tool, which Practice makes itself.
        if self.stage == "travel" or (self.practice and self.practice.trials):
            self.stage, self.plays, self.motion = "play", self.plays + 1, self._begin_play(here)
        else:
            try:
                way = travel(here, self.start_joints(), self.scene.travel_speed)
            except InputError as error:
                self.stage, self.motion, self._cannot_start = "rest", None, str(error)
                return
            self.stage, self.motion = "travel", way.begin()
        self._wanted = self.motion.state

    def _begin_play(self, here: Array) -> Motion:
        scene, primitive = self.scene, self.primitive
        start, duration = self.space.from_joints(here), primitive.durations.mean() / scene.speed
        if not isinstance(primitive, PoseDMP):
            return primitive.begin(start, scene.goal, duration)
        first, last, self._origin = primitive.flat_ends(start, scene.goal)
        self._follower.begin(quaternions.matrix(self._origin))
        if self.contact and not self._is_practised():
            contact = replace(self.contact, normal=np.r_[self.contact.normal, np.zeros(3)])
            top = primitive.flat_ends(scene.start, scene.goal)[0]
            learner = CouplingLearner(primitive.flat, contact, top, last, duration)
            self.practice = Practice(learner, self._ik.period, _RETURN_SPEED)
            self._practised = self._task()
        elif self.practice:
            self.practice.abandon()
        return primitive.flat.begin(first, last, duration)

    def _task(self) -> Array:
        return np.r_[self.scene.start, self.scene.goal, self.scene.speed]

    def _is_practised(self) -> bool:
        """With another start, goal or speed, a coupling term must be learned anew."""
        return np.array_equal(self._practised, self._task())

    def _place_obstacles(self) -> None:
        scene, ik = self.scene, self._ik
        centres = np.zeros((0, 3))
        if scene.obstacle is not None and scene.radius > 0:
            centres = scene.obstacle.reshape(-1, 3)
        if len(centres) != ik.balls or (ik.balls and scene.radius != self._radius):
            balls = [Ball(centre, scene.radius) for centre in centres]
            ik.collisions.set_obstacles([*balls, *self._boxes])
            ik.balls, self._radius = len(balls), scene.radius
        for index, centre in enumerate(centres):
            ik.collisions.move_obstacle(index, centre)
        ik.obstacle_velocity = scene.obstacle_velocity
