"""A robot's URDF or MJCF file and its surroundings, as a MuJoCo model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.plants.limits import JointLimits
from learning_control.plants.pendulum import GRAVITY
from learning_control.plants.urdf import UrdfRobot
from learning_control.plants.urdf_model import Mimic, mimic_joints
from learning_control.storage.atomic import PathLike

STEP = 0.001  # s, as in the torque loop of a real arm

# The glass, which hangs from the tool.
GLASS_RADIUS = 0.03  # m
GLASS_HEIGHT = 0.08  # m
GLASS_MASS = 0.1  # kg

# The names of what is added to the robot. The prefix keeps them apart from the file's own.
TOOL = "learning_control_tool"
PAYLOAD = "learning_control_payload"
TABLE = "learning_control_table"
GLASS = "learning_control_glass"
WRIST_SENSOR = "learning_control_sensor"
FORCE_SENSOR = "learning_control_force"
TORQUE_SENSOR = "learning_control_torque"

# MuJoCo refuses a body without mass, so an absent payload has these.
EMPTY_MASS = 1e-9  # kg
EMPTY_INERTIA = 1e-12  # kg m²

# MuJoCo's friction, stops and locks are soft by default, so that a loaded joint would creep. Its
# solref is a time constant, which must be two steps or more, and a damping ratio. The first two
# values of its solimp are the constraint's impedance, which must stay below 1.
_STIFF_SOLREF = (2 * STEP, 1.0)
_STIFF_SOLIMP = (0.9999, 0.9999, 0.001, 0.5, 2.0)
_STOP_SOLREF = (5 * STEP, 1.0)

# Collision bits that an MJCF's own geoms will not use.
_ARM_GEOM = 1 << 20
_TABLE_GEOM = 1 << 21

_RIG_TORQUE = 55.5  # N m: the largest gravity torque of the reference rig's Panda
_SURVEYED_POSES = 200  # random ones, among which an arm's largest gravity torque is taken
_LEAST_LEVER = 0.1  # of the reach; sizes an arm that gravity does not load, such as a SCARA

# In shares of the arm's reach. The table lies along x, clear of the base.
_TABLE_NEAR_EDGE = 0.2
_TABLE_HALF_WIDTH = 0.6
_TABLE_THICKNESS = 0.1
_LINK_RADIUS = 0.01  # thin, so that a link touches the table about where the skeleton does
_SHORTEST_LINK = 1e-4  # m; MuJoCo refuses a capsule without length


@dataclass(frozen=True)
class Scene:
    """The robot and its surroundings.

    Attributes:
        file: A URDF or MJCF file.
        joints: The driven joints in order; by default all but those that follow another.
        home: Where they start, in rad; by default in the middle of their ranges.
        parked: Where other joints are locked, by name; by default at zero.
        table: The height in m of a table in front of the arm, if there is one.
        glass: Whether the tool holds a glass, upright at home, through a force sensor.
        grip_stiffness: How the grip gives along the glass, in N/m; 0 is rigid.
    """

    file: PathLike
    joints: Sequence[str] = ()
    home: Sequence[float] = ()
    parked: Mapping[str, float] = field(default_factory=dict)
    table: float | None = None
    glass: bool = False
    grip_stiffness: float = 20_000.0


class CompiledScene:
    """Reads a scene's file, and adds the tool, the locks on other joints and the table.

    Args:
        mujoco: The module, which is optional and so is imported by the caller.
        scene: What to build.

    Attributes:
        model: MuJoCo's MjModel.
        start: Its first qpos.
        names: The driven joints.
        other_names: The joints that are locked, or that follow another.
        limits: Those of the driven joints.
        trunk: The ids of the driven joints that lead from the base to the tool.
        tool_body: The id of the link that has the tool.
        mass: Of the moving links, in kg.
        size: The largest gravity torque, as a multiple of the reference rig's.
        table_corners: Two opposite corners (2, 3) in m, if there is a table.

    Raises:
        InputError: MuJoCo cannot load the file, or the scene does not fit its joints.
    """

    def __init__(self, mujoco: Any, scene: Scene) -> None:
        self._mujoco = mujoco
        self._scene = scene
        self._mimics: dict[str, Mimic] = {}
        self.table_corners: Array | None = None
        try:
            # The robot is compiled alone first, since what is added depends on its geometry.
            self._spec = self._read(Path(scene.file))
            self.model = self._spec.compile()
            self._choose_joints()
            self._choose_home()
            self._measure_arm()
            self._add_tool()
            if scene.glass:
                self._add_glass()
            if scene.table is not None:
                self._add_table(scene.table)
            self._lock_other_joints()
            self.model = self._spec.compile()
        except InputError:
            raise
        except ValueError as error:
            cause = " ".join(str(error).split())
            raise InputError(f"{scene.file}: MuJoCo cannot load it ({cause}); mend it") from error
        self.start = self._configuration(self._home)  # again, as a grip adds a joint
        self.model.dof_solref[:] = _STIFF_SOLREF
        self.model.dof_solimp[:] = _STIFF_SOLIMP
        self.model.jnt_solref[:] = _STOP_SOLREF

    def copy_of_model(self) -> Any:
        """Another MjModel of the scene, which shares nothing with `model`."""
        return self._spec.compile()

    def _read(self, path: Path) -> Any:
        """The file as an MjSpec. Its own actuators are off, since torques are applied directly."""
        if _is_mjcf(path):
            spec = self._mujoco.MjSpec.from_file(str(path))
        else:
            text = UrdfRobot(path).text  # plain URDF, without the meshes that may be missing
            self._mimics = mimic_joints(text)
            robot = ElementTree.fromstring(text)
            for parent in (robot, *robot.findall("joint")):
                parent[:] = [part for part in parent if part.tag not in ("mimic", "mujoco")]
            spec = self._mujoco.MjSpec.from_string(ElementTree.tostring(robot, "unicode"))
            # URDFs often have links without mass, or with impossible inertias.
            spec.compiler.balanceinertia = True
            spec.compiler.boundinertia = 1e-9
            spec.compiler.boundmass = 1e-6
        spec.compiler.fusestatic = False
        spec.option.timestep = STEP
        spec.option.integrator = self._mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        spec.option.disableflags |= self._mujoco.mjtDisableBit.mjDSBL_ACTUATION
        return spec

    def _choose_joints(self) -> None:
        model = self.model
        kinds = self._mujoco.mjtJoint
        joints = [model.joint(index) for index in range(model.njnt)]
        one_axis = int(kinds.mjJNT_HINGE), int(kinds.mjJNT_SLIDE)
        moving = [joint.name for joint in joints if joint.type[0] in one_axis]
        coupled = model.eq_obj1id[model.eq_type == int(self._mujoco.mjtEq.mjEQ_JOINT)]
        self._coupled = {model.joint(index).name for index in coupled}
        following = {*self._mimics, *self._coupled}
        leading = [name for name in moving if name and name not in following]
        self.names = tuple(self._scene.joints or leading)
        unknown = [name for name in (*self.names, *self._scene.parked) if name not in moving]
        if unknown or not self.names:
            raise InputError(
                f"{self._scene.file}: has no moving joint {', '.join(unknown)}; "
                f"use its names: {', '.join(moving)}"
            )
        self.other_names = tuple(name for name in moving if name and name not in self.names)

        self._ids = ids = [model.joint(name).id for name in self.names]
        self.limits = JointLimits(
            lower=np.where(model.jnt_limited[ids], model.jnt_range[ids, 0], -np.inf),
            upper=np.where(model.jnt_limited[ids], model.jnt_range[ids, 1], np.inf),
            velocity=np.full(len(ids), np.inf),
            effort=np.where(model.jnt_actfrclimited[ids], model.jnt_actfrcrange[ids, 1], np.inf),
        )

    def _choose_home(self) -> None:
        given = self._scene.home
        if len(given) not in (0, len(self.names)):
            raise InputError(f"home has {len(given)} values; give {len(self.names)}")
        self._home = np.array(given) if len(given) else self.limits.middle
        if np.any((self._home < self.limits.lower) | (self._home > self.limits.upper)):
            raise InputError("home is outside the joints' limits; give a pose within them")
        self.start = self._configuration(self._home)

    def _configuration(self, driven: Array) -> Array:
        """MuJoCo's qpos, with the driven joints at `driven` and the others where they belong."""
        angles = {**self._scene.parked, **dict(zip(self.names, driven.tolist(), strict=True))}
        for name, (leader, multiplier, offset) in self._mimics.items():
            angles.setdefault(name, multiplier * angles.get(leader, 0.0) + offset)
        qpos = np.array(self.model.qpos0)
        for name, angle in angles.items():
            qpos[self.model.joint(name).qposadr[0]] = angle
        return qpos

    def _measure_arm(self) -> None:
        """Find the chain from the base to the tool, and how large and heavy the arm is."""
        model = self.model
        chains = self._driven_chains()
        self.trunk = _trunk(chains)
        self.mass = float(sum(model.body_mass[body] for body, chain in enumerate(chains) if chain))

        self._at_home = data = self._mujoco.MjData(model)
        data.qpos[:] = self.start
        self._mujoco.mj_forward(model, data)
        # The tool is at the farthest link beyond the wrist, or else at the far end of the wrist's.
        wrist = data.xanchor[self.trunk[-1]]
        ends = [body for body, chain in enumerate(chains) if chain == self.trunk]
        self.tool_body = max(ends, key=lambda body: np.linalg.norm(data.xpos[body] - wrist))
        self._tool_offset = np.zeros(3)
        if np.allclose(data.xpos[self.tool_body], wrist):
            self._tool_offset = 2 * model.body_ipos[self.tool_body]
        tool = (
            data.xpos[self.tool_body] + data.xmat[self.tool_body].reshape(3, 3) @ self._tool_offset
        )
        self._skeleton = np.vstack([data.xanchor[self.trunk], tool])
        self._reach = float(np.linalg.norm(np.diff(self._skeleton, axis=0), axis=1).sum())

        least_torque = _LEAST_LEVER * GRAVITY * self.mass * self._reach
        torque = max(self._largest_gravity_torque(), least_torque)
        self.size = float(f"{torque / _RIG_TORQUE:.2g}")

    def _driven_chains(self) -> list[list[int]]:
        """For each body, the ids of the driven joints that move it, from the base outward."""
        joint_of_body = {int(self.model.jnt_bodyid[joint]): joint for joint in self._ids}
        chains: list[list[int]] = [[]]  # the world's; MuJoCo numbers a body after its parent
        for body in range(1, self.model.nbody):
            above = chains[self.model.body_parentid[body]]
            chains.append([*above, joint_of_body[body]] if body in joint_of_body else above)
        return chains

    def _largest_gravity_torque(self) -> float:
        model = self.model
        data = self._mujoco.MjData(model)
        room = np.minimum(self.limits.upper - self.limits.middle, np.pi)
        largest = 0.0
        for spread in np.random.default_rng(0).uniform(-1, 1, (_SURVEYED_POSES, len(room))):
            data.qpos[:] = self._configuration(self.limits.middle + room * spread)
            self._mujoco.mj_forward(model, data)
            largest = max(largest, np.abs(data.qfrc_bias[model.jnt_dofadr[self._ids]]).max())
        return largest

    def _add_tool(self) -> None:
        """Add a site at the tool, and a body there that can be given a payload's mass."""
        self._bodies = list(self._spec.bodies)  # by the ids that they have before any is added
        link = self._bodies[self.tool_body]
        link.add_site(name=TOOL, pos=self._tool_offset)
        payload = link.add_body(name=PAYLOAD, pos=self._tool_offset)
        payload.explicitinertial = True
        payload.mass = EMPTY_MASS
        payload.inertia = [EMPTY_INERTIA] * 3
        payload.ipos = [0.0, 0.0, 0.0]

    def _add_table(self, height: float) -> None:
        reach = self._reach
        low = [
            _TABLE_NEAR_EDGE * reach,
            -_TABLE_HALF_WIDTH * reach,
            height - _TABLE_THICKNESS * reach,
        ]
        high = [reach, _TABLE_HALF_WIDTH * reach, height]
        self.table_corners = corners = np.array([low, high])
        table = self._spec.worldbody.add_body(name=TABLE, pos=corners.mean(axis=0))
        table.mocap = True  # so that it can be moved
        table.add_geom(
            type=self._mujoco.mjtGeom.mjGEOM_BOX,
            size=np.ptp(corners, axis=0) / 2,
            contype=_TABLE_GEOM,
            conaffinity=_ARM_GEOM,
        )
        # Each link touches the table as a thin capsule from its joint to the next.
        for index, joint in enumerate(self.trunk):
            ends = self._skeleton[index : index + 2]
            body = int(self.model.jnt_bodyid[joint])
            in_link = (ends - self._at_home.xpos[body]) @ self._at_home.xmat[body].reshape(3, 3)
            if np.linalg.norm(ends[1] - ends[0]) > _SHORTEST_LINK:
                self._bodies[body].add_geom(
                    type=self._mujoco.mjtGeom.mjGEOM_CAPSULE,
                    fromto=in_link.ravel(),
                    size=[_LINK_RADIUS * reach, 0, 0],
                    density=0,
                    contype=_ARM_GEOM,
                    conaffinity=0,
                )

    def _add_glass(self) -> None:
        # The conjugate of the link's quaternion undoes its rotation at home.
        upright = self._at_home.xquat[self.tool_body] * [1, -1, -1, -1]
        sensor = self._bodies[self.tool_body].add_body(name=WRIST_SENSOR, pos=self._tool_offset)
        sensor.add_site(name=WRIST_SENSOR)
        glass = sensor.add_body(name=GLASS, quat=upright)
        if stiffness := self._scene.grip_stiffness:
            grip = glass.add_joint(type=self._mujoco.mjtJoint.mjJNT_SLIDE, axis=[0, 0, 1])
            grip.stiffness[0] = stiffness
            grip.damping[0] = 2 * (stiffness * GLASS_MASS) ** 0.5  # critical, for the glass alone
        glass.add_geom(
            type=self._mujoco.mjtGeom.mjGEOM_CYLINDER,
            size=[GLASS_RADIUS, GLASS_HEIGHT / 2, 0],
            pos=[0, 0, -GLASS_HEIGHT / 2],
            mass=GLASS_MASS,
            contype=_ARM_GEOM,
            conaffinity=0,
        )
        kinds = self._mujoco.mjtSensor
        for name, kind in (
            (FORCE_SENSOR, kinds.mjSENS_FORCE),
            (TORQUE_SENSOR, kinds.mjSENS_TORQUE),
        ):
            self._spec.add_sensor(
                name=name, type=kind, objtype=self._mujoco.mjtObj.mjOBJ_SITE, objname=WRIST_SENSOR
            )

    def _lock_other_joints(self) -> None:
        """Tie each joint that is not driven to its driven leader, or else to where it starts."""
        for name in self.other_names:
            if name in self._coupled:
                continue
            mimic = self._mimics.get(name)
            if mimic is None or mimic.leader not in self.names:
                start = self.start[self.model.joint(name).qposadr[0]]
                mimic = Mimic(leader="", multiplier=0.0, offset=start)
            lock = self._spec.add_equality(type=self._mujoco.mjtEq.mjEQ_JOINT)
            lock.objtype = self._mujoco.mjtObj.mjOBJ_JOINT
            lock.name1 = name
            lock.name2 = mimic.leader
            # The coefficients of a quartic in the leader's position.
            lock.data[:5] = mimic.offset, mimic.multiplier, 0.0, 0.0, 0.0
            lock.solref = _STIFF_SOLREF
            lock.solimp = _STIFF_SOLIMP
            # A lock at zero must not fight a stop that the file puts elsewhere.
            self._spec.joint(name).limited = self._mujoco.mjtLimited.mjLIMITED_FALSE


def _trunk(chains: list[list[int]]) -> list[int]:
    """The longest of `chains` that is reached from the first joint without passing a branch."""
    trunk = min((chain for chain in chains if chain), key=len)
    while True:
        next_joints = {chain[-1] for chain in chains if chain[:-1] == trunk}
        if len(next_joints) != 1:
            return trunk
        trunk = [*trunk, next_joints.pop()]


def _is_mjcf(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            head = file.read(4096)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from error
    return b"<mujoco" in head and b"<robot" not in head  # a URDF may have a <mujoco> element
