"""Each demo in a real browser: a control is worked, and its effect is seen on a ROS topic.

One `view` and one tab serve all the tests, and follow from each demo to the next.
"""

import math
import time

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="rclpy is not installed")

from geometry_msgs.msg import PointStamped
from rcl_interfaces.msg import ParameterEvent
from rclpy.parameter import parameter_value_to_python
from sensor_msgs.msg import JointState

from learning_control.nodes.runtime.messages import nanoseconds
from learning_control.viewer import SceneFeed, find_view
from support.browser import Tab, address_of, chromium
from support.desktop_checks import check_rqt_plot, check_rviz
from support.ros import Graph, wait_until

pytestmark = [pytest.mark.live, pytest.mark.xdist_group("browser")]
expect = pytest.importorskip("playwright.sync_api").expect
CHARTS = "Object.values(window.__viserTestpoints.uplots).map(({chart}) => chart)"
CHARTS_WITH_CURVES = f"""{CHARTS}.filter((chart) => chart.series[1].show
    && chart.data[1].length > 4 && Number.isFinite(chart.scales.y.min)).length"""
SOLIDS = """(name) => Object.keys(window.__viserMutable.nodeRefFromName).filter(
    (path) => path.match(`^/solid ${name} [0-9]+/0$`)).length"""


class Lab:
    """The namespace /lab, in which one demo at a time runs under the same page."""

    def __init__(self, graph, tab):
        self.graph, self.tab = graph, tab
        self.view = self.process = None

    @property
    def probe(self):
        return self.graph.probe

    def start(self, name, *settings):
        self.graph.renew_probe()
        options = [f"--set={setting}" for setting in settings]
        self.process = self.graph.demo(name, "--namespace=lab", *options)
        self.view = find_view(name)
        self.tab.wait_for_text(self.view.demo.summary, seconds=90)
        expect(self.tab.page.get_by_text("Read-only")).to_have_count(0, timeout=40_000)

    def check_what_all_demos_share(self):
        page = self.tab.page
        page.wait_for_function(f"{CHARTS_WITH_CURVES} == {CHARTS}.length")
        check_rviz(self.probe, self.view, "/lab")
        check_rqt_plot(self.probe, self.view, "/lab")
        assert page.title() == f"{self.view.name} · learning_control"
        # Not even for a moment was it taken for another demo.
        assert set(self.tab.titles()) == {"learning_control", page.title()}
        expect(page.locator(".tabler-icon-share")).to_have_count(0)
        assert [url for url in self.tab.requested if not self.tab.is_own(url)] == []
        assert self.tab.errors == []

    def stop(self):
        status = self.process.stop()
        self.tab.wait_for_text("No demo is running")
        self.tab.titles(keep_last=True)
        assert status == 0 and "Traceback" not in self.process.output

    def shape(self, name):
        """The marker `name` as it is drawn now."""
        feed = SceneFeed(self.probe.node, "/lab/markers")

        def drawn():
            return next((part for part in feed.take(True) or () if part.name == name), None)

        try:
            return wait_until(drawn, what=name)
        finally:
            feed.take(False)

    def score(self):
        """The figures on the scoreboard, of which the last is the present one."""
        texts = self.tab.page.locator(".scoreboard b").all_inner_texts()
        return [float(text.split()[0]) for text in texts]

    def check_the_wall_clock(self):
        """In lockstep, the stamps would have fallen behind it or never been on it."""
        before = time.time()
        state = self.probe.first(JointState, "/lab/joint_states")
        assert before - 0.5 < nanoseconds(state.header.stamp) / 1e9 < time.time()

    def drag(self, name, shift):
        """Drag the point `name` by `shift` (x, z) in m, and check that it moves there."""
        start = self.shape(name).points[0]
        with self.tab.holding(name) as move:
            move(shift)
        wait_until(lambda: np.allclose((self.shape(name).points[0] - start)[::2], shift, atol=0.01))


@pytest.fixture(scope="module")
def shared_lab(tmp_path_factory):
    with (
        pytest.MonkeyPatch.context() as patch,
        Graph(tmp_path_factory.mktemp("lab"), limit=900) as graph,
        chromium() as browser,
    ):
        patch.setenv("BROWSER", "true")
        view = graph.command("view", "--namespace=lab", "--port=0")
        with Tab(browser, address_of(view), draft=True, pixel_ratio=0.1) as tab:
            tab.wait_for_text("No demo is running")
            tab.titles(keep_last=True)
            yield Lab(graph, tab)
        assert "Traceback" not in view.output


@pytest.fixture
def lab(shared_lab):
    yield shared_lab
    try:
        shared_lab.check_what_all_demos_share()
    finally:
        shared_lab.stop()


