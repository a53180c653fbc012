"""Simulators that spoil their joint states on request, as drivers and networks do."""

from sensor_msgs.msg import JointState

from learning_control.nodes.mujoco_driver import MujocoDriver
from learning_control.nodes.pendulum_simulator import PendulumSimulator
from learning_control.nodes.runtime.messages import set_stamp


class SpoilingWriter:
    """Takes the place of a JointWriter. Set `fault` to one of the names below."""

    def __init__(self, outbox, names):
        self.fault, self.clock_ahead = "", 0
        self._outbox, self._names = outbox, names
        self._stamp, self._message = 0, None

    def publish(self, now, position, velocity, effort):
        if self.fault == "silent":
            return
        if self.fault != "frozen":
            self._message = self._spoiled(
                now, position.tolist(), velocity.tolist(), effort.tolist()
            )
        self._outbox.send(self._message)

    def _spoiled(self, now, position, velocity, effort):
        first, (name, q, qd, torque), *others = zip(
            self._names, position, velocity, effort, strict=True
        )
        rows = {
            "shuffled": [(name, q, qd, torque), ("finger", 0.0, 0.0, 0.0), first, *others],
            "partial": [first],
            "empty": [],
            "nan": [first, (name, float("nan"), qd, torque), *others],
            "far": [first, (name, q + 1, qd, torque), *others],
            "fast": [first, (name, q, 50.0, torque), *others],
        }.get(self.fault, [first, (name, q, qd, torque), *others])
        names, position, velocity, effort = ([row[column] for row in rows] for column in range(4))
        effort = {"no effort": [], "nan effort": [float("nan")] * len(rows)}.get(self.fault, effort)
        message = JointState(name=names, position=position, velocity=velocity, effort=effort)
        self._stamp = self._stamp - 1000 if self.fault == "backward" else now + self.clock_ahead
        set_stamp(message, self._stamp)
        return message


class SpoilingDriver(MujocoDriver):
    def start(self):
        self._writer = self.spoiler = SpoilingWriter(self.states, self.arm.reported_names)


class SpoilingPendulum(PendulumSimulator):
    def start(self):
        super().start()
        self._writer = self.spoiler = SpoilingWriter(self.states, self._robot.names)
