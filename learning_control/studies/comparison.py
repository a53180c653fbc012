"""Every learner and control law on one task, without ROS and faster than real time."""

import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from functools import partial

import numpy as np

from learning_control.arrays import Array
from learning_control.control.closed_loop import desired_states
from learning_control.control.laws import ControlLaw
from learning_control.dynamics import InverseDynamics
from learning_control.errors import InputError
from learning_control.notebook import html_summary
from learning_control.plots.comparison import errors_and_times, errors_over_time
from learning_control.plugins import Learner, PluginError, PluginLaw, Plugins, training_rows
from learning_control.plugins.feedforward import LOOP_SHARE
from learning_control.plugins.learners import time_query
from learning_control.regression import GPR, LWR, one_thread
from learning_control.storage.atomic import PathLike
from learning_control.studies.report import Report
from learning_control.studies.tracking_tasks import (
    DT,
    ArmTask,
    CircleTask,
    TrackingRun,
    TrackingTask,
    impedance_law,
)

_LEARNERS_WITH_PHYSICS = ("gpr", "lwr")
_BLACK_BOXES = {"gpr_black_box": GPR, "lwr_black_box": LWR}
_BUILT_IN = ("none", "nominal", *_LEARNERS_WITH_PHYSICS, *_BLACK_BOXES, "pd", "impedance")
_BATCH_SECONDS = 120.0  # in which a learner must predict the whole task, or count as hung
_MICROSECONDS = 1e6  # in a second

# For each field of a row that the table shows: its title, and its format.
_COLUMNS = {
    "name": ("Name", "{}"),
    "kind": ("Kind", "{}"),
    "tip_error_mm": ("Tip error, mm", "{:.2f}"),
    "torque_error": ("Torque error, N m", "{:.3g}"),
    "coverage": ("Within ±2σ", "{:.0%}"),
    "fit_seconds": ("Fit, s", "{:.2f}"),
    "query_us": ("Query, µs", "{:.0f}"),
}
_TERMS = {
    "Baseline": "Nothing is learned: none has no feedforward, and nominal the robot's equations.",
    "Learner": "It gives the feedforward, and joint PD the feedback. gpr and lwr know that the "
    "robot is made of rigid bodies. The black boxes are the same methods without that, and so the "
    "fair rivals of a general regressor.",
    "Law": "It gives the feedback, and gpr the feedforward. So the row gpr is also that of joint "
    "PD. impedance is a Cartesian spring at the tip, on average as stiff there as joint PD is. "
    "A plug-in's law may also use the nominal model.",
    "Tip error, torque error": "Both are the RMS along the motion.",
    "Within ±2σ": "The share of the torques that lie within two of the learner's own standard "
    "deviations. It should be about 95%.",
    "Query": "The time of one prediction with its variance, or of one command. It is the least "
    "that was measured, since a busy machine only adds to it.",
}


