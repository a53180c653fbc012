"""One fixed-rate loop for all the nodes of a process: each reads, updates and writes in turn.

Ticks lie on whole multiples of the period, so every process gives a tick the same stamp. A loop
that is late catches up by running the ticks that it missed, unless it drives a real arm, which
gets only the present one. Past MAX_BACKLOG it skips them in any case, and tells the nodes.
"""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

from rosgraph_msgs.msg import Clock

from learning_control.nodes.runtime.host import SECOND, Host
from learning_control.nodes.runtime.housekeeping import Housekeeping
from learning_control.nodes.runtime.messages import nanoseconds
from learning_control.nodes.runtime.topics import Input

# In ns. Catching up on more than this would show as a burst of fast motion.
MAX_BACKLOG = SECOND // 4
# In ns: how far behind the clock a node may fall by waiting for another process. It is well
# under the age at which a message counts as stale.
MAX_WAIT = SECOND // 40
# A /clock that stands still for this long is paused, and not just slower than the loop.
_PAUSE_SECONDS = 0.5
# After a slow stretch, lockstep may run faster than the wall clock to make up this much.
_LOCKSTEP_CATCH_UP_SECONDS = 0.02


class Loop:
    """Steps the nodes of one process, in their order and each at its own rate.

    Args:
        nodes: LoopNodes. Each one's period is rounded to a multiple of the shortest.
        host: The one that they share.
    """

    def __init__(self, nodes: Sequence[Any], host: Host) -> None:
        self._nodes = nodes
        self._host = host
        self._period = min(node.period for node in nodes)
        for node in nodes:
            node.period = round(node.period / self._period) * self._period
        self._replays_ticks = all(node.replays_ticks for node in nodes)
        self._stepped_at: list[int | None] = [None] * len(nodes)
        self._housekeeping = Housekeeping(nodes, host, self.status)
        self._clock = _choose_clock(nodes)
        self._turn = self._lockstep_turn if host.lockstep else self._real_time_turn
        self._next_tick = self._period
        self._ticked_at = time.monotonic()
        self._ticks = 0
        self._late_ticks = 0
        self._worst_lateness = 0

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
        period = self._period
        lateness = now - self._next_tick
        if lateness > MAX_BACKLOG or lateness < -2 * period:
            self._restart_at(now)
            return False
        if lateness < 0:
            return False

        self._ticks += 1
        if lateness > period:
            self._late_ticks += 1
        self._worst_lateness = max(self._worst_lateness, lateness)

        tick = self._next_tick if self._replays_ticks else now // period * period
        deadline = 0.0
        if self._replays_ticks and not self._host.lockstep:
            deadline = time.monotonic() + (MAX_WAIT - lateness) / SECOND
        self._step(tick, deadline)
        self._housekeeping.do_due_work(tick)

        # When all the nodes are idle, the loop sleeps for longer.
        self._period = min([node.period * node.stride for node in self._nodes])
        self._next_tick = (tick // self._period + 1) * self._period
        return True

    def wind_down(self, seconds: float) -> bool:
        """Tell each node that the end was asked for `seconds` ago. Say if one needs more time."""
        needs_time = [node.wind_down(seconds) for node in self._nodes]
        return any(needs_time)

    def status(self, node: Any) -> dict[str, Any]:
        """A node's figures. Those of the first node also hold the loop's timing."""
        figures = dict(node.status())
        if node is self._nodes[0]:
            figures["loop_ticks"] = self._ticks
            figures["late_ticks"] = self._late_ticks  # which began more than a period late
            figures["worst_late_ms"] = round(1000 * self._worst_lateness / SECOND, 2)
        return figures

    def _real_time_turn(self) -> None:
        now = self._clock()
        if 0 < self._next_tick - now <= 2 * self._period:
            time.sleep((self._next_tick - now) / SECOND)
            now = self._clock()
        if now != self._host.now:
            self._ticked_at = time.monotonic()
        elif time.monotonic() - self._ticked_at > _PAUSE_SECONDS:
            self._interrupt("the clock is paused; check /clock or use_sim_time")
            self._housekeeping.do_due_work(self._next_tick)
        self.advance(now)

    def _lockstep_turn(self) -> None:
        """One tick of simulated time, which keeps to the wall clock or runs slower."""
        earliest = time.monotonic() - _LOCKSTEP_CATCH_UP_SECONDS
        self._ticked_at = max(self._ticked_at + self._period / SECOND, earliest)
        time.sleep(max(0.0, self._ticked_at - time.monotonic()))
        self.advance(self._next_tick)

    def _step(self, now: int, deadline: float) -> None:
        for index, node in enumerate(self._nodes):
            period = node.period * node.stride
            before = self._stepped_at[index]
            if before is not None:
                elapsed_ticks = now // period - before // period
            else:
                elapsed_ticks = 1 if now % period == 0 else 0
            if elapsed_ticks:
                self._stepped_at[index] = now
                node.deadline = deadline
                node.elapsed_ticks = elapsed_ticks
                node.step(now)

    def _restart_at(self, now: int) -> None:
        """Go on from `now`, since the time has jumped."""
        is_first_reading = self._next_tick <= self._period
        if not is_first_reading:
            jump = (now - self._next_tick) / SECOND
            self._interrupt(f"time jumped by {jump:.2f} s: a stall or a new clock")
        self._next_tick = (now // self._period + 1) * self._period
        self._stepped_at = [None] * len(self._nodes)

    def _interrupt(self, cause: str) -> None:
        for node in self._nodes:
            node.interrupted(cause)


def _choose_clock(nodes: Sequence[Any]) -> Callable[[], int]:
    """A function that tells ROS time in ns: the system's, or under use_sim_time that of /clock."""
    uses_sim_time = any(
        node.follows_sim_time and node.get_parameter("use_sim_time").value for node in nodes
    )
    if not uses_sim_time:
        return time.time_ns
    inbox = Input(Clock, "/clock", "", depth=1).open(nodes[0])

    def simulated_time() -> int:
        message = inbox.newest()
        return nanoseconds(message.clock) if message else 0

    return simulated_time
