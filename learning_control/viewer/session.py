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
_CHART_SECONDS = 0.1  # each chart is sent whole, which is costly
_DISCOVERY_SECONDS = 0.25  # nodes report only once a second
# The most of its time that the page spends on each of these. On a slow or busy machine it then
# draws less often, which leaves the processor to the control loop and keeps the buttons quick.
_SCENE_SHARE = 0.2
_CHARTS_SHARE = 0.03
_LONGEST_WAIT_SECONDS = 0.5  # so that one slow update, as of new meshes, does not freeze the page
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
        self._discovery = _Schedule(_DISCOVERY_SECONDS)
        self._scene_updates = _Schedule(0.0, _SCENE_SHARE)
        self._chart_updates = _Schedule(_CHART_SECONDS, _CHARTS_SHARE)
        self._has_opened_browser = False
        self._node_names: set[str] = set()
        self._nodes_changed_at = 0.0

    def run(self, is_stopped: Callable[[], bool], duration: float) -> None:
        """Print the page's address, and serve it until `is_stopped()` or for `duration` s."""
        print(f"The page is at {self._server.address}", flush=True)
        end = time.monotonic() + duration
        while not is_stopped() and time.monotonic() < end:
            next_frame_at = time.monotonic() + _FRAME_SECONDS
            self._step()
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

    def _step(self) -> None:
        self._graph.poll()
        self._curves.poll()
        self._discovery.run_if_due(self._follow_nodes)
        page = self._page
        if isinstance(page, Page):
            self._scene_updates.run_if_due(lambda: self._update_scene(page))
            page.poll_inputs()
            self._chart_updates.run_if_due(lambda: self._update_charts(page))

    def _follow_nodes(self) -> None:
        self._graph.discover()
        demo = self._running_demo()
        if demo is not self._shown_demo:
            self._show(demo)
        self._page.show_diagnostics(self._diagnostics.take())

    def _update_scene(self, page: Page) -> None:
        scene = self._scene.take(is_watched=bool(self._server.get_clients()))
        if scene is not None:
            page.draw(scene)

    def _update_charts(self, page: Page) -> None:
        if self._server.get_clients():
            for chart in page.charts:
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


class _Schedule:
    """Repeats a job at most once in `period` s, and for at most a `share` of the time."""

    def __init__(self, period: float, share: float = 1.0) -> None:
        self._period = period
        self._share = share
        self._due_at = 0.0

    def run_if_due(self, job: Callable[[], None]) -> None:
        began = time.monotonic()
        if began < self._due_at:
            return
        job()
        wait = max(self._period, (time.monotonic() - began) / self._share)
        self._due_at = began + min(wait, _LONGEST_WAIT_SECONDS)
