"""The demonstrations that the demos and studies learn from, as (time, position) in s and m."""

import numpy as np

from learning_control.arrays import Array
from learning_control.control.trajectory import minimum_jerk
from learning_control.logs.log import Log
from learning_control.plants.kinematics import ToolKinematics
from learning_control.primitives.coordinates import TIP_NAMES
from learning_control.primitives.dmp import DMP
from learning_control.primitives.multi_dmp import MultiDMP
from learning_control.primitives.pose import PoseDMP

REACH_STYLES = ("high arc", "wave", "low sweep")
ARM_DROP = 0.15  # m


def reaches() -> list[tuple[Array, Array]]:
    """Three ways to one goal, in the order of REACH_STYLES, each at a pace of its own."""
    phase = np.linspace(0, 1, 201)
    along = minimum_jerk(phase)
    shown = []
    for height, bulge, wave, duration in (
        (0.9, 0.2, 0.0, 1.8),
        (0.75, 0.0, 0.05, 2.0),
        (0.6, -0.2, 0.0, 2.4),
    ):
        detour = bulge * np.sin(np.pi * along) + wave * np.sin(2 * np.pi * along)
        up = height + (0.75 - height) * along + detour
        shown.append((duration * phase, np.column_stack([along - 0.5, up])))
    return shown


def reaching() -> MultiDMP:
    return MultiDMP.fit(reaches(), names=TIP_NAMES)


def grasps(count: int = 7, joints: int = 24, seed: int = 0) -> list[Log]:
    """A simulated hand closes, in rad. The wider it starts, the later and slower it moves."""
    random = np.random.default_rng(seed)
    closed, lateness = random.uniform(0.5, 1.4, joints), random.uniform(0.1, 0.4, joints)
    logs = []
    for width in np.linspace(0, 1, count):
        time = np.linspace(0, 1 + width, round(100 * (1 + width)) + 1)
        delay = width * lateness + random.uniform(0, 0.05, joints)
        along = minimum_jerk((time[:, None] / time[-1] - delay) / 0.55)
        opened = 0.3 - 0.4 * width + random.normal(0, 0.02, joints)
        logs.append(Log(opened + (closed - opened) * along, time=time))
    return logs


def placing() -> DMP:
    """A glass carried 0.4 m forward and set down from 0.25 m, on a table at height 0, in 1.5 s."""
    phase = np.linspace(0, 1, 151)
    position = np.column_stack([0.4 * minimum_jerk(phase / 0.8), 0.25 * (1 - minimum_jerk(phase))])
    return DMP.fit(1.5 * phase, position, names=TIP_NAMES)


def placing_from(tool: ToolKinematics, home: Array) -> PoseDMP:
    """An arm's tool carried aside from the joints `home`, and lowered by ARM_DROP, in 3 s."""
    phase = np.linspace(0, 1, 151)
    poses = np.tile(tool.poses(home[None]), (len(phase), 1))
    poses[:, 1] += ARM_DROP * minimum_jerk(phase / 0.6)
    poses[:, 2] -= ARM_DROP * minimum_jerk(phase)
    primitive = PoseDMP.fit(3 * phase, poses)
    primitive.frame, primitive.posture = tool.frame, dict(zip(tool.model.names, home, strict=True))
    return primitive


def travel(start: Array, goal: Array, speed: float) -> DMP:
    """The straight minimum-jerk way, in which no coordinate exceeds `speed`; 1 s at least."""
    phase = np.linspace(0, 1, 11)
    duration = max(1.0, 1.875 * np.abs(goal - start).max() / speed)
    return DMP.fit(duration * phase, start + np.outer(minimum_jerk(phase), goal - start))
