"""A plain rclpy node that knows nothing of this package, for `tune live` to tune.

Its cost is least at gain 7 and three taps, but above gain 6 it overheats.
"""

import rclpy
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64


class Thermostat(Node):
    def __init__(self, **options):
        super().__init__("thermostat", namespace="plant", use_global_arguments=False, **options)
        self.declare_parameters("", [("pid.gain", 1.5), ("taps", 3), ("name", "left")])
        self.costs = self.create_publisher(Float64, "cost", 10)
        self.states = self.create_publisher(JointState, "state", 10)
        self.extra_heat = 0.0

    @property
    def gain(self):
        return self.get_parameter("pid.gain").value

    def publish(self):
        cost = (self.gain - 7) ** 2 + (self.get_parameter("taps").value - 3) ** 2
        self.costs.publish(Float64(data=cost))
        self.states.publish(JointState(effort=[0.0, 10 * self.gain + self.extra_heat]))


if __name__ == "__main__":
    rclpy.init()
    node = Thermostat()
    node.create_timer(0.01, node.publish)
    rclpy.spin(node)
