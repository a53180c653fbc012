"""What the two nodes that command a real arm share: its settings, its topic and the safe output."""

import time

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from learning_control.arrays import Array
from learning_control.control.guard import Hold, Limiter, jumped
from learning_control.control.pd import PD
from learning_control.errors import InputError
from learning_control.nodes.runtime.messages import SECOND, JointWriter, doubles
from learning_control.nodes.runtime.settings import Setting
from learning_control.nodes.runtime.streams import JointStream
from learning_control.nodes.runtime.topics import Input, Output
from learning_control.nodes.torque_loop.robot_node import NUMBERS
from learning_control.nodes.torque_loop.tracking import FeedbackNode

_TYPES = {"array": Float64MultiArray, "joint_state": JointState}
_UNNAMED = "_NODE_NAME_UNKNOWN_"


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

    hold: Hold | None = None

    def setup(self) -> None:
        if not self.hardware:
            raise InputError(f"{self.NAME}: hardware must be true; use hardware.launch.py")
        if not self.command_topic:
            raise InputError("command_topic is required; give the topic where the arm takes torque")
        super().setup()
        if self.command_type == "array" and not self.joints:
            raise InputError("joints is required: an array's order must be the controller's own")
        self.law = self._first_law = self._make_law()
        rate = self.per_joint("torque_rate_limit", self.torque_rate_limit)
        self.limiter = Limiter(self.names, self.limits.torque, rate)
        self.support_stream = JointStream(self.supports, self.names, ["effort"], self.health)
        self.stale_after = round(self.timeout * SECOND)
        self._sent_at = 0.0

    @classmethod
    def discovery_seconds(cls) -> float:
        return 3.5  # Fast DDS repeats a missed announcement after 3 s

    def claim_outputs(self) -> None:
        output = Output(_TYPES[self.command_type], self.command_topic, "", depth=1)
        self._publisher = self.claim(output)
        self._writer = JointWriter(self._publisher, self.names)

    def other_publishers(self, topic: str) -> list[str]:
        """The controller and its watchdog share the command topic."""
        partner = ({"pd_feedback", "watchdog"} - {self.NAME}).pop()
        names = super().other_publishers(topic)
        if partner not in names and _UNNAMED in names:  # a name can arrive after its publisher
            names.remove(_UNNAMED)
        return [name for name in names if name != partner]

    def changed(self, name: str) -> None:
        self.law = self._make_law()
        if self.hold:
            self.hold.law = self._holding_law()

    def read_states(self, now: int) -> str | None:
        """Take the new states, and tell of a jump in them: a glitch, or an angle that wraps."""
        stream, jump = self.state_stream, None
        before = stream.history[-1] if stream.fresh(now, self.stale_after) else None
        for state in stream.read(now):
            if before:
                seconds = max(abs(state.time - before.time) / SECOND, self.timeout / 5)
                joints = jumped(state.values[0] - before.values[0], seconds, self.limits)
                if joints.any():
                    jump = f"position of {self.names[int(joints.argmax())]} jumped"
            before = state
        if jump and self.hold:
            self.hold.forget_pose()  # or PD would throw the arm across the jump
        return jump

    def begin_hold(self) -> None:
        self.hold = Hold(self._holding_law(), self.support_stream.values[0])

    def send_hold(self, hold: Hold, now: int) -> Array:
        fresh = self.state_stream.fresh(now, self.stale_after)
        return self.send(hold.torque(self.state_stream.values if fresh else None), now)

    def send(self, wanted: Array, now: int) -> Array:
        """Publish `wanted` within the limits on torque and its rate; return what was sent."""
        clock = time.monotonic()
        command = self.limiter.limit(wanted, min(clock - self._sent_at, self.dt))
        self._sent_at = clock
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
                or (self.send(self.hold.support, time.time_ns()) == self.hold.support).all()
            ):
                break
            time.sleep(self.dt)
        time.sleep(0.05)  # for DDS to deliver it

    def _make_law(self) -> PD:
        return PD(self.per_joint("kp", self.kp), self.per_joint("kd", self.kd), np.inf)

    def _holding_law(self) -> PD:
        """No higher gains than at the start: raising them may be what caused the fault."""
        now, first = self.law, self._first_law
        return PD(np.minimum(now.kp, first.kp), np.minimum(now.kd, first.kd), np.inf)
