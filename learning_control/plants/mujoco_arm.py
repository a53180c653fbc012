"""An arm in MuJoCo with the flaws of a real one, behind the interface of a real driver.

It shares no dynamics with the learner. MuJoCo reads the robot's file itself, and integrates it.
"""

import math
from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from learning_control.arrays import Array, clip
from learning_control.errors import require
from learning_control.plants.mujoco_scene import (
    EMPTY_INERTIA,
    EMPTY_MASS,
    FORCE_SENSOR,
    GLASS,
    GLASS_HEIGHT,
    PAYLOAD,
    STEP,
    TABLE,
    TOOL,
    TORQUE_SENSOR,
    WRIST_SENSOR,
    CompiledScene,
    Scene,
)
from learning_control.plants.robot_model import ball_inertia

_RIG_MASS = 16.8  # kg, of the moving links of the reference rig's Panda
_RIG_PAYLOAD = 1.2  # kg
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
        coulomb: Friction in N m.
        viscous: Friction in N m s/rad.
        stiction: Coulomb friction at rest, as a multiple of that in motion.
        encoder_bits: Steps in a turn, as a power of two; 0 is exact.
        velocity_noise: A standard deviation in rad/s.
        effort_noise: A standard deviation in N m.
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
class DriveBehaviour:
    """What the drives do on their own, besides following a command.

    Attributes:
        carry_weight: They add the gravity torque of the file, and of the declared payload.
        declared_payload: The mass in kg that they have been told is at the tool.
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
    """A simulated arm that takes commands and reports states, as a driver does.

    Brakes hold it until the first command. Like a forward controller, it keeps the last one.

    Args:
        scene: The robot and its surroundings.
        flaws: How it differs from its file.
        drives: What its drives do on their own.
        seed: For the errors in its masses and the noise of its sensors.

    Attributes:
        names: The driven joints.
        reported_names: Those, and after them the other joints.
        limits: Those of the file.
        size: Its largest gravity torque, as a multiple of the reference rig's.
        mass: Of the moving links in the file, in kg.
        tool_link: The name of the link that has the tool.
        table_corners: Two opposite corners (2, 3) in m, if there is a table.
        time: Simulated seconds.
        delay: In s, from a command to its effect. It may be changed at any time.
        push: A force (3,) in N on the tool, in the world's frame. It may be changed too.
    """

    def __init__(
        self,
        scene: Scene,
        flaws: Flaws | None = None,
        drives: DriveBehaviour | None = None,
        seed: int = 0,
    ) -> None:
        self._mujoco = mujoco = require("mujoco", "simulating an arm")
        self._flaws = flaws or Flaws()
        self._drives = drives or DriveBehaviour()
        self._random = np.random.default_rng(seed)

        compiled = CompiledScene(mujoco, scene)
        self._model = model = compiled.model
        self._data = mujoco.MjData(model)
        self._data.qpos[:] = compiled.start
        self.names = compiled.names
        self.reported_names = compiled.names + compiled.other_names
        self.limits = compiled.limits
        self.size = compiled.size
        self.mass = compiled.mass
        self.tool_link: str = model.body(compiled.tool_body).name
        self.table_corners = compiled.table_corners

        # Where things are in MuJoCo's arrays. `_q` and `_v` are the driven joints in qpos and qvel.
        joints = [model.joint(name) for name in self.reported_names]
        self._reported_q = np.array([joint.qposadr[0] for joint in joints])
        self._reported_v = np.array([joint.dofadr[0] for joint in joints])
        self._q = self._reported_q[: len(self.names)]
        self._v = self._reported_v[: len(self.names)]
        self._trunk = compiled.trunk
        self._tool_site = model.site(TOOL).id
        self._payload_body = model.body(PAYLOAD).id

        # Drives that carry the weight know only the file, so they get a model without the flaws.
        self._nominal = compiled.copy_of_model()
        self._nominal_data = mujoco.MjData(self._nominal)
        self._weight = np.zeros(model.nv)
        self._set_payload_of(self._nominal, self._drives.declared_payload)
        self._add_mechanical_flaws()
        self._add_sensor_flaws()

        self.time = 0.0
        self.delay = self._flaws.delay
        self.push = np.zeros(3)
        self._on_the_way: deque[tuple[float, Array]] = deque()  # (time of arrival, command)
        self._command: Array | None = None
        self._torque = np.zeros(len(self.names))
        self.brake_at(self.position)

    @property
    def position(self) -> Array:
        """The true positions (joints,) of the driven joints, in rad or m."""
        return self._data.qpos[self._q]

    @property
    def velocity(self) -> Array:
        """Their true velocities (joints,), in rad/s or m/s."""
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
        wrench = np.zeros(6)  # in the contact's frame, whose first axis is the normal
        total = 0.0
        for contact in range(self._data.ncon):
            self._mujoco.mj_contactForce(self._model, self._data, contact, wrench)
            total += wrench[0]
        return total

    @property
    def glass(self) -> Array:
        """The middle of the glass's rim and of its foot, (2, 3) in m, if the scene has one."""
        body = self._data.body(GLASS)
        axis = body.xmat.reshape(3, 3)[:, 2]
        return np.array([body.xpos, body.xpos - GLASS_HEIGHT * axis])

    def wrist_wrench(self, noise: float) -> Array:
        """Read the sensor that holds the glass.

        Args:
            noise: The standard deviation of the force, in N.

        Returns:
            (2, 3): the force in N and the torque in N m on the sensor, in the axes of `tool_link`.
            They include the glass's weight.
        """
        on_glass = np.array(
            [self._data.sensor(name).data for name in (FORCE_SENSOR, TORQUE_SENSOR)]
        )
        return self._random.normal(-on_glass, [[noise], [noise * _SENSOR_LEVER]])

    def move_table(self, height: float) -> None:
        """Put the top of the scene's table at `height` in m."""
        assert self.table_corners is not None
        self.table_corners = self.table_corners + _UP * (height - self.table_corners[1, 2])
        table = self._model.body(TABLE).mocapid[0]
        self._data.mocap_pos[table] = self.table_corners.mean(axis=0)

    def set_payload(self, mass: float) -> None:
        """Carry `mass` kg at the tool."""
        self._set_payload_of(self._model, mass)

    def brake_at(self, position: Array, velocity: Array | float = 0.0) -> None:
        """Put the arm at `position`, as another controller would, until the next command."""
        self._command = None
        self._on_the_way.clear()
        self._data.qpos[self._q] = position
        self._data.qvel[:] = 0.0
        self._data.qvel[self._v] = velocity
        self._mujoco.mj_forward(self._model, self._data)
        self._torque = self._data.qfrc_bias[self._v]

    def take_over(self, other: "MujocoArm") -> None:
        """Go on from where `other` is, which lets a glass and a table come or go during a run.

        Args:
            other: An arm with the same file, joints, flaws and drives. This one takes its state,
                its pending commands, its payload and the errors in its masses.
        """
        own_links, other_links = self._links_and_payload(), other._links_and_payload()
        self._model.body_mass[own_links] = other._model.body_mass[other_links]
        self._model.body_inertia[own_links] = other._model.body_inertia[other_links]
        self._mujoco.mj_setConst(self._model, self._mujoco.MjData(self._model))

        self._data.qpos[self._reported_q] = other._data.qpos[other._reported_q]
        self._data.qvel[self._reported_v] = other._data.qvel[other._reported_v]
        self._mujoco.mj_forward(self._model, self._data)
        self.time = other.time
        self.delay = other.delay
        self.push = other.push
        self._on_the_way = other._on_the_way.copy()
        self._command = other._command
        self._torque = other._torque

    def command(self, values: Array) -> None:
        """Send (joints,) torques in N m, or positions in rad if the drives take those."""
        self._on_the_way.append((self.time + self.delay, values))

    def step(self) -> None:
        """Let a millisecond pass."""
        while self._on_the_way and self._on_the_way[0][0] <= self.time + STEP / 2:
            _, self._command = self._on_the_way.popleft()
        self.time += STEP
        if self._command is None:  # the brakes are on
            return
        velocity = self.velocity
        limit = self.limits.effort
        wanted = self._drive_torque(self._command, velocity)
        self._torque = clip(wanted, -limit, limit)
        self._data.qfrc_applied[self._v] = self._torque
        if self._flaws.stiction != 1:  # the Stribeck effect
            sticking = np.exp(velocity * velocity * (-1 / _STICTION_SPEED**2))
            self._model.dof_frictionloss[self._v] = self._coulomb + self._breakaway * sticking
        self._data.xfrc_applied[self._payload_body, :3] = self.push
        self._mujoco.mj_step(self._model, self._data)

    def measure(self) -> Array:
        """What the driver reports: (3, reported joints) of position, velocity and effort."""
        state = self._noise * self._random.standard_normal(self._noise.shape)
        position = self._data.qpos[self._reported_q]
        if self._encoder_step:
            position = np.rint(position / self._encoder_step) * self._encoder_step
        state[0] = position
        state[1] += self._data.qvel[self._reported_v]
        state[2, : len(self.names)] += self._torque
        state[2, : len(self.names)] /= self._drives.effort_scale
        return state

    def _drive_torque(self, command: Array, velocity: Array) -> Array:
        """The torque (joints,) that the drives make of a command, before their limits."""
        drives = self._drives
        torque = command
        if drives.servo_gains is not None:
            kp, kd = drives.servo_gains
            torque = kp * (command - self.position) - kd * velocity
        if drives.carry_weight:
            torque = torque + self._nominal_gravity()
        if self._cancels_friction:
            friction = (
                self._coulomb * np.tanh(velocity / _STICTION_SPEED) + self._viscous * velocity
            )
            torque = torque + drives.cancelled_friction * friction
        return torque

    def _nominal_gravity(self) -> Array:
        """The gravity torque (joints,) in this pose, as the drives believe it to be."""
        model, data = self._nominal, self._nominal_data
        data.qpos[:] = self._data.qpos
        self._mujoco.mj_kinematics(model, data)
        self._mujoco.mj_comPos(model, data)
        self._mujoco.mj_rne(model, data, 0, self._weight)
        return self._weight[self._v]

    def _add_mechanical_flaws(self) -> None:
        flaws = self._flaws
        model = self._model
        driven = self._v
        errors = self._random.uniform(0.5, 1.0, model.nbody) * flaws.mass_error
        factors = 1 + errors * self._random.choice([-1.0, 1.0], model.nbody)
        model.body_mass[:] *= factors
        model.body_inertia[:] *= factors[:, None]
        model.dof_armature[driven] += flaws.rotor_inertia
        model.dof_damping[driven] += flaws.viscous
        model.dof_frictionloss[driven] += flaws.coulomb
        self._coulomb = model.dof_frictionloss[driven]
        self._viscous = model.dof_damping[driven]
        self._breakaway = (flaws.stiction - 1) * self._coulomb
        self._cancels_friction = bool(np.any(self._drives.cancelled_friction))
        self._set_payload_of(model, flaws.payload)

    def _add_sensor_flaws(self) -> None:
        flaws = self._flaws
        self._encoder_step = math.tau / 2**flaws.encoder_bits if flaws.encoder_bits else 0.0
        self._noise = np.zeros((3, len(self.reported_names)))
        self._noise[1] = flaws.velocity_noise
        self._noise[2, : len(self.names)] = flaws.effort_noise

    def _set_payload_of(self, model: Any, mass: float) -> None:
        model.body_mass[self._payload_body] = max(mass, EMPTY_MASS)
        model.body_inertia[self._payload_body] = max(ball_inertia(mass), EMPTY_INERTIA)
        self._mujoco.mj_setConst(model, self._mujoco.MjData(model))

    def _links_and_payload(self) -> list[int]:
        """The ids of the bodies that it has with or without a glass and a table."""
        optional = (WRIST_SENSOR, GLASS, TABLE)
        bodies = map(self._model.body, range(self._model.nbody))
        return [body.id for body in bodies if body.name not in optional]


def typical_flaws(arm: MujocoArm) -> Flaws:
    """The flaws of the reference rig, scaled from its Panda to the size of `arm`.

    They fall evenly from the base to the tip, as the size of the drives does.
    """
    joints = len(arm.names)
    return Flaws(
        mass_error=0.1,
        payload=float(f"{_RIG_PAYLOAD * arm.mass / _RIG_MASS:.2g}"),
        rotor_inertia=arm.size * np.linspace(0.6, 0.2, joints),
        coulomb=arm.size * np.linspace(1.2, 0.35, joints),
        viscous=arm.size * np.linspace(1.0, 0.3, joints),
        stiction=1.4,
        encoder_bits=17,
        velocity_noise=0.01,
        effort_noise=arm.size * np.linspace(0.15, 0.04, joints),
        delay=0.002,
    )
