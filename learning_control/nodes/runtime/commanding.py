"""What the two nodes that command a real arm share: its settings, its topic and the safe output."""

import time

from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from learning_control.arrays import Array
from learning_control.control.guard import Hold, Limiter
from learning_control.control.pd import PD
from learning_control.errors import InputError
from learning_control.nodes.runtime.messages import SECOND, JointWriter, doubles
from learning_control.nodes.runtime.robot_node import NUMBERS
from learning_control.nodes.runtime.settings import Setting
from learning_control.nodes.runtime.streams import JointStream
from learning_control.nodes.runtime.topics import Input, Output
from learning_control.nodes.runtime.tracking import FeedbackNode

_TYPES = {"array": Float64MultiArray, "joint_state": JointState}


class CommandingNode(FeedbackNode):
    hardware = Setting(True, "Always true here.")
    command_topic = Setting("", "Where the arm takes torques. Required.")
    command_type = Setting(
        "array",
        "Float64MultiArray in the order of `joints`, for a forward controller, or JointState.",
        choices=tuple(_TYPES),
    )
    torque_rate_limit = Setting(NUMBERS, "Highest change in N m/s. Required.", limits=(1e-6, 1e9))
    timeout = Setting(0.05, "Age in s at which a state or command is stale.", limits=(0.005, 0.5))

    supports = Input(JointState, "feedforward/support", "Gravity, for the safe output.")

    def setup(self) -> None:
        if not self.hardware or not self.command_topic:
            raise InputError("command_topic is required, and hardware must be true")
        super().setup()
        if self.command_type == "array" and not self.joints:
            raise InputError("joints is required: an array's order must be the controller's own")
        self.changed("kp")
        rate = self.per_joint("torque_rate_limit", self.torque_rate_limit)
        self.limiter = Limiter(self.names, self.limits.torque, rate)
        self.support_stream = JointStream(self.supports, self.names, ["effort"], self.health)
        self.stale_after = round(self.timeout * SECOND)
        self.hold: Hold | None = None
        self.sent_at = 0.0

    @classmethod
    def claims_topics(cls) -> bool:
        return True

    def claim_outputs(self) -> None:
        output = Output(_TYPES[self.command_type], self.command_topic, "", depth=1)
        self._publisher = self.claim(output)
        self._writer = JointWriter(self._publisher, self.names)

    def other_publishers(self, topic: str) -> list[str]:
        """The controller and its watchdog share the command topic."""
        partner = ({"pd_feedback", "watchdog"} - {self.NAME}).pop()
        names = super().other_publishers(topic)
        if partner in names:
            names.remove(partner)
        return names

    def changed(self, name: str) -> None:
        self.law = PD(self.per_joint("kp", self.kp), self.per_joint("kd", self.kd), float("inf"))

    def begin_hold(self) -> None:
        self.hold = Hold(self.law, self.support_stream.values[0])

    def send_hold(self, hold: Hold, now: int) -> Array:
        fresh = self.state_stream.fresh(now, self.stale_after)
        return self.send(hold.torque(self.state_stream.values if fresh else None), now)

    def send(self, wanted: Array, now: int) -> Array:
        """Publish `wanted` within the limits on torque and its rate; return what was sent."""
        clock = time.monotonic()
        command = self.limiter.limit(wanted, min(clock - self.sent_at, self.dt))
        self.sent_at = clock
        if self.command_type == "array":
            self._publisher.publish(Float64MultiArray(data=doubles(command)))
        else:
            self._writer.publish(now, effort=command)
        return command

    def wind_down(self, seconds: float) -> None:
        """Step on while the arm comes to rest. The receiver keeps our last command for ever, so
        that must be the support alone.
        """
        for _ in range(round(seconds * self.rate)):
            time.sleep(self.dt)
            self.step(time.time_ns())
        for _ in range(round(self.rate)):
            if (
                not self.hold
                or (self.send(support := self.hold.torque(None), time.time_ns()) == support).all()
            ):
                break
            time.sleep(self.dt)
        time.sleep(0.05)  # for DDS to deliver it
