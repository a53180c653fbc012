"""The tasks on which learners and control laws are compared: a log to learn from, and a motion."""

import time
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from learning_control.arrays import Array, clip
from learning_control.control.closed_loop import desired_states
from learning_control.control.impedance import CartesianImpedance
from learning_control.control.laws import PD, ControlLaw, Gains, Setpoint
from learning_control.control.tasks import circle, excitation
from learning_control.control.trajectory import Trajectory
from learning_control.dynamics import Rows
from learning_control.logs.log import Log
from learning_control.logs.reading import read_log
from learning_control.plants.example_robots import typical_gains
from learning_control.plants.kinematics import ToolKinematics
from learning_control.plants.mujoco_arm import MujocoArm, typical_flaws
from learning_control.plants.mujoco_scene import Scene
from learning_control.plants.pendulum import Pendulum
from learning_control.plants.robot_model import RobotModel, tip_distance
from learning_control.plants.urdf_model import UrdfModel
from learning_control.plugins import training_rows
from learning_control.storage.atomic import PathLike
from learning_control.storage.resources import data_file

DT = 0.001  # s, as in the nodes
_TICKS_PER_SCORE = 10  # finding the tip in every tick would take as long as the simulation

# An arm learns from the same sines as the reference rig.
_TRAINING_SECONDS = 20.0
_TRAINING_SWING = 0.8  # rad
# It then makes brisk moves within the range of those sines.
_MOVES = 3
_MOVE_SECONDS = 1.6
_MOVE_SWING = 0.6  # rad, to either side of the start
_USED_SHARE_OF_LIMITS = 0.8
_MINIMUM_JERK_PEAK = 1.875  # such a move's top speed, over its mean speed

_STIFFNESS_POSES = 20  # along the reference, over which the tip's compliance is averaged


class TrackingRun(NamedTuple):
    """How a motion was followed.

    Attributes:
        log: What was measured in each tick.
        time: (samples,) in s.
        tip_error: (samples,): the true tip's distance in m from the reference's.
        command_seconds: The least time that the law took for one command.
    """

    log: Log
    time: Array
    tip_error: Array
    command_seconds: float


class Plant(Protocol):
    """A simulated robot that takes torques."""

    @property
    def position(self) -> Array:
        """The true positions (joints,) in rad."""

    def measure(self) -> Array:
        """What its sensors read: (3, joints or more) of position, velocity and effort."""

    def command(self, values: Array) -> None:
        """Send the torques (joints,) in N m."""

    def step(self) -> None:
        """Let `DT` pass."""


class TrackingTask(Protocol):
    """A robot, a log of it to learn from, and a motion for it to follow.

    Attributes:
        description: The task in words, with its data and gains.
        model: The robot's equations, as they are known beforehand.
        urdf: The file that learners are given, if there is one.
        training: The log to learn from.
        reference: The motion to follow, in steps of `DT`.
        test: States of that motion, with their torques.
        is_noisy: Whether those torques are measured ones, and not the true ones.
        feedback: The PD law that each learner runs with.
        torque_limit: (joints,) in N m.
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

    def follow(self, feedforward: Array, law: ControlLaw) -> TrackingRun:
        """Follow the reference from rest under `law`, with `feedforward` (ticks, joints) in N m."""

    def tool(self) -> ToolKinematics:
        """The kinematics of the robot's tip, which need Pinocchio."""


class CircleTask:
    """A `TrackingTask`: the classic circle, as in `demo pendulum`."""

    description = (
        "The pendulum follows its circle with Kp 100 and Kd 20, after learning from the 501 rows "
        "of pendulum_training.mat. Its nominal model is exact."
    )
    urdf: PathLike | None = None
    is_noisy = False
    feedback = PD()

    def __init__(self) -> None:
        self._pendulum = pendulum = Pendulum()
        self.model: RobotModel = pendulum
        self.training = read_log(data_file("pendulum_training.mat"))
        self.reference = circle(pendulum).sample(DT, pendulum.names)
        self.torque_limit = pendulum.limits.effort
        states = desired_states(self.reference)
        self.test = Rows(np.hstack(states), pendulum.torque(*states))

    def follow(self, feedforward: Array, law: ControlLaw) -> TrackingRun:
        """Follow the reference from rest under `law`, with `feedforward` (ticks, 2) in N m."""
        plant = _PendulumPlant(self._pendulum, self.reference.position[0])
        return _simulate(plant, self.model, self.reference, feedforward, law)

    def tool(self) -> ToolKinematics:
        """The kinematics of the pendulum's tip, which need Pinocchio."""
        return ToolKinematics(UrdfModel(_pendulum_urdf(self._pendulum)), "tip")


