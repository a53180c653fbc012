import math

import numpy as np
import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import Point, PointStamped
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64

from learning_control.plants.arm import Arm
from support.lockstep import Bench
from support.ros import wait_until

NODE, ARM = "arm_controller", Arm()


def point(x, y, z, frame=""):
    message = PointStamped(point=Point(x=x, y=y, z=z))
    message.header.frame_id = frame
    return message


def test_the_demo_tours_reaches_refuses_and_follows_sliders():
    with Bench("arm", assignments=[f"{NODE}.speed=10", f"{NODE}.dwell=0"]) as bench:
        states, errors = bench.watch(JointState, "joint_states"), bench.watch(Float64, "error")

        def tip():
            return ARM.tip(states[-1].position)

        def arrive(place):
            bench.run_until(lambda: math.dist(tip(), place) < 1e-3)

        bench.run_until(lambda: errors and errors[-1].data < 1e-3, what="a stop of the tour")
        bench.run_until(lambda: errors[-1].data > 0.05, what="the next target of the tour")

        targets = bench.publisher(PointStamped, "target")
        targets.publish(point(0.5, 0.4, 0.0))
        arrive((0.5, 0.4))
        assert bench.nodes[NODE].get_parameter("tour").value is False
        bench.publisher(PointStamped, "/clicked_point").publish(point(-0.3, 0.03, 0.1, "world"))
        arrive((-0.3, 0.1))

        for bad, why in (
            (point(math.nan, 0.0, 0.2), "NaN"),
            (point(0.5, 0.0, 0.2, "map"), "frame"),
        ):
            targets.publish(bad)
            bench.await_problem(NODE, why)
        assert math.dist(tip(), (-0.3, 0.1)) < 1e-3

        assert not bench.set(NODE, "controller", "direct")
        bench.run(0.8)
        assert errors[-1].data == pytest.approx(math.dist(tip(), (-0.3, 0.1)), abs=2e-3)
        assert errors[-1].data > 0.01
        assert not bench.set(NODE, "controller", "distal")

        targets.publish(point(3.0, 0.0, 4.0))
        bench.await_problem(NODE, "out of reach")
        arrive((0.6, 0.8))

        assert not bench.set(NODE, "controller", "manual")
        assert not bench.set(NODE, "joint1", -1)
        assert "out of range" in bench.set(NODE, "joint2", -0.5)
        arrive(ARM.tip([-1, math.pi / 2, math.pi / 2]))
    positions = np.array([state.position for state in states])
    assert ((positions >= ARM.lower) & (positions <= ARM.upper)).all()
    assert max(max(map(abs, state.velocity)) for state in states) <= 10


@pytest.mark.live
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


def test_a_saved_model_brings_its_own_links_and_sliders(pytestconfig):
    model = pytestconfig.rootpath / "test" / "samples" / "kinematics_v1.npz"
    with Bench("arm", {"model": model}) as bench:
        errors = bench.watch(Float64, "error")
        bench.run_until(lambda: errors and errors[-1].data < 1e-3, what="the first stop")
        assert not bench.set(NODE, "joint4", 0.5)
        assert bench.set(NODE, "joint4", 4.0)
