"""Trials of any node's parameters, judged by topics or by a user's function."""

import math
from concurrent.futures import Future
from dataclasses import asdict, dataclass
from threading import Thread
from typing import Any

import numpy as np

from learning_control.errors import InputError
from learning_control.nodes.live_tuning.connection import Connection
from learning_control.nodes.runtime.messages import message_class, read_field
from learning_control.nodes.runtime.topics import Input
from learning_control.tuning import Optimizer, SearchTrial, Space
from learning_control.tuning.batch_search import Objective, evaluate
from learning_control.tuning.space import Bounds, Point

_QUEUE_DEPTH = 1000  # messages, so that no peak of a fast topic is dropped between two looks


@dataclass(frozen=True)
class Measurement:
    """How a trial is judged. A topic is TOPIC, for its field `data`, or such as TOPIC.effort[0].

    Attributes:
        cost: The topic whose mean over the trial is the cost; "" if a function gives it.
        rms: Take its RMS instead, as for a signed error.
        maximise: Look for the highest value, as of a reward.
        constraint: The topic that must stay at or below the limit; "" if the function gives that.
        limit: In that topic's units.
        settle: The seconds to wait after setting the values.
        seconds: How long the cost is then measured.
    """

    cost: str = ""
    rms: bool = False
    maximise: bool = False
    constraint: str = ""
    limit: float = 0.0
    settle: float = 0.5
    seconds: float = 3.0

    def __post_init__(self) -> None:
        if not (0 <= self.settle < math.inf and 0 < self.seconds < math.inf):
            raise InputError("--seconds must be above 0, and --settle at least 0")
        if not math.isfinite(self.limit):
            raise InputError(f"--limit must be a finite number, not {self.limit}")


class TopicField:
    """One number in the messages of a topic of any type.

    Args:
        connection: To the graph.
        source: TOPIC for its field `data`, or TOPIC.FIELD.

    Raises:
        InputError: If nothing publishes there, or the message's type is not installed.
    """

    def __init__(self, connection: Connection, source: str) -> None:
        self.source = source
        node = connection.node
        topic, _, field = source.partition(".")
        self._field = field or "data"
        topic = Input(object, topic, "").resolve(node)  # which refuses a name that is not valid
        publishers = connection.wait_for(
            lambda: node.get_publishers_info_by_topic(node.resolve_topic_name(topic))
        )
        if not publishers:
            raise InputError(f"nothing publishes on {topic}; check its name")
        try:
            message_type = message_class(publishers[0].topic_type)
        except (ImportError, AttributeError) as error:
            raise InputError(f"{topic}: its type is unknown here ({error}); source it") from error
        self._inbox = Input(message_type, topic, "", depth=_QUEUE_DEPTH).open(node)

    def take(self) -> list[float]:
        """The values that have come since the last call."""
        try:
            return [read_field(message, self._field) for message in self._inbox.take()]
        except (AttributeError, IndexError, TypeError, ValueError) as error:
            raise InputError(
                f"{self.source}: has no number {self._field} ({error}); write TOPIC.FIELD"
            ) from error


