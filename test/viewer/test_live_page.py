"""Each demo in a real browser: a control is worked, and its effect is seen on a ROS topic."""

import sys
from contextlib import contextmanager

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="rclpy is not installed")

from geometry_msgs.msg import PointStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, Float64MultiArray
from visualization_msgs.msg import MarkerArray

from learning_control.viewer.scene_feed import read_shape
from learning_control.viewer.stage import VIEW_HEIGHT
from learning_control.viewer.views import find_view
from support.browser import Tab, address_of, chromium
from support.desktop_checks import check_rqt_plot, check_rviz
from support.ros import wait_until

pytestmark = pytest.mark.live
expect = pytest.importorskip("playwright.sync_api").expect
CHARTS_WITH_CURVES = """Object.values(window.__viserTestpoints.uplots).filter(
    ({chart}) => chart.series[1].show && chart.data[1].length > 4
        && Number.isFinite(chart.scales.y.min) && Math.abs(chart.scales.x.min) < 0.01).length"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def opened(graph, browser, monkeypatch, tmp_path):
    """Starts a demo in the namespace /lab with its page, and checks what all demos share."""
    recorder = f"{sys.executable} -c \"import sys; open('opened', 'w').write(sys.argv[1])\" %s"
    monkeypatch.setenv("BROWSER", recorder)

    @contextmanager
    def start(name, *settings):
        options = [f"--set={setting}" for setting in settings]
        process = graph.command("demo", name, "--namespace=lab", "--port=0", *options)
        address, demo = address_of(process), find_view(name)
        with Tab(browser, address, draft=True) as tab:
            check_rviz(graph.probe, demo, "/lab")
            check_rqt_plot(graph.probe, demo, "/lab")
            tab.wait_for_text(demo.demo.summary)
            yield tab
            tab.page.wait_for_function(f"{CHARTS_WITH_CURVES} == {len(demo.plots)}")
            expect(tab.page.locator(".tabler-icon-share")).to_have_count(0)
            assert [url for url in tab.requested if not tab.is_own(url)] == []
            assert tab.errors == []
        assert (tmp_path / "opened").read_text() == address
        assert process.stop() == 0
        assert "Traceback" not in process.output

    return start


def place_of(probe, name):
    """Where the marker `name` is drawn."""
    arrays = probe.watch(MarkerArray, "/lab/markers")

    def markers():
        return [marker for array in list(arrays) for marker in array.markers if marker.ns == name]

    return read_shape(wait_until(markers, what=name)[-1]).points[0]


def drag(tab, probe, demo, name, shift):
    """Drag a point by its square, which lies above and to the right of it; check that it moves."""
    demo, start = find_view(demo), place_of(probe, name)
    tab.wait_for_text(f"● {demo.legend[name]}")
    # The square is shown once all nodes have answered, and can be hit only after it is drawn.
    (handle,) = (handle for handle in demo.handles if handle.shape == name)
    wait_until(lambda: probe.node.count_publishers(f"/lab/{handle.topic}"), 60, "the handle")
    expect(tab.page.get_by_text("Read-only")).to_have_count(0, timeout=40_000)
    tab.wait_for_frames()
    view = tab.page.locator("canvas[data-engine]").first.bounding_box()
    per_metre = view["height"] / (VIEW_HEIGHT * demo.span) * np.array([1, -1])
    middle = view["x"] + view["width"] / 2, view["y"] + view["height"] / 2
    square = middle + per_metre * ((start - demo.centre)[::2] + 0.017 * demo.span)
    mouse = tab.page.mouse
    mouse.move(*square - 1)
    mouse.move(*square, steps=2)
    tab.wait_for_frames()
    mouse.down()
    mouse.move(*square + per_metre * shift, steps=3)
    tab.wait_for_frames()
    mouse.up()
    wait_until(lambda: np.allclose((place_of(probe, name) - start)[::2], shift, atol=0.01))


def test_pendulum_swaps_none_for_gpr(opened, graph):
    probe = graph.probe
    with opened("pendulum", "model=none") as tab:
        errors = probe.watch(Float64, "/lab/plot/error")

        def recent():
            return [error.data for error in list(errors)[-50:]]

        wait_until(lambda: max(recent()) > 100, what="the error without a model")
        tab.choose("model", "gpr")
        wait_until(lambda: max(recent()) < 10, 90, "the error with gpr")
        tab.wait_for_text("model gpr")

        tab.type("payload (kg)", 7)
        tab.wait_for_text("Refused: ")
        expect(tab.control("payload (kg)")).to_have_value("0")

        assert probe.set("/lab/pd_feedback", "kp", [900.0, 50.0]).successful
        expect(tab.control("kp 1 (N m/rad)")).to_have_value("900")


def test_robot_takes_a_payload_and_one_joints_gain(opened, graph):
    probe = graph.probe
    with opened("robot", "feedforward.collect=0") as tab:
        loads = probe.watch(Float64MultiArray, "/lab/load", latched=True)
        tab.type("payload (kg)", 1.25)
        wait_until(lambda: loads and loads[-1].data[0] == 1.25, what="the payload")
        first, _, *others = probe.get("/lab/pd_feedback", "kp")
        tab.type("kp 2 (N m/rad)", 77)
        wait_until(lambda: probe.get("/lab/pd_feedback", "kp") == [first, 77, *others])


def test_arm_follows_its_target_and_a_slider(opened, graph):
    with opened("arm", "arm_controller.tour=false", "arm_controller.speed=10") as tab:
        drag(tab, graph.probe, "arm", "target", (-0.15, 0.1))
        states = graph.probe.watch(JointState, "/lab/joint_states")
        tab.choose("controller", "manual")
        tab.type("joint2 (rad)", 0.4)
        wait_until(lambda: abs(states[-1].position[1] - 0.4) < 0.01, what="the slider's angle")


def test_slip_plays_a_picked_gait(opened, graph):
    with opened("slip", "slip_tuner.pace=30", "slip_tuner.evaluations=8") as tab:
        tab.wait_for_text("finished")
        arrays = graph.probe.watch(MarkerArray, "/lab/markers")

        def caption():
            return next(marker.text for marker in arrays[-1].markers if marker.ns == "caption")

        other = 2 if caption().startswith("Evaluation 1:") else 1
        tab.type("evaluation", other)
        wait_until(lambda: caption().startswith(f"Evaluation {other}:"), what="the picked gait")


def test_primitives_goal_is_dragged(opened, graph):
    with opened("primitives", "model=exact") as tab:
        drag(tab, graph.probe, "primitives", "goal", (-0.1, -0.15))


def test_placing_table_is_raised(opened, graph):
    with opened("placing") as tab:
        tables = graph.probe.watch(PointStamped, "/lab/table")
        tab.type("height (m)", 0.1)
        wait_until(lambda: tables[-1].point.z == 0.1, what="the raised table")
