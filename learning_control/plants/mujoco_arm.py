"""An arm in MuJoCo with the flaws of a real one, behind the interface of a real driver.

It shares no dynamics with the learner. MuJoCo reads the robot's file itself, and integrates it.
"""

import math
from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import require
from learning_control.plants.mujoco_scene import GLASS_HEIGHT, STEP, CompiledScene, Scene
from learning_control.plants.robot_model import ball_inertia

_RIG_MASS = 16.8  # kg, of the moving links of the reference rig's Panda
_STICTION_SPEED = 0.02  # rad/s, above which friction has fallen to its sliding value
_UP = np.array([0.0, 0.0, 1.0])
_SENSOR_LEVER = 0.03  # m: a wrist sensor's noise in torque, for each N of its noise in force


@dataclass(frozen=True)
class Flaws:
    """How the arm differs from its file, and what its sensors add. By default it is perfect.

    Each array is one value for all the driven joints, or (joints,).

    Attributes:
        mass_error: Each link's mass is off by half of this share up to all of it, either way.
        payload: In kg, at the tool.
        rotor_inertia: In kg m².
        coulomb, viscous: Friction in N m, and in N m s/rad.
        stiction: Coulomb friction at rest, as a multiple of that in motion.
        encoder_bits: Steps in a turn, as a power of two; 0 is exact.
        velocity_noise, effort_noise: Standard deviations in rad/s and N m.
        delay: In s, from a command to its effect.
    """

    mass_error: float = 0.0
    payload: float = 0.0
    rotor_inertia: Array | float = 0.0
    coulomb: Array | float = 0.0
    viscous: Array | float = 0.0
    stiction: float = 1.0
    encoder_bits: int = 0
    velocity_noise: float = 0.0
    effort_noise: Array | float = 0.0
    delay: float = 0.0


@dataclass(frozen=True)
class Habits:
    """What the drives do of their own accord.

    Attributes:
        carry_weight: They add the gravity torque of the file, and of `declared_payload` in kg.
        cancelled_friction: The share of friction that they cancel while a joint moves.
        servo_gains: (2, joints) of Kp and Kd, if the drives take positions and not torques.
        effort_scale: N m for each unit of the effort that they report.
    """

    carry_weight: bool = False
    declared_payload: float = 0.0
    cancelled_friction: Array | float = 0.0
    servo_gains: Array | None = None
    effort_scale: Array | float = 1.0


