"""One demo's page: texts and plots on the left, the scene in the middle, controls on the right."""

from collections.abc import Sequence
from typing import Any

import viser

from learning_control.nodes.client import GraphClient
from learning_control.nodes.demos import Demo
from learning_control.plots import Shape, Solid
from learning_control.viewer import html_texts
from learning_control.viewer.buttons import Buttons
from learning_control.viewer.camera import Camera
from learning_control.viewer.charts import Chart
from learning_control.viewer.controls import Controls
from learning_control.viewer.description import Figures
from learning_control.viewer.drag_points import Grip
from learning_control.viewer.feeds import Diagnostics
from learning_control.viewer.narration import narrate
from learning_control.viewer.scoreboard import Scoreboard
from learning_control.viewer.shape_layer import ShapeLayer
from learning_control.viewer.solid_layer import SolidLayer
from learning_control.viewer.views import TUNING_READINGS, view_of

# In px. The first three charts then fit under the texts, on a projector with 720 lines.
_HEIGHT_OF_ALL_CHARTS = 330
_LEAST_CHART_HEIGHT = 105
_MOST_CHART_HEIGHT = 200

# In px. They leave a square for the scene on a screen that is 1280 wide.
_LEFT_PANEL_WIDTH = 390
_RIGHT_PANEL_WIDTH = 320
_STACKED_PANEL_WIDTH = 350
# The scene's width over its height. Stacking the panels adds about 0.6 to it, so with this gap
# between the two thresholds the layout cannot flip back and forth.
_STACK_BELOW_ASPECT = 0.5
_SPREAD_ABOVE_ASPECT = 1.4

# viser sorts the right panel by these. The legend grows, and so comes after the buttons, which
# must not move under the mouse. The folders of controls follow from 1.
_READ_ONLY_ORDER = 0.0
_BUTTONS_ORDER = 0.5
_LEGEND_ORDER = 0.7


class WaitingPage:
    """What `server` shows while no demo runs in `namespace`."""

    def __init__(self, server: viser.ViserServer, namespace: str) -> None:
        server.gui.reset()
        server.scene.reset()
        server.gui.add_html(html_texts.heading("No demo is running.", "learning_control"))
        now = f"The page waits for one in the namespace {namespace}"
        advice = "If one is running, check --namespace, --network and ROS_DOMAIN_ID."
        server.gui.add_html(html_texts.narration(now, advice))
        self._readings = server.gui.add_html("")

    def show_diagnostics(self, diagnostics: Diagnostics) -> None:
        """Show the progress of `tune live`, which may be at work on a node that is not ours."""
        self._readings.content = html_texts.readings(TUNING_READINGS, diagnostics.figures)


