"""Every learner and control law on one task, without ROS and faster than real time."""

import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.control.closed_loop import desired_states
from learning_control.control.laws import ControlLaw
from learning_control.dynamics import InverseDynamics
from learning_control.errors import InputError
from learning_control.notebook import html_summary
from learning_control.plots.comparison import errors_and_times, errors_over_time
from learning_control.plugins import Learner, PluginError, PluginLaw, Plugins
from learning_control.plugins.learners import training_rows
from learning_control.regression import GPR, LWR, one_thread
from learning_control.storage.atomic import PathLike
from learning_control.studies.report import Report
from learning_control.studies.tracking_tasks import ArmTask, PendulumTask, TrackingTask

_BLACK_BOXES = {"gpr_black_box": GPR, "lwr_black_box": LWR}
_BUILT_IN = ("none", "nominal", "gpr", "lwr", *_BLACK_BOXES)
_TIMED_QUERIES = 25
_BATCH_SECONDS = 120.0  # for a learner to predict the whole task
_COLUMNS = {
    "name": ("Name", "{}"),
    "kind": ("Kind", "{}"),
    "tip_error_mm": ("Tip error, mm", "{:.2f}"),
    "torque_error": ("Torque error, N m", "{:.3g}"),
    "coverage": ("Within ±2σ", "{:.0%}"),
    "fit_seconds": ("Fit, s", "{:.2f}"),
    "query_us": ("Query, µs", "{:.0f}"),
}
_ERRORS_CAPTION = (
    "Each learner runs with the same PD feedback, and each law with the feedforward of gpr. gpr "
    "and lwr know that the robot is made of rigid bodies. The black boxes are the same methods "
    "without that, and so the fair rivals of a general regressor. Here each learner answers every "
    "tick; in a node, one that is right of the dashed line runs at a lower rate."
)


@dataclass
class Entry:
    """One row. A figure that does not apply is None.

    Attributes:
        kind: "learner" with PD feedback, "law" with the feedforward of gpr, or "baseline".
        tip_error_mm: The RMS distance of the tip from the reference's.
        torque_error: RMS in N m, on the task's motion.
        coverage: The share of those torques that lie within ±2σ.
        query_us: The time of one prediction with its variance, or of one command.
        error: Why a plug-in has no figures.
    """

    name: str
    kind: str
    tip_error_mm: float | None = None
    torque_error: float | None = None
    coverage: float | None = None
    fit_seconds: float | None = None
    query_us: float | None = None
    error: str | None = None


@dataclass
class Comparison:
    """The result of `compare`.

    Attributes:
        task: The task, in a sentence.
        rows: Baselines, learners and then laws.
        time: (samples,) in s.
        tip_errors: By name, the tip's distance (samples,) from the reference's, in mm.
    """

    task: str
    rows: list[Entry] = field(default_factory=list)
    time: Array = field(default_factory=lambda: np.zeros(0), repr=False)
    tip_errors: dict[str, Array] = field(default_factory=dict, repr=False)

    def __getitem__(self, name: str) -> Entry:
        return {row.name: row for row in self.rows}[name]

    def table(self) -> list[list[str]]:
        """The header and the rows, as text."""
        lines = [[title for title, _ in _COLUMNS.values()]]
        for row in map(asdict, self.rows):
            cells = ((row[key], form) for key, (_, form) in _COLUMNS.items())
            lines.append(["" if value is None else form.format(value) for value, form in cells])
        return lines

    def add_to(self, report: Report) -> None:
        """Put the table and its figures on `report`."""
        report.numbers = {"task": self.task, "rows": [asdict(row) for row in self.rows]}
        report.line(self.task)
        header, *rows = self.table()
        report.table(header, rows)
        for row in self.rows:
            if row.error:
                report.line(f"Dropped: {row.error}")
        scored = [row for row in self.rows if row.tip_error_mm is not None]
        report.figure(
            "errors",
            errors_and_times(
                [row.name for row in scored],
                np.array([row.tip_error_mm for row in scored]),
                np.array([row.query_us for row in scored], dtype=float),
            ),
            _ERRORS_CAPTION,
        )
        report.figure(
            "over_time",
            errors_over_time(self.time, self.tip_errors),
            "Where in the motion each one misses.",
        )

    def _repr_html_(self) -> str:
        header, *rows = self.table()
        errors = [f"Dropped: {row.error}" for row in self.rows if row.error]
        return html_summary([self.task, *errors], header, rows)