class MujocoArm:
    """Brakes hold it until the first command. Like a forward controller, it keeps the last one.

    Attributes:
        names: The driven joints. `reported_names` has the others too, after them.
        limits: Those of the file.
        size: Its largest gravity torque, as a multiple of the reference rig's.
        time: Simulated seconds.
        delay: In s, from a command to its effect. It may be changed at any time.
        push: A force (3,) in N on the tool, in the world's frame. Likewise.
    """

    def __init__(
        self, scene: Scene, flaws: Flaws | None = None, habits: Habits | None = None, seed: int = 0
    ) -> None:
        self._mujoco = mujoco = require("mujoco", "simulating an arm")
        self._flaws, self._habits = flaws or Flaws(), habits or Habits()
        self._random = np.random.default_rng(seed)
        built = CompiledScene(mujoco, scene)
        self.names, self.reported_names = built.names, built.names + built.other_names
        self.limits, self.size, self.mass = built.limits, built.size, built.mass
        self.table_corners = built.table_corners
        self.tool_link: str = built.model.body(built.tool_body).name
        self._model, self._data = built.model, mujoco.MjData(built.model)
        self._trunk, self._tool_site = built.trunk, built.tool_site
        count, joints = len(self.names), [self._model.joint(n) for n in self.reported_names]
        self._reported_q = np.array([joint.qposadr[0] for joint in joints])
        self._reported_v = np.array([joint.dofadr[0] for joint in joints])
        self._q, self._v = self._reported_q[:count], self._reported_v[:count]
        self._data.qpos[:] = built.start

        self._nominal = built.copy_of_model()
        self._nominal_data = mujoco.MjData(self._nominal)
        self._payload_body, self._weight = built.payload_body, np.zeros(self._model.nv)
        self._load(self._nominal, self._habits.declared_payload)
        self._add_flaws()

        self.time, self.delay, self.push = 0.0, self._flaws.delay, np.zeros(3)
        self._on_the_way: deque[tuple[float, Array]] = deque()
        self._command: Array | None = None
        self._torque = np.zeros(count)
        self.brake_at(self.position)

    @property
    def position(self) -> Array:
        """The true positions (joints,) of the driven joints."""
        return self._data.qpos[self._q]

    @property
    def velocity(self) -> Array:
        return self._data.qvel[self._v]

    @property
    def tool(self) -> Array:
        """Where the tool is (3,), in m."""
        return np.array(self._data.site_xpos[self._tool_site])

    def skeleton(self) -> Array:
        """The driven joints from the base outward and then the tool, (points, 3) in m."""
        return np.vstack([self._data.xanchor[self._trunk], self.tool])

    def contact_force(self) -> float:
        """The sum of the forces with which the arm presses on anything, in N."""
        force, total = np.zeros(6), 0.0
        for contact in range(self._data.ncon):
            self._mujoco.mj_contactForce(self._model, self._data, contact, force)
            total += force[0]
        return total

    @property
    def glass(self) -> Array:
        """The middle of the glass's rim and of its foot, (2, 3) in m, if the scene has one."""
        body = self._data.body("learning_control_glass")
        return body.xpos - np.outer([0.0, GLASS_HEIGHT], body.xmat[2::3])

    def wrist_wrench(self, noise: float) -> Array:
        """What the sensor that holds the glass reads: the force and the torque (2, 3) on it.

        They are in the axes of the link `tool_link`, and the glass's weight is among them. `noise`
        is the force's standard deviation in N.
        """
        held = [self._data.sensor(f"learning_control_{name}").data for name in ("force", "torque")]
        return self._random.normal(-np.array(held), [[noise], [noise * _SENSOR_LEVER]])

    def move_table(self, height: float) -> None:
        """Put the top of the scene's table at `height` in m."""
        assert self.table_corners is not None
        self.table_corners = self.table_corners + _UP * (height - self.table_corners[1, 2])
        table = self._model.body("learning_control_table").mocapid[0]
        self._data.mocap_pos[table] = self.table_corners.mean(axis=0)

    def set_payload(self, mass: float) -> None:
        """Carry `mass` kg at the tool."""
        self._load(self._model, mass)

    def brake_at(self, position: Array, velocity: Array | float = 0.0) -> None:
        """Put the arm at `position`, as another controller would, until the next command."""
        self._command = None
        self._on_the_way.clear()
        self._data.qpos[self._q], self._data.qvel[:] = position, 0.0
        self._data.qvel[self._v] = velocity
        self._mujoco.mj_forward(self._model, self._data)
        self._torque = self._data.qfrc_bias[self._v]

    def command(self, values: Array) -> None:
        """Send (joints,) torques in N m, or positions in rad if the drives take those."""
        self._on_the_way.append((self.time + self.delay, values))

    def step(self) -> None:
        """Let a millisecond pass."""
        while self._on_the_way and self._on_the_way[0][0] <= self.time + STEP / 2:
            self._command = self._on_the_way.popleft()[1]
        self.time += STEP
        if self._command is None:
            return
        model, data, qd = self._model, self._data, self.velocity
        limit = self.limits.effort
        self._torque = np.minimum(np.maximum(self._drive_torque(self._command, qd), -limit), limit)
        data.qfrc_applied[self._v] = self._torque
        if self._breakaway is not None:
            sticking = np.exp(qd * qd * (-1 / _STICTION_SPEED**2))
            model.dof_frictionloss[self._v] = self._coulomb + self._breakaway * sticking
        data.xfrc_applied[self._payload_body, :3] = self.push
        self._mujoco.mj_step(model, data)

    def measure(self) -> Array:
        """What the driver reports: (3, reported joints) of position, velocity and effort."""
        state = self._noise * self._random.standard_normal(self._noise.shape)
        position = self._data.qpos[self._reported_q]
        state[0] = np.rint(position / self._step) * self._step if self._step else position
        state[1] += self._data.qvel[self._reported_v]
        state[2, : len(self.names)] += self._torque
        state[2, : len(self.names)] /= self._habits.effort_scale
        return state

    def _drive_torque(self, command: Array, qd: Array) -> Array:
        habits, torque = self._habits, command
        if habits.servo_gains is not None:
            torque = habits.servo_gains[0] * (command - self.position) - habits.servo_gains[1] * qd
        if habits.carry_weight:
            mujoco, model, data = self._mujoco, self._nominal, self._nominal_data
            data.qpos[:] = self._data.qpos
            mujoco.mj_kinematics(model, data)
            mujoco.mj_comPos(model, data)
            mujoco.mj_rne(model, data, 0, self._weight)
            torque = torque + self._weight[self._v]
        if self._cancels_friction:
            friction = self._coulomb * np.tanh(qd / _STICTION_SPEED) + self._viscous * qd
            torque = torque + habits.cancelled_friction * friction
        return torque

    def _add_flaws(self) -> None:
        flaws, model, driven = self._flaws, self._model, self._v
        errors = self._random.uniform(0.5, 1.0, model.nbody) * flaws.mass_error
        factors = 1 + errors * self._random.choice([-1.0, 1.0], model.nbody)
        model.body_mass[:] *= factors
        model.body_inertia[:] *= factors[:, None]
        model.dof_armature[driven] += flaws.rotor_inertia
        model.dof_damping[driven] += flaws.viscous
        model.dof_frictionloss[driven] += flaws.coulomb
        self._coulomb, self._viscous = model.dof_frictionloss[driven], model.dof_damping[driven]
        self._breakaway = (flaws.stiction - 1) * self._coulomb if flaws.stiction != 1 else None
        self._cancels_friction = bool(np.any(self._habits.cancelled_friction))
        self._load(model, flaws.payload)
        self._step = 2 * math.pi / 2**flaws.encoder_bits if flaws.encoder_bits else 0.0
        self._noise = np.zeros((3, len(self.reported_names)))
        self._noise[1], self._noise[2, : len(driven)] = flaws.velocity_noise, flaws.effort_noise

    def _load(self, model: Any, mass: float) -> None:
        model.body_mass[self._payload_body] = max(mass, 1e-9)
        model.body_inertia[self._payload_body] = max(ball_inertia(mass), 1e-12)
        self._mujoco.mj_setConst(model, self._mujoco.MjData(model))


def typical_flaws(arm: MujocoArm) -> Flaws:
    """The flaws of the reference rig, scaled from its Panda to the size of `arm`.

    They fall evenly from the base to the tip, as the size of the drives does.
    """
    joints = len(arm.names)
    return Flaws(
        mass_error=0.1,
        payload=float(f"{1.2 * arm.mass / _RIG_MASS:.2g}"),
        rotor_inertia=arm.size * np.linspace(0.6, 0.2, joints),
        coulomb=arm.size * np.linspace(1.2, 0.35, joints),
        viscous=arm.size * np.linspace(1.0, 0.3, joints),
        stiction=1.4,
        encoder_bits=17,
        velocity_noise=0.01,
        effort_noise=arm.size * np.linspace(0.15, 0.04, joints),
        delay=0.002,
    )
