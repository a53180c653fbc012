"""A robot's URDF or MJCF file, and what is round it, as a MuJoCo model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.plants.limits import JointLimits
from learning_control.plants.urdf import UrdfRobot
from learning_control.plants.urdf_model import mimic_joints
from learning_control.storage.atomic import PathLike

STEP = 0.001  # s
_RIG_TORQUE = 55.5  # N m: the largest gravity torque of the reference rig's Panda
# MuJoCo's friction, stops and locks are soft by default, so that a loaded joint would creep.
_STIFF_REFERENCE, _STIFF_IMPEDANCE = (2 * STEP, 1.0), (0.9999, 0.9999, 0.001, 0.5, 2.0)
_ARM_GEOM, _TABLE_GEOM = 1 << 20, 1 << 21  # collision bits that an MJCF's own geoms will not use

GLASS_RADIUS, GLASS_HEIGHT, GLASS_MASS = 0.03, 0.08, 0.1  # m, m and kg; it hangs from the tool


@dataclass(frozen=True)
class Scene:
    """The robot and what is round it.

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

    Attributes:
        model: MuJoCo's MjModel, and `start` its first qpos.
        names, other_names: The driven joints, and the rest.
        trunk: The ids of the driven joints that lead from the base to the tool.
        mass: Of the moving links, in kg.
        size: The largest gravity torque, as a multiple of the reference rig's.
        table_corners: Two opposite corners (2, 3) in m, if there is a table.
    """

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
        self.start = self._configuration(self._home)  # again, as a grip adds a joint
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
        middle = self.limits.middle
        if len(self._scene.home) not in (0, len(ids)):
            raise InputError(f"home has {len(self._scene.home)} values; give {len(ids)}")
        home = np.array(self._scene.home) if len(self._scene.home) else middle
        if np.any((home < lower) | (home > upper)):
            raise InputError("home is outside the joints' limits; give a pose within them")
        self._ids, self._home = ids, home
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

        room = np.minimum(self.limits.upper - self.limits.middle, np.pi)
        heaviest = 0.0
        for spread in np.random.default_rng(0).uniform(-1, 1, (200, len(room))):
            data.qpos[:] = self._configuration(self.limits.middle + room * spread)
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
        if self._scene.glass:
            self._add_glass(tool)
        self.table_corners: Array | None = None
        if self._scene.table is None:
            return
        reach, top = self._reach, self._scene.table
        self.table_corners = np.array(
            [[0.2 * reach, -0.6 * reach, top - 0.1 * reach], [reach, 0.6 * reach, top]]
        )
        low, high = self.table_corners
        table = spec.worldbody.add_body(name="learning_control_table", pos=(low + high) / 2)
        table.mocap = True  # so that it can be moved
        table.add_geom(
            type=geometry.mjGEOM_BOX,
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

    def _add_glass(self, tool: Any) -> None:
        upright = self._data.xquat[self.tool_body] * [1, -1, -1, -1]
        sensor = tool.add_body(name="learning_control_sensor", pos=self._tool_offset)
        sensor.add_site(name="learning_control_sensor")
        glass = sensor.add_body(name="learning_control_glass", quat=upright)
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
        for name, kind in (("force", "mjSENS_FORCE"), ("torque", "mjSENS_TORQUE")):
            self._spec.add_sensor(
                name=f"learning_control_{name}",
                type=getattr(self._mujoco.mjtSensor, kind),
                objtype=self._mujoco.mjtObj.mjOBJ_SITE,
                objname="learning_control_sensor",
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
