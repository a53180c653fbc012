"""A program that prints the diagnostics and the largest command, where the probe cannot look."""

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import JointState

from learning_control.nodes.runtime.node import LoopNode
from learning_control.nodes.runtime.topics import Input


class Witness(LoopNode):
    NAME = "witness"
    rate = 10.0

    reports = Input(DiagnosticArray, "/diagnostics", "", depth=100)
    commands = Input(JointState, "effort_command", "", depth=1000)
    largest = 0.0

    def step(self, now):
        for report in self.reports.take():
            print(report.status[0].message)
        for command in self.commands.take():
            self.largest = np.maximum(self.largest, np.abs(command.effort).max())  # keeps a NaN
        print("largest command", self.largest, flush=True)


if __name__ == "__main__":
    Witness.main()
