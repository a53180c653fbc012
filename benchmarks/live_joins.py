"""The hardware launch at its defaults, with a timeout of 0.05 s, follows its excitation on the
reference rig's driver for ten minutes. Meanwhile 100 programs with ROS's own DDS settings join,
subscribe to the states, references and commands for a moment, and leave; every fourth is killed.
All share the two cores. After a stop, the arm would be enabled again.
"""

import signal
import sys
import time
from collections.abc import Iterator

from std_srvs.srv import Trigger

from benchmarks._live import enabled_hardware, live_graph
from benchmarks._measure import Row
from support.ros import wait_until

JOINS, SECONDS = 100, 600
VISITOR = """
import rclpy
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

rclpy.init()
node, heard = rclpy.create_node("visitor"), []
kinds = JointState, JointTrajectory, Float64MultiArray
for topic, kind in zip(("joint_states", "reference", "arm/commands"), kinds):
    node.create_subscription(kind, topic, heard.append, 10)
while len(heard) < 300:
    rclpy.spin_once(node)
print("heard", flush=True)
rclpy.spin(node)
"""


def run() -> Iterator[Row]:
    stops = []
    with live_graph(limit=SECONDS + 300) as graph:
        probe = graph.probe
        enabled_hardware(graph, [sys.executable, "-m", "learning_control"])
        began = time.monotonic()
        for join in range(1, JOINS + 1):
            visitor = graph.start(sys.executable, "-c", VISITOR)
            wait_until(lambda visitor=visitor: "heard" in visitor.output, 30, "the visitor")
            visitor.send(signal.SIGINT if join % 4 else signal.SIGKILL)
            time.sleep(max(0.0, began + join * SECONDS / JOINS - time.monotonic()))
            if (status := probe.status("/pd_feedback"))["enabled"] == "False":
                stops.append(status["message"])
                wait_until(lambda: probe.call(Trigger, "/pd_feedback/enable").success)
                wait_until(
                    lambda: probe.set("/trajectory_publisher", "shape", "excitation").successful
                )
        timing = probe.status("/trajectory_publisher")
    yield Row("Stops", "; ".join([str(len(stops)), *sorted(set(stops))]), "", "none", not stops)
    late = int(timing["late_ticks"]) / int(timing["loop_ticks"])
    yield Row("Ticks begun over 1 ms late; the worst", f"{late:.2%}; {timing['worst_late_ms']} ms")
