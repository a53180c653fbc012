"""A program that prints the largest command, where the probe cannot look."""

import numpy as np
from sensor_msgs.msg import JointState

from learning_control.nodes.runtime.node import LoopNode
from learning_control.nodes.runtime.topics import Input


class Witness(LoopNode):
    NAME = "witness"
    rate = 10.0

    commands = Input(JointState, "effort_command", "", depth=1000)
    largest = 0.0

    def step(self, now):
        for command in self.commands.take():
            self.largest = np.maximum(self.largest, np.abs(command.effort).max())  # keeps a NaN
        print("largest command", self.largest, flush=True)


if __name__ == "__main__":
    Witness.main()
