"""The guard against a controller that dies while its last command still acts."""

from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64MultiArray

from learning_control.arrays import Array
from learning_control.control.safety.supervisor import State
from learning_control.nodes.parts.feedback.arm_link import ArmLink
from learning_control.nodes.parts.robot import GainSettings, LimitSettings, Robot
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.messages import JointWriter, Throttle
from learning_control.nodes.runtime.node import LoopNode
from learning_control.nodes.runtime.streams import JointStream
from learning_control.nodes.runtime.topics import Input, Output

_REPORT_PERIOD = SECOND // 50  # of `watchdog/engaged`, by which the controller knows that it runs
_LOOKS_IN_A_TIMEOUT = 5  # while the controller is alive
# One step counts as at most this share of the timeout, so that a stall of this process is not
# blamed on the controller.
_LONGEST_STEP_SHARE = 0.25
_ALERT_SHARE = 0.5  # of the timeout in silence, from which it reads the arm's topics to be ready
_OUTLAST_SECONDS = 1.0  # when the program ends: longer than the controller holds the arm


class Watchdog(LoopNode):
    """Sends the safe output from when the controller's commands stop until they are back."""

    NAME = "watchdog"
    PARTS = (Robot, LimitSettings, GainSettings, ArmLink)
    partners = ("pd_feedback",)
    follows_sim_time = False  # a paused /clock must not stop it too

    states = Input(JointState, "{state_topic}", "Measured position and velocity.", depth=1)
    supports = Input(JointState, "feedforward/support", "Gravity, for the safe output.", depth=1)
    heartbeats = Input(JointState, "heartbeat", "The controller's commands.", depth=1)
    plans = Input(Float64MultiArray, "watchdog/plan", "The controller's load and gains.", depth=1)
    engaged = Output(Bool, "watchdog/engaged", "Whether it has taken over, at 50 Hz.")
    copies = Output(JointState, "watchdog/command", "A copy of each command, for the controller.")

    def setup(self) -> None:
        robot = Robot(self)
        self._joints = len(robot.names)
        never_tracks = np.full(self._joints, np.inf)
        self._link = ArmLink(self, robot, error_limit=never_tracks)
        self._supervisor = self._link.supervisor
        self._commands = JointStream(self.heartbeats, robot.names, [self._link.field], self.health)
        self._copies = JointWriter(self.copies, robot.names)
        self._reports = Throttle(_REPORT_PERIOD)
        self._silence = 0.0  # s since the controller's last heartbeat
        self._stepped_at = 0.0

    def step(self, now: int) -> None:
        supervisor = self._supervisor
        timeout = self._link.timeout
        self._count_silence(now)
        is_alert = self._silence > _ALERT_SHARE * timeout
        if is_alert:
            self._link.read(now)
        if self._silence <= timeout:
            supervisor.hand_back()
        elif self._commands.history and supervisor.state is State.DISABLED:
            supervisor.take_over(self._commands.values[0], self._plan())

        command = supervisor.step(now / SECOND) if is_alert else None
        if command is not None:
            self._link.send(command, now)
            self._link.write(self._copies, command, now)
            self.health.warn("engaged", "the controller is silent: holding the arm", error=True)
        if self._reports.is_due(now):
            self.engaged.publish(Bool(data=command is not None))
        self._set_pace(is_idle=command is None)

    def status(self) -> dict[str, Any]:
        return {"engaged": self._supervisor.state is not State.DISABLED}

    def wind_down(self, seconds: float) -> bool:
        """Stand by until the controller has ended, and then leave the arm a constant command."""
        if not self._commands.history:
            return False
        return seconds < _OUTLAST_SECONDS or self._link.leave(seconds - _OUTLAST_SECONDS)

    def _count_silence(self, now: int) -> None:
        clock = self.host.steady_time()
        passed = min(clock - self._stepped_at, _LONGEST_STEP_SHARE * self._link.timeout)
        self._stepped_at = clock
        self._silence = 0.0 if self._commands.read(now) else self._silence + passed

    def _plan(self) -> Array | None:
        """The controller's last `hold_plan`, (3, joints) of load, Kp and Kd, if it is valid."""
        message = self.plans.newest()
        if message is None or len(message.data) != 3 * self._joints:
            return None
        plan = np.reshape(message.data, (3, -1))
        gains = plan[1:]
        return plan if np.isfinite(plan).all() and (gains > 0).all() else None

    def _set_pace(self, is_idle: bool) -> None:
        """Only a hold needs every tick."""
        idle_period = min(self._link.timeout * SECOND / _LOOKS_IN_A_TIMEOUT, _REPORT_PERIOD)
        self.stride = max(1, int(idle_period // self.period)) if is_idle else 1
