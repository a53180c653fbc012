"""The base of every node: declared settings and topics, and a `step` that the loop calls."""

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, ClassVar, TypeVar

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.msg import SetParametersResult
from rclpy.exceptions import ParameterException
from rclpy.node import Node
from rclpy.parameter import Parameter
from visualization_msgs.msg import MarkerArray

from learning_control.errors import InputError, choose
from learning_control.nodes.runtime.health import Health
from learning_control.nodes.runtime.markers import MarkerWriter
from learning_control.nodes.runtime.settings import Setting, parameter_value
from learning_control.nodes.runtime.topics import Input, Output
from learning_control.plots.shapes import Shape

Declaration = TypeVar("Declaration")


class LoopNode(Node):
    """Subclasses declare Setting, Input and Output attributes and override the hooks below."""

    NAME: ClassVar[str]
    rate: Any = 1000.0  # steps a second; a node may declare it as a Setting
    follows_sim_time: ClassVar[bool] = True
    # The time.monotonic() until which this tick may wait for a node in another process.
    deadline = 0.0
    # The time.monotonic() of the last request to change a setting.
    asked_at = 0.0

    diagnostics = Output(DiagnosticArray, "/diagnostics", "Problems and figures, each second.")

    def __init__(self, overrides: Mapping[str, Any] | None = None) -> None:
        super().__init__(self.NAME)
        self.created_at = time.monotonic()
        self._claimed: list[str] = []
        self._settings = self.declared(Setting)
        self._declare_settings(dict(overrides or {}))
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

    def check(self, name: str, value: Any) -> None:
        """Raise InputError to refuse a new value of a live setting."""

    def changed(self, name: str) -> None:
        """A live setting has taken a new value."""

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
    def declared(cls, kind: type[Declaration]) -> dict[str, Declaration]:
        """The class's settings, inputs or outputs by attribute name."""
        members = {
            name: item for base in reversed(cls.__mro__) for name, item in vars(base).items()
        }
        return {name: item for name, item in members.items() if isinstance(item, kind)}

    @classmethod
    def main(cls) -> None:
        """This node as an executable of its own."""
        from learning_control.nodes.runtime.container import main

        main([cls])

    def change(self, name: str, value: Any) -> None:
        """Set one of the node's own live settings, so that all clients see it."""
        self.set_parameters([Parameter(name, value=parameter_value(value))])

    def declare(self, name: str, setting: Setting[Any], value: Any) -> None:
        """Add a setting, or replace a live one whose range only `setup` can know."""
        if self.has_parameter(name):
            self.undeclare_parameter(name)
        self._settings[name] = setting
        try:
            self.declare_parameter(name, parameter_value(value), setting.descriptor(), True)
        except ParameterException as error:
            raise InputError(f"{self.NAME}: {error}") from error
        setattr(self, name, value)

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

    def _declare_settings(self, overrides: dict[str, Any]) -> None:
        if "use_sim_time" in overrides:
            flag = Setting(False, "").convert("use_sim_time", overrides.pop("use_sim_time"))
            self.change("use_sim_time", flag)
        self.overridden = frozenset(overrides) | frozenset(self._parameter_overrides)
        for name in overrides:
            choose(name, self._settings, f"parameter of {self.NAME}")
        for name, setting in self._settings.items():
            from_file = self._parameter_overrides.get(name)
            given = overrides.get(name, setting.default if from_file is None else from_file.value)
            value = setting.convert(f"{self.NAME}.{name}", given)
            self.declare(name, setting, value)
        self.add_pre_set_parameters_callback(self._retype)
        self.add_on_set_parameters_callback(self._judge)
        self.add_post_set_parameters_callback(self._accept)

    def _retype(self, parameters: list[Parameter]) -> list[Parameter]:
        """Store 100 as 100.0, so a parameter keeps its type. `_judge` refuses what will not go."""
        retyped = list(parameters)
        for index, given in enumerate(parameters):
            with suppress(KeyError, InputError):
                value = self._settings[given.name].convert(given.name, given.value)
                retyped[index] = Parameter(given.name, value=parameter_value(value))
        return retyped

    def _judge(self, parameters: list[Parameter]) -> SetParametersResult:
        self.asked_at = time.monotonic()
        try:
            for given in parameters:
                if given.name == "use_sim_time" or given.value is None:
                    raise InputError(f"{given.name} cannot be changed so while running")
                if setting := self._settings.get(given.name):
                    self.check(given.name, setting.convert(given.name, given.value))
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _accept(self, parameters: list[Parameter]) -> None:
        for given in parameters:
            if setting := self._settings.get(given.name):
                setattr(self, given.name, setting.convert(given.name, given.value))
                self.changed(given.name)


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
