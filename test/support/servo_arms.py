"""Arms with position servos in MuJoCo, commanded directly at 100 Hz."""

from dataclasses import replace

import numpy as np

from learning_control import Log
from learning_control.control import tasks
from learning_control.control.trajectory import Trajectory, at_rest
from learning_control.plants import (
    ROBOTS,
    DriveBehaviour,
    MujocoArm,
    Scene,
    typical_flaws,
    typical_gains,
)
from learning_control.plants.mujoco_scene import STEP

DT = 0.01
_POSES = np.array([[0.6, -0.4, 0.3, -0.3, 0.4, 0.2, 0.5], [-0.5, 0.3, -0.3, 0.4, -0.2, -0.5, -0.4]])


class ServoArm:
    """The workcell's arm of this name, with its flaws and servos.

    Args:
        backlash: In rad either way, between a command and its effect.
        integral_rate: The servos' integral gain over their proportional one, in 1/s.
    """

    def __init__(self, robot="ur5", backlash=0.0, integral_rate=0.0, seed=0, **flaws):
        example = ROBOTS[robot]
        self.urdf, self.home = example.urdf, np.array(example.home)
        scene = Scene(self.urdf, example.joints, example.home)
        bare = MujocoArm(scene)
        gains = np.array([[5.0], [5**0.5]]) * typical_gains(bare)
        self.arm = MujocoArm(
            scene, replace(typical_flaws(bare), **flaws), DriveBehaviour(servo_gains=gains), seed
        )
        self._backlash, self._integral_rate = backlash, integral_rate

    def play(self, commands):
        """The measured and the true positions at each command, from rest at the first."""
        arm, engaged, integral, rows = self.arm, commands[0], 0.0, []
        arm.brake_at(engaged)
        for command in np.vstack([commands[:1].repeat(150, axis=0), commands]):
            rows.append((arm.measure()[0, : len(command)], arm.position))
            engaged = np.clip(engaged, command - self._backlash, command + self._backlash)
            for _ in range(round(DT / STEP)):
                integral = integral + STEP * self._integral_rate * (engaged - arm.position)
                arm.command(engaged + integral)
                arm.step()
        return np.swapaxes(rows[-len(commands) :], 0, 1)

    def sines(self, seconds):
        """A log to learn from."""
        time = np.arange(0.0, seconds, DT)
        command = tasks.excitation(self.home, self.arm.limits).along(time)[0]
        return Log(self.play(command)[0], time=time, names=self.arm.names, command=command)

    def task(self):
        """The times and the positions of three moves of 1.5 s that `sines` does not make."""
        poses = [self.home, *(self.home + _POSES[:, : len(self.home)]), self.home]
        motion = Trajectory.through(1.5 * np.arange(4), np.array(list(map(at_rest, poses))))
        time = np.arange(0.0, motion.duration + 0.2, DT)
        return time, motion.along(time)[0]


def error(desired, actual):
    """The RMS over all joints, in mrad."""
    return 1000 * float(np.sqrt(np.mean((desired - actual) ** 2)))


def best_shift_error(desired, actual, longest=20):
    """The same, had the commands been sent earlier by the best number of samples."""
    return min(error(desired[:-ticks], actual[ticks:]) for ticks in range(1, longest))