def compare(
    plugins: PathLike | None = None,
    urdf: PathLike | None = None,
    joints: list[str] | None = None,
    home: list[float] | None = None,
    progress: Callable[[str, float], None] | None = None,
) -> Comparison:
    """Run the built-in learners, and the learners and laws of `plugins`, on the same task.

    Args:
        plugins: A file or a module.
        urdf: An arm, to simulate in MuJoCo with the reference rig's flaws; by default the pendulum.
        joints, home: The arm's joints that move, and their pose (joints,) in rad at the start.
        progress: Called with a stage and the fraction done.
    """
    if not urdf and (joints or home):
        raise InputError("joints and home are those of an arm; give its urdf too")
    own = Plugins.load(str(plugins or ""), _BUILT_IN)
    report = progress or (lambda stage, fraction: None)
    report("simulating the training motion", 0.0)
    task: TrackingTask = ArmTask(urdf, joints, home) if urdf else PendulumTask()
    contest = _Contest(task)
    entries = list(contest.entries(own))
    with one_thread():
        for index, (entry, run) in enumerate(entries):
            report(entry.name, index / len(entries))
            try:
                run(entry)
            except PluginError as error:
                entry = Entry(entry.name, entry.kind, error=str(error))
            contest.result.rows.append(entry)
    return contest.result


class _Contest:
    """Runs entries on one task, and fills in their figures."""

    def __init__(self, task: TrackingTask) -> None:
        self._task, self._rows = task, training_rows(task.training)
        self._desired = np.hstack(desired_states(task.reference))
        self._feedforward: dict[str, Array] = {}
        self.result = Comparison(task.description)

    def entries(self, plugins: Plugins) -> Iterator[tuple[Entry, Callable[[Entry], None]]]:
        yield Entry("none", "baseline"), partial(self._baseline, lambda q, qd, qdd: 0 * q)
        yield Entry("nominal", "baseline"), partial(self._baseline, self._task.model.torque)
        for method in ("gpr", "lwr"):
            yield Entry(method, "learner"), self._with_physics
        for name, kind in (_BLACK_BOXES | plugins.learners).items():
            yield Entry(name, "learner"), partial(self._regressor, kind)
        for name, kind in plugins.laws.items():
            yield Entry(name, "law"), partial(self._law, kind)

    def _baseline(self, torque: Callable[[Array, Array, Array], Array], entry: Entry) -> None:
        self._score(entry, torque(*np.hsplit(self._task.test.states, 3)))
        self._track(entry, torque(*np.hsplit(self._desired, 3)), self._task.feedback)

    def _with_physics(self, entry: Entry) -> None:
        task, began = self._task, time.perf_counter()
        model = InverseDynamics.fit(task.training, entry.name, task.urdf)
        entry.fit_seconds = time.perf_counter() - began
        times = []
        for state in self._desired[:: len(self._desired) // _TIMED_QUERIES]:
            q, qd, qdd = np.hsplit(state, 3)
            began = time.perf_counter()
            model.predict(q, qd, qdd)
            times.append(time.perf_counter() - began)
        entry.query_us = 1e6 * float(np.median(times))
        self._score(entry, *model.predict(*np.hsplit(task.test.states, 3)), model.noise_variance)
        self._track(entry, model.predict(*np.hsplit(self._desired, 3))[0], task.feedback)

    def _regressor(self, kind: type, entry: Entry) -> None:
        began = time.perf_counter()
        learner = Learner(entry.name, kind, self._rows)
        entry.fit_seconds = time.perf_counter() - began
        entry.query_us = 1e6 * learner.query_seconds(self._desired)
        torque, variance = learner.predict(self._task.test.states, seconds=_BATCH_SECONDS)
        self._score(
            entry, torque, variance if learner.has_variance else None, learner.noise_variance
        )
        feedforward, _ = learner.predict(self._desired, False, _BATCH_SECONDS)
        self._track(entry, feedforward, self._task.feedback)

    def _law(self, kind: type, entry: Entry) -> None:
        task = self._task
        law = PluginLaw(entry.name, kind, task.model, task.feedback, task.torque_limit)
        entry.query_us = 1e6 * self._track(entry, self._feedforward["gpr"], law)
        if law.error:
            del self.result.tip_errors[entry.name]
            raise PluginError(law.error)

    def _score(
        self, entry: Entry, torque: Array, variance: Array | None = None, noise: Any = 0.0
    ) -> None:
        error = torque - self._task.test.torque
        entry.torque_error = float(np.sqrt(np.mean(error**2)))
        if variance is not None:
            variance = variance + noise if self._task.is_noisy else variance
            entry.coverage = float(np.mean(np.abs(error) <= 2 * np.sqrt(variance)))

    def _track(self, entry: Entry, feedforward: Array, law: ControlLaw) -> float:
        """Fill in the tip's error, and return the median time in s of the law's commands."""
        run = self._task.follow(feedforward, law)
        self._feedforward[entry.name] = feedforward
        self.result.time, self.result.tip_errors[entry.name] = run.time, 1000 * run.tip_error
        entry.tip_error_mm = 1000 * float(np.sqrt(np.mean(run.tip_error**2)))
        return run.law_seconds
