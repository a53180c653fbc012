"""A simulated arm behind the topics of a ros2_control driver."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import Point, PointStamped, WrenchStamped
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.nodes.parts.feedback.arm_link import COMMAND_TYPES
from learning_control.nodes.parts.robot import per_joint
from learning_control.nodes.runtime.background import Background
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.messages import (
    PLOT_PERIOD,
    JointWriter,
    Throttle,
    set_stamp,
    vector,
)
from learning_control.nodes.runtime.node import DrawingNode
from learning_control.nodes.runtime.settings import NAMES, NUMBERS, Setting
from learning_control.nodes.runtime.streams import JointStream
from learning_control.nodes.runtime.topics import Input, Output
from learning_control.plants.example_robots import typical_gains
from learning_control.plants.hand import Hand
from learning_control.plants.mujoco_arm import DriveBehaviour, Flaws, MujocoArm, typical_flaws
from learning_control.plants.mujoco_scene import GLASS_HEIGHT, GLASS_RADIUS, STEP, Scene
from learning_control.plots.shapes import BLUE, GREY, VERMILION, Shape
from learning_control.storage.resources import find_file

_MAX_PAYLOAD = 20.0  # kg
# A servo's own loop is this many times as stiff as one that suits torque control over a network.
_SERVO_STIFFNESS = 5.0
_TABLE_CLEARANCE = 0.02  # m between the tool and a table that is moved, for the tracking error
_TABLE_DROP = 0.1  # m below the glass at home: 5 cm above where the example `place` was taught
_OUT_OF_THE_WAY = -10.0  # m, the height at which a new table waits until the tool is clear
_FARTHEST_HAND = 1000.0  # m; a place beyond that was not given in m

_ARROW_LENGTH = 0.005  # m for each N of a push
_ARROW_WIDTH = 0.01  # m
_TOOL_DIAMETER = 0.03  # m, on a Panda


class MujocoDriver(DrawingNode):
    """Simulates any URDF or MJCF arm in MuJoCo, with the flaws of a real one. Brakes hold it until
    the first command, and it keeps the last one for ever. Flaws that are not given are those of
    the reference rig, scaled to the arm's size. The service `~/shove` bumps the tool.
    `~/set_table` gives the tool a glass and puts a table below it, and `~/clear_table` undoes that.
    """

    NAME = "mujoco_driver"

    urdf = Setting("", "The arm's URDF file.")
    mjcf = Setting("", "An MJCF file, to simulate in place of the URDF.")
    joints = Setting(NAMES, "The driven joints, in order; by default all.", names=True)
    home = Setting(NUMBERS, "Where they start, in rad; by default in the middle of their ranges.")
    parked = Setting(NAMES, "Where other joints are locked, as NAME:RAD; by default 0.", names=True)
    table = Setting(NUMBERS, "The height in m of a table; by default none.", live=True)
    camera = Setting(False, "Report the table's height on `table`.", live=True)
    glass = Setting(False, "The tool holds a glass, through a force sensor.", live=True)
    grip_stiffness = Setting(Scene.grip_stiffness, "In N/m; 0 is rigid.", limits=(0, 50_000))
    force_noise = Setting(0.1, "Of that sensor, σ in N.", limits=(0, 10))
    push = Setting((0.0, 0.0, 0.0), "A force on the tool in N.", limits=(-100, 100), live=True)

    payload = Setting(
        0.0, "Mass at the tool in kg; for a Panda 1.2.", limits=(0, _MAX_PAYLOAD), live=True
    )
    mass_error = Setting(0.1, "The largest share by which a link's mass is off.", limits=(0, 0.9))
    rotor_inertia = Setting(NUMBERS, "In kg m², one value or one for each joint.", limits=(0, 1e3))
    coulomb_friction = Setting(NUMBERS, "In N m, likewise.", limits=(0, 1e4))
    viscous_friction = Setting(NUMBERS, "In N m s/rad, likewise.", limits=(0, 1e4))
    stiction = Setting(1.4, "Friction at rest, as a multiple of that in motion.", limits=(1, 10))
    encoder_bits = Setting(17, "Steps in a turn, as a power of two; 0 is exact.", limits=(0, 32))
    velocity_noise = Setting(0.01, "σ in rad/s.", limits=(0, 10))
    effort_noise = Setting(NUMBERS, "σ in N m.", limits=(0, 1e3))
    delay = Setting(0.002, "From a command to its effect, in s.", limits=(0, 0.1), live=True)
    seed = Setting(0, "For the masses' errors and the noise.", limits=(0, 10**9))

    compensates_gravity = Setting(False, "The drives carry the weight that the file tells of.")
    declared_payload = Setting(0.0, "They carry this too, in kg.", limits=(0, _MAX_PAYLOAD))
    compensates_friction = Setting(NUMBERS, "The share of friction they cancel.", limits=(0, 1))
    effort_scale = Setting(NUMBERS, "N m for each unit of the effort that they report.")
    wraps_angles = Setting(False, "They report angles within ±π.")
    command_interface = Setting("effort", "What they take.", choices=("effort", "position"))
    servo_kp = Setting(NUMBERS, "Their stiffness for positions, in N m/rad.", limits=(0, 1e6))
    servo_kd = Setting(NUMBERS, "Their damping, in N m s/rad.", limits=(0, 1e5))

    state_topic = Setting("joint_states", "Where it publishes JointState.")
    state_rate = Setting(500.0, "States a second.", limits=(1, 1000))
    command_topic = Setting("mujoco_driver/commands", "Where it takes commands.")
    command_type = Setting(
        "array",
        "Float64MultiArray in the order of `joints`, or JointState.",
        choices=(*COMMAND_TYPES,),
    )
    simulated = Setting(True, "Lets the page change this graph.")

    hand_goals = Input(PointStamped, "hand", "While these come, a hand pulls the tool there.")
    states = Output(JointState, "{state_topic}", "All the file's joints.", exclusive=True)
    wrenches = Output(WrenchStamped, "wrist_wrench", "The sensor's reading, in the tool's axes.")
    tables = Output(PointStamped, "table", "With `camera`, the table's height as z, at 50 Hz.")

    def setup(self) -> None:
        scene = self._scene()
        bare = MujocoArm(scene)  # without flaws, to size those by
        self._count = len(bare.names)
        flaws = self._flaws(typical_flaws(bare))
        drives = self._drive_behaviour(bare)
        self._build_arm = partial(MujocoArm, flaws=flaws, drives=drives, seed=self.seed)
        self.arm = self._build_arm(scene)
        self.change("payload", min(flaws.payload, _MAX_PAYLOAD))
        self.check("push", self.push)
        self.changed("push")
        self._unsimulated = 0.0  # s that have passed, and that MuJoCo has yet to step

        # The two scenes differ while an arm with or without the glass and table is being built.
        self._built_scene = scene
        self._wanted_scene = scene
        self._rebuilding: Background[MujocoArm] = Background(self.host.lockstep)
        self._usual_table = round(float(bare.tool[2]) - GLASS_HEIGHT - _TABLE_DROP, 3)

        source = Input(COMMAND_TYPES[self.command_type], "{command_topic}", "", depth=1)
        self._commands = source.open(self, self.host)
        self._named_commands = None
        if self.command_type == "joint_state":
            fields = [self.command_interface]
            self._named_commands = JointStream(self._commands, bare.names, fields, self.health)
        self._reports = Throttle(round(SECOND / self.state_rate))

        self._hand = Hand(self.arm.size)
        self._surroundings = Throttle(PLOT_PERIOD)  # the table and the hand, which move slowly
        self.create_service(Trigger, "~/shove", self._shove)
        self.create_service(Trigger, "~/set_table", self._set_table)
        self.create_service(Trigger, "~/clear_table", self._clear_table)

    def start(self) -> None:
        self._writer = JointWriter(self.states, self.arm.reported_names)

    def check(self, name: str, value: Any) -> None:
        if name == "push" and len(value) != 3:
            raise InputError("push needs three values: x, y and z in N")
        if name == "table" and len(value) > 1:
            raise InputError("give one height for the table, or none to take it away")

    def changed(self, name: str) -> None:
        self.arm.push = np.array(self.push)
        self.arm.delay = self.delay
        if name == "payload":
            self.arm.set_payload(self.payload)
        elif name in ("glass", "table"):
            self._request_scene()

    def step(self, now: int) -> None:
        if self._rebuilding.busy and (arm := self._rebuilding.poll()):
            arm.take_over(self.arm)
            self.arm = arm
            self._built_scene = self._wanted_scene
        if self._surroundings.is_due(now):
            self._tend_table(now)
            self._move_hand()
        if (command := self._take_command(now)) is not None:
            self.arm.command(command)

        # MuJoCo's step is fixed, whatever this node's rate.
        self._unsimulated += self.elapsed_ticks * self.period / SECOND
        while self._unsimulated > STEP / 2:
            self._unsimulated -= STEP
            if self._hand.is_touching:
                self.arm.push = np.array(self.push) + self._hand.force(self.arm.tool, STEP)
            self.arm.step()

        if self._reports.is_due(now):
            position, velocity, effort = self.arm.measure()
            if self.wraps_angles:
                position = (position + np.pi) % (2 * np.pi) - np.pi
            self._writer.publish(now, position, velocity, effort)
            if self._built_scene.glass and self.wrenches.subscribers:
                self._publish_wrench(now)

    def status(self) -> dict[str, Any]:
        return {"contact_force": round(self.arm.contact_force(), 2), "simulated": True}

    def shapes(self) -> list[Shape]:
        arm = self.arm
        shapes = []
        if arm.table_corners is not None and _is_in_place(arm.table_corners[1, 2]):
            shapes.append(Shape("table", "box", arm.table_corners, colour=GREY, opacity=0.6))
        if self._built_scene.glass:
            shapes.append(Shape("glass", "line", arm.glass, 2 * GLASS_RADIUS, BLUE, opacity=0.8))
        if arm.push.any():
            arrow = np.array([arm.tool - _ARROW_LENGTH * arm.push, arm.tool])
            shapes.append(Shape("push", "line", arrow, _ARROW_WIDTH, VERMILION))
        # An arm's size is that of its weight's torque, which grows as its length to the fourth.
        diameter = _TOOL_DIAMETER * arm.size ** (1 / 4)
        shapes.append(Shape("tool", "spheres", arm.tool[None], diameter, GREY))
        return shapes

    def _move_hand(self) -> None:
        messages = self.hand_goals.take()
        if not messages:
            return
        goal = vector(messages[-1].point)
        if np.abs(goal).max() < _FARTHEST_HAND:
            self._hand.pull(self.arm.tool, goal)
        else:
            self.health.warn("hand", "the hand's place is not in m; ignoring it")

    def _shove(self, request: Any, response: Any) -> Any:
        self._hand.shove()
        response.success = True
        response.message = "shoved"
        return response

    def _set_table(self, request: Any, response: Any) -> Any:
        self.change("glass", True)
        self.change("table", self.table or (self._usual_table,))
        response.success = True
        response.message = f"the table is at {self.table[0]:g} m"
        return response

    def _clear_table(self, request: Any, response: Any) -> Any:
        self.change("glass", False)
        self.change("table", ())
        response.success = True
        response.message = "cleared"
        return response

    def _request_scene(self) -> None:
        """A glass or a table that comes or goes needs a new model, built beside the loop."""
        scene = self._wanted_scene
        if scene.glass == self.glass and (scene.table is not None) == bool(self.table):
            return
        table = _OUT_OF_THE_WAY if self.table else None
        self._wanted_scene = replace(scene, glass=self.glass, table=table)
        self._rebuilding.request(partial(self._build_arm, self._wanted_scene))

    def _tend_table(self, now: int) -> None:
        """Move the table to its setting once that is clear of the tool, and report its height."""
        if not self.table or self.arm.table_corners is None:
            return
        height = float(self.arm.table_corners[1, 2])
        wanted = self.table[0]
        lowest = self.arm.glass[1, 2] if self._built_scene.glass else self.arm.tool[2]
        if height != wanted and lowest > max(height, wanted) + _TABLE_CLEARANCE:
            self.arm.move_table(wanted)
            height = wanted
        if self.camera and _is_in_place(height):
            message = PointStamped(point=Point(z=height))
            set_stamp(message, now)
            self.tables.publish(message)

    def _publish_wrench(self, now: int) -> None:
        message = WrenchStamped()
        message.header.frame_id = self.arm.tool_link
        set_stamp(message, now)
        force, torque = message.wrench.force, message.wrench.torque
        reading = self.arm.wrist_wrench(self.force_noise).tolist()
        force.x, force.y, force.z = reading[0]
        torque.x, torque.y, torque.z = reading[1]
        self.wrenches.publish(message)

    def _take_command(self, now: int) -> Array | None:
        """The new command (joints,), if a valid one has come."""
        if self._named_commands:
            sample = self._named_commands.read_newest(now)
            return sample.values[0] if sample else None
        for message in self._commands.take():
            command = np.array(message.data)
            if len(command) == self._count and np.isfinite(command).all():
                return command
            self.health.warn("command", f"a command needs {self._count} finite values")
        return None

    def _scene(self) -> Scene:
        if not (self.urdf or self.mjcf):
            raise InputError("the driver needs an arm; give urdf or mjcf")
        parked = {}
        for entry in self.parked:
            name, _, angle = entry.rpartition(":")
            # It is checked as the value of any setting that holds a number.
            parked[name] = Setting(0.0, "").convert(f"the angle in parked ({entry})", angle)
        table = self.table[0] if self.table else None
        return Scene(
            find_file(self.mjcf or self.urdf),
            self.joints,
            self.home,
            parked,
            table,
            self.glass,
            self.grip_stiffness,
        )

    def _per_joint(self, name: str, default: Array | float) -> Array:
        return per_joint(name, getattr(self, name), self._count, default)

    def _flaws(self, typical: Flaws) -> Flaws:
        return replace(
            typical,
            mass_error=self.mass_error,
            payload=self.payload if "payload" in self.settings.given else typical.payload,
            rotor_inertia=self._per_joint("rotor_inertia", typical.rotor_inertia),
            coulomb=self._per_joint("coulomb_friction", typical.coulomb),
            viscous=self._per_joint("viscous_friction", typical.viscous),
            stiction=self.stiction,
            encoder_bits=self.encoder_bits,
            velocity_noise=self.velocity_noise,
            effort_noise=self._per_joint("effort_noise", typical.effort_noise),
        )

    def _drive_behaviour(self, bare: MujocoArm) -> DriveBehaviour:
        kp, kd = typical_gains(bare)
        servo_kp = self._per_joint("servo_kp", _SERVO_STIFFNESS * kp)
        servo_kd = self._per_joint("servo_kd", _SERVO_STIFFNESS**0.5 * kd)  # the same damping ratio
        takes_positions = self.command_interface == "position"
        effort_scale = self._per_joint("effort_scale", 1.0)
        if not effort_scale.all():
            raise InputError("effort_scale must not be zero; give the N m for each unit of effort")
        return DriveBehaviour(
            self.compensates_gravity,
            self.declared_payload,
            self._per_joint("compensates_friction", 0.0),
            np.array([servo_kp, servo_kd]) if takes_positions else None,
            effort_scale,
        )


def _is_in_place(table_height: float) -> bool:
    """Whether a table of this height in m has left the place where it waits."""
    return table_height > _OUT_OF_THE_WAY / 2
