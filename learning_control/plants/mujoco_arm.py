"""An arm in MuJoCo with the flaws of a real one, behind the interface of a real driver.

It shares no dynamics with the learner. MuJoCo reads the robot's file itself, and integrates it.
"""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError, require
from learning_control.plants.limits import JointLimits
from learning_control.storage.atomic import PathLike

STEP = 0.001  # s
# What the reference rig's Panda weighs: its moving links in kg, and its largest gravity torque.
_RIG_MASS, _RIG_TORQUE = 16.8, 55.5
_STICTION_SPEED = 0.02  # rad/s, above which friction has fallen to its sliding value
_PAYLOAD_DENSITY = 1000.0  # kg/m³
# MuJoCo's friction, stops and locks are soft by default, so that a loaded joint would creep.
_STIFF_REFERENCE, _STIFF_IMPEDANCE = (2 * STEP, 1.0), (0.9999, 0.9999, 0.001, 0.5, 2.0)
_ARM_GEOM, _TABLE_GEOM = 1 << 20, 1 << 21  # collision bits that an MJCF's own geoms will not use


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


@dataclass(frozen=True)
class Scene:
    """The robot and what is round it.

    Attributes:
        file: A URDF or MJCF file.
        joints: The driven joints in order; by default all but those that follow another.
        home: Where they start, in rad; by default in the middle of their ranges.
        parked: Where other joints are locked, by name; by default at zero.
        table: The height in m of a table in front of the arm, if there is one.
    """

    file: PathLike
    joints: Sequence[str] = ()
    home: Sequence[float] = ()
    parked: Mapping[str, float] = field(default_factory=dict)
    table: float | None = None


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
        built = _Builder(mujoco, scene)
        self.names, self.reported_names = built.names, built.names + built.other_names
        self.limits, self.size, self.mass = built.limits, built.size, built.mass
        self.table_corners = built.table_corners
        self._model, self._data = built.model, mujoco.MjData(built.model)
        self._trunk, self._tool_body, self._tool_site = (
            built.trunk,
            built.tool_body,
            built.tool_site,
        )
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
        radius = (3 * mass / (4 * math.pi * _PAYLOAD_DENSITY)) ** (1 / 3)
        model.body_mass[self._payload_body] = max(mass, 1e-9)
        model.body_inertia[self._payload_body] = max(0.4 * mass * radius**2, 1e-12)
        self._mujoco.mj_setConst(model, self._mujoco.MjData(model))


def from_base_to_tip(base: float, tip: float, joints: int) -> Array:
    """(joints,) values that fall evenly along an arm, as the size of its drives does."""
    return np.linspace(base, tip, joints)


def typical_flaws(arm: MujocoArm) -> Flaws:
    """The flaws of the reference rig, scaled from its Panda to the size of `arm`."""
    joints = len(arm.names)
    perfect_sensors = Flaws(
        mass_error=0.1,
        payload=float(f"{1.2 * arm.mass / _RIG_MASS:.2g}"),
        rotor_inertia=arm.size * from_base_to_tip(0.6, 0.2, joints),
        coulomb=arm.size * from_base_to_tip(1.2, 0.35, joints),
        viscous=arm.size * from_base_to_tip(1.0, 0.3, joints),
        stiction=1.4,
        delay=0.002,
    )
    effort_noise = arm.size * from_base_to_tip(0.15, 0.04, joints)
    return replace(perfect_sensors, encoder_bits=17, velocity_noise=0.01, effort_noise=effort_noise)


