"""The made-up demonstrations that the demos and studies learn from."""

import numpy as np

from learning_control.arrays import Array
from learning_control.control.trajectory import minimum_jerk
from learning_control.logs.log import Log
from learning_control.plants.kinematics import ToolKinematics
from learning_control.primitives.dmp import DMP
from learning_control.primitives.multi_dmp import MultiDMP
from learning_control.primitives.pose import PoseDMP

TIP_NAMES = ("x", "z")  # the coordinates of a tip in the upright plane, in m
REACH_STYLES = ("high arc", "wave", "low sweep")
ARM_DROP = 0.15  # m by which an arm lowers the glass, and carries it aside

# For each style: its first height, its bulge and its wave in m, and its duration in s.
_REACHES = ((0.9, 0.2, 0.0, 1.8), (0.75, 0.0, 0.05, 2.0), (0.6, -0.2, 0.0, 2.4))
_REACH_GOAL_HEIGHT = 0.75  # m; with x from -0.5 to 0.5 m, that is well within the pendulum's reach
_GRASP_RATE = 100  # rows a second, as from a data glove
_CLOSING_SHARE = 0.55  # of a grasp's duration, in which each finger closes


def reaches() -> list[tuple[Array, Array]]:
    """Three ways to one goal, in the order of REACH_STYLES, each at a pace of its own.

    Returns:
        For each, the time (samples,) in s, and x and z (samples, 2) in m.
    """
    phase = np.linspace(0, 1, 201)
    progress = minimum_jerk(phase)
    demonstrations = []
    for height, bulge, wave, duration in _REACHES:
        straight = height + (_REACH_GOAL_HEIGHT - height) * progress
        curve = bulge * np.sin(np.pi * progress) + wave * np.sin(2 * np.pi * progress)
        position = np.column_stack([progress - 0.5, straight + curve])
        demonstrations.append((duration * phase, position))
    return demonstrations


def reaching() -> MultiDMP:
    """The blend of the three `reaches`."""
    return MultiDMP.fit(reaches(), names=TIP_NAMES)


def grasps(count: int = 7, joints: int = 24, seed: int = 0) -> list[Log]:
    """A simulated hand closes. The wider it starts, the later and the slower it moves.

    Args:
        count: Of the demonstrations, which take from 1 to 2 s.
        joints: Of the hand.
        seed: For each joint's closed angle and lateness.

    Returns:
        Logs of time and position in rad.
    """
    random = np.random.default_rng(seed)
    closed = random.uniform(0.5, 1.4, joints)
    lateness = random.uniform(0.1, 0.4, joints)  # as a share of the duration, in the widest grasp
    logs = []
    for width in np.linspace(0, 1, count):
        duration = 1 + width
        time = np.linspace(0, duration, round(_GRASP_RATE * duration) + 1)
        delay = width * lateness + random.uniform(0, 0.05, joints)
        progress = minimum_jerk((time[:, None] / duration - delay) / _CLOSING_SHARE)
        opened = 0.3 - 0.4 * width + random.normal(0, 0.02, joints)
        logs.append(Log(opened + (closed - opened) * progress, time=time))
    return logs


def placing() -> DMP:
    """A glass carried 0.4 m forward and set down from 0.25 m, on a table at height 0, in 1.5 s."""
    phase = np.linspace(0, 1, 151)
    forward = 0.4 * minimum_jerk(phase / 0.8)  # it ends early, so that the glass lands straight
    up = 0.25 * (1 - minimum_jerk(phase))
    return DMP.fit(1.5 * phase, np.column_stack([forward, up]), names=TIP_NAMES)


def placing_from(tool: ToolKinematics, home: Array) -> PoseDMP:
    """An arm's tool carried aside and lowered by ARM_DROP, in 3 s.

    Args:
        tool: The link that holds the glass.
        home: The joints (joints,) from which it starts, in rad.
    """
    phase = np.linspace(0, 1, 151)
    poses = np.tile(tool.poses(home[None]), (len(phase), 1))
    poses[:, 1] += ARM_DROP * minimum_jerk(phase / 0.6)  # early enough for a higher table too
    poses[:, 2] -= ARM_DROP * minimum_jerk(phase)
    primitive = PoseDMP.fit(3 * phase, poses)
    primitive.frame = tool.frame
    primitive.posture = dict(zip(tool.model.names, home, strict=True))
    return primitive