class Page:
    """The page of a running demo. It replaces whatever the server showed.

    Args:
        server: Where it is shown.
        graph: The demo's nodes.
        demo: What they make up.

    Attributes:
        view: How the demo is shown.
        charts: One for each of the view's plots.
    """

    def __init__(self, server: viser.ViserServer, graph: GraphClient, demo: Demo) -> None:
        self.demo = demo
        self.view = view = view_of(demo)
        self._graph = graph
        self._scoreboards = [Scoreboard(score) for score in view.scores]
        self._shapes: dict[str, Shape] = {}
        self._diagnostics = Diagnostics({}, [], 0.0)

        gui = server.gui
        gui.reset()
        server.scene.reset()
        self._camera = Camera(server, view)
        self._shape_layer = ShapeLayer(server.scene)
        self._solid_layer = SolidLayer(server.scene)
        self._grips = [Grip(server, graph, point, view) for point in view.drag_points]

        self._panels = _Panels(server, demo.name.capitalize())
        with self._panels.left_tab:
            gui.add_html(html_texts.heading(demo.summary, f"{demo.name} · learning_control"))
            self._problems = gui.add_html("")
            self._narration = gui.add_html("")
            self._readings = gui.add_html("")
            self._scores = gui.add_html("")
            height = _HEIGHT_OF_ALL_CHARTS // len(view.plots)
            height = min(max(height, _LEAST_CHART_HEIGHT), _MOST_CHART_HEIGHT)
            self.charts = [Chart(gui, plot, height) for plot in view.plots]

        self._read_only = gui.add_html("", order=_READ_ONLY_ORDER)
        self._buttons = Buttons(gui, graph, view.button_rows, _BUTTONS_ORDER)
        self._legend = gui.add_html("", order=_LEGEND_ORDER)
        self._controls = Controls(gui, graph, demo.nodes, view)

    def draw(self, scene: Sequence[Shape | Solid]) -> None:
        """Show `scene`, which is all that the nodes draw at present."""
        shapes = [part for part in scene if isinstance(part, Shape)]
        self._shapes = {shape.name: shape for shape in shapes}
        self._camera.fit_once(scene)
        self._shape_layer.draw(shapes)
        self._solid_layer.draw(part for part in scene if isinstance(part, Solid))

    def poll_inputs(self) -> None:
        """Send what the user has changed, and show what other clients have."""
        reason = self._graph.read_only_reason
        is_locked = bool(reason)
        self._read_only.content = html_texts.warnings([f"Read-only: {reason}."] if reason else [])
        self._controls.poll(is_locked)
        self._buttons.poll(self._diagnostics, is_locked)
        for grip in self._grips:
            grip.poll(self._shapes, is_locked)

    def show_diagnostics(self, diagnostics: Diagnostics) -> None:
        """Bring all the texts up to date with what the nodes report."""
        self._diagnostics = diagnostics
        figures = diagnostics.figures
        parameters = self._live_parameters()
        running = self._graph.nodes
        absent = [f"{name} is not running" for name in self.demo.nodes if name not in running]
        if not absent:
            for scoreboard in self._scoreboards:
                scoreboard.update(diagnostics.stamp, parameters, figures)

        problems = [*absent, *diagnostics.problems, self._solid_layer.problem]
        self._problems.content = html_texts.warnings(problems)
        now, advice = narrate(self.demo.name, parameters, figures)
        if self._buttons.is_busy:  # a press of the advised button would break off the last one
            advice = "Wait a moment."
        self._narration.content = html_texts.narration(now, advice)
        self._readings.content = html_texts.readings(self.view.readings, figures)
        shown = self._shown_scoreboard(figures)
        self._scores.content = html_texts.scoreboard(shown.score.title, shown.cells())
        self._legend.content = html_texts.legend(
            self.view.legend, self._shapes, self._camera.grid_cell
        )
        self._panels.fit_to_browsers()

    def _live_parameters(self) -> dict[str, Any]:
        """By name. A node on standby is left out, since its `speed` would hide the one in use."""
        parameters = {}
        running = self._graph.nodes
        for name in self.demo.nodes:
            if name in running and not running[name].values.get("standby"):
                parameters.update(running[name].live_values)
        return parameters

    def _shown_scoreboard(self, figures: Figures) -> Scoreboard:
        for scoreboard in reversed(self._scoreboards):
            if scoreboard.score.figure in figures:
                return scoreboard
        return self._scoreboards[0]


class _Panels:
    """The two panels. They stand on both sides of the scene, or in a narrow window on its left.

    Attributes:
        left_tab: Holds the texts and plots. The controls are in viser's main panel.
    """

    def __init__(self, server: Any, title: str) -> None:
        self._server = server
        self._left = server.gui.add_panel()
        self.left_tab = self._left.add_tab(title)
        server.gui.set_panel_label("Controls")
        self._left.dock_left()
        self._left.expand()  # on a phone it would start closed
        self._spread()

    def fit_to_browsers(self) -> None:
        """Choose the layout that suits the narrowest browser, since they all share one."""
        aspects = [client.camera.aspect for client in self._server.get_clients().values()]
        narrowest = min(aspects, default=float("inf"))
        if self._is_stacked and narrowest > _SPREAD_ABOVE_ASPECT:
            self._spread()
        elif not self._is_stacked and narrowest < _STACK_BELOW_ASPECT:
            self._stack()

    def _spread(self) -> None:
        self._is_stacked = False
        controls = self._server.gui.main_panel
        controls.dock_right()
        self._left.set_width(_LEFT_PANEL_WIDTH)
        controls.set_width(_RIGHT_PANEL_WIDTH)

    def _stack(self) -> None:
        self._is_stacked = True
        controls = self._server.gui.main_panel
        controls.dock_below(self._left)
        self._left.set_width(_STACKED_PANEL_WIDTH)
        controls.set_width(_STACKED_PANEL_WIDTH)
