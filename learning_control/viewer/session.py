"""The page's loop: it passes what the graph publishes to the browser, and changes back."""

import time
from collections.abc import Callable
from typing import Any

from learning_control.nodes.client.graph import Graph
from learning_control.nodes.demos import Demo, recognise_demo
from learning_control.viewer.feeds import CurveFeed, ReportFeed
from learning_control.viewer.page import Page, WaitingPage
from learning_control.viewer.scene_feed import SceneFeed
from learning_control.viewer.server import LocalServer

_FRAME_SECONDS = 1 / 30
_FRAMES_PER_CHART, _FRAMES_PER_SURVEY = 3, 10
_SETTLING_SECONDS = 1.5


class Session:
    """Shows `demo`, or without one whichever is running in the namespace of `node`."""

    def __init__(self, server: LocalServer, node: Any, demo: Demo | None) -> None:
        self._server, self._wanted = server, demo
        self._graph, self._scene = Graph(node), SceneFeed(node)
        self._curves, self._reports = CurveFeed(node), ReportFeed(node)
        self._page: Page | None = None
        self._namespace, self._was_opened = node.get_namespace(), False
        self._nodes: set[str] = set()
        self._nodes_since = 0.0
        self._waiting = WaitingPage(server, self._namespace)

    def run(self, stopped: Callable[[], bool], duration: float) -> None:
        print(f"The page is at {self._server.address}", flush=True)
        frame, end = 0, time.monotonic() + duration
        while not stopped() and (began := time.monotonic()) < end:
            self._step(frame)
            frame += 1
            time.sleep(max(0.002, began + _FRAME_SECONDS - time.monotonic()))

    def summary(self) -> dict[str, Any]:
        return {
            "address": self._server.address,
            "demo": self._page.demo.name if self._page else None,
            "read_only": self._graph.read_only or None,
        }

    def _step(self, frame: int) -> None:
        self._graph.poll()
        self._curves.poll()
        if frame % _FRAMES_PER_SURVEY == 0:
            self._survey()
        if not self._page:
            return
        watched = bool(self._server.get_clients())
        if (shapes := self._scene.take(watched)) is not None:
            self._page.draw(shapes)
        self._page.steer()
        if watched and frame % _FRAMES_PER_CHART == 0:
            for chart in self._page.charts:
                chart.show(self._curves.of(chart.plot))

    def _survey(self) -> None:
        self._graph.discover()
        demo = self._running_demo()
        if demo is not (self._page and self._page.demo):
            self._show(demo)
        figures, problems = self._reports.take()
        if self._page:
            self._page.report(figures, problems, self._reports.stamp)
        else:
            self._waiting.report(figures)

    def _running_demo(self) -> Demo | None:
        """While nodes come and go, the few that are there could be taken for another demo."""
        nodes, now = set(self._graph.nodes), time.monotonic()
        if nodes != self._nodes or not self._graph.is_settled:
            self._nodes, self._nodes_since = nodes, now
        if not nodes:
            return None
        if self._wanted:
            return self._wanted.running_as(nodes)
        if now < self._nodes_since + _SETTLING_SECONDS:
            return self._page.demo if self._page else None
        if self._page and nodes <= set(self._page.demo.nodes):
            return self._page.demo
        return recognise_demo(nodes)

    def _show(self, demo: Demo | None) -> None:
        if demo is None:
            self._page = None
            self._waiting = WaitingPage(self._server, self._namespace)
            return
        self._page = Page(self._server, self._graph, demo)
        self._curves.follow(curve for plot in self._page.view.plots for curve in plot.curves)
        if not self._was_opened:
            self._was_opened = True
            self._server.open_in_browser()
