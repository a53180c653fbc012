"""Playback for a robot without a URDF, by predictive control in the primitive's own coordinates."""

import numpy as np

from learning_control.arrays import Array
from learning_control.control.trajectory import at_rest, differences
from learning_control.primitives.constraints import Constraint, Obstacle
from learning_control.primitives.dmp import DMP, straight_move
from learning_control.primitives.execution import PrimitiveMotion
from learning_control.primitives.multi_dmp import MultiDMP
from learning_control.primitives.playback.spaces import JointSpace, TipSpace
from learning_control.primitives.playback.task import PlaybackStage, PlaybackTask
from learning_control.primitives.predictive_control import ARRIVED, ConstrainedMotion
from learning_control.primitives.quadratic_programme import PLANNING_PERIOD
from learning_control.primitives.rhythmic import RhythmicDMP

_RECOVERY_SPEED = 2.0  # rad/s. Only the simulated pendulum ever recovers, as after a fall


class PredictivePlayback:
    """Gives the joints' reference of each tick, within their limits and out of the obstacle.

    Args:
        primitive: Of the robot's joints, or of the pendulum's tip.
        space: The coordinates of that primitive.
        dt: The tick in s.
        constrained: If false, it ignores limits and the obstacle, and needs no DAQP.

    Attributes:
        task: What the user has asked for.
        stage: What it is doing.
        motion: The one under way, if any.
        plays: How many have begun.
    """

    def __init__(
        self,
        primitive: DMP | MultiDMP | RhythmicDMP,
        space: JointSpace | TipSpace,
        dt: float,
        constrained: bool,
    ) -> None:
        self.primitive = primitive
        self.space = space
        self._dt = dt
        self._is_constrained = constrained
        self._ticks_per_plan = max(round(PLANNING_PERIOD / dt), 1)
        self._ticks = 0
        self.plays = 0
        self.task = PlaybackTask(
            start=primitive.rollout().position[0],
            goal=primitive.goal,
            obstacle=space.first_obstacle if isinstance(space, TipSpace) else None,
            obstacle_velocity=space.from_point(0.0),
        )
        # A first step now, so that a missing solver or a slow import does not strike in motion.
        primitive.begin(constraints=self._constraints()).step(dt)
        self.rest_at(self.start_joints())

    @property
    def position(self) -> Array:
        """The newest joint angles (joints,) of the reference."""
        return self._last_positions[-1]

    @property
    def problem(self) -> str:
        """Why the motion has stopped short of its goal; "" if it has not."""
        motion = self.motion
        if isinstance(motion, ConstrainedMotion) and motion.finished and motion.shortfall > ARRIVED:
            return "the goal is past a limit"
        return motion.problem if motion else ""

    @property
    def is_waiting(self) -> bool:
        """Whether the phase waits for the robot."""
        return self.motion is not None and self.motion.pace.is_waiting

    def start_joints(self) -> Array:
        """The joint angles (joints,) from which it plays."""
        return self.space.to_joints(self.task.start)

    def rest_at(self, q: Array) -> Array:
        """Stand at the joint angles `q` at once, to set off from there. Return the reference."""
        self._last_positions = (q, q, q)
        self.motion: PrimitiveMotion | None = None
        self.stage = PlaybackStage.REST
        return at_rest(q)

    def task_changed(self) -> None:
        """Apply the `task` to the motion under way."""
        if self.motion is None or self.stage is PlaybackStage.RECOVER:
            return
        is_playing = self.stage is PlaybackStage.PLAY
        self.motion.move_goal(self.task.goal if is_playing else self.task.start)
        if isinstance(self.motion, ConstrainedMotion):
            self.motion.constrain(self._constraints(self.motion.clock) or ())

    def step(self, measured: Array | None) -> Array:
        """Advance by one tick.

        Args:
            measured: The robot's joints (joints,), for which the phase waits. None pauses it.

        Returns:
            The reference (3, joints) of q, qd and qdd.
        """
        goes_on = self.stage is not PlaybackStage.PLAY or self.task.repeat
        if self.motion is None or (self.motion.finished and goes_on):
            if measured is None:
                return at_rest(self.position)
            self.motion = self._begin_next_stage()
        self._move_obstacle()

        is_in_joints = self.stage is PlaybackStage.RECOVER
        if measured is None:
            measured = np.full(len(self.position), np.nan)
        elif not is_in_joints:
            measured = self.space.from_joints(measured)
        self.motion.pace.tolerance = self.task.tolerance
        position = self.motion.step(self._dt, measured)[0]
        joints = position if is_in_joints else self.space.to_joints(position)
        self._last_positions = (*self._last_positions[1:], joints)
        return np.array(differences(*self._last_positions, self._dt))

    def _begin_next_stage(self) -> PrimitiveMotion:
        task = self.task
        if not self.space.contains(self.position):
            self.stage = PlaybackStage.RECOVER
            return straight_move(self.position, self.start_joints(), _RECOVERY_SPEED).begin()
        here = self.space.from_joints(self.position)
        if self.stage is not PlaybackStage.TRAVEL:
            self.stage = PlaybackStage.TRAVEL
            move = straight_move(here, task.start, task.travel_speed)
            return move.begin(constraints=self._constraints())
        self.stage = PlaybackStage.PLAY
        self.plays += 1
        duration = self.primitive.durations.mean() / task.speed
        return self.primitive.begin(here, task.goal, duration, constraints=self._constraints())

    def _constraints(self, clock: float = 0.0) -> list[Constraint] | None:
        """For a motion that began `clock` s ago."""
        task = self.task
        if not self._is_constrained:
            return None
        if task.obstacle is None or not task.obstacle_radius:
            return self.space.constraints
        first_centre = task.obstacle - task.obstacle_velocity * clock
        ball = Obstacle(first_centre, task.obstacle_radius, task.obstacle_velocity)
        return [*self.space.constraints, ball]

    def _move_obstacle(self) -> None:
        """The motion's clock waits with its phase, but a real obstacle does not."""
        self._ticks += 1
        if self.task.obstacle is not None and self.task.obstacle_velocity.any():
            if self._ticks % self._ticks_per_plan == 0:
                self.task_changed()
            self.task.move_obstacle(self._dt)
