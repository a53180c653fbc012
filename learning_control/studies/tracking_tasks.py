"""The tasks on which learners and control laws are compared: a log to learn from, and a motion."""

import time
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from learning_control.arrays import Array
from learning_control.control.closed_loop import desired_states
from learning_control.control.laws import PD, ControlLaw, Setpoint
from learning_control.control.tasks import circle, excitation
from learning_control.control.trajectory import Trajectory
from learning_control.dynamics import Rows
from learning_control.logs.log import Log
from learning_control.logs.reading import read_log
from learning_control.plants.example_robots import typical_gains
from learning_control.plants.mujoco_arm import MujocoArm, typical_flaws
from learning_control.plants.mujoco_scene import Scene
from learning_control.plants.pendulum import Pendulum
from learning_control.plants.robot_model import RobotModel, tip_distance
from learning_control.plants.urdf_model import UrdfModel
from learning_control.plugins.learners import training_rows
from learning_control.storage.atomic import PathLike
from learning_control.storage.resources import data_file

DT = 0.001  # s, as in the nodes
_SCORED_TICKS = 10  # the tip is found once in so many
_TRAINING_SECONDS, _TRAINING_SWING = 20.0, 0.8  # s, rad
_MOVES, _MOVE_SECONDS, _MOVE_SWING = 3, 1.6, 0.6  # s, rad


class Run(NamedTuple):
    """How a motion was followed.

    Attributes:
        log: What was measured in each tick.
        time, tip_error: (samples,) in s, and the true tip's distance in m from the reference's.
        law_seconds: The median time of one command.
    """

    log: Log
    time: Array
    tip_error: Array
    law_seconds: float


class Plant(Protocol):
    """A simulated robot, stepped by `DT`."""

    @property
    def position(self) -> Array:
        """The true positions (joints,)."""

    def measure(self) -> Array:
        """(3, joints or more) of position, velocity and effort."""

    def command(self, values: Array) -> None: ...

    def step(self) -> None: ...


class TrackingTask(Protocol):
    """A robot, a log of it and a motion for it.

    Attributes:
        description: In words, with the data and the gains.
        model, urdf: What is known of the robot beforehand.
        training: The log to learn from.
        reference: The motion to follow, in steps of `DT`.
        test: States of that motion with their torques, which are measured ones if `is_noisy`.
        feedback, torque_limit: The PD law that each learner runs with, and its bound (joints,).
    """

    description: str
    model: RobotModel
    urdf: PathLike | None
    training: Log
    reference: Log
    test: Rows
    is_noisy: bool
    feedback: PD
    torque_limit: Array

    def follow(self, feedforward: Array, law: ControlLaw) -> Run:
        """Follow the reference from rest, with `feedforward` (ticks, joints) in N m."""


class PendulumTask:
    """The classic circle, as in `demo pendulum`."""

    description = (
        "The pendulum follows its circle with Kp 100 and Kd 20, after learning from the 501 rows "
        "of pendulum_training.mat. Its nominal model is exact."
    )
    urdf: PathLike | None = None
    is_noisy, feedback = False, PD()

    def __init__(self) -> None:
        pendulum = Pendulum()
        self.model: RobotModel = pendulum
        self.training = read_log(data_file("pendulum_training.mat"))
        self.reference = circle(pendulum).sample(DT, pendulum.names)
        self.torque_limit = pendulum.limits.effort
        states = desired_states(self.reference)
        self.test = Rows(np.hstack(states), pendulum.torque(*states))

    def follow(self, feedforward: Array, law: ControlLaw) -> Run:
        plant = _SwingingPendulum(self.reference.position[0])
        return _follow(plant, self.model, self.reference, feedforward, law)


