"""The loop of `tune live`, and the parameter file that it ends with."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

import yaml
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from learning_control.errors import InputError
from learning_control.nodes.live_tuning.connection import Connection
from learning_control.nodes.runtime.topics import Output
from learning_control.storage.atomic import write_bytes
from learning_control.tuning import Evaluation, Optimizer
from learning_control.tuning.history import MAX_EVALUATIONS
from learning_control.tuning.space import Point

_HEADER = b"# Written by learning-control tune live.\n"
_REPORT_SECONDS = 0.5


class Experiment(Protocol):
    """How points are tried on the running `node`. Nothing is changed before `prepare`."""

    node: str

    def optimizer(self, seed: int) -> Optimizer:
        """A new safe search for this experiment."""

    def prepare(self) -> None:
        """Make ready for the first trial, or for the next after a failed one.

        Raises InputError if there can be none.
        """

    def run(self, point: Point) -> Evaluation:
        """Try `point`."""

    def restore(self) -> None:
        """Undo all that was changed."""

    def parameters(self, point: Point) -> dict[str, Any]:
        """The node's parameters that `point` stands for."""

    def figures(self, point: Point) -> dict[str, float]:
        """What was measured at `point` beside its cost, if this object has tried it."""


class Tuner:
    """Runs the trials of `optimizer` in an `experiment`, and reports them on /diagnostics."""

    def __init__(
        self, connection: Connection, experiment: Experiment, optimizer: Optimizer
    ) -> None:
        self._connection, self._experiment, self._optimizer = connection, experiment, optimizer
        self._reports = Output(DiagnosticArray, "/diagnostics", "").open(connection.node)
        self._reported_at, self._trials = -math.inf, 0
        connection.while_waiting.append(self._report)

    def search(self, trials: int) -> Iterator[Evaluation]:
        """Yield each new trial, until there are `trials` in all. The caller must `restore`."""
        if not 1 <= trials <= MAX_EVALUATIONS:
            raise InputError(f"ask for 1 to {MAX_EVALUATIONS} trials, not {trials}")
        self._trials, optimizer, is_ready = trials, self._optimizer, False
        with optimizer.reserved():
            while len(optimizer.evaluations) < trials:
                if not is_ready:
                    self._experiment.prepare()
                evaluation = self._experiment.run(optimizer.ask())
                if not optimizer.evaluations and (evaluation.error or evaluation.broke_constraint):
                    cause = evaluation.error or "it broke the constraint"
                    raise InputError(f"the start is not safe ({cause}); mend that, or give another")
                optimizer.tell(*evaluation)
                is_ready = not (evaluation.error or evaluation.broke_constraint)
                yield evaluation

    def _report(self) -> None:
        if (clock := self._connection.clock()) < self._reported_at + _REPORT_SECONDS:
            return
        self._reported_at, node, optimizer = clock, self._connection.node, self._optimizer
        figures = {
            "tuning_node": self._experiment.node,
            "tuning_trial": min(len(optimizer.evaluations) + 1, self._trials),
            "tuning_trials": self._trials,
        }
        if best := optimizer.best:
            figures["tuning_best"] = best.value
        status = DiagnosticStatus(
            name=node.get_fully_qualified_name(),
            hardware_id=self._experiment.node.rpartition("/")[0] or "/",
            message="ok",
            values=[KeyValue(key=key, value=str(value)) for key, value in figures.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = node.get_clock().now().to_msg()
        self._reports.publish(report)


def write_parameter_file(path: Path, node: str, values: dict[str, Any]) -> None:
    """ROS 2's YAML, for the `node` of this full name."""
    content = {node: {"ros__parameters": values}}
    text = yaml.safe_dump(content, default_flow_style=None, sort_keys=False, allow_unicode=True)
    write_bytes(path, _HEADER + text.encode())


def is_tuned_parameter_file(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_HEADER)) == _HEADER
