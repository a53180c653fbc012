"""The work that a loop does between its ticks: markers, discovery, services and diagnostics.

All periods here are in seconds on the host's steady clock.
"""

from collections.abc import Callable, Sequence
from typing import Any

from rclpy.executors import SingleThreadedExecutor

from learning_control.nodes.runtime.declarations import declared
from learning_control.nodes.runtime.host import SECOND, Host
from learning_control.nodes.runtime.rclpy_internals import ServiceWatcher
from learning_control.nodes.runtime.topics import Input, Polled

_DRAW_PERIOD = 1 / 30  # smooth to the eye
_SURVEY_PERIOD = 0.02  # at most this long after it is discovered, a subscriber gets every message
_SERVICE_PERIOD = 0.02  # the longest that a request, such as a stop, waits to be seen
# After a request, more are likely: this keeps up with a slider that is being dragged.
_BUSY_SERVICE_PERIOD = 0.002
_BUSY_SECONDS = 0.5
_MATCH_PERIOD = 0.1  # asking DDS about each publisher is too slow to do more often
_REPORT_PERIOD = 1.0  # as is usual on /diagnostics
# On a busy machine DDS can find a rival publisher late. A new node gives way to one for this long.
_GIVE_WAY_SECONDS = 2.0
# In ns. A tick of this length has time for drawing and for the rest as well.
_ROOMY_TICK = SECOND // 200


class Housekeeping:
    """Spreads the work of `nodes` that is not their `step` over the gaps between ticks.

    Args:
        nodes: The LoopNodes of one loop.
        host: The one that they share.
        status: Gives a node's figures for /diagnostics.
    """

    def __init__(
        self, nodes: Sequence[Any], host: Host, status: Callable[[Any], dict[str, Any]]
    ) -> None:
        self._nodes = nodes
        self._host = host
        self._status = status
        self._context = nodes[0].context
        self._executor = SingleThreadedExecutor(context=self._context)
        for node in nodes:
            self._executor.add_node(node)
        self._reliable_inboxes = [
            getattr(node, name)
            for node in nodes
            for name, source in declared(type(node), Input).items()
            if source.reliable
        ]
        self._has_roomy_ticks = min(node.period for node in nodes) >= _ROOMY_TICK
        self._next_draw = 0.0
        self._next_survey = 0.0
        self._next_service = 0.0
        self._next_spin = 0.0
        self._next_match = 0.0
        self._next_report = 0.0
        self._busy_until = 0.0
        self._gives_way_until: float | None = None
        self._find_callbacks()

    def do_due_work(self, now: int) -> None:
        """Call this after each tick. `now` is the tick's ROS time in ns."""
        clock = self._host.steady_time()
        if clock >= self._next_draw:
            self._next_draw = max(self._next_draw + _DRAW_PERIOD, clock)
            for node in self._nodes:
                node.draw(now)
            if not self._has_roomy_ticks:
                return
        if clock >= self._next_survey:
            self._next_survey = clock + _SURVEY_PERIOD
            self._host.survey_topics()
        if clock >= self._next_service:
            self._serve(clock)
            self._check_publishers(clock)
            self._report(now, clock)

    def _find_callbacks(self) -> None:
        """Find the services, and whether the executor has other work, such as a timer."""
        self._services = ServiceWatcher(self._nodes, self._context)
        self._has_other_callbacks = any(
            not isinstance(entity.callback_group, Polled)
            for node in self._nodes
            for entity in (*node.subscriptions, *node.timers, *node.clients)
        )

    def _serve(self, clock: float) -> None:
        """Spin the executor, which costs more than a tick, only if it may have work."""
        if self._host.has_tasks or self._services.has_request():
            self._host.has_tasks = False
            self._busy_until = clock + _BUSY_SECONDS
            self._executor.spin_once(timeout_sec=0.0)
        elif (self._has_other_callbacks or clock < self._busy_until) and clock >= self._next_spin:
            self._next_spin = clock + _SERVICE_PERIOD  # an answer may be a task that goes on
            self._executor.spin_once(timeout_sec=0.0)
        is_busy = clock < self._busy_until
        self._next_service = clock + (_BUSY_SERVICE_PERIOD if is_busy else _SERVICE_PERIOD)

    def _check_publishers(self, clock: float) -> None:
        if self._gives_way_until is None:
            self._gives_way_until = clock + _GIVE_WAY_SECONDS
        if clock < self._next_match:
            return
        self._next_match = clock + _MATCH_PERIOD
        for inbox in self._reliable_inboxes:
            inbox.match_publishers()
        if clock < self._gives_way_until:
            for node in self._nodes:
                node.check_claims()

    def _report(self, now: int, clock: float) -> None:
        """Publish each node's diagnostics once in a period, and at once when they change."""
        is_routine = clock >= self._next_report
        if is_routine:
            self._next_report = clock + _REPORT_PERIOD
            self._find_callbacks()
            self._executor.spin_once(timeout_sec=0.0)  # for tasks, such as a late answer
        for node in self._nodes:
            if is_routine:
                node.check_health()
            if is_routine or node.health.changed:
                node.health.publish(now, self._status(node))
