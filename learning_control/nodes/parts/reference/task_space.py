"""The settings by which a primitive is played on a URDF arm, and given a contact."""

import math
from typing import Any

import numpy as np
from geometry_msgs.msg import PointStamped, WrenchStamped

from learning_control.arrays import Array
from learning_control.control.reference.differential_ik import DifferentialIk
from learning_control.errors import InputError
from learning_control.nodes.parts.robot import LimitSettings, Robot
from learning_control.nodes.runtime.declarations import Part
from learning_control.nodes.runtime.markers import FRAME
from learning_control.nodes.runtime.messages import vector
from learning_control.nodes.runtime.settings import NUMBERS, Setting
from learning_control.nodes.runtime.streams import STALE
from learning_control.nodes.runtime.topics import Input
from learning_control.plants.collision import CollisionModel, boxes_from
from learning_control.plants.kinematics import ToolKinematics
from learning_control.plants.urdf_model import UrdfModel
from learning_control.primitives import Contact, PoseDMP
from learning_control.primitives.arm_playback import ArmPlayback
from learning_control.primitives.coordinates import JointSpace, ToolSpace
from learning_control.primitives.examples import placing_from
from learning_control.primitives.follower import SMOOTHED_STEPS, Follower
from learning_control.primitives.predictive_control import PERIOD
from learning_control.primitives.teaching import AnyPrimitive, as_pose
from learning_control.storage.resources import find_file

OBSERVER_TOPIC = "external_wrench"
_CAMERA_NOISE = 0.002  # m: a smaller change of height would only break off trial after trial
_TARE_SMOOTHING = 0.1  # the share of each reading, at 100 Hz, that enters a sensor's zero


class TaskSpace(Part):
    """Builds the playback of a URDF arm."""

    tool_frame = Setting("", "The link that a pose moves; else the taught one, or the tip.")
    home = Setting(NUMBERS, "The joints in rad from which the example `place` starts.")
    acceleration_limit = Setting(8.0, "Of a URDF arm's joints, in rad/s².", limits=(0.1, 100))
    torque_rate_limit = Setting(NUMBERS, "In N m/s; it may lower that.", limits=(1e-6, 1e9))
    floor = Setting(NUMBERS, "The height in m that the links stay above; by default none.")
    boxes = Setting(NUMBERS, "What they keep clear of: x, y, z of two opposite corners of each.")

    def __init__(self, node: Any, robot: Robot, limits: LimitSettings) -> None:
        super().__init__(node)
        assert isinstance(robot.model, UrdfModel)
        self._robot, self._model, self._limits = robot, robot.model, limits.joints

    def placing(self) -> PoseDMP:
        """The example `place`."""
        tool = ToolKinematics(self._model, self.tool_frame)
        return placing_from(tool, self._robot.per_joint("home"))

    def playback(self, primitive: AnyPrimitive, contact: Contact | None) -> ArmPlayback:
        robot, model, boxes = self._robot, self._model, boxes_from(self.boxes)
        floor = self.floor[0] if self.floor else None
        collisions = CollisionModel(find_file(robot.urdf), model, boxes, floor)
        taught_frame = primitive.frame if isinstance(primitive, PoseDMP) else ""
        self.tool = ToolKinematics(model, self.tool_frame or taught_frame)
        tool_space = ToolSpace(self.tool, self._limits, collisions.length)
        if contact:
            primitive = as_pose(primitive, self.tool)
        space: JointSpace | ToolSpace = tool_space
        if not isinstance(primitive, PoseDMP):
            space = JointSpace(primitive.names, robot.names, self._limits)
        elif len(primitive.names) < 7:
            raise InputError("it has an orientation but no position; teach x, y and z too")
        period = max(round(PERIOD / robot.dt), 1) * robot.dt
        # Turning from full acceleration to full braking must not pass the limit on torque rate.
        inertia = np.max([np.diag(model.inertia(q)) for q in model.poses], axis=0).clip(1e-9)
        rate = robot.per_joint("torque_rate_limit", math.inf)
        acceleration = min(
            self.acceleration_limit, (rate / inertia).min() * SMOOTHED_STEPS * period / 2
        )
        carried = bool(robot.carries_weight)
        ik = DifferentialIk(model, self._limits, period, acceleration, carried, collisions)
        return ArmPlayback(primitive, space, Follower(ik, tool_space, robot.dt), contact, boxes)


