"""A model's predictions beside the torques of other logs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.checks import ModelCheck, check_effort, matched
from learning_control.dynamics.described import described_torque
from learning_control.dynamics.inverse_dynamics import InverseDynamics
from learning_control.dynamics.rows import has_clock
from learning_control.dynamics.scores import Scores
from learning_control.logs.checks import check_learnable
from learning_control.logs.log import Log
from learning_control.logs.preparing import prepare
from learning_control.plants.urdf import UrdfRobot
from learning_control.regression.sampling import spread_rows
from learning_control.regression.threads import one_thread

MOST_SCORED_ROWS = 20_000
# Two states are the same if their positions and speeds differ by this share of their spread, RMS.
_SAME_STATE = 0.03
# A log repeats the model's own if over half of this many stretches of it hold a state of that.
_COMPARED_STRETCHES = 10


@dataclass(frozen=True)
class Comparison:
    """Rows of one log, or of several one after the other. Torques are (rows, joints) in N m.

    Attributes:
        time: (rows,), the log's own in s; row numbers if it has none.
        starts: The rows at which it goes on after a gap.
        states: (rows, 3 joints), of q, qd and qdd.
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
    def joined(cls, parts: Sequence["Comparison"]) -> "Comparison":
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
        return np.hsplit(self.states, 3)[1]

    @property
    def scores(self) -> Scores:
        return Scores.of(self.measured, self.predicted, self.variance)

    @property
    def described_error(self) -> Array | None:
        """(joints,): the RMS error of the URDF alone."""
        if self.described is None:
            return None
        return np.sqrt(np.mean((self.measured - self.described) ** 2, axis=0))


@dataclass(frozen=True)
class Evaluation:
    """A comparison for each log. `notes` say what was decided, such as a match of joints."""

    model: InverseDynamics
    logs: tuple[Comparison, ...]
    notes: tuple[str, ...] = ()

    @cached_property
    def whole(self) -> Comparison:
        """All the logs together."""
        return Comparison.joined(self.logs)

    @property
    def scores(self) -> Scores:
        return self.whole.scores

    def _repr_html_(self) -> str:
        """For a notebook: each joint's error, and the verdict."""
        from learning_control.dynamics.verdict import html_verdict, verdict_of_evaluation

        scores = self.scores.by_joint(self.model.names)["joints"]
        return html_verdict("The model on these logs", verdict_of_evaluation(self), scores)


@one_thread()
def evaluate(
    model: InverseDynamics, logs: Sequence[Log], cutoff: float | None = None, check: bool = True
) -> Evaluation:
    """Smooth `logs` at `cutoff` Hz, or as the model's own were, and predict a spread of rows.

    A log that was read without an effort scale gets the model's, unless it is in N m already.
    With `check`, one whose order, sign, unit or gravity is not the model's is refused.
    """
    conventions = ModelCheck(model.predictor, model.names, model.includes_gravity)
    by_log: list[list[Log]] = []
    notes: list[str] = []
    for log, by_order in matched(logs, model.names):
        check_learnable(log, must_move=False)
        notes += [by_order] if by_order else []
        is_derived = log.velocity is None or log.acceleration is None
        own = model.summary["cutoff"] if is_derived else None
        prepared = prepare(log, own if cutoff is None else cutoff)
        scale = model.effort_scale
        if log.effort_scale is None and scale is not None:
            if conventions.needs_scale(prepared, scale):
                log = _scaled(log, scale)
                prepared = replace(
                    prepared, stretches=[_scaled(s, scale) for s in prepared.stretches]
                )
                factors = ",".join(f"{factor:g}" for factor in scale)
                notes.append(f"{log.source}: was read with the model's --effort-scale {factors}")
            else:
                notes.append(f"{log.source}: fits the model without the model's --effort-scale")
        if check:
            check_effort(log)
            conventions.run(log, prepared)
        by_log.append(list(prepared.stretches))

    robot = None if model.urdf is None else UrdfRobot(model.urdf, model.names, expand_xacro=False)
    share = MOST_SCORED_ROWS / sum(len(stretch) for stretches in by_log for stretch in stretches)
    comparisons = []
    for log, stretches in zip(logs, by_log, strict=True):
        whole = Comparison.joined([_compare(model, robot, one, share) for one in stretches])
        is_familiar = _is_familiar(model, stretches)
        comparisons.append(replace(whole, source=log.source, is_familiar=is_familiar))
    return Evaluation(model, tuple(comparisons), tuple(notes))


def _compare(
    model: InverseDynamics, robot: UrdfRobot | None, stretch: Log, share: float
) -> Comparison:
    """For a `share` of the rows of a prepared stretch."""
    rows = spread_rows(len(stretch), 1 + int(share * len(stretch)))
    *state, measured = (values[rows] for values in stretch.quantities.values())
    is_in_order = stretch.time is None or bool((np.diff(stretch.time) >= 0).all())
    if is_in_order:
        predicted, variance = model.predict_motion(stretch, rows=rows)
    else:
        predicted, variance = model.predict(*state)
    is_timed, states = has_clock(stretch) and is_in_order, np.hstack(state)
    return Comparison(
        source=stretch.source,
        time=(np.asarray(stretch.time) if is_timed else np.arange(len(stretch)))[rows],
        is_timed=is_timed,
        starts=np.zeros(0, dtype=int),
        states=states,
        measured=measured,
        predicted=predicted,
        variance=variance + model.noise_variance,
        described=described_torque(robot, states, model.includes_gravity) if robot else None,
        is_familiar=False,
    )


def _is_familiar(model: InverseDynamics, stretches: Sequence[Log]) -> bool:
    """Whether the states that the model learned from recur all along these stretches."""
    from scipy.spatial import KDTree

    if model.sample is None:
        return False
    joints = len(model.names)
    known = model.sample.states[:, : 2 * joints]
    # One spread for all positions and one for all speeds, so a still joint's noise stays small.
    spread = np.sqrt(known.var(axis=0).reshape(2, joints).mean(axis=1)).repeat(joints) + 1e-9
    states = np.vstack([np.hstack([s.position, np.asarray(s.velocity)]) for s in stretches])
    radius = _SAME_STATE * np.sqrt(2 * joints)
    distance, row = KDTree(states / spread).query(known / spread, distance_upper_bound=radius)
    met = np.unique(row[np.isfinite(distance)] * _COMPARED_STRETCHES // len(states))
    return len(met) > _COMPARED_STRETCHES / 2


def _scaled(log: Log, effort_scale: Array) -> Log:
    scaled = log.replace(effort=log.effort * effort_scale)
    scaled.effort_scale = effort_scale
    return scaled
