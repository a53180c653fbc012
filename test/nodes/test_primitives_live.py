import numpy as np
import pytest

pytest.importorskip("rclpy")
pytest.importorskip("daqp")

from geometry_msgs.msg import Point, PointStamped, WrenchStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import MarkerArray

from learning_control import DMP, MultiDMP
from learning_control.plants.pendulum import Pendulum
from learning_control.primitives.examples import grasps
from support.primitives import references_followed
from support.ros import wait_until

pytestmark = pytest.mark.live


def tip(state):
    return Pendulum().skeleton(np.array(state.position))[-1, ::2]


@pytest.mark.alone
def test_the_pendulum_goes_round_a_new_obstacle_to_a_new_goal(graph):
    settings = ("feedforward.model=exact", "primitive_player.repeat=false")
    demo = graph.demo("primitives", *(f"--set={setting}" for setting in settings))
    probe = graph.probe
    states, markers = probe.watch(JointState, "/plot/actual"), probe.watch(MarkerArray, "/markers")
    goals, obstacles = (probe.publisher(PointStamped, name) for name in ("/goal", "/obstacle"))
    goals.publish(PointStamped(point=Point(x=float("nan"))))
    wait_until(lambda: "goal refused" in demo.output, what="the refusal")
    wait_until(lambda: states and tip(states[-1])[0] < -0.45, what="the start")
    states.clear()
    goals.publish(PointStamped(point=Point(x=0.6, z=0.75)))
    obstacles.publish(PointStamped(point=Point(x=0.0, z=0.74)))
    wait_until(
        lambda: states and np.hypot(*(tip(states[-1]) - [0.6, 0.75])) < 0.005, what="the goal"
    )
    gaps = [np.hypot(*(tip(state) - [0, 0.74])) for state in list(states)]
    assert min(gaps) == pytest.approx(0.1, abs=0.01)
    drawn = {marker.ns for message in list(markers) for marker in message.markers}
    assert {"goal", "obstacle", "start", "demonstration 3"} <= drawn
    obstacles.publish(PointStamped(point=Point(x=0.6, z=0.75)))
    probe.wait_for_status("/primitive_player", "inside an obstacle")
    assert demo.stop() == 0


def test_a_taught_file_is_played_on_seven_joints_within_their_speed_limit(graph):
    blend = MultiDMP.fit([(log.time, log.position) for log in grasps(joints=7)])
    _, velocities = references_followed(
        graph, blend, 2.0, {"velocity_limit": 1.0, "tolerance": 1.0}
    )
    assert 0.99 < np.abs(velocities).max() < 1 + 1e-4


def test_on_hardware_nothing_moves_until_it_is_enabled_and_told_to_play(graph):
    DMP.fit([0, 1], [0.0, 0.04], names=["hip"]).save(graph.folder / "nod.npz")
    settings = "hardware=true joints=hip position_min=-1 position_max=1 velocity_limit=1"
    settings += " torque_limit=1 primitive=nod.npz"
    graph.container("primitive_player", *(f"--set=primitive_player.{s}" for s in settings.split()))
    probe = graph.probe
    references, robot = (
        probe.watch(JointTrajectory, "/reference"),
        probe.publisher(JointState, "/joint_states"),
    )

    def next_positions(count):
        references.clear()
        state = JointState(name=["hip"], position=[0.05])
        wait_until(lambda: robot.publish(state) or len(references) > count, what="references")
        return [message.points[0].positions[0] for message in list(references)]

    assert set(next_positions(50)) == {0.05}
    assert "enable the controller" in probe.set("/primitive_player", "playing", True).reason
    enabling = probe.publisher(Bool, "/active", latched=True)
    enabling.publish(Bool(data=True))
    assert set(next_positions(200)) == {0.05}
    assert probe.set("/primitive_player", "playing", True).successful
    assert next_positions(400)[-1] < 0.045


def test_a_missing_primitive_is_named(graph):
    player = graph.container("primitive_player", "--set=primitive_player.primitive=gone.npz")
    assert player.wait() == 2
    assert "gone.npz" in player.output


def test_the_glass_lands_gently_in_the_second_trial_and_the_table_rises(graph):
    demo, probe = graph.demo("placing"), graph.probe
    forces, tables = probe.watch(WrenchStamped, "/force"), probe.watch(PointStamped, "/table")
    wait_until(lambda: forces and forces[-1].wrench.force.z > 30, what="the first trial's blow")
    wait_until(lambda: forces[-1].wrench.force.z < 0.5, what="lift-off")
    forces.clear()
    wait_until(lambda: forces and forces[-1].wrench.force.z > 1.9, what="the second landing")
    assert not probe.set("/table_simulator", "height", 0.5).successful
    assert probe.set("/table_simulator", "height", 0.08).successful
    wait_until(lambda: tables[-1].point.z == 0.08, what="the higher table")
    assert max(message.wrench.force.z for message in list(forces)) < 3  # with the sensor's noise
    assert demo.stop() == 0
