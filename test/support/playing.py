"""Driving the primitive player, and measuring what MuJoCo's arm then does."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from support import rig, touching  # isort: skip

from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion
from sensor_msgs.msg import JointState

from learning_control.control.trajectory import minimum_jerk
from learning_control.nodes.mujoco_driver import MujocoDriver
from learning_control.plants import ROBOTS
from support.lockstep import Bench, Workcell

_PANDA = ROBOTS["panda"]
_RIG = {"urdf": _PANDA.urdf, "joints": ",".join(_PANDA.joints), "command_topic": "arm/commands"}
# The reference rig's driver, and the arguments with which the hardware launch drives it.
RIG_DRIVER = _RIG | {"home": ",".join(map(str, _PANDA.home))}
RIG_ARGUMENTS = _RIG | {
    "compensates_gravity": "false",
    "kp": "200,200,200,200,80,60,40",
    "kd": "20,20,16,16,6,5,4",
    "torque_rate_limit": 1000,
    "error_limit": 0.1,
}
HAND = 400.0, 40.0  # the stiffness in N/m and damping in N s/m with which it leads the tool


class Landing(NamedTuple):
    """One trial: the true peak and final force in N, and its times in s."""

    peak: float
    final: float
    touched_after: float
    seconds: float


class HardwareLaunch(Workcell):
    """The bare hardware launch, with the rig's driver started apart as a real arm's would be."""

    def __init__(self, assignments=(), driver=None, **arguments):
        arguments = RIG_ARGUMENTS | arguments
        Bench.__init__(self, "hardware", arguments, assignments, classes={"monitor": None})
        settings = {name: str(value) for name, value in (RIG_DRIVER | (driver or {})).items()}
        self.add("driver", (MujocoDriver, settings))
        self.arm = self.nodes["mujoco_driver"].arm
        self.run(0.06)


def start(cell):
    cell.enable(0.2)
    assert not cell.set("primitive_player", "playing", True)


def play_again(cell):
    """Let the player go back to the start, if it has ended a play."""
    assert not cell.set("primitive_player", "repeat", True)
    cell.run_until(lambda: not status(cell)["ended"])
    assert not cell.set("primitive_player", "repeat", False)


def guided_arc(cell, home, rise, width, seconds):
    """The log of a hand that leads the tool from `home` to one side, and rests at both ends."""
    cell.enable(0.1)
    cell.send([home], [1.2])
    cell.run(1.5)
    touching.guide(cell)
    states, arm = cell.watch(JointState, "joint_states"), cell.arm
    states.clear()
    start = before = arm.tool
    for time in np.arange(-0.3, seconds + 0.7, 0.002):
        along = minimum_jerk(time / seconds)
        hand = start + np.array(
            [-0.05 * along, -width * along, rise * np.sin(np.pi * along) - 0.08 * along]
        )
        arm.push = HAND[0] * (hand - arm.tool) - HAND[1] * (arm.tool - before) / 0.002
        before = arm.tool
        cell.run(0.002)
    assert touching.state_of(cell) == "guiding", cell.problems()
    log, arm.push = rig.log_of(states, arm.names), np.zeros(3)
    cell.stop(0.2)
    return log


def goal_publisher(cell):
    return cell.publisher(PoseStamped, "pose_goal")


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
