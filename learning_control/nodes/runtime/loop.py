"""One fixed-rate loop for all the nodes of a process: each reads, updates and writes in turn.

Ticks lie on whole multiples of the period, so every process gives a tick the same stamp. A late
loop runs the ticks that it owes, unless it drives a real arm, which gets only the present one.
Past MAX_BACKLOG it skips them in any case, and says so.
"""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rosgraph_msgs.msg import Clock

from learning_control.nodes.runtime.declarations import declared
from learning_control.nodes.runtime.host import SECOND, Host
from learning_control.nodes.runtime.messages import nanoseconds
from learning_control.nodes.runtime.rclpy_internals import ServiceWatcher
from learning_control.nodes.runtime.topics import Input, Polled

MAX_BACKLOG = SECOND // 4
# How far behind the clock a node may fall by waiting for another process.
PATIENCE = SECOND // 40
_PAUSE_SECONDS = 0.5
_DRAW_PERIOD = 1 / 30
_SERVICE_PERIOD = 0.02
_BUSY_SERVICE_PERIOD, _BUSY_SECONDS = 0.002, 0.5  # keeps up with a slider that is being dragged
_SURVEY_PERIOD = 0.02  # at most this long after it is discovered, a subscriber gets every message
_MATCH_PERIOD = 0.1
# On a busy machine DDS can find a rival late; a newcomer still gives way for this long.
_PROBATION_SECONDS = 2.0


