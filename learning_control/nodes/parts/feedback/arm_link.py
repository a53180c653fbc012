"""A supervisor wired to a real arm's topics. The controller and its watchdog each own one."""

from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from learning_control.arrays import Array
from learning_control.control.safety.command_interface import SafetySettings
from learning_control.control.safety.position_interface import PositionInterface
from learning_control.control.safety.supervisor import State, Supervisor
from learning_control.control.safety.torque_interface import TorqueInterface
from learning_control.errors import InputError
from learning_control.nodes.parts.robot import GainSettings, LimitSettings, Robot
from learning_control.nodes.runtime.declarations import Part
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.messages import JointWriter, doubles
from learning_control.nodes.runtime.settings import NUMBERS, Setting
from learning_control.nodes.runtime.streams import JointStream
from learning_control.nodes.runtime.topics import Input, Output

COMMAND_TYPES = {"array": Float64MultiArray, "joint_state": JointState}
_DELIVERY_SECONDS = 0.05  # for DDS to deliver the last command
_LONGEST_LEAVING = 1.0  # s, in which any rate limit has let the command settle


class ArmLink(Part):
    """Takes the arm's states and the model's support, and sends the supervisor's commands.

    Args:
        node: Its owner.
        robot: The arm.
        error_limit: The largest tracking error, (joints,) in rad.

    Attributes:
        supervisor: Decides the commands.
        settings: The bounds that it keeps to.
        torques: The supervisor's interface, unless the arm takes positions.
        field: That of a JointState which holds a command: effort or position.
        state_stream: The arm's states, with position, velocity and effort.
    """

    # Fast DDS repeats a missed announcement after 3 s, and no rival for a real arm may be missed.
    discovery_seconds = 3.5

    hardware = Setting(True, "Always true here.")
    command_topic = Setting("", "Where the arm takes commands. Required.")
    command_type = Setting(
        "array",
        "Float64MultiArray in the order of `joints`, for a forward controller, or JointState.",
        choices=tuple(COMMAND_TYPES),
    )
    torque_rate_limit = Setting(
        NUMBERS, "Highest change in N m/s. Required for torques.", limits=(1e-6, 1e9)
    )
    correction_limit = Setting(
        NUMBERS,
        "The most in rad added to a position; by default `error_limit`.",
        limits=(1e-6, 1e6),
    )
    timeout = Setting(0.05, "Age in s at which a state or command is stale.", limits=(0.005, 0.5))

    states = Input(JointState, "{state_topic}", "Measured position and velocity.")
    supports = Input(JointState, "feedforward/support", "Gravity, for the safe output.")

    def __init__(self, node: Any, robot: Robot, error_limit: Array) -> None:
        super().__init__(node)
        self._robot = robot
        self._require_settings()
        # A /clock may tick more slowly than we do, and a simulator is not jolted as a drive is.
        follows_clock = node.follows_sim_time and node.get_parameter("use_sim_time").value
        self.settings = SafetySettings(
            robot.names,
            LimitSettings(node, robot).joints,
            error_limit,
            self.timeout,
            longest_step=self.timeout if follows_clock else robot.dt,
        )
        self._gains = GainSettings(node, robot)
        self.torques = None if robot.takes_positions else self._torque_interface()
        correction_limit = robot.per_joint("correction_limit", error_limit)
        interface = self.torques or PositionInterface(self.settings, correction_limit)
        self.supervisor = Supervisor(self.settings, interface)

        if robot.takes_positions:  # many drivers of such arms report nothing else
            required, optional = ["position"], ["velocity", "effort"]
        else:
            required, optional = ["position", "velocity"], ["effort"]
        self.state_stream = JointStream(
            self.states, robot.names, required, node.health, optional, is_measured=True
        )
        self._supports = JointStream(
            self.supports, robot.names, ["effort"], node.health, optional=["position"]
        )
        self.field = robot.command_interface
        self._array: Float64MultiArray | None = None
        # As the program ends: the last command, and since when it has been the same.
        self._last_command: Array | None = None
        self._settled_at = 0.0

    @property
    def topic(self) -> str:
        """The command topic's full name."""
        return str(self.node.resolve_topic_name(self.command_topic))

    def claim_outputs(self) -> None:
        output = Output(COMMAND_TYPES[self.command_type], "{command_topic}", "", depth=1)
        self._outbox = self.node.claim(output)
        self._writer = JointWriter(self._outbox, self._robot.names)
        self._array = Float64MultiArray() if self.command_type == "array" else None

    def changed(self, name: str) -> None:
        if self.torques and name in ("kp", "kd"):
            self.torques.set_gains(self._gains.current())

    def read(self, now: int) -> None:
        """Pass the new states and support on to the supervisor. A bad state is a fault."""
        stream = self.state_stream
        supervisor = self.supervisor
        dropped = stream.dropped
        for time, state in stream.read(now):
            supervisor.observe(time / SECOND, state)
        if stream.dropped != dropped:
            supervisor.fault(stream.fault)

        support = self._supports.read_newest(now)
        if support and self.torques and supervisor.measured is not None:
            torque, pose = support.values
            self._robot.place_other_joints(stream)
            # Another node's support may not say for which pose it is.
            self.torques.report_support(torque, pose if pose.any() else supervisor.measured[0])

    def send(self, command: Array, now: int) -> None:
        """Send `command` (joints,) to the arm, in the type of message that it takes."""
        if self._array is None:
            self.write(self._writer, command, now)
        else:
            self._array.data = doubles(command)
            self._outbox.send(self._array)

    def write(self, writer: JointWriter, command: Array, now: int) -> None:
        """Publish `command` as a JointState, in its `field`."""
        writer.publish(now, **{self.field: command})

    def leave(self, seconds: float) -> bool:
        """End feedback, and leave the arm a constant command. Call it in each tick.

        Args:
            seconds: The time since the first call.

        Returns:
            True until that command has settled and has been delivered.
        """
        self.supervisor.shut_down()
        command = self.supervisor.command
        if self.supervisor.state is State.DISABLED or command is None:
            return False
        if self._last_command is None or not np.array_equal(self._last_command, command):
            self._last_command = command
            self._settled_at = seconds
        return seconds < min(self._settled_at + _DELIVERY_SECONDS, _LONGEST_LEAVING)

    def _require_settings(self) -> None:
        if not self.hardware:
            raise InputError(f"{self.node.NAME}: hardware must be true; use hardware.launch.py")
        if not self.command_topic:
            raise InputError(
                "command_topic is required; give the topic where the arm takes commands"
            )
        if self.command_type == "array" and not self._robot.joints:
            raise InputError("joints is required: an array's order must be the controller's own")

    def _torque_interface(self) -> TorqueInterface:
        robot = self._robot
        sends_gravity = robot.carries_weight is False  # and not None, for a node that was not told
        gravity = robot.model.gravity if robot.model and sends_gravity else None
        inertia = robot.model.inertia if robot.model else None
        rate = robot.per_joint("torque_rate_limit")
        return TorqueInterface(self.settings, rate, self._gains.current(), gravity, inertia)
