"""What a user asks of a playback, and the stages that it goes through."""

from dataclasses import dataclass
from enum import Enum

from learning_control.arrays import Array


class PlaybackStage(Enum):
    """What a playback is doing."""

    REST = "rest"
    RECOVER = "recover"  # in the joints, from a pose that the primitive's coordinates cannot tell
    TRAVEL = "travel"  # to the start
    PLAY = "play"


@dataclass
class PlaybackTask:
    """What the user decides. After changing it, call the playback's `task_changed`.

    Attributes:
        start, goal: In the primitive's coordinates: joints, a tip or a pose.
        obstacle: The centre of a ball, if there is one. For a URDF arm it is (3,) or (balls, 3) in
            m, and otherwise in the primitive's first coordinates.
        obstacle_velocity: In the same coordinates, per second.
        obstacle_radius: In m or rad; 0 is no obstacle.
        speed: As a multiple of the taught speed, from the next play on.
        repeat: Whether a play is followed by another.
        tolerance: The robot's lag in rad or m from which the phase waits.
        travel_speed: On the way to the start, in rad/s or m/s.
    """

    start: Array
    goal: Array
    obstacle: Array | None
    obstacle_velocity: Array
    obstacle_radius: float = 0.0
    speed: float = 1.0
    repeat: bool = True
    tolerance: float = 0.1
    travel_speed: float = 1.0

    def move_obstacle(self, dt: float) -> None:
        """Let `dt` s pass for the obstacle."""
        if self.obstacle is not None:
            self.obstacle = self.obstacle + self.obstacle_velocity * dt
