"""A model's predictions beside the torques of other logs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.checks import ModelCheck, check_effort, matched
from learning_control.dynamics.dataset import has_clock
from learning_control.dynamics.model import InverseDynamics
from learning_control.dynamics.rigid_body.urdf import urdf_torque
from learning_control.dynamics.scores import Scores, rms
from learning_control.logs.checks import check_learnable
from learning_control.logs.log import Log
from learning_control.logs.preparing import prepare
from learning_control.plants.urdf import UrdfRobot
from learning_control.regression.numerics import one_thread, spread_rows

MOST_SCORED_ROWS = 20_000  # more would take longer, and change no score
# Two states are the same if their positions and speeds differ by this share of their spread, RMS.
_SAME_STATE = 0.03
_LEAST_SPREAD = 1e-9  # rad or rad/s, so that a robot at rest divides by no zero
# A log repeats the model's own if over half of this many parts of it hold a state of that.
_COMPARED_PARTS = 10


@dataclass(frozen=True)
class TorqueComparison:
    """Measured and predicted torques, of one log or of several one after the other.

    Attributes:
        source: The name of the log, or the names of the logs.
        time: (rows,), the log's own in s; row numbers if it has none.
        is_timed: Whether `time` is in s.
        starts: The rows at which it goes on after a gap.
        states: (rows, 3 joints), of q, qd and qdd.
        measured: (rows, joints) in N m, smoothed.
        predicted: Likewise, by the model.
        variance: That of `predicted`, with the noise of the measurement.
        described: What the model's URDF alone gives; None without one.
        is_familiar: Whether this is the motion that the model was fitted to.
    """

    source: str
    time: Array
    is_timed: bool
    starts: Array
    states: Array
    measured: Array
    predicted: Array
    variance: Array
    described: Array | None
    is_familiar: bool

    @classmethod
    def joined(cls, parts: Sequence["TorqueComparison"]) -> "TorqueComparison":
        """The `parts` one after the other, with a gap between each two."""

        def stacked(name: str) -> Any:
            arrays = [getattr(part, name) for part in parts]
            return None if arrays[0] is None else np.concatenate(arrays)

        return cls(
            source=", ".join(dict.fromkeys(part.source for part in parts)),
            time=stacked("time"),
            is_timed=all(part.is_timed for part in parts),
            starts=np.cumsum([len(part.time) for part in parts])[:-1],
            states=stacked("states"),
            measured=stacked("measured"),
            predicted=stacked("predicted"),
            variance=stacked("variance"),
            described=stacked("described"),
            is_familiar=all(part.is_familiar for part in parts),
        )

    @property
    def velocity(self) -> Array:
        """(rows, joints) in rad/s."""
        return np.hsplit(self.states, 3)[1]

    @cached_property
    def scores(self) -> Scores:
        """The model's, for each joint."""
        return Scores.of(self.measured, self.predicted, self.variance)

    @cached_property
    def described_error(self) -> Array | None:
        """(joints,): the RMS error of the URDF alone in N m; None without one."""
        if self.described is None:
            return None
        return rms(self.measured - self.described)


@dataclass(frozen=True)
class ModelEvaluation:
    """What `evaluate` found.

    Attributes:
        model: The one that was scored.
        logs: A comparison for each log.
        notes: What was decided, such as a match of joints by their order.
    """

    model: InverseDynamics
    logs: tuple[TorqueComparison, ...]
    notes: tuple[str, ...] = ()

    @cached_property
    def whole(self) -> TorqueComparison:
        """All the logs together."""
        return TorqueComparison.joined(self.logs)

    @property
    def scores(self) -> Scores:
        """For each joint, over all the logs."""
        return self.whole.scores

    def _repr_html_(self) -> str:
        """For a notebook: each joint's error, and the verdict."""
        from learning_control.dynamics.verdict import html_verdict, verdict_of_evaluation

        scores = self.scores.by_joint(self.model.names)["joints"]
        return html_verdict("The model on these logs", verdict_of_evaluation(self), scores)


