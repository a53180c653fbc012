"""A model's predictions beside the torques of other logs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.excitation import poorly_excited
from learning_control.dynamics.inverse_dynamics import InverseDynamics
from learning_control.dynamics.scores import Scores
from learning_control.logs.checks import check_learnable, match_joints
from learning_control.logs.log import Log
from learning_control.logs.preparing import prepare
from learning_control.regression.sampling import spread_rows
from learning_control.regression.threads import one_thread

MOST_SCORED_ROWS = 20_000


@dataclass(frozen=True)
class Evaluation:
    """Arrays are (rows, joints). `variance` includes the noise of the measurement.

    `time` is (rows,) in s, running on from one log to the next; row numbers if a log has none.
    """

    names: tuple[str, ...]
    time: Array
    is_timed: bool
    velocity: Array
    measured: Array
    predicted: Array
    variance: Array
    unexcited: dict[str, str]

    @property
    def scores(self) -> Scores:
        return Scores.of(self.measured, self.predicted, self.variance)


@one_thread()
def evaluate(
    model: InverseDynamics, logs: Sequence[Log], cutoff: float | None = None
) -> Evaluation:
    """Smooth `logs` at `cutoff` Hz, or as the model's own were, and predict a spread of rows."""
    stretches = []
    for log in match_joints(logs, model.names):
        check_learnable(log, must_move=False)
        is_derived = log.velocity is None or log.acceleration is None
        own = model.summary["cutoff"] if is_derived else None
        stretches += prepare(log, own if cutoff is None else cutoff).stretches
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
    )
