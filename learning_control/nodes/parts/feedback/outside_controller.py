"""What the monitor reads when a node that is not ours takes the place of pd_feedback."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from learning_control.arrays import Array
from learning_control.nodes.parts.robot import Robot
from learning_control.nodes.runtime.declarations import Part
from learning_control.nodes.runtime.messages import PLOT_PERIOD, Throttle
from learning_control.nodes.runtime.streams import JointStream, reference_stream
from learning_control.nodes.runtime.topics import Input

_WHEN = "Read once a controller runs that does not publish `plot/actual`."
_DEPTH = 512  # half a second, since an idle monitor steps ten times in one


class OutsideController(Part):
    """Such a node publishes nothing for plots, so this takes the robot's own topics instead."""

    states = Input(JointState, "{state_topic}", _WHEN, depth=_DEPTH, on_demand=True)
    references = Input(JointTrajectory, "reference", "Likewise.", depth=_DEPTH, on_demand=True)
    commands = Input(JointState, "effort_command", "Likewise.", depth=_DEPTH, on_demand=True)

    def __init__(self, node: Any, robot: Robot) -> None:
        super().__init__(node)
        names, health, host = robot.names, node.health, node.host
        self._states = JointStream(
            OutsideController.states.open(node, host), names, ["position"], health
        )
        self._references = reference_stream(
            OutsideController.references.open(node, host), names, health
        )
        self._commands = OutsideController.commands.open(node, host)
        self._plots = Throttle(PLOT_PERIOD)
        self._count, self._counted_since = 0, host.steady_time()

    def samples(self, now: int) -> Iterator[tuple[int, Array, Array]]:
        """50 a second: the time in ns, and the actual and the desired (2, joints) of q and 0."""
        self._count += len(self._commands.take_with_receipt(raw=True))
        for moment, (q,) in self._states.read(now):
            if self._plots.is_due(moment) and (desired := self._references.at(moment, now)):
                yield moment, np.array([q, 0 * q]), np.array([desired.values[0], 0 * q])

    def take_rate(self) -> float:
        """Its commands a second since the last call."""
        clock = self.node.host.steady_time()
        rate = self._count / max(clock - self._counted_since, 1e-9)
        self._count, self._counted_since = 0, clock
        return float(rate)
