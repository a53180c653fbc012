"""The base of every node: declared topics, and a `step` that the loop calls."""

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, ClassVar

from diagnostic_msgs.msg import DiagnosticArray
from visualization_msgs.msg import MarkerArray

from learning_control.errors import InputError
from learning_control.nodes.runtime.health import Health
from learning_control.nodes.runtime.markers import MarkerWriter
from learning_control.nodes.runtime.settings_node import SettingsNode
from learning_control.nodes.runtime.topics import Input, Output
from learning_control.plots.shapes import Shape


class LoopNode(SettingsNode):
    """Subclasses declare Setting, Input and Output attributes and override the hooks below."""

    rate: Any = 1000.0  # steps a second; a node may declare it as a Setting
    follows_sim_time: ClassVar[bool] = True
    # The time.monotonic() until which this tick may wait for a node in another process.
    deadline = 0.0

    diagnostics = Output(DiagnosticArray, "/diagnostics", "Problems and figures, each second.")

    def __init__(self, overrides: Mapping[str, Any] | None = None) -> None:
        super().__init__(overrides)
        self.created_at = time.monotonic()
        self._claimed: list[str] = []
        for name, source in self.declared(Input).items():
            setattr(self, name, source.open(self))
        for name, output in self.declared(Output).items():
            if not output.exclusive:
                setattr(self, name, output.open(self))
        self.health = Health(self, self.diagnostics)
        try:
            self.setup()
        except BaseException:
            self.abandon()
            raise

    def setup(self) -> None:
        """Build what the node needs, however long it takes. An InputError stops the program."""

    def start(self) -> None:
        """Called just before the first step, once the exclusive outputs are open."""

    def step(self, now: int) -> None:
        """One tick. `now` is its ROS time in ns, the same in every node and process."""
        raise NotImplementedError

    def interrupted(self, cause: str) -> None:
        """The ticks did not follow each other: the clock jumped or paused, or the loop stalled."""
        self.health.warn("clock", cause)

    def patrol(self) -> None:
        """Called once a second, for checks too slow for each tick."""

    def status(self) -> dict[str, Any]:
        """Figures for /diagnostics and for `demo --json`."""
        return {}

    def close(self) -> None:
        """The loop has ended; publishing still works."""

    def abandon(self) -> None:
        """`setup` failed or was interrupted."""

    def draw(self, now: int) -> None:
        """Called 30 times a second."""

    @classmethod
    def main(cls) -> None:
        """This node as an executable of its own."""
        from learning_control.nodes.runtime.container import main

        main([cls])

    def other_publishers(self, topic: str) -> list[str]:
        """The nodes that publish on `topic` and should not."""
        names = [found.node_name for found in self.get_publishers_info_by_topic(topic)]
        if any(publisher.topic_name == topic for publisher in self.publishers):
            with suppress(ValueError):
                names.remove(self.get_name())
        return names

    @classmethod
    def discovery_seconds(cls) -> float:
        """How long DDS gets to find other publishers before this node claims its topics."""
        return 1.2 if any(output.exclusive for output in cls.declared(Output).values()) else 0.0

    def claim_outputs(self) -> None:
        for name, output in self.declared(Output).items():
            if output.exclusive:
                setattr(self, name, self.claim(output))

    def claim(self, output: Output) -> Any:
        """Open `output`, unless its topic already has a publisher."""
        self._claimed.append(self.resolve_topic_name(output.resolve(self)))
        self.check_claims()
        return output.open(self)

    def check_claims(self) -> None:
        for topic in self._claimed:
            if others := self.other_publishers(topic):
                raise InputError(
                    f"{self.get_name()}: {topic} is already published by {others[0]}; "
                    "stop that, or use another namespace or ROS_DOMAIN_ID"
                )


class DrawingNode(LoopNode):
    """A node that shows its scene on `markers`."""

    markers = Output(MarkerArray, "markers", "The scene, at 30 Hz.")
    _marker_writer: MarkerWriter | None = None

    def shapes(self) -> Iterable[Shape]:
        """The scene now. A Shape object that is given again costs almost nothing."""
        raise NotImplementedError

    def draw(self, now: int) -> None:
        if self.markers.get_subscription_count():
            self._marker_writer = self._marker_writer or MarkerWriter(self.markers)
            self._marker_writer.publish(now, self.shapes())
