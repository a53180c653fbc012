"""The page's parts that need no running graph."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from learning_control.nodes.client import LiveParameter
from learning_control.nodes.demos import NAMES
from learning_control.plots.shapes import ORANGE, Shape
from learning_control.viewer import html_texts
from learning_control.viewer.charts import table_over_time
from learning_control.viewer.description import Score
from learning_control.viewer.narration import narrate
from learning_control.viewer.scoreboard import Scoreboard
from learning_control.viewer.widgets import Selector, slider_range, value_form

GAIN = (0.0, 1e5)


@pytest.fixture(scope="module")
def server():
    pytest.importorskip("viser", reason="viser is not installed")
    from learning_control.viewer import serving

    with serving(0) as running:
        yield running


def test_a_wide_slider_follows_its_value():
    span = slider_range(100.0, GAIN)
    assert span == (0, 500, 1)
    assert slider_range(300.0, GAIN, span) == slider_range(0.0, GAIN, span) == span
    assert slider_range(500.0, GAIN, span).high == 2000
    assert slider_range(0.25, GAIN, span) == (0, 1, 0.001)


def test_a_narrow_slider_ranges_its_limits():
    assert slider_range(0.1, (0.0, 5.0)) == (0, 5, 0.01)
    assert slider_range(0.0, (-math.pi, math.pi)) == (-3.14, 3.14, 0.01)
    assert slider_range(1, (0, 100)) == (0, 100, 1)


@given(st.floats(0, 1e5), st.floats(0, 1e5), st.sampled_from([GAIN, (-math.inf, math.inf)]))
def test_a_slider_holds_its_value_within_the_limits(before, value, limits):
    span = slider_range(value, limits, slider_range(before, limits))
    assert limits[0] <= span.low <= value <= span.high <= limits[1]
    assert 20 <= (span.high - span.low) / span.step <= 2000


def test_curves_share_the_times_of_the_first_that_has_any():
    silent, spike, late = np.zeros((2, 0)), [[-3, -2, -0.25], [0, 9, 0]], [[-2.5, -0.5], [0, 4]]
    curves, gap = [silent, np.array(spike), np.array(late)], [np.nan] * 2
    full = [[0, 1, 2.75, 3], [0, 0, 0, 0], [0, 9, 0, 0], [0, 1, 4, 4]]
    np.testing.assert_array_equal(table_over_time(curves, 3.0), full)
    np.testing.assert_array_equal(
        table_over_time(curves, 5.0), np.hstack([full, [[3, 5], gap, gap, gap]])
    )


def test_a_curve_that_has_gone_silent_is_not_held_as_if_live():
    times, values = table_over_time([np.array([[-4.0, -3.0], [7.0, 7.0]])], 6.0)
    assert times[np.isfinite(values)].max() == 1 and times[-1] == 6


def test_the_figures_from_before_stay_beside_the_present_one():
    scoreboard = Scoreboard(Score("error", "mm", "Error", settling=2, conditions=("model",)))

    def run(seconds, kp, model, error):
        for second in seconds:  # the setting `model` changes long before the model does
            settings = {"kp": kp, "kd": 1.0, "model": "gpr"}
            scoreboard.update(second, settings, {"model": model, "error": str(error)})

    run(range(5), 100.0, "none", 200)
    assert scoreboard.cells() == [("200 mm", "now: as launched")]
    run(range(5, 7), 100.0, "gpr", 150)  # still of the time before
    assert scoreboard.cells()[-1] == ("…", "now: model gpr")
    run(range(7, 10), 100.0, "gpr", 1)
    for second, kp in enumerate((90.0, 70.0, 60.0), start=10):  # a slider on its way
        run([second], kp, "gpr", 5)
    run(range(13, 20), 50.0, "gpr", 2)
    assert scoreboard.cells() == [
        ("200 mm", "before: kp 100, model none"),
        ("1 mm", "before: kp 100, model gpr"),
        ("2 mm", "now: kp 50, model gpr"),
    ]


def test_a_score_outlasts_a_moment_in_which_the_nodes_are_silent():
    scoreboard = Scoreboard(Score("error", "mm", "Error", settling=0, conditions=("model",)))
    scoreboard.update(0, {}, {"model": "none", "error": "20"})
    scoreboard.update(1, {}, {"model": "gpr", "error": "1"})
    scoreboard.update(2, {}, {})
    scoreboard.update(3, {}, {"model": "gpr"})
    assert scoreboard.cells() == [("20 mm", "before: model none"), ("1 mm", "last: model gpr")]


@pytest.mark.parametrize(
    ("figures", "words"),
    [
        ({"collecting": "True", "collected_s": "3", "collect_s": "10"}, "learn from: 3 of 10 s"),
        ({"loading": "True"}, "Fitting"),
        ({"adapted": "True"}, "has changed gpr"),
        ({}, "A Gaussian process predicts"),
    ],
)
def test_the_robot_says_its_stage(figures, words):
    assert words in narrate("robot", {"online": False}, {"model": "gpr", **figures})[0]


@pytest.mark.parametrize(
    ("parameters", "words"),
    [({"enabled": False}, "Feedback is off"), ({"law": "Mine"}, "The law Mine gives")],
)
def test_the_pendulum_does_not_credit_feedback_that_is_not_running(parameters, words):
    assert words in narrate("pendulum", parameters, {"model": "gpr"}).now


@pytest.mark.parametrize("demo", NAMES)
def test_each_demo_has_a_line_before_all_its_nodes_have_reported(demo):
    assert narrate(demo, {}, {"simulated": "True"})[0]


def test_text_from_the_graph_stays_text():
    text = "<img src=x>{model}"
    pages = html_texts.readings(["model {model}"], {"model": text}), html_texts.warnings([text])
    pages += (
        html_texts.narration(text, text),
        html_texts.scoreboard(text, [(text, text)]),
        html_texts.heading(text, text),
    )
    assert all("&lt;img src=x&gt;{model}" in page and "<img" not in page for page in pages)


def test_readings_are_rounded_and_wait_for_their_figures():
    page = html_texts.readings(["{a} Hz", "{b} mm", "{unknown} N"], {"a": "999.6", "b": "0.12345"})
    assert "<b>1000</b> Hz · <b>0.123</b> mm</div>" in page


def test_free_text_gets_no_widget():
    assert value_form(LiveParameter("save_path"), "a/path") is None
    assert value_form(LiveParameter("kp"), [1.0, 2.0]) != value_form(LiveParameter("kp"), 1.0)


def test_a_file_in_use_is_not_offered_by_its_path(server, monkeypatch):
    made, add = [], server.gui.add_dropdown
    monkeypatch.setattr(
        server.gui, "add_dropdown", lambda *a, **k: made.append(add(*a, **k)) or made[0]
    )
    selector = Selector(server.gui, "model", "", ("gpr", "none"))
    selector.show("/home/arm.npz", is_locked=False)
    assert made[0].options == ("gpr", "none", "(a file)")
    assert selector.take() is None
    made[0].value = "none"
    assert selector.take() == "none"
    selector.show("none", is_locked=False)
    assert made[0].options == ("gpr", "none")


def test_no_public_tunnel_can_be_asked_for(server, monkeypatch):
    monkeypatch.setattr("viser._viser.ViserTunnel", lambda *a: pytest.fail("a tunnel was made"))
    assert server.request_share_url() is None


@pytest.mark.parametrize(
    "origin", ["https://elsewhere.invalid", "http://127.0.0.1.invalid", "null"]
)
def test_a_page_of_another_site_cannot_connect(server, origin):
    pytest.importorskip("rclpy", reason="rclpy is not installed")
    from websockets.exceptions import InvalidStatus

    from support.bare_client import BareClient

    with pytest.raises(InvalidStatus, match="403"):
        BareClient(server.address, origin)
    with BareClient(server.address, "http://localhost:8080") as forwarded:  # as through ssh -L
        forwarded.wait_for_text("number-state")


def test_shapes_come_back_from_their_markers_and_reach_the_scene(server):
    pytest.importorskip("rclpy", reason="rclpy is not installed")
    from learning_control.nodes.runtime.markers import MarkerWriter
    from learning_control.viewer.feeds import read_marker
    from learning_control.viewer.shape_layer import ShapeLayer

    class Sent(list):
        publish = list.append

    points = np.array([[0.0, 0.25, 0.5], [1.0, 1.25, 2.5]])
    shapes = [
        Shape("path", "line", points, 0.5, ORANGE, 0.25),
        Shape("balls", "spheres", points, 0.25),
        Shape("table", "box", points, 1.0),
        Shape("caption", "text", points[:1], 0.125, text="3 m"),
    ]
    MarkerWriter(sent := Sent()).publish(0, shapes)
    read = [read_marker(marker) for marker in sent[0].markers]
    np.testing.assert_equal([vars(shape) for shape in read], [vars(shape) for shape in shapes])

    scene, find = ShapeLayer(server.scene), server.scene.get_handle_by_name
    scene.draw(read)
    assert find("/box table").dimensions == (1, 1, 2)
    scene.draw([Shape("balls", "spheres", points[1:], 0.25)])
    np.testing.assert_array_equal(find("/spheres balls").batched_positions, points[1:])
    assert find("/box table") is None
