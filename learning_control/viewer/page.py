"""One demo's page: figures and curves on the left, the scene in the middle, controls at right."""

from collections.abc import Mapping, Sequence

import viser

from learning_control.nodes.client.graph import Graph
from learning_control.nodes.demos import Demo
from learning_control.plots.shapes import Shape, Solid
from learning_control.viewer import notes
from learning_control.viewer.buttons import Buttons
from learning_control.viewer.charts import Chart
from learning_control.viewer.comparison import Comparison
from learning_control.viewer.controls import Controls
from learning_control.viewer.dragging import Grip
from learning_control.viewer.layout import Layout
from learning_control.viewer.narration import narrate
from learning_control.viewer.scene import Scene
from learning_control.viewer.solids import Solids
from learning_control.viewer.stage import Stage
from learning_control.viewer.views import TUNING_READINGS, view_of

# In px. The first three charts fit under the texts on a projector's 720.
_CHARTS_HEIGHT, _LOWEST_CHART, _TALLEST_CHART = 330, 105, 200


class WaitingPage:
    """What is shown while no demo runs. `tune live` can still be at work on another's node."""

    def __init__(self, server: viser.ViserServer, namespace: str) -> None:
        server.gui.reset()
        server.scene.reset()
        server.gui.add_html(notes.heading("No demo is running.", "learning_control"))
        now = f"The page waits for one in the namespace {namespace}"
        advice = "If one is running, check --namespace, --network and ROS_DOMAIN_ID."
        server.gui.add_html(notes.narration(now, advice))
        self._readings = server.gui.add_html("")

    def report(self, figures: Mapping[str, str]) -> None:
        self._readings.content = notes.readings(TUNING_READINGS, figures)


class Page:
    """Replaces whatever the server showed."""

    def __init__(self, server: viser.ViserServer, graph: Graph, demo: Demo) -> None:
        self.demo, self._graph = demo, graph
        self.view = view = view_of(demo)
        gui = server.gui
        gui.reset()
        server.scene.reset()
        self._stage, self._scene = Stage(server, view), Scene(server.scene)
        self._solids = Solids(server.scene)
        self._layout = Layout(server, demo.name.capitalize())
        with self._layout.figures:
            gui.add_html(notes.heading(demo.summary, f"{demo.name} · learning_control"))
            self._problems, self._narration, self._readings, self._before_and_after = (
                gui.add_html("") for _ in range(4)
            )
            height = min(max(_CHARTS_HEIGHT // len(view.plots), _LOWEST_CHART), _TALLEST_CHART)
            self.charts = [Chart(gui, plot, height) for plot in view.plots]
        self._read_only = gui.add_html("", order=0)
        self._legend = gui.add_html("", order=0.7)  # under the buttons, which must not move
        self._buttons = Buttons(gui, graph, view.rows)
        self._controls = Controls(gui, graph, demo.nodes, view)
        self._grips = [Grip(server, graph, handle, view) for handle in view.handles]
        self._comparison = Comparison(view.score)
        self._shapes: dict[str, Shape] = {}
        self._figures: Mapping[str, str] = {}

    def draw(self, scene: Sequence[Shape | Solid]) -> None:
        shapes = [part for part in scene if isinstance(part, Shape)]
        solids = [part for part in scene if isinstance(part, Solid)]
        self._shapes = {shape.name: shape for shape in shapes}
        self._stage.fit(scene)
        self._scene.draw(shapes)
        self._solids.draw(solids)

    def steer(self) -> None:
        """Send what the user has changed, and show what others have."""
        reason = self._graph.read_only
        self._read_only.content = notes.warnings([reason and f"Read-only: {reason}."])
        self._controls.poll(bool(reason))
        self._buttons.poll(self._figures, bool(reason))
        for grip in self._grips:
            grip.poll(self._shapes, bool(reason))

    def report(self, figures: Mapping[str, str], problems: Sequence[str], stamp: float) -> None:
        """Show what the nodes say on /diagnostics at `stamp`, in s on their clock."""
        self._figures, nodes = figures, self._graph.nodes
        settings = {
            name: node.values[name]
            for node in nodes.values()
            for name in node.descriptions
            if name in node.values
        }
        absent = [f"{name} is not running" for name in self.demo.nodes if name not in nodes]
        if not absent:
            self._comparison.note(stamp, settings, figures)
        self._problems.content = notes.warnings([*absent, *problems, self._solids.problem])
        self._narration.content = notes.narration(*narrate(self.demo.name, settings, figures))
        self._readings.content = notes.readings(self.view.readings, figures)
        self._before_and_after.content = notes.comparison(self._comparison.cells())
        self._legend.content = notes.legend(self.view.legend, self._shapes, self._stage.cell)
        self._layout.poll()
