"""The page's loop: it passes what the nodes publish to the browser, and the user's changes back."""

import time
from collections.abc import Callable
from typing import Any

from learning_control.nodes.client import GraphClient
from learning_control.nodes.demos import Demo, recognise_demo
from learning_control.viewer.feeds import CurveFeed, DiagnosticsFeed, SceneFeed
from learning_control.viewer.page import Page, WaitingPage
from learning_control.viewer.server import LocalServer

_FRAME_SECONDS = 1 / 30  # the rate at which nodes draw
_LEAST_SLEEP_SECONDS = 0.002  # so that the server's own thread runs even after a slow frame
_FRAMES_PER_CHART = 3  # each chart is sent whole, which is costly
_FRAMES_PER_DISCOVERY = 10  # nodes report only once a second
# A demo's nodes appear one by one. Once none has come or gone for this long, all are there.
_SETTLING_SECONDS = 1.5


class Session:
    """Keeps a page in step with a running demo.

    Args:
        server: Where the page is shown.
        node: An rclpy node in the demo's namespace.
        demo: The demo to show. With None, it shows whichever runs, and follows to the next.
    """

    def __init__(self, server: LocalServer, node: Any, demo: Demo | None) -> None:
        self._server = server
        self._wanted_demo = demo
        self._namespace = node.get_namespace()
        self._graph = GraphClient(node)
        self._scene = SceneFeed(node)
        self._curves = CurveFeed(node)
        self._diagnostics = DiagnosticsFeed(node)
        self._page: Page | WaitingPage = WaitingPage(server, self._namespace)
        self._has_opened_browser = False
        self._node_names: set[str] = set()
        self._nodes_changed_at = 0.0

    def run(self, is_stopped: Callable[[], bool], duration: float) -> None:
        """Print the page's address, and serve it until `is_stopped()` or for `duration` s."""
        print(f"The page is at {self._server.address}", flush=True)
        end = time.monotonic() + duration
        frame = 0
        while not is_stopped() and time.monotonic() < end:
            next_frame_at = time.monotonic() + _FRAME_SECONDS
            self._step(frame)
            frame += 1
            time.sleep(max(_LEAST_SLEEP_SECONDS, next_frame_at - time.monotonic()))

    def summary(self) -> dict[str, Any]:
        """What `view --json` prints: the address, the demo, and why the page is read-only."""
        demo = self._shown_demo
        return {
            "address": self._server.address,
            "demo": demo.name if demo else None,
            "read_only": self._graph.read_only_reason or None,
        }

    @property
    def _shown_demo(self) -> Demo | None:
        return self._page.demo if isinstance(self._page, Page) else None

    def _step(self, frame: int) -> None:
        self._graph.poll()
        self._curves.poll()
        if frame % _FRAMES_PER_DISCOVERY == 0:
            self._graph.discover()
            demo = self._running_demo()
            if demo is not self._shown_demo:
                self._show(demo)
            self._page.show_diagnostics(self._diagnostics.take())
        if not isinstance(self._page, Page):
            return

        is_watched = bool(self._server.get_clients())
        scene = self._scene.take(is_watched)
        if scene is not None:
            self._page.draw(scene)
        self._page.poll_inputs()
        if is_watched and frame % _FRAMES_PER_CHART == 0:
            for chart in self._page.charts:
                chart.show(self._curves.samples_of(chart.plot))

    def _running_demo(self) -> Demo | None:
        """The demo to show. While nodes come and go, a few could be taken for another demo."""
        names = set(self._graph.nodes)
        now = time.monotonic()
        if names != self._node_names or not self._graph.is_settled:
            self._node_names = names
            self._nodes_changed_at = now
        if not names:
            return None

        shown = self._shown_demo
        if self._wanted_demo:
            return self._wanted_demo.running_as(names) if self._graph.is_settled else shown
        is_settling = now < self._nodes_changed_at + _SETTLING_SECONDS
        if is_settling or (shown and names <= set(shown.nodes)):
            return shown
        return recognise_demo(names)

    def _show(self, demo: Demo | None) -> None:
        if demo is None:
            self._page = WaitingPage(self._server, self._namespace)
            return
        self._page = page = Page(self._server, self._graph, demo)
        self._curves.follow(curve for plot in page.view.plots for curve in plot.curves)
        if not self._has_opened_browser:
            self._has_opened_browser = True
            self._server.open_in_browser()
