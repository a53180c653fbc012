import math
import time

import numpy as np
import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import Point, PointStamped
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64

from learning_control.plants.arm import Arm
from learning_control.viewer.views import find_view
from support.desktop_checks import check_rqt_plot, check_rviz
from support.ros import wait_until

pytestmark = pytest.mark.live
NODE, ARM = "/lab/arm_controller", Arm()


def point(x, y, z, frame=""):
    message = PointStamped(point=Point(x=x, y=y, z=z))
    message.header.frame_id = frame
    return message


@pytest.mark.alone
def test_the_demo_tours_reaches_refuses_and_follows_sliders(graph):
    probe = graph.probe
    states = probe.watch(JointState, "/lab/joint_states")
    errors = probe.watch(Float64, "/lab/error")
    demo = graph.demo("arm", "--namespace", "lab", "--set", "arm_controller.speed=10")

    def tip():
        return ARM.tip(states[-1].position)

    def arrive(place):
        wait_until(lambda: math.dist(tip(), place) < 1e-3, what=f"the tip at {place}")

    assert probe.set(NODE, "dwell", 0).successful
    wait_until(lambda: errors and errors[-1].data < 1e-3, what="a stop of the tour")
    wait_until(lambda: errors[-1].data > 0.05, what="the next target of the tour")

    targets = probe.publisher(PointStamped, "/lab/target")
    targets.publish(point(0.5, 0.4, 0.0))
    arrive((0.5, 0.4))
    assert probe.get(NODE, "tour") is False
    probe.publisher(PointStamped, "/clicked_point").publish(point(-0.3, 0.03, 0.1, "world"))
    arrive((-0.3, 0.1))

    for bad, reason in ((point(math.nan, 0.0, 0.2), "NaN"), (point(0.5, 0.0, 0.2, "map"), "frame")):
        targets.publish(bad)
        probe.wait_for_status(NODE, reason)
    assert math.dist(tip(), (-0.3, 0.1)) < 1e-3

    assert probe.set(NODE, "controller", "direct").successful
    time.sleep(0.8)
    assert errors[-1].data == pytest.approx(math.dist(tip(), (-0.3, 0.1)), abs=2e-3)
    assert errors[-1].data > 0.01
    assert probe.set(NODE, "controller", "distal").successful

    targets.publish(point(3.0, 0.0, 4.0))
    probe.wait_for_status(NODE, "out of reach")
    arrive((0.6, 0.8))

    assert probe.set(NODE, "controller", "manual").successful
    assert probe.set(NODE, "joint1", -1).successful
    assert "out of range" in probe.set(NODE, "joint2", -0.5).reason
    arrive(ARM.tip([-1, math.pi / 2, math.pi / 2]))

    check_rqt_plot(probe, find_view("arm"), "/lab")
    check_rviz(probe, find_view("arm"), "/lab")
    assert demo.stop() == 0
    positions = np.array([state.position for state in list(states)])
    assert ((positions >= ARM.lower) & (positions <= ARM.upper)).all()
    assert max(max(map(abs, state.velocity)) for state in list(states)) <= 10


def test_one_message_from_a_new_publisher_arrives_and_a_best_effort_one_is_heard(graph):
    probe = graph.probe
    states = probe.watch(JointState, "/joint_states")
    graph.container("arm_controller", "--set=arm_controller.speed=10")
    wait_until(lambda: states)

    def is_at(x, z):
        return math.dist(ARM.tip(states[-1].position), (x, z)) < 1e-3

    probe.publisher(PointStamped, "/target").publish(point(0.5, 0.0, 0.4))
    wait_until(lambda: is_at(0.5, 0.4))
    stream = probe.node.create_publisher(PointStamped, "/target", qos_profile_sensor_data)
    wait_until(lambda: stream.publish(point(0.3, 0.0, 0.6)) or is_at(0.3, 0.6))


def test_a_saved_model_brings_its_own_links_and_sliders(graph, pytestconfig):
    model = pytestconfig.rootpath / "test" / "samples" / "kinematics_v1.npz"
    errors = graph.probe.watch(Float64, "/error")
    graph.container("arm_controller", f"--set=arm_controller.model={model}")
    wait_until(lambda: errors and errors[-1].data < 1e-3, what="the first stop")
    assert graph.probe.set("/arm_controller", "joint4", 0.5).successful
    assert not graph.probe.set("/arm_controller", "joint4", 4.0).successful