class ContactSensing(Part):
    """The surface on which a primitive is to end, and the force with which the arm meets it."""

    contact_force = Setting(0.0, "To end with on a surface, in N; 0 is none.", limits=(0, 200))
    contact_normal = Setting((0.0, 0.0, 1.0), "Out of that surface, in the URDF's root link.")
    contact_speed = Setting(
        Contact.approach_speed or 0.0, "Toward it in a first trial, in m/s.", limits=(0.001, 0.1)
    )
    contact_range = Setting(
        Contact.uncertainty, "How far before the taught end it may be, in m.", limits=(0, 2)
    )
    force_topic = Setting(OBSERVER_TOPIC, "The observer's, or a wrist sensor's.")

    wrenches = Input(WrenchStamped, "{force_topic}", "The force on the tool.", on_demand=True)
    tables = Input(PointStamped, "table", "A point of the surface, if a camera sees it.")

    def __init__(self, node: Any, robot: Robot) -> None:
        super().__init__(node)
        self.contact: Contact | None = None
        self._model, self._heard_at, self._zero = robot.model, 0, math.nan
        self._sensors: dict[str, ToolKinematics] = {}
        if not self.contact_force:
            return
        if not isinstance(robot.model, UrdfModel):
            raise InputError("a contact needs an arm; give its urdf")
        if len(self.contact_normal) != 3 or not any(self.contact_normal):
            raise InputError("contact_normal needs three values that are not all zero")
        self._normal = np.array(self.contact_normal) / np.linalg.norm(self.contact_normal)
        self.contact = Contact(
            self._normal,
            self.contact_force,
            approach_speed=self.contact_speed,
            uncertainty=self.contact_range,
            is_observed=self.force_topic == OBSERVER_TOPIC,
        )
        self._inbox = ContactSensing.wrenches.open(node, node.host)

    def is_fresh(self, now: int) -> bool:
        """Whether there is a force to play by, if one is needed."""
        return self.contact is None or abs(now - self._heard_at) < STALE

    def read(self, now: int, playback: ArmPlayback) -> None:
        """Give `playback` the newest force and height. Call it at 100 Hz."""
        for message in self.tables.take()[-1:]:
            height = float(vector(message.point) @ self._normal)
            is_new = playback.surface is None or abs(height - playback.surface) > _CAMERA_NOISE
            if is_new and math.isfinite(height):
                playback.surface = height
        if not (messages := self._inbox.take()):
            return
        try:
            normal = self._normal_in(messages[-1].header.frame_id, playback.position)
        except InputError as error:
            self.node.health.warn("force", f"{self.force_topic} has an {error}", error=True)
            return
        force = float(np.mean([vector(message.wrench.force) for message in messages], 0) @ normal)
        if not math.isfinite(force):
            return
        # A sensor reads the weight of what it holds, so it is zeroed before each trial. The
        # observer's error changes with the motion, so a trial takes that just before it touches.
        if self.force_topic == OBSERVER_TOPIC:
            self._zero = 0.0
        elif math.isnan(self._zero):
            self._zero = force
        elif not (playback.practice and playback.practice.trial):
            self._zero += _TARE_SMOOTHING * (force - self._zero)
        playback.force, self._heard_at = force - self._zero, now

    def _normal_in(self, frame: str, q: Array) -> Array:
        if frame in ("", FRAME):
            return self._normal
        if frame not in self._sensors:
            assert isinstance(self._model, UrdfModel)
            self._sensors[frame] = ToolKinematics(self._model, frame)
        self._sensors[frame].update(q)
        return self._normal @ self._sensors[frame].rotation