@dataclass
class ComparisonRow:
    """The figures of one learner or law. A figure that does not apply is None.

    Attributes:
        name: That of the learner or law.
        kind: "baseline", "learner" with PD feedback, or "law" with the feedforward of gpr.
        tip_error_mm: The RMS distance of the tip from the reference's.
        torque_error: The RMS error in N m of the predicted torques, on the task's motion.
        coverage: The share of those torques that lie within ±2σ.
        fit_seconds: How long the fit took.
        query_us: The least time in µs of one prediction with its variance, or of one command.
        error: Why it has no figures.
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
class ComparisonTable:
    """The result of `compare`. Index it by name to get a row, as in `table["gpr"]`.

    Attributes:
        task: The task, in words.
        rows: Baselines, learners and then laws.
        time: (samples,) in s.
        tip_errors: By name, the tip's distance (samples,) from the reference's, in mm.
    """

    task: str
    rows: list[ComparisonRow] = field(default_factory=list)
    time: Array = field(default_factory=lambda: np.zeros(0), repr=False)
    tip_errors: dict[str, Array] = field(default_factory=dict, repr=False)

    def __getitem__(self, name: str) -> ComparisonRow:
        return {row.name: row for row in self.rows}[name]

    def add_to(self, report: Report) -> None:
        """Put the table and its figures on `report`."""
        report.numbers = {"task": self.task, "rows": [asdict(row) for row in self.rows]}
        report.line(self.task)
        report.table(self._header(), self._cells())
        for line in self._errors():
            report.line(line)
        report.terms(_TERMS)

        scored = [row for row in self.rows if row.tip_error_mm is not None]
        bars = errors_and_times(
            [row.name for row in scored],
            np.array([row.tip_error_mm for row in scored]),
            np.array([row.query_us for row in scored], dtype=float),
            budget_us=_MICROSECONDS * LOOP_SHARE * DT,
        )
        caption = (
            "Here each learner answers every tick. In a node, one that is right of the dashed "
            "line runs at a lower rate."
        )
        report.figure("errors", bars, caption)
        lines = errors_over_time(self.time, self.tip_errors)
        caption = (
            "Where in the motion each one misses. In both figures, an error under 0.01 mm is drawn "
            "as that."
        )
        report.figure("over_time", lines, caption)

    def _repr_html_(self) -> str:
        return html_summary([self.task, *self._errors()], self._header(), self._cells())

    def _header(self) -> list[str]:
        return [title for title, _ in _COLUMNS.values()]

    def _cells(self) -> list[list[str]]:
        return [[_cell(row, column) for column in _COLUMNS] for row in self.rows]

    def _errors(self) -> list[str]:
        return [f"Dropped: {row.error}" for row in self.rows if row.error]


def compare(
    plugins: PathLike | None = None,
    urdf: PathLike | None = None,
    joints: list[str] | None = None,
    home: list[float] | None = None,
    progress: Callable[[str, float], None] | None = None,
) -> ComparisonTable:
    """Run the built-in learners and laws, and those of `plugins`, on the same task.

    Args:
        plugins: A Python file, or a module's name.
        urdf: An arm, to simulate in MuJoCo with the reference rig's flaws; by default the pendulum.
        joints: The arm's joints that move; by default all.
        home: Their pose (joints,) in rad at the start; by default in the middle of their ranges.
        progress: Called with the name of each stage, and the fraction that is done.

    Returns:
        A row for each. One that fails has its error there, and the others still run.

    Raises:
        InputError: The plug-ins or the arm cannot be loaded.
    """
    if not urdf and (joints or home):
        raise InputError("joints and home are those of an arm; give its urdf too")
    users_classes = Plugins.load(str(plugins or ""), _BUILT_IN)
    progress = progress or (lambda stage, fraction: None)
    progress("simulating the training motion", 0.0)
    task: TrackingTask = ArmTask(urdf, joints, home) if urdf else CircleTask()

    scorer = _Scorer(task)
    planned = list(scorer.planned_rows(users_classes))
    with one_thread():
        for index, (row, fill_in) in enumerate(planned):
            progress(row.name, index / len(planned))
            try:
                fill_in(row)
            except PluginError as error:
                row = ComparisonRow(row.name, row.kind, error=str(error))
            scorer.table.rows.append(row)
    return scorer.table


class _Scorer:
    """Runs learners and laws on one task, and fills in their rows."""

    def __init__(self, task: TrackingTask) -> None:
        self.table = ComparisonTable(task.description)
        self._task = task
        self._training_rows = training_rows(task.training)
        self._desired_states = np.hstack(desired_states(task.reference))
        self._feedforwards: dict[str, Array] = {}

    def planned_rows(
        self, plugins: Plugins
    ) -> Iterator[tuple[ComparisonRow, Callable[[ComparisonRow], None]]]:
        """Each empty row, and the function that fills it. The laws need gpr, and so come last."""
        yield ComparisonRow("none", "baseline"), partial(self._run_baseline, _no_torque)
        nominal = self._task.model.torque
        yield ComparisonRow("nominal", "baseline"), partial(self._run_baseline, nominal)
        for name in _LEARNERS_WITH_PHYSICS:
            yield ComparisonRow(name, "learner"), self._run_learner_with_physics
        for name, regressor_class in (_BLACK_BOXES | plugins.learners).items():
            yield ComparisonRow(name, "learner"), partial(self._run_regressor, regressor_class)
        yield ComparisonRow("impedance", "law"), self._run_impedance
        for name, law_class in plugins.laws.items():
            yield ComparisonRow(name, "law"), partial(self._run_plugin_law, law_class)

    def _run_baseline(
        self, torque: Callable[[Array, Array, Array], Array], row: ComparisonRow
    ) -> None:
        self._score_torques(row, torque(*np.hsplit(self._task.test.states, 3)))
        self._track_with_pd(row, torque(*np.hsplit(self._desired_states, 3)))

    def _run_learner_with_physics(self, row: ComparisonRow) -> None:
        began = time.perf_counter()
        model = InverseDynamics.fit(self._task.training, row.name, self._task.urdf)
        row.fit_seconds = time.perf_counter() - began

        query_seconds = time_query(
            lambda state: model.predict(*state.reshape(3, -1)), self._desired_states
        )
        row.query_us = _MICROSECONDS * query_seconds
        torque, variance = model.predict(*np.hsplit(self._task.test.states, 3))
        self._score_torques(row, torque, variance, model.noise_variance)
        feedforward, _ = model.predict(*np.hsplit(self._desired_states, 3))
        self._track_with_pd(row, feedforward)

    def _run_regressor(self, regressor_class: type, row: ComparisonRow) -> None:
        began = time.perf_counter()
        learner = Learner(row.name, regressor_class, self._training_rows)
        row.fit_seconds = time.perf_counter() - began

        row.query_us = _MICROSECONDS * learner.query_seconds(self._desired_states)
        torque, variance = learner.predict(self._task.test.states, seconds=_BATCH_SECONDS)
        if learner.has_variance:
            self._score_torques(row, torque, variance, learner.noise_variance)
        else:
            self._score_torques(row, torque)
        feedforward, _ = learner.predict(
            self._desired_states, with_variance=False, seconds=_BATCH_SECONDS
        )
        self._track_with_pd(row, feedforward)

    def _run_impedance(self, row: ComparisonRow) -> None:
        try:
            law = impedance_law(self._task)
        except InputError as error:  # the pendulum needs Pinocchio for nothing else
            row.error = f"impedance: {error}"
            return
        self._score_law(row, self._follow_with_gpr(law))

    def _run_plugin_law(self, law_class: type, row: ComparisonRow) -> None:
        task = self._task
        law = PluginLaw(row.name, law_class, task.model, task.feedback, task.torque_limit)
        run = self._follow_with_gpr(law)
        if law.error:
            raise PluginError(law.error)
        self._score_law(row, run)

    def _follow_with_gpr(self, law: ControlLaw) -> TrackingRun:
        return self._task.follow(self._feedforwards["gpr"], law)

    def _track_with_pd(self, row: ComparisonRow, feedforward: Array) -> None:
        self._feedforwards[row.name] = feedforward
        self._score_tip(row, self._task.follow(feedforward, self._task.feedback))

    def _score_torques(
        self,
        row: ComparisonRow,
        torque: Array,
        variance: Array | None = None,
        noise_variance: Array | float = 0.0,
    ) -> None:
        error = torque - self._task.test.torque
        row.torque_error = _rms(error)
        if variance is None:
            return
        if self._task.is_noisy:
            variance = variance + noise_variance
        row.coverage = float(np.mean(np.abs(error) <= 2 * np.sqrt(variance)))

    def _score_law(self, row: ComparisonRow, run: TrackingRun) -> None:
        row.query_us = _MICROSECONDS * run.command_seconds
        self._score_tip(row, run)

    def _score_tip(self, row: ComparisonRow, run: TrackingRun) -> None:
        error_mm = 1000 * run.tip_error
        row.tip_error_mm = _rms(error_mm)
        self.table.time = run.time
        self.table.tip_errors[row.name] = error_mm


def _no_torque(q: Array, qd: Array, qdd: Array) -> Array:
    return np.zeros_like(q)


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))


def _cell(row: ComparisonRow, column: str) -> str:
    value = getattr(row, column)
    _, text_format = _COLUMNS[column]
    return "" if value is None else text_format.format(value)
