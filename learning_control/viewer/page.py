"""One demo's page: figures and curves on the left, the scene in the middle, controls at right."""

from collections.abc import Mapping, Sequence

import viser

from learning_control.nodes.client.graph import Graph
from learning_control.nodes.demos import Demo
from learning_control.plots.shapes import Shape
from learning_control.viewer import notes
from learning_control.viewer.buttons import Buttons
from learning_control.viewer.charts import Chart
from learning_control.viewer.controls import Controls
from learning_control.viewer.dragging import Grip
from learning_control.viewer.scene import Scene
from learning_control.viewer.stage import Stage
from learning_control.viewer.views import find_view

_LEFT_WIDTH, _RIGHT_WIDTH = 390, 310  # px
_CHARTS_HEIGHT, _TALLEST_CHART = 400, 300  # px, so that all fits on a projector's 720


class Page:
    """Replaces whatever the server showed."""

    def __init__(self, server: viser.ViserServer, graph: Graph, demo: Demo) -> None:
        self.demo, self._graph = demo, graph
        self.view = view = find_view(demo.name)
        gui = server.gui
        gui.reset()
        server.scene.reset()
        self._stage, self._scene = Stage(server, view), Scene(server.scene)
        panel = gui.add_panel()
        with panel.add_tab(demo.name.capitalize()):
            gui.add_html(notes.heading(demo.summary))
            self._readings = gui.add_html("")
            height = min(_TALLEST_CHART, _CHARTS_HEIGHT // max(1, len(view.plots)))
            self.charts = [Chart(gui, plot, height) for plot in view.plots]
        panel.dock_left()
        panel.set_width(_LEFT_WIDTH)
        gui.set_panel_label("Controls")
        gui.main_panel.dock_right()
        gui.main_panel.set_width(_RIGHT_WIDTH)
        self._legend = gui.add_html("", order=-1)
        self._controls = Controls(gui, graph, demo.nodes)
        self._buttons = Buttons(gui, graph, view.buttons)
        self._problems = gui.add_html("", order=1e9)
        self._grips = [Grip(server.scene, graph, handle, view.span) for handle in view.handles]
        self._shapes: dict[str, Shape] = {}

    def draw(self, shapes: Sequence[Shape]) -> None:
        self._shapes = {shape.name: shape for shape in shapes}
        self._stage.fit(shapes)
        self._scene.draw(shapes)

    def steer(self) -> None:
        """Send what the user has changed, and show what others have."""
        self._controls.poll()
        self._buttons.poll()
        for grip in self._grips:
            grip.poll(self._shapes)

    def report(self, figures: Mapping[str, str], problems: Sequence[str]) -> None:
        nodes = self._graph.nodes
        absent = [f"{name} is not running" for name in self.demo.nodes if name not in nodes]
        self._readings.content = notes.readings(self.view.readings, figures)
        self._legend.content = notes.legend(self.view.legend, self._shapes, self._stage.cell)
        self._problems.content = notes.warnings([*absent, *problems])