def changes_of(probe):
    """A function that gives the (name, value) of all parameters that have been set since now."""
    events = probe.watch(ParameterEvent, "/parameter_events", reliable=True)
    return lambda: [
        (changed.name, parameter_value_to_python(changed.value))
        for event in list(events)
        for changed in event.changed_parameters
    ]


def test_pendulum_gets_each_entry_once_as_it_was_typed(lab):
    lab.start("pendulum", "model=none")
    tab, changes = lab.tab, changes_of(lab.probe)
    kp, kd = "kp (N m/rad)", "kd (N m s/rad)"

    for entry, end, reason in (
        (200000, "Enter", "Max: 100000.0, value: 200000"),
        (-5, "Tab", "value: -5"),
        ("1,5", "Enter", "'1,5' is no number"),
    ):
        tab.type(kp, entry, end)
        tab.wait_for_text(reason)
        expect(tab.control(kp)).to_have_value("100")
    tab.type(kp, 12, "Escape")
    tab.wait_for_text("There is no model")

    tab.type(kp, 900, "Tab")  # past the slider's end, and on into the next box
    tab.page.keyboard.type("21.5\n")
    tab.control("friction (N m)").press("Control+A")
    tab.page.keyboard.insert_text("0.373")  # as a paste does
    tab.page.keyboard.press("Enter")
    tab.control("friction (N m)").blur()
    tab.choose("model", "exact")
    tab.wait_for_text("model exact")
    assert sorted(changes()) == [("friction", 0.373), ("kd", 21.5), ("kp", 900), ("model", "exact")]
    expect(tab.control(kd)).to_have_value("21.5")

    # What another client sets is shown, but not over what is being typed.
    tab.type(kd, 3, end="0")
    assert lab.probe.set("/lab/pd_feedback", "kd", 25.0).successful
    assert lab.probe.set("/lab/pd_feedback", "kp", 800.0).successful
    expect(tab.control(kp)).to_have_value("800")
    expect(tab.control(kd)).to_have_value("30")


def test_robot_is_drawn_solid_and_takes_one_joints_gain(lab):
    lab.start("robot", "feedforward.collect=0", "shape=hold")
    tab, probe = lab.tab, lab.probe
    tab.page.wait_for_function(f"({SOLIDS})('arm') == 14 && ({SOLIDS})('ghost') == 14")
    assert tab.options("shape") == ["excitation", "hold"]
    first, _, *others = probe.get("/lab/pd_feedback", "kp")
    tab.type("kp 2 (N m/rad)", 77)
    wait_until(lambda: probe.get("/lab/pd_feedback", "kp") == [first, 77, *others])

    # In a narrow window the panels stack, so that the scene is no mere strip between them.
    scene_width = "window.__viserMutable.canvas.getBoundingClientRect().width"
    tab.page.set_viewport_size({"width": 800, "height": 720})
    tab.page.wait_for_function(f"{scene_width} > 400 && {scene_width} < 500")
    tab.page.set_viewport_size({"width": 1440, "height": 720})
    tab.page.wait_for_function(f"{scene_width} > 700 && {scene_width} < 800")
    tab.page.set_viewport_size({"width": 1280, "height": 720})


@pytest.mark.timeout(600)  # lockstep runs as slowly as a busy machine needs
def test_the_workcells_story_from_excitation_to_placing(lab):
    # Learning keeps its default length: the drag can reach the end of a joint's range, and guiding
    # rightly ends there if the model has seen too little.
    lab.start("workcell", "lockstep=true", "rate=500", "primitive_player.contact_speed=0.02")
    tab = lab.tab

    def follow(button, outcome):
        """Press the `button` that the page advises, and wait for what it says then."""
        expect(tab.page.locator(".advice")).to_contain_text(button, timeout=60_000)
        tab.press(button)
        tab.wait_for_text(outcome, seconds=90)

    tab.press("Excite")
    tab.wait_for_text("Refused: enable the controller")
    follow("Enable", "The arm sags")
    follow("Excite", "lags behind its ghost")
    follow("Learn", "The learned model gives the torques")
    tab.wait_for_text("mmnow: model gpr")
    before, after = lab.score()
    assert after < before / 5
    follow("Before", "back on its URDF's model")
    follow("After", "The learned model gives the torques")

    follow("Push", "collision")
    follow("Guide", "The arm floats")
    follow("Record", "Recording")
    states = lab.probe.watch(JointState, "/lab/plot/actual")

    def distances_from(state):
        return np.abs([np.subtract(s.position, state.position) for s in list(states)]).max(axis=1)

    def is_at_rest():
        return len(states) >= 15 and distances_from(states[-1])[-15:].max() < 0.002

    # The mouse would miss a tool that still moves. And since the push came in any pose, the drag
    # says how far the tool goes, but not how far a joint turns.
    wait_until(is_at_rest, 60, "rest after the push")
    start, tool = states[0], lab.shape("tool").points[0]
    with tab.holding("tool") as move:
        move((-0.15, 0.05))
        wait_until(lambda: math.dist(lab.shape("tool").points[0], tool) > 0.08, 60, "the drag")
    wait_until(is_at_rest, 60, "rest")
    follow("Teach", "A primitive, in green")
    end = states[-1]
    states.clear()
    follow("Play", "plays what you showed")
    tab.wait_for_text("The motion has been played", seconds=90)
    assert distances_from(start).min() < 0.03 and distances_from(end)[-1] < 0.03

    follow("Place", "Trial 1: the arm feels for the table")
    tab.press("Excite")
    tab.wait_for_text("Refused: the table is in the way")
    tab.wait_for_text("Trial 2: the arm has learned", seconds=120)
    assert 1 < lab.score()[-1] < 10  # N
    tab.press("Clear")
    follow("Enable", "The motion has been played")
    expect(tab.page.get_by_text("● table")).to_have_count(0, timeout=40_000)