class Loop:
    """Steps `nodes`, which are LoopNodes of one `host`, in their order."""

    def __init__(self, nodes: Sequence[Any], host: Host) -> None:
        self._nodes, self._host = nodes, host
        self._tick = min(node.period for node in nodes)
        for node in nodes:
            node.period = round(node.period / self._tick) * self._tick
        self._replays = all(node.replays_ticks for node in nodes)
        self._stepped_at: list[int | None] = [None] * len(nodes)
        self._chores = _Chores(nodes, host, self.status)
        self._clock: Callable[[], int] = time.time_ns
        if any(n.follows_sim_time and n.get_parameter("use_sim_time").value for n in nodes):
            clock = Input(Clock, "/clock", "", depth=1).open(nodes[0])
            self._clock = lambda: nanoseconds(tick.clock) if (tick := clock.newest()) else 0
        self._due, self._period, self._ticked_at = self._tick, self._tick, time.monotonic()
        self._turn = self._lockstep_turn if host.lockstep else self._real_time_turn
        self._ticks = self._late_ticks = self._worst = 0

    def run(self, stopped: Callable[[], bool], duration: float = math.inf) -> None:
        """Tick until `stopped()` or for `duration` seconds."""
        if self._host.lockstep:
            self.advance(time.time_ns())
        end = self._host.steady_time() + duration
        while not stopped() and self._host.steady_time() < end:
            self._turn()

    def finish(self) -> None:
        """Tick on for as long as a node needs to wind down."""
        began = self._host.steady_time()
        while self.wind_down(self._host.steady_time() - began):
            self._turn()

    def advance(self, now: int) -> bool:
        """Run the next tick if it is due by `now` in ns, and say whether it was."""
        self._host.set_time(now)
        late, period = now - self._due, self._period
        if late > MAX_BACKLOG or late < -2 * period:
            if self._due > period:  # the first time that a clock tells is no jump
                self._interrupt(f"time jumped by {late / SECOND:.2f} s: a stall or a new clock")
            self._due = (now // period + 1) * period
            self._stepped_at = [None] * len(self._nodes)
            return False
        if late < 0:
            return False
        self._ticks += 1
        self._late_ticks += late > period
        self._worst = max(self._worst, late)
        tick = self._due if self._replays else now // period * period
        waits = self._replays and not self._host.lockstep
        self._step(tick, time.monotonic() + (PATIENCE - late) / SECOND if waits else 0.0)
        self._chores.do_one(tick)
        self._period = period = min([node.period * node.stride for node in self._nodes])
        self._due = (tick // period + 1) * period
        return True

    def wind_down(self, seconds: float) -> bool:
        """Tell each node that the end was asked for `seconds` ago. Say if one needs time."""
        answers = [node.wind_down(seconds) for node in self._nodes]
        return any(answers)

    def status(self, node: Any) -> dict[str, Any]:
        """A node's figures. The first has the loop's too: ticks that began a period late."""
        if node is not self._nodes[0]:
            return dict(node.status())
        timing = {"loop_ticks": self._ticks, "late_ticks": self._late_ticks}
        return {**node.status(), **timing, "worst_late_ms": round(self._worst / 1e6, 2)}

    def _real_time_turn(self) -> None:
        now = self._clock()
        if 0 < self._due - now <= 2 * self._period:
            time.sleep((self._due - now) / SECOND)
            now = self._clock()
        if now != self._host.now:
            self._ticked_at = time.monotonic()
        elif time.monotonic() - self._ticked_at > _PAUSE_SECONDS:
            self._interrupt("the clock is paused; check /clock or use_sim_time")
            self._chores.do_one(self._due)
        self.advance(now)

    def _lockstep_turn(self) -> None:
        """One tick of simulated time, which never runs faster than the wall clock."""
        self._ticked_at = max(self._ticked_at + self._period / SECOND, time.monotonic() - 0.02)
        time.sleep(max(0.0, self._ticked_at - time.monotonic()))
        self.advance(self._due)

    def _step(self, now: int, deadline: float) -> None:
        for index, node in enumerate(self._nodes):
            before, period = self._stepped_at[index], node.period * node.stride
            elapsed = now % period == 0 if before is None else now // period - before // period
            if elapsed:
                self._stepped_at[index] = now
                node.deadline, node.elapsed_ticks = deadline, int(elapsed)
                node.step(now)

    def _interrupt(self, cause: str) -> None:
        for node in self._nodes:
            node.interrupted(cause)


class _Chores:
    """Markers, services and diagnostics, which are done between ticks."""

    def __init__(
        self, nodes: Sequence[Any], host: Host, status: Callable[[Any], dict[str, Any]]
    ) -> None:
        self._nodes, self._host, self._status = nodes, host, status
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
        # A slow loop has time for both kinds of chore after each tick.
        self._is_slow = min(node.period for node in nodes) >= SECOND // 200
        self._next_draw = self._next_service = self._next_match = self._next_report = 0.0
        self._next_survey = 0.0
        self._next_spin, self._busy_until, self._probation_end = 0.0, 0.0, math.nan
        self._survey_callbacks()

    def do_one(self, now: int) -> None:
        clock = self._host.steady_time()
        if clock >= self._next_draw:
            self._next_draw = max(self._next_draw + _DRAW_PERIOD, clock)
            for node in self._nodes:
                node.draw(now)
            if not self._is_slow:
                return
        if clock >= self._next_survey:
            self._next_survey = clock + _SURVEY_PERIOD
            self._host.survey_topics()
        if clock >= self._next_service:
            self._serve(clock)
            self._report(now, clock)

    def _survey_callbacks(self) -> None:
        """Find the services, and whether the executor has other work, such as a timer."""
        self._services = ServiceWatcher(self._nodes, self._context)
        self._always_spins = any(
            not isinstance(entity.callback_group, Polled)
            for node in self._nodes
            for entity in (*node.subscriptions, *node.timers, *node.clients)
        )

    def _serve(self, clock: float) -> None:
        if self._host.has_tasks or self._services.has_request():
            self._host.has_tasks = False
            self._busy_until = clock + _BUSY_SECONDS
            self._executor.spin_once(timeout_sec=0.0)
        elif (self._always_spins or clock < self._busy_until) and clock >= self._next_spin:
            self._next_spin = clock + _SERVICE_PERIOD  # an answer may be a task that goes on
            self._executor.spin_once(timeout_sec=0.0)
        is_busy = clock < self._busy_until
        self._next_service = clock + (_BUSY_SERVICE_PERIOD if is_busy else _SERVICE_PERIOD)

    def _report(self, now: int, clock: float) -> None:
        if math.isnan(self._probation_end):
            self._probation_end = clock + _PROBATION_SECONDS
        if is_routine := clock >= self._next_report:
            self._next_report = clock + 1.0
            self._survey_callbacks()
            self._executor.spin_once(timeout_sec=0.0)  # for tasks, such as a late answer
        if clock >= self._next_match:
            self._next_match = clock + _MATCH_PERIOD
            for inbox in self._reliable_inboxes:
                inbox.match_publishers()
            for node in self._nodes if clock < self._probation_end else ():
                node.check_claims()
        for node in self._nodes:
            if is_routine:
                node.check_health()
            if is_routine or node.health.changed:
                node.health.publish(now, self._status(node))