class ArmTask:
    """A `TrackingTask`: moves between random poses, in MuJoCo with the reference rig's flaws.

    Args:
        urdf: The arm's file.
        joints: Those that move; by default all.
        home: Their pose (joints,) in rad at the start; by default in the middle of their ranges.

    Attributes:
        training: What is measured along 20 s of sines.
        test_log: What is measured along the moves. Both run on the URDF's feedforward.
    """

    is_noisy = True

    def __init__(
        self,
        urdf: PathLike,
        joints: Sequence[str] | None = None,
        home: Sequence[float] | None = None,
    ) -> None:
        self.urdf: PathLike | None = urdf
        self._urdf_model = UrdfModel(urdf, joints)
        self.model: RobotModel = self._urdf_model
        self._scene = Scene(urdf, self.model.names, home or ())
        flawless_arm = MujocoArm(self._scene)
        self._flaws = typical_flaws(flawless_arm)
        kp, kd = typical_gains(flawless_arm)
        self.torque_limit = self.model.limits.effort
        self.feedback = PD(kp, kd, self.torque_limit)
        self.description = (
            f"The arm makes {_MOVES} moves in MuJoCo, after learning from {_TRAINING_SECONDS:g} s "
            f"of sines. It has friction, noise, wrong masses and {self._flaws.payload:g} kg that "
            f"its URDF lacks. Kp is {kp[0]:.3g} at the base and {kp[-1]:.3g} at the tip."
        )

        start = flawless_arm.position
        sines = excitation(start, self.model.limits, _TRAINING_SECONDS, _TRAINING_SWING)
        self.training = self._record(sines.sample(DT, self.model.names))
        self.reference = self._random_moves(start).sample(DT, self.model.names)
        self.test_log = self._record(self.reference)
        self.test = training_rows(self.test_log)

    def follow(self, feedforward: Array, law: ControlLaw) -> TrackingRun:
        """Follow the reference from rest under `law`, with `feedforward` (ticks, joints) in N m."""
        plant = MujocoArm(self._scene, self._flaws)
        return _simulate(plant, self.model, self.reference, feedforward, law)

    def tool(self) -> ToolKinematics:
        """The kinematics of the link at the arm's tip."""
        return ToolKinematics(self._urdf_model)

    def _record(self, reference: Log) -> Log:
        """What is measured while the arm follows `reference` with the URDF's feedforward."""
        plant = MujocoArm(self._scene, self._flaws)
        feedforward = self.model.torque(*desired_states(reference))
        return _simulate(plant, self.model, reference, feedforward, self.feedback).log

    def _random_moves(self, start: Array) -> Trajectory:
        """From `start` and back to it, with a stop at each pose between."""
        limits = self.model.limits
        room = np.minimum(limits.upper - start, start - limits.lower)
        # The longest move goes from one side to the other, which is twice the swing.
        reachable = limits.velocity * _MOVE_SECONDS / _MINIMUM_JERK_PEAK / 2
        swing = np.minimum(_USED_SHARE_OF_LIMITS * np.minimum(room, reachable), _MOVE_SWING)
        poses = start + swing * np.random.default_rng(0).uniform(-1, 1, (_MOVES + 1, len(start)))
        poses[0] = poses[-1] = start
        at_rest = np.zeros_like(poses)
        knots = np.stack([poses, at_rest, at_rest], axis=1)
        return Trajectory.through(_MOVE_SECONDS * np.arange(_MOVES + 1), knots)


