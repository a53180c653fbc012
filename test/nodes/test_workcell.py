"""`demo workcell` as users run it: real processes, beside a mock of a real arm's driver."""

import json
import signal
import sys

import pytest

pytest.importorskip("rclpy", reason="rclpy is not installed")
pytest.importorskip("mujoco", reason="mujoco is not installed")

import psutil
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import Trigger

from learning_control.plants.example_robots import ROBOTS
from learning_control.viewer.views import find_view
from support import mock_driver, rig
from support.desktop_checks import check_rqt_plot, check_rviz
from support.lockstep import Workcell
from support.ros import wait_until

REAL_ARM = """/**:
  ros__parameters:
    state_topic: /joint_states
    command_topic: /effort_controller/commands
    kp: 30
"""


@pytest.mark.parametrize("robot", [*ROBOTS][1:])
def test_each_arm_follows_a_goal_on_its_defaults(robot):
    with Workcell(robot=robot) as cell:
        cell.enable(0.5)
        assert rig.pick_and_place(cell, moves=1) < 100


def test_an_mjcf_arm_needs_no_urdf_and_may_take_named_commands(tmp_path):
    (file := tmp_path / "arm.xml").write_text(
        '<mujoco><worldbody><body><joint name="hip" axis="0 1 0"/>'
        '<geom type="capsule" size="0.03" fromto="0 0 0 0.5 0 0"/></body></worldbody></mujoco>'
    )
    with Workcell(mjcf=file, command_type="joint_state", payload=0) as cell:
        cell.enable(0.1)
        cell.send([[0.5]], [1.0])
        cell.run(1.5)
        assert cell.arm.position == pytest.approx([0.5], abs=0.05)


@pytest.mark.live
def test_the_page_acts_only_while_mujoco_is_the_sole_source_and_driver(
    graph, tmp_path, monkeypatch
):
    pytest.importorskip("viser", reason="viser is not installed")
    from support.bare_client import BareClient
    from support.browser import address_of

    monkeypatch.setenv("BROWSER", "true")
    (tmp_path / "real.yaml").write_text(REAL_ARM)
    mock = (sys.executable, mock_driver.__file__)
    real = graph.start(*mock, "/joint_states", "/effort_controller/commands")
    settings = "--set=lockstep=true", "--params-file=real.yaml", "--port=0", "--json"
    demo, probe = graph.command("demo", "workcell", *settings), graph.probe
    with BareClient(address_of(demo)) as client:

        def is_enabled():  # refused until all the nodes have answered
            client.set("1 Power", "Enable")
            return probe.status("/workcell/pd_feedback").get("enabled") == "True"

        wait_until(is_enabled, 60, "enabling from the page")
        assert probe.get("/workcell/pd_feedback", "kp") == 30
        check_rviz(probe, find_view("workcell"), "/workcell")
        check_rqt_plot(probe, find_view("workcell"), "/workcell")
        assert probe.node.count_publishers("/effort_controller/commands") == 0
        assert probe.node.count_subscribers("/joint_states") == 0
        sockets = [
            s for p in psutil.Process(demo.child.pid).children() for s in p.net_connections()
        ]
        assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}

        seen = len(client.packets)
        graph.start(*mock, "-", "/workcell/mujoco_driver/commands")
        client.wait_for_text("drives real hardware", seen)
        client.enter("payload (kg)", 2.0)
        client.wait_for_text("Refused: the page is read-only", seen)
        seen = len(client.packets)
        client.set("1 Power", "Stop")
        client.wait_for_text("Refused: the page is read-only", seen)
    assert probe.get("/workcell/mujoco_driver", "payload") != 2.0
    assert demo.stop() == 0
    assert "commanded" not in real.output
    assert json.loads(demo.output.splitlines()[-1])["pd_feedback"]["enabled"]


@pytest.mark.live
def test_in_real_time_the_watchdog_outlives_a_killed_controller_and_a_closed_terminal(graph):
    # This tests the processes, so it allows for a slow machine. Timeouts are tested in lockstep.
    demo, probe = graph.demo("workcell", "--set=timeout=0.5", "--set=rate=250"), graph.probe
    commands = probe.watch(Float64MultiArray, "/workcell/mujoco_driver/commands")
    wait_until(lambda: probe.call(Trigger, "/workcell/pd_feedback/enable").success, 60, "enabling")
    wait_until(lambda: len(commands) > 100)
    children = psutil.Process(demo.child.pid).children()
    (controller,) = (child for child in children if "hardware_feedback" in child.cmdline())
    controller.kill()
    probe.wait_for_status("/workcell/watchdog", "holding the arm")
    commands.clear()
    wait_until(lambda: len(commands) > 100)
    demo.send(signal.SIGHUP)
    demo.wait()
    assert not any(child.is_running() for child in children)
    assert "Traceback" not in demo.output
