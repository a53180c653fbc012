"""A primitive as the reference of a robot without a URDF: go to its start, play it, and again.

Predictive control keeps the primitive's own coordinates within the limits and out of the obstacle.
"""

from dataclasses import dataclass

import numpy as np

from learning_control.arrays import Array
from learning_control.control.trajectory import differences
from learning_control.primitives.alignment import sample
from learning_control.primitives.constrained_motion import ARRIVED, ConstrainedMotion
from learning_control.primitives.constraints import Constraint, Obstacle
from learning_control.primitives.coordinates import Space
from learning_control.primitives.dmp import DMP
from learning_control.primitives.examples import travel
from learning_control.primitives.motion import Motion
from learning_control.primitives.multi_dmp import MultiDMP
from learning_control.primitives.pose import PoseDMP
from learning_control.primitives.predictive_control import PERIOD
from learning_control.primitives.rhythmic import RhythmicDMP
from learning_control.primitives.teaching import AnyPrimitive

_PREVIEW_SAMPLES = 120  # four for each basis function of a primitive with the default number


@dataclass
class Scene:
    """What the user decides, in the primitive's coordinates. A radius of 0 is no obstacle."""

    start: Array
    goal: Array
    obstacle: Array | None
    obstacle_velocity: Array
    radius: float = 0.0
    speed: float = 1.0
    repeat: bool = True
    tolerance: float = 0.1
    travel_speed: float = 1.0

    def drift(self, dt: float) -> None:
        """Let `dt` s pass for the obstacle."""
        if self.obstacle is not None:
            self.obstacle = self.obstacle + self.obstacle_velocity * dt


class Playback:
    """Call `scene_changed` after changing the `scene`."""

    def __init__(
        self, primitive: DMP | MultiDMP | RhythmicDMP, space: Space, dt: float, constrained: bool
    ) -> None:
        self.primitive, self.space = primitive, space
        self._dt, self._constrained = dt, constrained
        start = primitive.rollout().position[0]
        self.scene = Scene(start, primitive.goal, space.first_obstacle, space.from_point(0.0))
        self.plays = self._ticks = 0
        # A first step now, so that a missing solver or a slow import does not strike in motion.
        primitive.begin(constraints=self._constraints(0.0)).step(dt)
        self.rest_at(space.to_joints(start))

    @property
    def position(self) -> Array:
        """The newest joint angles of the reference."""
        return self._positions[2]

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
        """The joint angles from which it plays."""
        return self.space.to_joints(self.scene.start)

    def rest_at(self, q: Array) -> tuple[Array, Array, Array]:
        """Stand at the joint angles `q` at once, and set off again from there."""
        self._positions = q, q, q
        self.motion: Motion | None = None
        self.stage = "rest"
        return q, 0 * q, 0 * q

    def scene_changed(self) -> None:
        if self.motion is None or self.stage == "recover":
            return
        self.motion.move_goal(self.scene.goal if self.stage == "play" else self.scene.start)
        if isinstance(self.motion, ConstrainedMotion):
            self.motion.constrain(self._constraints(self.motion.clock) or ())

    def step(self, measured: Array | None) -> tuple[Array, Array, Array]:
        """(q, qd, qdd) for this tick. It waits for `measured` joint angles, and pauses for None."""
        if self.motion is None or (self.motion.finished and self._goes_on()):
            if measured is None:
                return self.position, 0 * self.position, 0 * self.position
            self.motion = self._next_motion()
        self._move_obstacle()
        in_joints = self.stage == "recover"
        if measured is None:
            measured = np.full(len(self.position), np.nan)
        elif not in_joints:
            measured = self.space.from_joints(measured)
        self.motion.pace.tolerance = self.scene.tolerance
        position = self.motion.step(self._dt, measured)[0]
        after = position if in_joints else self.space.to_joints(position)
        self._positions = *self._positions[1:], after
        return differences(*self._positions, self._dt)

    def _goes_on(self) -> bool:
        return self.stage != "play" or self.scene.repeat

    def _next_motion(self) -> Motion:
        scene, here = self.scene, self.space.from_joints(self.position)
        if not self.space.holds(self.position):
            self.stage = "recover"
            return travel(self.position, self.space.to_joints(scene.start), 2.0).begin()
        if self.stage != "travel":
            self.stage = "travel"
            way = travel(here, scene.start, scene.travel_speed)
            return way.begin(constraints=self._constraints(0.0))
        self.stage, self.plays = "play", self.plays + 1
        duration = self.primitive.durations.mean() / scene.speed
        return self.primitive.begin(here, scene.goal, duration, constraints=self._constraints(0.0))

    def _constraints(self, clock: float) -> list[Constraint] | None:
        scene = self.scene
        if not self._constrained:
            return None
        if scene.obstacle is None or not scene.radius:
            return self.space.constraints
        centre = scene.obstacle - scene.obstacle_velocity * clock
        ball = Obstacle(centre, scene.radius, scene.obstacle_velocity)
        return [*self.space.constraints, ball]

    def _move_obstacle(self) -> None:
        """The motion's clock waits with its phase, but a real obstacle does not."""
        self._ticks += 1
        if self.scene.obstacle is not None and self.scene.obstacle_velocity.any():
            if self._ticks % max(round(PERIOD / self._dt), 1) == 0:
                self.scene_changed()
            self.scene.drift(self._dt)


def shown_paths(primitive: AnyPrimitive) -> list[Array]:
    """The path (n, columns) of each demonstration. Of a pose, it is the position alone."""
    if isinstance(primitive, RhythmicDMP):
        return [primitive.rollout(duration=primitive.period, dt=primitive.period / 40).position]
    paths = [sample(weights, np.linspace(0, 1, 41)) for weights in primitive.weights]
    return [path[:, :3] for path in paths] if isinstance(primitive, PoseDMP) else paths


def preview(
    primitive: AnyPrimitive, space: Space, start: Array, goal: Array
) -> tuple[Array, Array]:
    """One free play at the taught speed: times (n,) and joint angles (n, joints)."""
    is_rhythmic = isinstance(primitive, RhythmicDMP)
    duration = primitive.durations.mean() * (2 if is_rhythmic else 1)  # it leads in first
    path = primitive.rollout(start, goal, duration, dt=duration / _PREVIEW_SAMPLES)
    return np.asarray(path.time), np.array([space.to_joints(row) for row in path.position])
