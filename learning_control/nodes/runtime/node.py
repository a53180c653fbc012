"""The base of every node: declared settings and topics, and hooks that the loop calls."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from typing import Any, ClassVar

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from visualization_msgs.msg import MarkerArray

from learning_control.errors import InputError
from learning_control.nodes.runtime import container
from learning_control.nodes.runtime.declarations import Part, declared
from learning_control.nodes.runtime.health import Health
from learning_control.nodes.runtime.host import SECOND, Host
from learning_control.nodes.runtime.markers import MarkerWriter
from learning_control.nodes.runtime.settings import NodeParameters
from learning_control.nodes.runtime.topics import Input, Outbox, Output, full_topic_name
from learning_control.plots.shapes import Shape, Solid

_DISCOVERY_SECONDS = 1.2  # several of the announcements that config/fastdds.xml asks for
UNNAMED = "_NODE_NAME_UNKNOWN_"  # what ROS calls a node until DDS has brought its name


class LoopNode(Node):
    """A node that a `Loop` steps. Subclasses declare `Setting`, `Input` and `Output` attributes.

    They override the hooks, of which the main ones are called in this order: `setup`, `start`,
    `step` in each tick, `wind_down` and `close`.

    Args:
        overrides: Values of its settings, which come before those of any parameter file.
        host: What it shares with the other nodes of its process.

    Attributes:
        NAME: The node's name.
        PARTS: The classes of the parts that it may own, whose declarations become its own.
        follows_sim_time: Whether `use_sim_time` makes its loop follow /clock.
        rate: Steps a second. A node may declare it as a Setting.
        period: The ns between its steps, a multiple of the loop's tick.
        stride: A node that has little to do may raise this, to step only once in so many periods.
        parts: The `PARTS` that it has built so far.
        partners: The nodes that may publish on its exclusive topics too.
        replays_ticks: Whether a late loop runs the ticks that it owes. For a real arm it must not.
        elapsed_ticks: How many periods lie between this step and the last; more than 1 after some
            were skipped.
        deadline: The time.monotonic() until which this step may wait for another process.
        health: Takes its problems, for /diagnostics and the log.
        settings: Keeps its settings equal to its ROS parameters.
        cleanup: Closed when the node ends, even if `setup` fails.
    """

    NAME: ClassVar[str]
    PARTS: ClassVar[tuple[type[Part], ...]] = ()
    follows_sim_time: ClassVar[bool] = True
    rate: Any = 1000.0
    stride = 1
    partners: tuple[str, ...] = ()
    replays_ticks = True
    elapsed_ticks = 1
    deadline = 0.0

    diagnostics = Output(DiagnosticArray, "/diagnostics", "Problems and figures, each second.")

    def __init__(
        self, overrides: Mapping[str, Any] | None = None, host: Host | None = None
    ) -> None:
        self.host = host or Host()
        self.cleanup = ExitStack()
        super().__init__(self.NAME, context=self.host.context)
        self.parts: list[Part] = []
        self._claimed: list[str] = []
        try:
            self.settings = NodeParameters(self, overrides or {})
            self.period = round(SECOND / self.rate)
            self._open_topics()
            self.health = Health(self, self.diagnostics, self.host.steady_time)
            self.setup()
        except BaseException:
            self.destroy_node()
            raise

    def setup(self) -> None:
        """Build what the node needs, however long it takes. An InputError stops the program."""

    def start(self) -> None:
        """Called just before the first step, once the exclusive outputs are open."""

    def step(self, now: int) -> None:
        """One tick. `now` is its ROS time in ns, the same in every node and process."""
        raise NotImplementedError

    def check(self, name: str, value: Any) -> None:
        """Raise InputError to refuse a new value of a live setting."""

    def changed(self, name: str) -> None:
        """A live setting has taken a new value."""

    def interrupted(self, cause: str) -> None:
        """The ticks did not follow each other: the clock jumped or paused, or the loop stalled."""
        self.health.warn("clock", cause)

    def check_health(self) -> None:
        """Called once a second, for checks too slow for each tick."""

    def status(self) -> dict[str, Any]:
        """Figures for /diagnostics and for `demo --json`."""
        return {}

    def draw(self, now: int) -> None:
        """Called 30 times a second."""

    def wind_down(self, seconds: float) -> bool:
        """The program was told to end `seconds` ago. The loop goes on while this returns True."""
        return False

    def close(self) -> None:
        """The loop has ended; publishing still works."""

    @classmethod
    def main(cls) -> None:
        """This node as an executable of its own."""
        container.main([cls])

    def change(self, name: str, value: Any) -> None:
        """Set one of the node's own live settings, so that all clients see it."""
        self.settings.change(name, value)

    def other_publishers(self, topic: str) -> list[str]:
        """The nodes that publish on the full name `topic`, other than this and its partners."""
        names = [found.node_name for found in self.get_publishers_info_by_topic(topic)]
        if any(publisher.topic_name == topic for publisher in self.publishers):
            with suppress(ValueError):
                names.remove(self.get_name())
        for partner in self.partners:
            if partner not in names and UNNAMED in names:
                names.remove(UNNAMED)  # a name can arrive after its publisher
        return [name for name in names if name not in self.partners]

    def discovery_seconds(self) -> float:
        """How long DDS gets to find other publishers before this node claims its topics."""
        outputs = declared(type(self), Output).values()
        own = _DISCOVERY_SECONDS if any(output.exclusive for output in outputs) else 0.0
        return max([own, *(part.discovery_seconds for part in self.parts)])

    def claim_outputs(self) -> None:
        """Open the exclusive outputs. Raises InputError if one of them has another publisher."""
        for part in self.parts:
            part.claim_outputs()
        for name, output in declared(type(self), Output).items():
            if output.exclusive:
                setattr(self, name, self.claim(output))

    def claim(self, output: Output) -> Outbox:
        """Open `output`, unless its topic already has a publisher."""
        self._claimed.append(full_topic_name(self, output.resolve(self)))
        self.check_claims()
        return output.open(self, self.host)

    def check_claims(self) -> None:
        """Raise InputError if another node publishes on a topic that this one has claimed."""
        for topic in self._claimed:
            if others := self.other_publishers(topic):
                raise InputError(
                    f"{self.get_name()}: {topic} is already published by {others[0]}; "
                    "stop that, or use another namespace or ROS_DOMAIN_ID"
                )

    def destroy_node(self) -> None:
        self.cleanup.close()
        for channel in self.host.channels.values():
            channel.remove(self)
        super().destroy_node()

    def _open_topics(self) -> None:
        """Open those that wait neither for a demand nor for a claim, each under its own name."""
        for name, source in declared(type(self), Input).items():
            if not source.on_demand:
                setattr(self, name, source.open(self, self.host))
        for name, output in declared(type(self), Output).items():
            if not output.exclusive:
                setattr(self, name, output.open(self, self.host))


class DrawingNode(LoopNode):
    """A node that shows its scene on `markers`."""

    markers = Output(MarkerArray, "markers", "The scene, at 30 Hz.")
    _marker_writer: MarkerWriter | None = None

    def shapes(self) -> Iterable[Shape | Solid]:
        """The scene now. A Shape object that is given again costs almost nothing."""
        raise NotImplementedError

    def draw(self, now: int) -> None:
        if self.markers.get_subscription_count():
            self._marker_writer = self._marker_writer or MarkerWriter(self.markers)
            self._marker_writer.publish(now, self.shapes())