def test_a_workcell_that_is_launched_with_a_primitive_plays_it(lab):
    lab.start("workcell", "lockstep=true", "rate=500", "primitive=place")
    lab.tab.press("Enable")
    lab.tab.wait_for_text("Press Play")
    lab.tab.press("Play")
    lab.tab.wait_for_text("Trial 1: the arm feels for the table")
    top = lab.shape("glass").points[:, 2].min()
    wait_until(lambda: lab.shape("glass").points[:, 2].min() < top - 0.01, 60, "the descent")


def test_arm_follows_its_target_and_a_slider(lab):
    lab.start("arm", "arm_controller.tour=false", "arm_controller.speed=10")
    lab.drag("target", (-0.15, 0.1))
    lab.tab.wait_for_text("at the last stop")
    states = lab.probe.watch(JointState, "/lab/joint_states")
    lab.tab.choose("controller", "manual")
    lab.tab.type("joint1 (rad)", -0.03)
    lab.tab.control("slider of joint2 (rad)").fill("0.4")
    wait_until(lambda: np.allclose(states[-1].position[:2], (-0.03, 0.4), atol=0.005))


def test_slip_plays_a_picked_gait_and_clears_it_for_a_new_search(lab):
    lab.start("slip", "slip_tuner.pace=30", "slip_tuner.evaluations=8")
    tab = lab.tab
    tab.wait_for_text("finished")
    tab.wait_for_text("with stiffness")
    tab.page.wait_for_function(f"{CHARTS}[0].data[1].filter(Number.isFinite).length == 8")
    other = 2 if lab.shape("caption").text.startswith("Evaluation 1:") else 1
    tab.type("evaluation", other)
    wait_until(lambda: lab.shape("caption").text.startswith(f"Evaluation {other}:"))

    tab.press("Pause")
    wait_until(lambda: not lab.probe.get("/lab/slip_tuner", "running"))
    tab.choose("gait", "run")
    wait_until(lambda: lab.shape("caption").text == "No evaluation yet")
    tab.press("Restart")
    tab.wait_for_text("The search for a run is finished")


def test_a_primitive_reaches_a_goal_that_is_dragged_through_its_obstacle_on_the_wall_clock(lab):
    lab.start("primitives", "model=exact")
    obstacle = lab.shape("obstacle").points[0]
    lab.drag("goal", (obstacle - lab.shape("goal").points[0])[::2])
    lab.drag("goal", (0.35, -0.1))  # of two handles at one place, the mouse takes the smaller
    assert lab.shape("obstacle").points[0] == pytest.approx(obstacle)
    lab.tab.wait_for_text("━ bounds")
    goal = lab.shape("goal").points[0]

    def has_reached_the_goal():
        return np.linalg.norm(lab.shape("trace").points - goal, axis=1).min() < 0.01

    wait_until(has_reached_the_goal, 60, "the tip at the goal")
    lab.check_the_wall_clock()


def test_a_glass_is_placed_gently_on_the_wall_clock_and_the_table_is_moved(lab):
    lab.start("placing", "height=0.14")  # where the slow first trial finds it soon
    lab.tab.wait_for_text("Trial 2: the last one's peak", seconds=90)
    assert 1 < lab.score()[-1] < 10
    lab.check_the_wall_clock()
    tables = lab.probe.watch(PointStamped, "/lab/table")
    lab.tab.type("height (m)", 0.1)
    wait_until(lambda: tables and tables[-1].point.z == 0.1, 60, "the lowered table")
