"""One fixed-rate loop for all the nodes of a process: each reads, updates and writes in turn.

Ticks lie on whole multiples of the period, so every process gives a tick the same stamp. A late
loop runs the ticks that it owes, up to MAX_BACKLOG; past that it skips them and says so.
"""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rosgraph_msgs.msg import Clock

from learning_control.nodes.runtime.messages import SECOND, nanoseconds
from learning_control.nodes.runtime.node import LoopNode
from learning_control.nodes.runtime.topics import Input

MAX_BACKLOG = SECOND // 4
# How far behind the clock a node may fall by waiting for another process.
PATIENCE = SECOND // 40
_DRAW_PERIOD = 1 / 30
_SERVICE_PERIOD = 0.02
_BUSY_SERVICE_PERIOD = 0.002  # keeps up with a slider that is being dragged
_MATCH_PERIOD = 0.1
_PAUSE_SECONDS = 0.5
# On a busy machine DDS can find a rival late; a newcomer still gives way for this long.
_PROBATION_SECONDS = 2.0


class Loop:
    def __init__(self, nodes: Sequence[LoopNode]) -> None:
        self._nodes = nodes
        fastest = max(node.rate for node in nodes)
        self._period = round(SECOND / fastest)
        self._schedule = [(node, round(fastest / node.rate) * self._period) for node in nodes]
        self._executor = SingleThreadedExecutor()
        for node in nodes:
            self._executor.add_node(node)
        self._clock: Callable[[], int] = time.time_ns
        if any(n.follows_sim_time and n.get_parameter("use_sim_time").value for n in nodes):
            clock = Input(Clock, "/clock", "", depth=1).open(nodes[0])
            self._clock = lambda: nanoseconds(tick.clock) if (tick := clock.newest()) else 0
        self._reliable_inboxes = [
            getattr(node, name)
            for node in nodes
            for name, source in node.declared(Input).items()
            if source.reliable
        ]
        self._next_draw = self._next_service = self._next_match = self._next_report = 0.0
        self._probation_end = time.monotonic() + _PROBATION_SECONDS
        self._ticks = self._late_ticks = self._worst = 0

    def run(self, stopped: Callable[[], bool], duration: float = math.inf) -> None:
        """Tick until `stopped()`, or for `duration` seconds of the wall clock."""
        period, last_tick = self._period, time.monotonic()
        end, due = last_tick + duration, self._first_tick_after(self._clock())
        while not stopped() and (wall := time.monotonic()) < end:
            late = self._clock() - due
            if late > MAX_BACKLOG or late < -2 * period:
                if due > period:  # the first time that /clock tells is no jump
                    self._interrupt(f"time jumped by {late / SECOND:.2f} s: a stall or a new clock")
                last_tick, due = wall, self._first_tick_after(due + late)
            elif late >= 0:
                last_tick = wall
                self._ticks += 1
                self._late_ticks += late > period
                self._worst = max(self._worst, late)
                self._tick(due, wall + (PATIENCE - late) / SECOND)
                self._do_chores(due)
                due += period
            else:
                time.sleep(-late / SECOND)
                if wall - last_tick > _PAUSE_SECONDS:
                    self._interrupt("the clock is paused; check /clock or use_sim_time")
                    self._do_chores(due)

    def status(self, node: LoopNode) -> dict[str, Any]:
        """A node's figures. The first has the loop's too: ticks that began a period late."""
        if node is not self._nodes[0]:
            return node.status()
        timing = {"loop_ticks": self._ticks, "late_ticks": self._late_ticks}
        return {**node.status(), **timing, "worst_late_ms": round(self._worst / 1e6, 2)}

    def _tick(self, now: int, deadline: float) -> None:
        for node, period in self._schedule:
            if now % period == 0:
                node.deadline = deadline
                node.step(now)

    def _do_chores(self, now: int) -> None:
        """Markers, services and diagnostics: one of them at most, so that the tick stays short."""
        wall = time.monotonic()
        if wall >= self._next_draw:
            self._next_draw = max(self._next_draw + _DRAW_PERIOD, wall)
            for node in self._nodes:
                node.draw(now)
            if self._period < SECOND // 200:
                return
        if wall >= self._next_service:
            self._executor.spin_once(timeout_sec=0.0)
            in_demand = any(wall - node.asked_at < 0.5 for node in self._nodes)
            self._next_service = wall + (_BUSY_SERVICE_PERIOD if in_demand else _SERVICE_PERIOD)
            routine = wall >= self._next_report
            if routine:
                self._next_report = wall + 1.0
            if wall >= self._next_match:
                self._next_match = wall + _MATCH_PERIOD
                for inbox in self._reliable_inboxes:
                    inbox.match_publishers()
            for node in self._nodes:
                if wall < self._probation_end:
                    node.check_claims()
                if routine:
                    node.patrol()
                if routine or node.health.changed:
                    node.health.publish(now, self.status(node))

    def _first_tick_after(self, moment: int) -> int:
        return (moment // self._period + 1) * self._period

    def _interrupt(self, cause: str) -> None:
        for node in self._nodes:
            node.interrupted(cause)