def impedance_law(task: TrackingTask) -> CartesianImpedance:
    """Cartesian impedance that makes the tip as stiff, on average, as the `task`'s joint PD does.

    Under joint PD, the tip has the compliance

        C = J Kp⁻¹ Jᵀ

    The spring's stiffness is the inverse of C's mean eigenvalue along the reference, taken once for
    translation and once for rotation.

    Raises:
        InputError: Pinocchio is not installed.
    """
    tool = task.tool()
    poses = task.reference.position
    joints = poses.shape[1]
    kp = np.broadcast_to(task.feedback.kp, joints)
    kd = np.broadcast_to(task.feedback.kd, joints)

    compliances = []
    for q in poses[:: len(poses) // _STIFFNESS_POSES]:
        tool.update(q)
        compliances.append(tool.jacobian / kp @ tool.jacobian.T)
    compliance = np.mean(compliances, axis=0)
    stiffness = [_mean_stiffness(compliance[:3, :3]), _mean_stiffness(compliance[3:, 3:])]
    return CartesianImpedance(tool, np.repeat(stiffness, 3), Gains(kp, kd))


def _mean_stiffness(compliance: Array) -> float:
    """Over the directions in which the tip can move, as a planar arm has fewer than three."""
    directions = np.linalg.matrix_rank(compliance, tol=1e-9)
    return float(directions / np.trace(compliance)) if directions else 0.0


class _PendulumPlant:
    """The pendulum as a `Plant`, with perfect sensors."""

    def __init__(self, pendulum: Pendulum, start: Array) -> None:
        self.position = start
        self._pendulum = pendulum
        self._velocity = np.zeros_like(start)
        self._torque = np.zeros_like(start)

    def measure(self) -> Array:
        return np.array([self.position, self._velocity, self._torque])

    def command(self, values: Array) -> None:
        limit = self._pendulum.limits.effort
        self._torque = clip(values, -limit, limit)

    def step(self) -> None:
        self.position, self._velocity = self._pendulum.step(
            self.position, self._velocity, self._torque, DT
        )


def _pendulum_urdf(pendulum: Pendulum) -> str:
    """The pendulum with its point masses, and a link called "tip"."""
    parts = ['<link name="link0"/>']
    offset = 0.0
    for number, (mass, length) in enumerate(zip(pendulum.masses, pendulum.lengths, strict=True), 1):
        parts.append(
            f'<link name="link{number}"><inertial><origin xyz="{length} 0 0"/>'
            f'<mass value="{mass}"/><inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0"/>'
            f'</inertial></link><joint name="joint{number}" type="continuous">'
            f'<parent link="link{number - 1}"/><child link="link{number}"/>'
            f'<origin xyz="{offset} 0 0"/><axis xyz="0 -1 0"/></joint>'
        )
        offset = length
    parts.append(
        '<link name="tip"/><joint name="tip_joint" type="fixed"><parent link="link2"/>'
        f'<child link="tip"/><origin xyz="{offset} 0 0"/></joint>'
    )
    return f'<robot name="pendulum">{"".join(parts)}</robot>'


def _simulate(
    plant: Plant, model: RobotModel, reference: Log, feedforward: Array, law: ControlLaw
) -> TrackingRun:
    """Close the loop of `law` round `plant`, for one tick of each row of `reference`."""
    q, qd, qdd = desired_states(reference)
    ticks, joints = q.shape
    times = DT * np.arange(ticks)
    measured = np.empty((3, ticks, joints))
    true_position = np.empty((ticks, joints))
    command_seconds = np.empty(ticks)
    for tick, now in enumerate(times):
        measured[:, tick] = state = plant.measure()[:, :joints]
        true_position[tick] = plant.position
        setpoint = Setpoint(q[tick], qd[tick], feedforward[tick], acceleration=qdd[tick], time=now)
        began = time.perf_counter()
        command = law.command(state[0], state[1], setpoint)
        command_seconds[tick] = time.perf_counter() - began
        plant.command(command)
        plant.step()

    position, velocity, effort = measured
    log = Log(position, velocity, effort=effort, time=times, names=model.names)
    scored = slice(None, None, _TICKS_PER_SCORE)
    tip_error = tip_distance(model, q[scored], true_position[scored])
    return TrackingRun(log, times[scored], tip_error, float(command_seconds.min()))
