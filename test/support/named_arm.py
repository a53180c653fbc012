"""A three-joint arm with names of its own, and logs of it on any mounting."""

import numpy as np

from learning_control.plants import UrdfRobot
from support.arms import arm_urdf
from support.learning import arm_torque, noisy_log, waves

NAMES = ("waist", "shoulder", "elbow")
NAMED_ARM = (
    arm_urdf("zyy", up=False)
    .replace("joint1", "waist")
    .replace("joint2", "shoulder")
    .replace("joint3", "elbow")
)


def named_log(urdf=NAMED_ARM, seed=0, moving=(0.6, 0.6, 0.6), down=(0, 0, -1), friction=0.5):
    """12 s of motion, whose size on each joint is `moving`, with gravity along `down`."""
    robot = UrdfRobot(urdf)
    robot.model.gravity = robot.pin.Motion(9.81 * np.array(down, dtype=float), np.zeros(3))
    state = [part * moving for part in waves(3, seed)]
    torque = arm_torque(robot, state, friction)
    return noisy_log(state, torque, 0.04, seed, time=np.linspace(0, 12, 600), names=NAMES)
