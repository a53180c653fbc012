"""One simulated run of the SLIP: how far it got, in which gait, and its path."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array, finite
from learning_control.plants import slip_integrator as core

GAIT_WINDOW = 12  # transitions
EVENT_NAMES = {
    core.LANDING: "flight_to_single",
    core.SECOND_FOOT: "single_to_double",
    core.OLD_LIFTS: "double_to_single_old_lifts",
    core.NEW_LIFTS: "double_to_single_new_lifts",
    core.TAKE_OFF: "single_to_flight",
    core.GROUND: "fall_ground",
    core.BACKWARD: "fall_backward",
    core.DISTANCE_CAP: "distance_cap",
    core.TIME_CAP: "time_cap",
}


class Transition(NamedTuple):
    """A foot lands or lifts at `time` (s), with the body in `state` (x, y, vx, vy)."""

    time: float
    state: Array
    kind: str


class SlipRun:
    """`distance` (m) is the last x, `duration` (s) the last time, `ending` why it stopped there."""

    def __init__(self, walker: core.Walker, nodes: Array) -> None:
        self.walker, self.nodes = walker, nodes
        self.duration, self.distance = nodes[-1, [core.TIME, core.X]].tolist()
        self.ending = EVENT_NAMES[int(nodes[-1, core.EVENT])]
        self.fell = self.ending.startswith("fall")

    @property
    def steps(self) -> int:
        """The number of touchdowns."""
        return len(self.touchdown_nodes)

    @property
    def gait(self) -> str:
        """fall, or by the last 12 transitions: walk (no flight), run (no double stance) or skip."""
        if self.fell:
            return "fall"
        recent = self.transition_nodes[-GAIT_WINDOW:]
        return gait_of(recent if len(recent) else self.nodes)

    @cached_property
    def transitions(self) -> list[Transition]:
        """Every change of phase, in order."""
        return [
            Transition(float(node[core.TIME]), node[core.STATE], EVENT_NAMES[int(node[core.EVENT])])
            for node in self.transition_nodes
        ]

    @property
    def transition_nodes(self) -> Array:
        return self._nodes_of(core.LANDING, core.TAKE_OFF)

    @property
    def touchdown_nodes(self) -> Array:
        return self._nodes_of(core.LANDING, core.SECOND_FOOT)

    def sample(self, times: ArrayLike) -> tuple[Array, Array]:
        """States (n, 4) and feet (n, 2) at `times`, which are clipped to the run.

        A foot is its x on the ground, or NaN in the air. The one that landed earlier is first.
        """
        clipped = np.clip(finite(times, "times").ravel(), 0.0, self.duration)
        steps = np.searchsorted(self.nodes[:, core.TIME], clipped, side="right") - 1
        states = self.nodes[steps, core.STATE]
        for step in np.unique(steps[clipped < self.duration]):
            node, inside = tuple(self.nodes[step].tolist()), steps == step
            states[inside] = core.states_after(self.walker, node, clipped[inside] - node[core.TIME])
        return states, self.nodes[steps, core.OLD_FOOT : core.NEW_FOOT + 1]

    def _nodes_of(self, first_event: int, last_event: int) -> Array:
        events = self.nodes[:, core.EVENT]
        return self.nodes[(events >= first_event) & (events <= last_event)]


def gait_of(nodes: Array) -> str:
    """Name a gait by the phases that these nodes enter or leave."""
    events = set(nodes[:, core.EVENT].tolist())
    if core.LANDING not in events and not np.isnan(nodes[:, core.OLD_FOOT]).any():
        return "walk"
    return "skip" if events & {core.SECOND_FOOT, core.OLD_LIFTS, core.NEW_LIFTS} else "run"
