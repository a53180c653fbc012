"""A model's predictions beside the torques of other logs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.checks import ModelCheck, check_effort, matched
from learning_control.dynamics.excitation import poorly_excited
from learning_control.dynamics.inverse_dynamics import InverseDynamics
from learning_control.dynamics.scores import Scores
from learning_control.logs.checks import check_learnable
from learning_control.logs.log import Log
from learning_control.logs.preparing import prepare
from learning_control.regression.sampling import spread_rows
from learning_control.regression.threads import one_thread

MOST_SCORED_ROWS = 20_000


@dataclass(frozen=True)
class Evaluation:
    """Arrays are (rows, joints). `variance` includes the noise of the measurement.

    `time` is (rows,) in s, running on from one log to the next; row numbers if a log has none.
    `notes` say what was decided about the logs, such as a match of joints by their order.
    """

    names: tuple[str, ...]
    time: Array
    is_timed: bool
    velocity: Array
    measured: Array
    predicted: Array
    variance: Array
    unexcited: dict[str, str]
    notes: tuple[str, ...] = ()

    @property
    def scores(self) -> Scores:
        return Scores.of(self.measured, self.predicted, self.variance)


@one_thread()
def evaluate(
    model: InverseDynamics, logs: Sequence[Log], cutoff: float | None = None, check: bool = True
) -> Evaluation:
    """Smooth `logs` at `cutoff` Hz, or as the model's own were, and predict a spread of rows.

    A log that was read without an effort scale gets the model's, unless it is in N m already.
    With `check`, one whose order, sign, unit or gravity is not the model's is refused.
    """
    conventions = ModelCheck(model.predictor, model.names, model.includes_gravity)
    stretches: list[Log] = []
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
        stretches += prepared.stretches
    is_timed = all(stretch.time is not None for stretch in stretches)
    total, start, tables, times = sum(map(len, stretches)), 0.0, [], []
    for stretch in stretches:
        time = np.asarray(stretch.time) if is_timed else np.arange(len(stretch))
        rows = spread_rows(len(stretch), 1 + MOST_SCORED_ROWS * len(stretch) // total)
        tables.append(np.stack([values[rows] for values in stretch.quantities.values()]))
        times.append(start + time[rows] - time[0])
        start = times[-1][-1]
    *state, measured = np.concatenate(tables, axis=1)
    predicted, variance = model.predict(*state)
    return Evaluation(
        model.names,
        np.concatenate(times),
        is_timed,
        state[1],
        measured,
        predicted,
        variance + model.noise_variance,
        poorly_excited(np.hstack(state), model.names),
        tuple(notes),
    )


def _scaled(log: Log, effort_scale: Array) -> Log:
    scaled = log.replace(effort=log.effort * effort_scale)
    scaled.effort_scale = effort_scale
    return scaled
