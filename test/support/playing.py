"""Driving the workcell's primitive player, and measuring what MuJoCo's arm then does."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from support import ros  # noqa: F401  # isort: skip

from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion


class Landing(NamedTuple):
    """One trial: the true peak and final force in N, and its times in s."""

    peak: float
    final: float
    touched_after: float
    seconds: float


def start(cell):
    cell.enable(0.2)
    assert not cell.set("primitive_player", "playing", True)


def status(cell):
    assert cell.is_enabled, cell.problems()
    return cell.nodes["primitive_player"].status()


def tool_pose(cell, link=None):
    """The true pose (7,) of a link, as MuJoCo has it."""
    body = cell.arm._data.body(link or cell.arm.tool_link)
    return np.r_[body.xpos, np.roll(body.xquat, -1)]


def pose_message(pose):
    x, y, z, qx, qy, qz, qw = pose.tolist()
    turn = Quaternion(x=qx, y=qy, z=qz, w=qw)
    return PoseStamped(pose=Pose(position=Point(x=x, y=y, z=z), orientation=turn))


def miss_at_the_end(cell, goal, link=None):
    """How far the true tool is from `goal` once the play has ended, in mm and degrees."""
    cell.run(0.02)
    cell.run_until(lambda: status(cell)["ended"], 20)
    cell.run(0.2)
    pose = tool_pose(cell, link)
    turn = Rotation.from_quat(pose[3:]) * Rotation.from_quat(goal[3:]).inv()
    return 1000 * np.linalg.norm(pose[:3] - goal[:3]), np.degrees(turn.magnitude())


def trial(cell):
    """Run through the next trial of a contact."""
    cell.run_until(lambda: status(cell).get("in_trial"), 20)
    forces = []
    cell.each_tick.append(lambda: forces.append(cell.arm.contact_force()))
    cell.run_until(lambda: not status(cell)["in_trial"], 30)
    cell.each_tick.pop()
    touch = np.argmax(np.array(forces) > 0)
    return Landing(max(forces), np.mean(forces[-100:]), touch / 1000, len(forces) / 1000)
