"""How the controller answers a touch: it stops for a collision, and floats for a guiding hand."""

from typing import Any

from sensor_msgs.msg import JointState
from std_msgs.msg import String

from learning_control.control.contact.collisions import describe_collision
from learning_control.control.safety.supervisor import State, Supervisor
from learning_control.nodes.parts.robot import Robot
from learning_control.nodes.runtime.declarations import Part
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.streams import JointStream
from learning_control.nodes.runtime.topics import Input

_FRICTION_TIMEOUT = SECOND // 4  # two of its messages are missing


class Touch(Part):
    """Passes what the feedforward node feels on to the supervisor.

    That node has the learned model, so it decides what is a collision, and whether the model is
    good enough to float the arm on.
    """

    collisions = Input(JointState, "feedforward/collision", "Each one stops a tracking arm.")
    friction = Input(JointState, "feedforward/friction", "Must keep coming while it is guided.")
    guiding_problems = Input(
        String, "feedforward/guiding_problem", "While not empty, it refuses `guide`.", latched=True
    )

    def __init__(self, node: Any, robot: Robot, supervisor: Supervisor) -> None:
        super().__init__(node)
        self._names = robot.names
        self._supervisor = supervisor
        # A collision has the external torque as its effort, and the threshold as its position.
        fields = ["effort", "position"]
        self._collisions = JointStream(self.collisions, robot.names, fields, node.health)
        self._friction = JointStream(self.friction, robot.names, ["effort"], node.health)

    def step(self, now: int) -> None:
        """Call it in each tick, with `now` in ns."""
        if collision := self._collisions.read_newest(now):
            torque, threshold = collision.values
            self._supervisor.collide(describe_collision(self._names, torque, threshold), torque)
        self._friction.read_newest(now)
        is_guided = self._supervisor.state is State.GUIDING
        if is_guided and not self._friction.fresh(now, _FRICTION_TIMEOUT):
            self._supervisor.fault(f"guiding ended: {self._problem() or 'no fresh feedforward'}")

    def guide(self, now: int) -> str:
        """Float the arm. Return the reason if that is refused, and otherwise ""."""
        supervisor = self._supervisor
        if supervisor.state is State.GUIDING:
            return ""
        if reason := supervisor.guiding_reason() or self._problem():
            return reason
        if not self._friction.fresh(now, _FRICTION_TIMEOUT):
            return f"nothing comes on {self._friction.topic}; wait for the model to load"
        return supervisor.guide(self._friction.values[0])

    def _problem(self) -> str:
        message = self.guiding_problems.newest()
        return str(message.data) if message else ""
