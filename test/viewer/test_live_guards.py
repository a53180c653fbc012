"""The server refuses what the widgets do not offer, whatever its client sends."""

import json
import socket
import sys

import pytest

pytest.importorskip("rclpy", reason="rclpy is not installed")
pytest.importorskip("viser", reason="viser is not installed")
psutil = pytest.importorskip("psutil")

from geometry_msgs.msg import PointStamped

from learning_control.nodes.demos import find_demo
from learning_control.storage.resources import data_file
from learning_control.viewer import find_view
from support.bare_client import BareClient
from support.browser import address_of
from support.desktop_checks import check_rqt_plot, check_rviz
from support.ros import wait_until

pytestmark = pytest.mark.live

HARDWARE = {
    "urdf": data_file("small_arm.urdf"),
    "command_topic": "effort_command",
    "command_type": "joint_state",
    "compensates_gravity": "false",
    "kp": 20,
    "kd": 1,
    "torque_rate_limit": 500,
    "error_limit": 0.3,
    "rate": 100,
}


def test_paths_are_refused_and_hardware_anywhere_locks_the_page(graph, monkeypatch, tmp_path):
    recorder = f"{sys.executable} -c \"import sys; open('opened', 'w').write(sys.argv[1])\" %s"
    monkeypatch.setenv("BROWSER", recorder)
    probe = graph.probe
    goals = probe.watch(PointStamped, "/goal", reliable=True)
    demo = graph.command("demo", "primitives", "--set=model=none", "--port=0")
    with BareClient(address_of(demo)) as client:
        client.wait_for_text(find_demo("primitives").summary)

        def loaded():  # refused until all the nodes have answered
            client.enter("payload (kg)", 0.5)
            return probe.get("/pendulum_simulator", "payload") == 0.5

        def is_heard():
            """The page may discover the probe later than the probe does the page."""
            client.drag("goal", (0, 0, 0))
            return goals

        wait_until(loaded, 60)
        wait_until(lambda: probe.node.count_publishers("/goal"))  # the grip is then in its place
        dragged_to = pytest.approx(wait_until(is_heard)[0].point.x + 0.01, abs=1e-3)
        client.drag("goal", (0.01, 0, 0))
        wait_until(lambda: goals[-1].point.x == dragged_to, what="the dragged goal")

        client.set("model", "/some/model.npz")
        client.wait_for_text("Refused: unknown model")
        client.enter("friction (N m)", "nan")
        client.wait_for_text("Refused: friction must be a finite number")

        settings = [f"--set={name}={value}" for name, value in HARDWARE.items()]
        graph.demo("hardware", "--namespace=real", *settings)
        client.wait_for_text("drives real hardware")
        client.drag("goal", (-0.1, 0, 0))
        client.enter("payload (kg)", 2.0)
        client.wait_for_text("Refused: the page is read-only: /real/")
        since = len(client.packets)
        client.set("learning", "Reset")
        client.wait_for_text("Refused: the page is read-only: /real/", since)

    # A simulator stands in for the arm. The desktop's topics flow before anything is enabled.
    urdf = f"--set=robot_simulator.urdf={HARDWARE['urdf']}"
    graph.container(
        "robot_simulator",
        urdf,
        "--set=robot_simulator.rate=100",
        "--ros-args",
        "-r",
        "__ns:=/real",
        "-r",
        "robot_description:=unused",
    )
    check_rviz(probe, find_view("hardware"), "/real")
    check_rqt_plot(probe, find_view("hardware"), "/real")
    assert probe.get("/pendulum_simulator", "payload") == 0.5
    assert probe.get("/feedforward", "model") == "none"
    assert goals[-1].point.x == dragged_to
    assert (tmp_path / "opened").read_text() == address_of(demo)
    assert demo.stop() == 0


def test_view_without_a_demo_moves_to_a_free_port_on_this_host_only(graph):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        view = graph.command("view", f"--port={port}", "--json")
        address = address_of(view)
    (listening,) = (c.laddr for c in psutil.Process(view.child.pid).net_connections("tcp"))
    assert listening.port > port
    assert address == f"http://{listening.ip}:{listening.port}" and listening.ip == "127.0.0.1"
    assert view.stop() == 0
    assert json.loads(view.output.splitlines()[-1]) == {
        "address": address,
        "demo": None,
        "read_only": "no plant here declares itself simulated",
    }


def test_demo_runs_on_without_viser(graph):
    program = "import sys; sys.modules['viser'] = None\n"
    program += "from learning_control.cli import main; main()"
    demo = graph.start(sys.executable, "-c", program, "demo", "placing", "--duration=0.2", "--json")
    assert demo.wait() == 0
    assert "pip install viser" in demo.output
    assert json.loads(demo.output.splitlines()[-1])["table_simulator"]["simulated"]