class _Builder:
    """Reads a scene's file, and adds the tool, the locks on other joints and the table."""

    def __init__(self, mujoco: Any, scene: Scene) -> None:
        self._mujoco, self._scene = mujoco, scene
        try:
            self._spec = self._read(Path(scene.file))
            self.model = self._spec.compile()
            self._choose_joints()
            self._survey()
            self._add_tool_and_table()
            self._lock_other_joints()
            self.model = self._spec.compile()
        except InputError:
            raise
        except ValueError as error:
            cause = " ".join(str(error).split())
            raise InputError(f"{scene.file}: MuJoCo cannot load it ({cause}); mend it") from error
        self.tool_site = self.model.site("learning_control_tool").id
        self.payload_body = self.model.body("learning_control_payload").id
        self._stiffen()

    def copy_of_model(self) -> Any:
        return self._spec.compile()

    def _read(self, path: Path) -> Any:
        self._followers: dict[str, tuple[str, float, float]] = {}
        if _is_mjcf(path):
            spec = self._mujoco.MjSpec.from_file(str(path))
        else:
            from learning_control.plants.urdf import UrdfRobot
            from learning_control.plants.urdf_model import mimic_joints

            text = UrdfRobot(path).text  # plain URDF, without the meshes that may be missing
            self._followers = dict(mimic_joints(text))
            robot = ElementTree.fromstring(text)
            for parent in (robot, *robot.findall("joint")):
                parent[:] = [part for part in parent if part.tag not in ("mimic", "mujoco")]
            spec = self._mujoco.MjSpec.from_string(ElementTree.tostring(robot, "unicode"))
            spec.compiler.balanceinertia, spec.compiler.boundinertia = True, 1e-9
            spec.compiler.boundmass = 1e-6
        spec.compiler.fusestatic = False
        spec.option.timestep = STEP
        spec.option.integrator = self._mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        spec.option.disableflags |= self._mujoco.mjtDisableBit.mjDSBL_ACTUATION
        return spec

    def _choose_joints(self) -> None:
        model, kinds = self.model, self._mujoco.mjtJoint
        joints = [model.joint(index) for index in range(model.njnt)]
        one_axis = int(kinds.mjJNT_HINGE), int(kinds.mjJNT_SLIDE)
        moving = [joint.name for joint in joints if joint.type[0] in one_axis]
        coupled = model.eq_obj1id[model.eq_type == int(self._mujoco.mjtEq.mjEQ_JOINT)]
        self._coupled = {model.joint(index).name for index in coupled}
        leading = [name for name in moving if name not in {*self._followers, *self._coupled}]
        self.names = tuple(self._scene.joints or filter(None, leading))
        unknown = [name for name in (*self.names, *self._scene.parked) if name not in moving]
        if unknown or not self.names:
            raise InputError(
                f"{self._scene.file}: has no moving joint {', '.join(unknown)}; "
                f"use its names: {', '.join(moving)}"
            )
        self.other_names = tuple(name for name in moving if name and name not in self.names)

        ids = [model.joint(name).id for name in self.names]
        lower, upper = np.where(
            model.jnt_limited[ids], model.jnt_range[ids].T, [[-np.inf], [np.inf]]
        )
        effort = np.where(model.jnt_actfrclimited[ids], model.jnt_actfrcrange[ids, 1], np.inf)
        self.limits = JointLimits(lower, upper, np.full(len(ids), np.inf), effort)
        middle = np.nan_to_num(lower, neginf=0.0) / 2 + np.nan_to_num(upper, posinf=0.0) / 2
        if len(self._scene.home) not in (0, len(ids)):
            raise InputError(f"home has {len(self._scene.home)} values; give {len(ids)}")
        home = np.array(self._scene.home) if len(self._scene.home) else middle
        if np.any((home < lower) | (home > upper)):
            raise InputError("home is outside the joints' limits; give a pose within them")
        self._ids, self._middle = ids, middle
        self.start = self._configuration(home)

    def _configuration(self, driven: Array) -> Array:
        angles = {**self._scene.parked, **dict(zip(self.names, driven.tolist(), strict=True))}
        for name, (leader, multiplier, offset) in self._followers.items():
            angles.setdefault(name, multiplier * angles.get(leader, 0.0) + offset)
        qpos = np.array(self.model.qpos0)
        for name, angle in angles.items():
            qpos[self.model.joint(name).qposadr[0]] = angle
        return qpos

    def _survey(self) -> None:
        """Find the chain from the base to the tool, and how large and heavy the arm is."""
        model, data = self.model, self._mujoco.MjData(self.model)
        owner = {int(model.jnt_bodyid[joint]): joint for joint in self._ids}

        def driven_above(body: int) -> list[int]:
            above = driven_above(int(model.body_parentid[body])) if body else []
            return [*above, owner[body]] if body in owner else above

        chains = [driven_above(body) for body in range(model.nbody)]
        self.trunk = min(filter(None, chains), key=len)
        while len(longer := {(*c,) for c in chains if c[:-1] == self.trunk}) == 1:
            self.trunk = list(longer.pop())

        room = np.minimum(self.limits.upper - self._middle, np.pi)
        heaviest = 0.0
        for spread in np.random.default_rng(0).uniform(-1, 1, (200, len(room))):
            data.qpos[:] = self._configuration(self._middle + room * spread)
            self._mujoco.mj_forward(model, data)
            heaviest = max(heaviest, np.abs(data.qfrc_bias[model.jnt_dofadr[self._ids]]).max())
        self.mass = float(sum(model.body_mass[b] for b in range(model.nbody) if chains[b]))

        data.qpos[:] = self.start
        self._mujoco.mj_forward(model, data)
        wrist = data.xanchor[self.trunk[-1]]
        ends = [body for body in range(model.nbody) if chains[body] == self.trunk]
        self.tool_body = max(ends, key=lambda body: np.linalg.norm(data.xpos[body] - wrist))
        is_at_wrist = np.allclose(data.xpos[self.tool_body], wrist)
        self._tool_offset = 2 * model.body_ipos[self.tool_body] * is_at_wrist
        turned = data.xmat[self.tool_body].reshape(3, 3) @ self._tool_offset
        self._points = np.vstack([data.xanchor[self.trunk], data.xpos[self.tool_body] + turned])
        self._reach = float(np.linalg.norm(np.diff(self._points, axis=0), axis=1).sum())
        self._data = data
        # An arm that gravity does not load, such as a SCARA, is sized by its mass and reach.
        torque = max(heaviest, 0.1 * 9.81 * self.mass * self._reach)
        self.size = float(f"{torque / _RIG_TORQUE:.2g}")

    def _add_tool_and_table(self) -> None:
        spec, geometry = self._spec, self._mujoco.mjtGeom
        bodies = list(spec.bodies)
        tool = bodies[self.tool_body]
        tool.add_site(name="learning_control_tool", pos=self._tool_offset)
        payload = tool.add_body(name="learning_control_payload", pos=self._tool_offset)
        payload.explicitinertial, payload.mass, payload.inertia = True, 1e-9, [1e-12] * 3
        payload.ipos = [0.0, 0.0, 0.0]
        self.table_corners: Array | None = None
        if self._scene.table is None:
            return
        reach, top = self._reach, self._scene.table
        self.table_corners = np.array(
            [[0.2 * reach, -0.6 * reach, top - 0.1 * reach], [reach, 0.6 * reach, top]]
        )
        low, high = self.table_corners
        spec.worldbody.add_geom(
            type=geometry.mjGEOM_BOX,
            pos=(low + high) / 2,
            size=(high - low) / 2,
            contype=_TABLE_GEOM,
            conaffinity=_ARM_GEOM,
        )
        # Each link touches the table as a thin capsule from its joint to the next.
        for joint, ends in zip(
            self.trunk, np.stack([self._points[:-1], self._points[1:]], 1), strict=True
        ):
            body = int(self.model.jnt_bodyid[joint])
            local = (ends - self._data.xpos[body]) @ self._data.xmat[body].reshape(3, 3)
            if np.linalg.norm(ends[1] - ends[0]) > 1e-4:
                bodies[body].add_geom(
                    type=geometry.mjGEOM_CAPSULE,
                    fromto=local.ravel(),
                    size=[0.01 * reach, 0, 0],
                    density=0,
                    contype=_ARM_GEOM,
                    conaffinity=0,
                )

    def _lock_other_joints(self) -> None:
        for name in set(self.other_names) - self._coupled:
            leader, multiplier, offset = self._followers.get(name, ("", 0.0, 0.0))
            if leader not in self.names:
                leader, multiplier = "", 0.0
                offset = self.start[self.model.joint(name).qposadr[0]]
            lock = self._spec.add_equality(type=self._mujoco.mjtEq.mjEQ_JOINT)
            lock.objtype, lock.name1, lock.name2 = self._mujoco.mjtObj.mjOBJ_JOINT, name, leader
            lock.data[:5] = offset, multiplier, 0.0, 0.0, 0.0
            lock.solref, lock.solimp = _STIFF_REFERENCE, _STIFF_IMPEDANCE
            # A lock at zero must not fight a stop that the file puts elsewhere.
            self._spec.joint(name).limited = self._mujoco.mjtLimited.mjLIMITED_FALSE

    def _stiffen(self) -> None:
        model = self.model
        model.dof_solref[:], model.dof_solimp[:] = _STIFF_REFERENCE, _STIFF_IMPEDANCE
        model.jnt_solref[:] = 5 * STEP, 1.0


def _is_mjcf(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return b"<mujoco" in (head := file.read(4096)) and b"<robot" not in head
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from error
