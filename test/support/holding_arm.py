"""An outside driver for the pendulum, as a program. Like ros2_control's forward controller, it
holds its last command for ever. It can spoil its joint states on request.
"""

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from learning_control.nodes.runtime.messages import set_stamp
from learning_control.nodes.runtime.node import LoopNode
from learning_control.nodes.runtime.settings import Setting
from learning_control.nodes.runtime.topics import Input, Output
from learning_control.plants.pendulum import Pendulum


class HoldingArm(LoopNode):
    NAME = "driver"

    fault = Setting("none", "", live=True)
    compensates = Setting(False, "")
    clock_ahead = Setting(0.0, "In s.")
    arrays = Input(Float64MultiArray, "arm/commands", "In the order joint2, joint1.")
    commands = Input(JointState, "effort_command", "")
    states = Output(JointState, "joint_states", "")

    def setup(self):
        self.plant = Pendulum(viscous=1.0)
        self.q, self.qd, self.torque = self.plant.home, np.zeros(2), None
        self.stamp, self.message = 0, None

    def step(self, now):
        for message in self.arrays.take():
            self.torque = np.array(message.data[::-1])
        for message in self.commands.take():
            self.torque = np.array(message.effort)
        if self.torque is not None:
            weight = self.compensates * self.plant.torque(self.q, np.zeros(2), np.zeros(2))
            # Slow motion, so that a busy machine's delays cannot make the loop unstable.
            self.q, self.qd = self.plant.step(self.q, self.qd, self.torque + weight, 0.0002)
        if self.fault != "silent":
            self.states.publish(self.state(now))

    def state(self, now):
        if self.fault == "frozen":
            return self.message
        self.stamp = self.stamp - 1000 if self.fault == "backward" else now
        rows = list(zip(self.plant.names, self.q.tolist(), self.qd.tolist(), strict=True))
        rows = {
            "shuffled": [rows[1], ("finger", 0.0, 0.0), rows[0]],
            "partial": rows[:1],
            "empty": [],
            "nan": [rows[0], ("joint2", float("nan"), 0.0)],
            "far": [rows[0], ("joint2", rows[1][1] + 1, 0.0)],
        }.get(self.fault, rows)
        names, position, velocity = ([row[column] for row in rows] for column in range(3))
        self.message = JointState(name=names, position=position, velocity=velocity)
        self.message.effort = [0.0] * len(names)
        set_stamp(self.message, self.stamp + round(self.clock_ahead * 1e9))
        return self.message


if __name__ == "__main__":
    HoldingArm.main()
