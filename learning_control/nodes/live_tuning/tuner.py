"""The loop of `tune live`."""

import math
from collections.abc import Iterator
from typing import Any, Protocol

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from learning_control.errors import InputError
from learning_control.nodes.live_tuning.connection import Connection
from learning_control.nodes.runtime.topics import Output
from learning_control.tuning import Optimizer, SearchTrial
from learning_control.tuning.history import MAX_EVALUATIONS
from learning_control.tuning.space import Point

_REPORT_SECONDS = 0.5  # often enough for the page to show the tuner as alive


class Experiment(Protocol):
    """How points are tried on a running node. Nothing is changed before `prepare`.

    Attributes:
        node: Its full name.
    """

    node: str

    def optimizer(self, seed: int) -> Optimizer:
        """A new safe search for this experiment."""

    def prepare(self) -> None:
        """Make ready for the first trial, or for the next after an unsafe one.

        Raises:
            InputError: If there can be no trial.
        """

    def run(self, point: Point) -> SearchTrial:
        """Try `point`, and return its cost and constraint."""

    def restore(self) -> None:
        """Undo all that was changed."""

    def parameters(self, point: Point) -> dict[str, Any]:
        """The node's parameters that `point` stands for."""

    def figures(self, point: Point) -> dict[str, float]:
        """What was measured at `point` beside its cost, if this object has tried it."""


class Tuner:
    """Runs a search's trials in an experiment, and reports its progress on /diagnostics.

    Args:
        connection: The one that the experiment uses.
        experiment: Its `restore` is the caller's to call.
        optimizer: From `experiment.optimizer`, and perhaps resumed.
    """

    def __init__(
        self, connection: Connection, experiment: Experiment, optimizer: Optimizer
    ) -> None:
        self._connection = connection
        self._experiment = experiment
        self._optimizer = optimizer
        self._diagnostics = Output(DiagnosticArray, "/diagnostics", "").open(connection.node)
        self._reported_at = -math.inf
        self._total_trials = 0
        connection.while_waiting.append(self._report)

    def search(self, trials: int) -> Iterator[SearchTrial]:
        """Yield each new trial, until the run has `trials` in all.

        Raises:
            InputError: If the start is not safe, or the experiment cannot go on.
        """
        if not 1 <= trials <= MAX_EVALUATIONS:
            raise InputError(f"ask for 1 to {MAX_EVALUATIONS} trials, not {trials}")
        self._total_trials = trials
        is_ready = False
        with self._optimizer.reserved():
            while len(self._optimizer.evaluations) < trials:
                if not is_ready:
                    self._experiment.prepare()
                trial = self._experiment.run(self._optimizer.ask())
                if not (trial.is_feasible or self._optimizer.evaluations):
                    cause = trial.error or "it broke the constraint"
                    raise InputError(f"the start is not safe ({cause}); mend that, or give another")
                self._optimizer.tell(*trial)
                is_ready = trial.is_feasible
                yield trial

    def _report(self) -> None:
        now = self._connection.clock()
        if now < self._reported_at + _REPORT_SECONDS:
            return
        self._reported_at = now
        figures = {
            "tuning_node": self._experiment.node,
            "tuning_trial": min(len(self._optimizer.evaluations) + 1, self._total_trials),
            "tuning_trials": self._total_trials,
        }
        if best := self._optimizer.best:
            figures["tuning_best"] = best.value
        own_node = self._connection.node
        namespace = self._experiment.node.rpartition("/")[0] or "/"
        status = DiagnosticStatus(
            name=own_node.get_fully_qualified_name(),
            hardware_id=namespace,  # by which that robot's page knows the report as its own
            message="ok",
            values=[KeyValue(key=key, value=str(value)) for key, value in figures.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = own_node.get_clock().now().to_msg()
        self._diagnostics.publish(report)
