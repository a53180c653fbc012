"""A program that looks like a real arm's driver to the graph, and prints any command that it gets.

Its arguments are its state topic and its command topic; "-" leaves one out.
"""

import contextlib
import sys

import rclpy
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

if __name__ == "__main__":
    states, commands = sys.argv[1:]
    rclpy.init(args=[])
    node = rclpy.create_node("real_driver")
    if states != "-":
        node.create_publisher(JointState, states, 10)
    if commands != "-":
        node.create_subscription(
            Float64MultiArray, commands, lambda _: print("commanded", flush=True), 10
        )
    with contextlib.suppress(KeyboardInterrupt, rclpy.executors.ExternalShutdownException):
        rclpy.spin(node)
