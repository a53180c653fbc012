"""Placing a glass: learning at one height, and the first try at many new ones."""

import itertools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.plants.table import Table
from learning_control.plots import placing as plots
from learning_control.primitives import TermDatabase, glass_learner, simulate
from learning_control.primitives.coupling import CouplingLearner
from learning_control.storage.atomic import PathLike
from learning_control.storage.overwriting import OutputGuard
from learning_control.studies.report import Report

# In m above the table on which the motion was shown. The new ones lie between the learned ones.
LEARNED_HEIGHTS = np.linspace(0.0, 0.08, 5)
NEW_HEIGHTS = np.linspace(0.001, 0.079, 40)
_TRIALS_PER_HEIGHT = 5  # by which the force has settled
_LISTED_TRIALS = 5  # in the table, which has the last one too
_FIRST_TEST_SEED = 100  # so that no test has the noise of a trial that was learned from
_TERMS = {
    "Force feedback": "Within a trial, the measured force pushes the motion back. It acts only "
    "once the glass has hit.",
    "Coupling term": "A correction of the motion, learned from the forces of earlier trials, which "
    "acts before the hit.",
    "Peak and final force": "The table's largest force on the glass in a trial, and its last.",
    "GP": "A Gaussian process from the table's height to the coupling term.",
}


def run(
    folder: PathLike, table: Table, trials: int = 10, guard: OutputGuard | None = None
) -> dict[str, Any]:
    """Run the experiment, write its page, and return the numbers that --json prints.

    Args:
        folder: For the page.
        table: Its height and stiffness.
        trials: How many are made at that height.
        guard: Decides which files may be written over.
    """
    report = Report(folder, "Placing a glass", guard)
    report.text(
        "A simulated robot was shown how to set a glass on a table. Now the table is at another "
        "height, so the same motion hits it, or ends in the air. The robot learns from the force "
        "to end gently."
    )
    report.terms(_TERMS)
    _one_height(report, table, trials)
    _new_heights(report, table)
    return report.write()


def learn_heights(table: Table, seed: int = 0) -> tuple[CouplingLearner, TermDatabase]:
    """Learn a coupling term from nothing at each of `LEARNED_HEIGHTS`.

    Args:
        table: Gives the stiffness and the noise.
        seed: That of the first trial's noise.

    Returns:
        The learner, which now knows the table's stiffness, and the terms by height.
    """
    learner = glass_learner(gentle=False)
    database = TermDatabase()
    seeds = itertools.count(seed)
    for height in LEARNED_HEIGHTS:
        learner.term = np.zeros_like(learner.term)
        for _ in range(_TRIALS_PER_HEIGHT):
            simulate(learner, replace(table, height=height), next(seeds))
        database.add(height, learner.term)
    return learner, database


def first_try(learner: CouplingLearner, term: Array, table: Table, seed: int) -> float:
    """The peak force in N of one trial of `learner` on `table`, with the coupling `term`."""
    learner.term = term
    return float(simulate(learner, table, seed).force.max())


def _one_height(report: Report, table: Table, count: int) -> None:
    learner = glass_learner(gentle=False)
    trials = [simulate(learner, table, seed) for seed in range(count)]
    peaks = np.array([trial.force.max() for trial in trials])
    finals = np.array([trial.force[-1] for trial in trials])
    report.numbers.update(peak_force=peaks, final_force=finals, stiffness=learner.stiffness)
    report.heading("Learning at one height")
    side = "below" if table.height < 0 else "above"
    report.line(
        f"A table of {table.stiffness:g} N/m, {100 * abs(table.height):g} cm {side} the shown one. "
        f"The glass should end on it with {learner.contact.force:g} N."
    )
    numbers = sorted({*range(1, min(count, _LISTED_TRIALS) + 1), count})
    rows = [(n, f"{peaks[n - 1]:.2f}", f"{finals[n - 1]:.2f}") for n in numbers]
    report.table(["Trial", "Peak force (N)", "Final force (N)"], rows)
    figure = plots.force_by_trial(peaks, finals, learner.contact.force)
    caption = "The true force, without the sensor's noise. Each trial learns from the one before."
    report.figure("force_by_trial", figure, caption)
    chosen = {n: trials[n - 1] for n in (1, 2, count)}
    figure = plots.force_over_time(chosen, learner.wanted(trials[-1].time), table.height)
    caption = (
        "In the first trial only the force feedback acts, and slowly, since the table's stiffness "
        "is not yet known. Later ones slow down before they touch."
    )
    report.figure("force_over_time", figure, caption)
    caption = (
        "The first two trials. The grey line is the table on which the motion was shown, and the "
        "glass turns red when it is pressed hard."
    )
    report.animation("placing", plots.trials_gif(trials[:2], table.height), caption)


def _new_heights(report: Report, table: Table) -> None:
    report.heading("The first try at new heights")
    report.text(
        f"Terms are learned at {len(LEARNED_HEIGHTS)} heights, and with them the table's "
        "stiffness, which sets the gain of the feedback. So feedback alone is quicker here than in "
        "the first trial above, whose gain came from a cautious guess."
    )
    learner, database = learn_heights(table)

    def nearest_term(height: float) -> Array:
        return database.terms[np.abs(database.heights - height).argmin()]

    def peaks_with(term_at: Callable[[float], Array]) -> Array:
        return np.array(
            [
                first_try(learner, term_at(height), replace(table, height=height), seed)
                for seed, height in enumerate(NEW_HEIGHTS, start=_FIRST_TEST_SEED)
            ]
        )

    without_term = peaks_with(lambda height: np.zeros_like(learner.term))
    with_terms = {
        "nearest learned term": peaks_with(nearest_term),
        "term from the GP": peaks_with(database.predict),
    }
    report.numbers["worst_first_try"] = {
        "feedback alone": without_term.max(),
        **{name: values.max() for name, values in with_terms.items()},
    }
    peaks = {"feedback alone, stiffness known": without_term, **with_terms}
    rows = [
        (name, f"{values.max():.2f}", f"{100 * NEW_HEIGHTS[values.argmax()]:.1f}")
        for name, values in peaks.items()
    ]
    report.table(
        [f"First try at {len(NEW_HEIGHTS)} new heights", "Worst peak (N)", "At height (cm)"], rows
    )
    figure = plots.force_by_height(NEW_HEIGHTS, peaks, LEARNED_HEIGHTS, learner.contact.force)
    caption = (
        "The nearest term is right only where it was learned. One from a lower table hits, and one "
        "from a higher table ends in the air, from where the glass feels its way down. The GP "
        "interpolates between the terms."
    )
    report.figure("force_by_height", figure, caption)
