"""The guard against a controller that dies while its last command still acts."""

import time
from typing import Any

from sensor_msgs.msg import JointState
from std_msgs.msg import Bool

from learning_control.nodes.runtime.messages import JointWriter
from learning_control.nodes.runtime.streams import JointStream
from learning_control.nodes.runtime.topics import Input, Output
from learning_control.nodes.torque_loop.commanding import CommandingNode
from learning_control.nodes.torque_loop.robot_node import PLOT_PERIOD


class Watchdog(CommandingNode):
    """Sends the safe output from when the controller's commands stop until they are back."""

    NAME = "watchdog"
    follows_sim_time = False  # a paused /clock must not stop it too

    heartbeats = Input(JointState, "heartbeat", "The controller's commands.")
    engaged = Output(Bool, "watchdog/engaged", "Whether it has taken over, at 50 Hz.")
    copies = Output(JointState, "watchdog/command", "A copy of each command, for the controller.")

    def setup(self) -> None:
        super().setup()
        self._commands = JointStream(self.heartbeats, self.names, ["effort"], self.health)
        self._copies = JointWriter(self.copies, self.names)
        self._silence = self._clock = 0.0

    def step(self, now: int) -> None:
        self.read_states(now)
        self.support_stream.read(now)
        # A tick counts for little, so that a stall of this process is not blamed on the other.
        before, self._clock = self._clock, time.monotonic()
        passed = min(self._clock - before, self.timeout / 4)
        self._silence = 0.0 if self._commands.read(now) else self._silence + passed
        if self._silence <= self.timeout:
            self.hold = None
        elif self._commands.history and self.support_stream.history and not self.hold:
            self.limiter.command = self._commands.values[0]
            self.begin_hold()
        if self.hold:
            self._copies.publish(now, effort=self.send_hold(self.hold, now))
            self.health.warn("engaged", "the controller is silent: holding the arm", error=True)
        if now % PLOT_PERIOD < self.period:
            self.engaged.publish(Bool(data=self.hold is not None))

    def status(self) -> dict[str, Any]:
        return {"engaged": self.hold is not None}

    def close(self) -> None:
        if self._commands.history:
            self.wind_down(0.8)  # outlasts the controller's
