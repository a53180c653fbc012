"""RViz and rqt_plot cannot be installed here: these check what they would be started with."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest

pytest.importorskip("rclpy", reason="rclpy is not installed")

from learning_control.nodes.demos import NAMES
from learning_control.storage.resources import data_file
from learning_control.viewer import find_view
from learning_control.viewer.desktop import Desktop, fixed_to_world
from learning_control.viewer.windows import find_programs
from support.arms import arm_urdf
from support.desktop_checks import rviz_config, rviz_topics

PENDULUM = Desktop(find_view("pendulum"), "/lab")


@pytest.mark.parametrize("view", [find_view(name) for name in NAMES], ids=NAMES)
def test_rviz_shows_what_the_page_does(view):
    topics = rviz_topics(view)
    assert topics["MarkerArray"][0] == "markers"
    assert ("RobotModel" in topics) == view.has_description
    assert ("PublishPoint" in topics) == view.is_clickable
    assert tuple(rviz_config(view)["Views"]["Current"]["Focal Point"].values()) == view.centre


def test_rqt_plot_gets_absolute_fields():
    error = PENDULUM.view.plots[0]
    assert PENDULUM.rqt_plot(error) == ["/lab/plot/error/data"]
    assert Desktop(PENDULUM.view, "/").rqt_plot(error) == ["/plot/error/data"]


def test_ros_reads_the_arguments_as_meant(tmp_path, monkeypatch):
    """They are parsed by rcl, which the two C++ programs use too."""
    import rclpy

    from support.ros import ISOLATION

    def node_with(arguments):
        return rclpy.create_node("program", context=context, cli_args=arguments)

    for name, value in ISOLATION.items():
        monkeypatch.setenv(name, value)
    rclpy.init(args=[], context=(context := rclpy.Context()))
    urdf = data_file("small_arm.urdf").read_text()
    try:
        rviz = node_with(Desktop(find_view("arm"), "/lab", use_sim_time=True).rviz())
        topics = [rviz.resolve_topic_name(name) for name in ("markers", "/tf", "/clicked_point")]
        assert topics == ["/lab/markers", "/lab/tf", "/lab/target"]
        assert rviz.get_parameter("use_sim_time").value
        states = node_with(PENDULUM.robot_state_publisher(urdf, tmp_path / "robot.yaml"))
        assert states.declare_parameter("robot_description", "").value == urdf
        assert states.resolve_topic_name("robot_description") == "/lab/program/robot_description"
    finally:
        context.shutdown()


def test_a_users_root_link_is_fixed_to_the_markers_frame():
    robot = ElementTree.fromstring(fixed_to_world(arm_urdf("zy")))
    parents = {
        j.find("child").get("link"): j.find("parent").get("link") for j in robot.iter("joint")
    }
    assert parents == {"link0": "world", "link1": "link0", "link2": "link1"}


def test_without_a_display_it_says_so_and_ends_well(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    command = [sys.executable, "-m", "learning_control.viewer.windows", "slip", "--rviz"]
    said = subprocess.check_output([*command, "--namespace=lab"], text=True, timeout=30)
    assert "no display" in said and "view --namespace /lab" in said


def test_missing_programs_are_named(tmp_path, monkeypatch, capsys):
    program = tmp_path / "lib/rviz2/rviz2"
    for file in (program, tmp_path / "share/ament_index/resource_index/packages/rviz2"):
        file.parent.mkdir(parents=True)
        file.touch()
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
    monkeypatch.setenv("DISPLAY", "unused")
    assert find_programs(PENDULUM, rviz=True, plot=True) == {"rviz2": str(program)}
    said = capsys.readouterr().out
    assert "-rqt-plot" in said and "-robot-state-publisher" in said
    assert find_programs(PENDULUM, rviz=False, plot=True) == {}
