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
from learning_control.tuning import Evaluation, Optimizer
from learning_control.tuning.history import outcome
from learning_control.tuning.space import Bounds, Point, Space
from learning_control.tuning.workers import Objective, evaluate

_QUEUE_DEPTH = 1000  # messages, so that no peak of a fast topic is dropped between two looks


@dataclass(frozen=True)
class Measurement:
    """How a trial is judged. A topic is TOPIC, for its field `data`, or such as TOPIC.effort[0].

    Attributes:
        cost: The topic whose mean over the trial is the cost; "" if a function gives it.
        rms: Take its RMS instead, as for a signed error.
        constraint: The topic that must stay at or below `limit`; "" if the function gives that.
        settle, seconds: How long to wait after setting the values, and then to measure the cost.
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


class Signal:
    """One number of a topic of any type."""

    def __init__(self, connection: Connection, source: str) -> None:
        self.source, node = source, connection.node
        topic, _, field = source.partition(".")
        self._field, topic = field or "data", Input(object, topic, "").resolve(node)
        publishers = connection.wait_for(
            lambda: node.get_publishers_info_by_topic(node.resolve_topic_name(topic))
        )
        if not publishers:
            raise InputError(f"nothing publishes on {topic}; check its name")
        try:
            kind = message_class(publishers[0].topic_type)
        except (ImportError, AttributeError) as error:
            raise InputError(f"{topic}: its type is unknown here ({error}); source it") from error
        self._inbox = Input(kind, topic, "", depth=_QUEUE_DEPTH).open(node)

    def take(self) -> list[float]:
        try:
            return [read_field(message, self._field) for message in self._inbox.take()]
        except (AttributeError, IndexError, TypeError, ValueError) as error:
            raise InputError(
                f"{self.source}: has no number {self._field} ({error}); write TOPIC.FIELD"
            ) from error


class ParameterExperiment:
    """Sets each point on `node`. If the constraint's topic passes its limit, it sets `start`.

    Args:
        start: Values that keep the constraint.
        function: Runs one trial once the values are set, in place of a topic for the cost. It
            returns the cost, or the cost and a constraint.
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
        self._connection, self.node, self._bounds = connection, node, bounds
        self._start, self._measurement, self._function = start, measurement, function
        self._original, self._is_changed = connection.get(node, bounds), False
        for name, parameter in Space(bounds).parameters.items():
            _require_fit(f"{node}: {name}", self._original[name], parameter.limits)
        self._cost = Signal(connection, measurement.cost) if measurement.cost else None
        self._constraint = None
        if measurement.constraint:
            self._constraint = Signal(connection, measurement.constraint)
        self._excesses: list[float] = []  # of the constraint over its limit, in this trial

    def optimizer(self, seed: int) -> Optimizer:
        note = {"name": self.node, **asdict(self._measurement)}
        minimise = not self._measurement.maximise
        return Optimizer(
            self._bounds, seed, minimise=minimise, safe_start=self._start, objective=note
        )

    def prepare(self) -> None:
        """Wait, on the safe start, until the constraint is kept."""
        self._set(self._start)
        signal, limit = self._constraint, self._measurement.limit
        if signal is None:
            return
        self._connection.wait_for(lambda: False, self._measurement.settle)
        signal.take()
        if not self._connection.wait_for(lambda: np.max(signal.take() or np.inf) <= limit):
            raise InputError(
                f"{signal.source} is silent or stays above {limit:g} on the safe start; "
                "check the topic, --limit and --safe-start"
            )

    def run(self, point: Point) -> Evaluation:
        self._excesses = []
        self._set(point)
        evaluation = Evaluation(point)
        if not self._connection.wait_for(self._is_breached, self._measurement.settle):
            evaluation = (
                self._call(self._function, point) if self._function else self._listen(point)
            )
        if self._is_breached():
            self._set(self._start)
            worst = float(np.max(self._excesses))
            return outcome(point, None, f"{self._measurement.constraint} passed its limit", worst)
        if self._constraint and not self._excesses:
            raise InputError(f"{self._constraint.source} fell silent; it must come in each trial")
        if evaluation.constraint is not None:
            self._excesses.append(evaluation.constraint)
        if not (self._excesses or evaluation.error):
            raise InputError("there is no constraint; return (cost, constraint), or give a topic")
        return evaluation._replace(constraint=max(self._excesses, default=None))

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

    def _is_breached(self) -> bool:
        if self._constraint:
            self._excesses += [value - self._measurement.limit for value in self._constraint.take()]
        return not np.max(self._excesses, initial=0.0) <= 0  # NaN is a breach too

    def _listen(self, point: Point) -> Evaluation:
        signal, costs = self._cost, []
        assert signal is not None
        signal.take()

        def is_breached() -> bool:
            costs.extend(signal.take())
            return self._is_breached()

        if self._connection.wait_for(is_breached, self._measurement.seconds):
            return Evaluation(point)
        if not costs:
            raise InputError(f"{signal.source} was silent for a whole trial; give more --seconds")
        rms = self._measurement.rms
        return outcome(point, np.sqrt(np.mean(np.square(costs))) if rms else np.mean(costs))

    def _call(self, function: Objective, point: Point) -> Evaluation:
        """In a thread, so that the constraint is watched meanwhile, and Ctrl-C does not wait."""
        call: Future[Evaluation] = Future()
        Thread(target=lambda: call.set_result(evaluate(function, point)), daemon=True).start()
        self._connection.wait_for(lambda: call.done() or self._is_breached(), math.inf)
        if self._is_breached():
            self._set(self._start)
        self._connection.wait_for(call.done, math.inf)
        return call.result()


def _require_fit(what: str, present: Any, limits: Any) -> None:
    """Raise InputError unless a parameter with this `present` value can take those of `limits`."""
    if present is None:
        raise InputError(f"{what} is no parameter of it, or has no value; check the name")
    if type(present) not in (bool, int, float, str):
        raise InputError(f"{what} is a list; only single values can be tuned")
    kinds = {type(value) for value in (limits if isinstance(limits, list) else limits[:2])}
    if not kinds <= ({int, float} if isinstance(present, float) else {type(present)}):
        remedy = "add :int to its range" if type(present) is int else "give choices of that type"
        raise InputError(f"{what} is {present!r}, of type {type(present).__name__}; {remedy}")