class ArmTask:
    """Moves between random poses, on an arm in MuJoCo with the reference rig's flaws.

    Args:
        joints, home: Those that move, and where they start; by default all, in mid range.

    Attributes:
        test_log: What is measured along the reference, with the URDF's feedforward.
    """

    is_noisy = True

    def __init__(
        self,
        urdf: PathLike,
        joints: Sequence[str] | None = None,
        home: Sequence[float] | None = None,
    ) -> None:
        self.urdf: PathLike | None = urdf
        self.model: RobotModel = UrdfModel(urdf, joints)
        self._scene = Scene(urdf, self.model.names, home or ())
        bare = MujocoArm(self._scene)
        self._flaws, limits, start = typical_flaws(bare), self.model.limits, bare.position
        kp, kd = typical_gains(bare)
        self.torque_limit = limits.effort
        self.feedback = PD(kp, kd, self.torque_limit)
        self.description = (
            f"The arm makes {_MOVES} moves in MuJoCo, after learning from {_TRAINING_SECONDS:g} s "
            f"of sines. It has friction, noise, wrong masses and {self._flaws.payload:g} kg that "
            f"its URDF lacks. Kp is {kp[0]:.3g} at the base and {kp[-1]:.3g} at the tip."
        )
        sines = excitation(start, limits, _TRAINING_SECONDS, _TRAINING_SWING)
        self.training = self._on_the_urdf(sines.sample(DT, self.model.names))
        self.reference = self._moves(start).sample(DT, self.model.names)
        self.test_log = self._on_the_urdf(self.reference)
        self.test = training_rows(self.test_log)

    def follow(self, feedforward: Array, law: ControlLaw) -> Run:
        return self._follow(self.reference, feedforward, law)

    def _follow(self, reference: Log, feedforward: Array, law: ControlLaw) -> Run:
        return _follow(MujocoArm(self._scene, self._flaws), self.model, reference, feedforward, law)

    def _on_the_urdf(self, reference: Log) -> Log:
        """What is measured while the arm follows `reference` with the URDF's feedforward."""
        feedforward = self.model.torque(*desired_states(reference))
        return self._follow(reference, feedforward, self.feedback).log

    def _moves(self, start: Array) -> Trajectory:
        limits = self.model.limits
        # The quickest joint of a minimum-jerk move reaches 1.875 times its mean speed.
        reachable = 0.8 * limits.velocity * _MOVE_SECONDS / 1.875 / 2
        room = 0.8 * np.minimum(limits.upper - start, start - limits.lower)
        swing = np.minimum(np.minimum(room, reachable), _MOVE_SWING)
        poses = start + swing * np.random.default_rng(0).uniform(-1, 1, (_MOVES + 1, len(start)))
        poses[0] = poses[-1] = start
        knots = np.stack([poses, 0 * poses, 0 * poses], axis=1)
        return Trajectory.through(_MOVE_SECONDS * np.arange(_MOVES + 1), knots)


class _SwingingPendulum:
    """The pendulum as a `Plant`, with perfect sensors."""

    def __init__(self, start: Array) -> None:
        self._pendulum = Pendulum()
        self.position, self._velocity, self._torque = start, 0 * start, 0 * start

    def measure(self) -> Array:
        return np.array([self.position, self._velocity, self._torque])

    def command(self, values: Array) -> None:
        self._torque = values

    def step(self) -> None:
        state = self.position, self._velocity
        self.position, self._velocity = self._pendulum.step(*state, self._torque, DT)


def _follow(
    plant: Plant, model: RobotModel, reference: Log, feedforward: Array, law: ControlLaw
) -> Run:
    q, qd, qdd = desired_states(reference)
    times, joints = DT * np.arange(len(q)), len(model.names)
    measured, true, seconds = np.empty((3, *q.shape)), np.empty(q.shape), np.empty(len(q))
    for tick, now in enumerate(times):
        measured[:, tick] = state = plant.measure()[:, :joints]
        true[tick] = plant.position
        setpoint = Setpoint(q[tick], qd[tick], feedforward[tick], acceleration=qdd[tick], time=now)
        began = time.perf_counter()
        command = law.command(state[0], state[1], setpoint)
        seconds[tick] = time.perf_counter() - began
        plant.command(command)
        plant.step()
    log = Log(measured[0], measured[1], effort=measured[2], time=times, names=model.names)
    scored = slice(None, None, _SCORED_TICKS)
    error = tip_distance(model, q[scored], true[scored])
    return Run(log, times[scored], error, float(np.median(seconds)))