@one_thread()
def evaluate(
    model: InverseDynamics, logs: Sequence[Log], cutoff: float | None = None, check: bool = True
) -> ModelEvaluation:
    """Score a model on a spread of the rows of some logs, with `predict_motion`.

    Args:
        model: The one to score.
        logs: With positions and efforts. One that was read without an effort scale gets the
            model's, unless it is in N m already.
        cutoff: Of the smoothing, in Hz; by default that of the model's own logs.
        check: Whether to refuse a log whose order, sign, unit or gravity is not the model's.

    Raises:
        InputError: A log lacks a joint or the effort, or fails a check.
    """
    stretches_by_log = []
    notes = []
    for match in matched(logs, model.names):
        stretches, scale_note = _prepared_stretches(model, match.log, cutoff, check)
        stretches_by_log.append(stretches)
        notes += [note for note in (match.by_order, scale_note) if note]

    robot = None if model.urdf is None else UrdfRobot(model.urdf, model.names, expand_xacro=False)
    rows = sum(len(stretch) for stretches in stretches_by_log for stretch in stretches)
    comparisons = []
    for log, stretches in zip(logs, stretches_by_log, strict=True):
        parts = [_compare(model, robot, stretch, MOST_SCORED_ROWS / rows) for stretch in stretches]
        whole = TorqueComparison.joined(parts)
        is_familiar = _is_familiar(model, stretches)
        comparisons.append(replace(whole, source=log.source, is_familiar=is_familiar))
    return ModelEvaluation(model, tuple(comparisons), tuple(notes))


def _prepared_stretches(
    model: InverseDynamics, log: Log, cutoff: float | None, check: bool
) -> tuple[list[Log], str]:
    """The log's smoothed stretches in N m, and a note on its effort scale or else ""."""
    check_learnable(log, must_move=False)
    if cutoff is None and (log.velocity is None or log.acceleration is None):
        cutoff = model.summary["cutoff"]
    prepared = prepare(log, cutoff)
    conventions = ModelCheck(model.predictor, model.names, model.includes_gravity)

    note = ""
    scale = model.effort_scale
    if log.effort_scale is None and scale is not None:
        if conventions.needs_scale(prepared, scale):
            log = _scaled(log, scale)
            stretches = [_scaled(stretch, scale) for stretch in prepared.stretches]
            prepared = replace(prepared, stretches=stretches)
            factors = ",".join(f"{factor:g}" for factor in scale)
            note = f"{log.source}: was read with the model's --effort-scale {factors}"
        else:
            note = f"{log.source}: fits the model without the model's --effort-scale"
    if check:
        check_effort(log)
        conventions.run(log, prepared)
    return list(prepared.stretches), note


def _scaled(log: Log, effort_scale: Array) -> Log:
    scaled = log.replace(effort=log.effort * effort_scale)
    scaled.effort_scale = effort_scale
    return scaled


def _compare(
    model: InverseDynamics, robot: UrdfRobot | None, stretch: Log, share: float
) -> TorqueComparison:
    """For a `share` of the rows of a prepared stretch."""
    rows = spread_rows(len(stretch), 1 + int(share * len(stretch)))
    q, qd, qdd, measured = (values[rows] for values in stretch.quantities.values())
    is_in_order = stretch.time is None or bool((np.diff(stretch.time) >= 0).all())
    if is_in_order:
        predicted, variance = model.predict_motion(stretch, rows=rows)
    else:
        predicted, variance = model.predict(q, qd, qdd)
    is_timed = has_clock(stretch) and is_in_order
    states = np.hstack([q, qd, qdd])
    return TorqueComparison(
        source=stretch.source,
        time=np.asarray(stretch.time)[rows] if is_timed else rows,
        is_timed=is_timed,
        starts=np.zeros(0, dtype=int),
        states=states,
        measured=measured,
        predicted=predicted,
        variance=variance + model.noise_variance,
        described=None if robot is None else urdf_torque(robot, states, model.includes_gravity),
        is_familiar=False,
    )


def _is_familiar(model: InverseDynamics, stretches: Sequence[Log]) -> bool:
    """Whether the positions and speeds that the model learned from recur all along `stretches`."""
    from scipy.spatial import KDTree  # slow to import, and not needed to predict

    if model.sample is None:
        return False
    joints = len(model.names)
    known = model.sample.states[:, : 2 * joints]
    # One spread for all positions and one for all speeds, so a still joint's noise stays small.
    variances = known.var(axis=0).reshape(2, joints).mean(axis=1)
    spread = np.sqrt(variances).repeat(joints) + _LEAST_SPREAD
    states = np.vstack([np.hstack([log.position, np.asarray(log.velocity)]) for log in stretches])
    radius = _SAME_STATE * np.sqrt(2 * joints)
    distance, nearest = KDTree(states / spread).query(known / spread, distance_upper_bound=radius)
    parts_met = np.unique(nearest[np.isfinite(distance)] * _COMPARED_PARTS // len(states))
    return len(parts_met) > _COMPARED_PARTS / 2