class ParameterExperiment:
    """An `Experiment` that sets each point as a node's parameters.

    If the constraint's topic passes its limit, it sets the safe start at once.

    Args:
        connection: To the graph.
        node: The full name of the node to tune.
        bounds: Of its parameters, as `Optimizer` takes them.
        start: Values that keep the constraint.
        measurement: How a trial is judged.
        function: Runs one trial once the values are set, in place of a topic for the cost. It
            returns the cost, or the cost and a constraint.

    Raises:
        InputError: If the node lacks a parameter or has it with another type, or a topic is absent.
    """

    def __init__(
        self,
        connection: Connection,
        node: str,
        bounds: Bounds,
        start: Point,
        measurement: Measurement,
        function: Objective | None = None,
    ) -> None:
        self.node = node
        self._connection = connection
        self._bounds = bounds
        self._start = start
        self._measurement = measurement
        self._function = function
        self._original = connection.get(node, bounds)
        self._is_changed = False
        for name, parameter in Space(bounds).parameters.items():
            _require_matching_type(f"{node}: {name}", self._original[name], parameter.limits)
        self._cost = TopicField(connection, measurement.cost) if measurement.cost else None
        self._constraint = None
        if measurement.constraint:
            self._constraint = TopicField(connection, measurement.constraint)
        self._excesses: list[float] = []  # of the constraint over its limit, in this trial

    def optimizer(self, seed: int) -> Optimizer:
        objective = {"name": self.node, **asdict(self._measurement)}
        minimise = not self._measurement.maximise
        return Optimizer(
            self._bounds, seed, minimise=minimise, safe_start=self._start, objective=objective
        )

    def prepare(self) -> None:
        """Wait, on the safe start, until the constraint is kept."""
        self._set(self._start)
        constraint, limit = self._constraint, self._measurement.limit
        if constraint is None:
            return

        def is_kept() -> bool:
            values = constraint.take()
            return bool(values) and all(value <= limit for value in values)

        self._connection.pause(self._measurement.settle)
        constraint.take()  # which came before the start had settled
        if not self._connection.wait_for(is_kept):
            raise InputError(
                f"{constraint.source} is silent or stays above {limit:g} on the safe start; "
                "check the topic, --limit and --safe-start"
            )

    def run(self, point: Point) -> SearchTrial:
        self._excesses = []
        self._set(point)
        trial = self._measure(point)
        if self._is_violated():
            self._set(self._start)
            error = f"{self._measurement.constraint} passed its limit"
            return SearchTrial.from_result(point, None, error, np.max(self._excesses))
        if self._constraint and not self._excesses:
            raise InputError(f"{self._constraint.source} fell silent; it must come in each trial")
        if trial.constraint is not None:
            self._excesses.append(trial.constraint)
        if not (self._excesses or trial.error):
            raise InputError("there is no constraint; return (cost, constraint), or give a topic")
        return trial._replace(constraint=max(self._excesses, default=None))

    def restore(self) -> None:
        if self._is_changed:
            try:
                self._connection.set(self.node, self._original)
            except InputError as error:
                raise InputError(f"{error}; its values were {self._original}: set them") from error
            self._is_changed = False

    def parameters(self, point: Point) -> dict[str, Any]:
        """A parameter keeps its type, so a whole number for a double is sent as a double."""
        return {name: type(self._original[name])(value) for name, value in point.items()}

    def figures(self, point: Point) -> dict[str, float]:
        return {}

    def _set(self, point: Point) -> None:
        self._is_changed = True
        self._connection.set(self.node, self.parameters(point))

    def _is_violated(self) -> bool:
        """Take the constraint's new values, and say whether any of this trial passed the limit."""
        if self._constraint:
            self._excesses += [value - self._measurement.limit for value in self._constraint.take()]
        return not np.max(self._excesses, initial=0.0) <= 0  # so that NaN is a violation too

    def _measure(self, point: Point) -> SearchTrial:
        """The trial has no value if a violation cut it short."""
        if self._connection.wait_for(self._is_violated, self._measurement.settle):
            return SearchTrial(point)
        if self._function:
            return self._call_function(self._function, point)
        assert self._cost is not None
        return self._average_topic(self._cost, point)

    def _average_topic(self, topic: TopicField, point: Point) -> SearchTrial:
        topic.take()  # which came while the values were settling
        costs: list[float] = []

        def collect_until_violated() -> bool:
            costs.extend(topic.take())
            return self._is_violated()

        if self._connection.wait_for(collect_until_violated, self._measurement.seconds):
            return SearchTrial(point)
        if not costs:
            raise InputError(f"{topic.source} was silent for a whole trial; give more --seconds")
        cost = np.sqrt(np.mean(np.square(costs))) if self._measurement.rms else np.mean(costs)
        return SearchTrial.from_result(point, cost)

    def _call_function(self, function: Objective, point: Point) -> SearchTrial:
        """In a thread, so that the constraint is watched meanwhile, and Ctrl-C does not wait."""
        call: Future[SearchTrial] = Future()
        Thread(target=lambda: call.set_result(evaluate(function, point)), daemon=True).start()
        self._connection.wait_for(lambda: call.done() or self._is_violated(), math.inf)
        if self._is_violated():
            self._set(self._start)
        self._connection.wait_for(call.done, math.inf)
        return call.result()


def _require_matching_type(what: str, present: Any, limits: Any) -> None:
    """Raise InputError unless a parameter with this `present` value can take those of `limits`."""
    if present is None:
        raise InputError(f"{what} is no parameter of it, or has no value; check the name")
    if type(present) not in (bool, int, float, str):
        raise InputError(f"{what} is a list; only single values can be tuned")
    choices_or_ends = limits if isinstance(limits, list) else limits[:2]
    allowed_types = {int, float} if isinstance(present, float) else {type(present)}
    if any(type(value) not in allowed_types for value in choices_or_ends):
        remedy = "add :int to its range" if type(present) is int else "give choices of that type"
        raise InputError(f"{what} is {present!r}, of type {type(present).__name__}; {remedy}")
