"""The default way to learn: choose a structure, fit its residual, and calibrate the variance.

Each richer structure must earn its place on stretches of the log that were held out of its fit.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from learning_control.dynamics.dataset import Rows, RowSelection
from learning_control.dynamics.identification.calibration import calibrated
from learning_control.dynamics.identification.candidate import (
    IMPOSSIBLE_INERTIAS,
    Candidate,
    error_ratio,
)
from learning_control.dynamics.identification.chain_search import ChainSearch
from learning_control.dynamics.identification.delay import with_delay_fitted
from learning_control.dynamics.identification.friction import with_friction_fitted
from learning_control.dynamics.identification.geometry import with_geometry_fitted
from learning_control.dynamics.identification.mounting import (
    gravity_step,
    with_gravity_fitted,
    with_mounting_found,
)
from learning_control.dynamics.joint_terms import JointTerms
from learning_control.dynamics.predictor import Evidence, Predictor
from learning_control.dynamics.residual import LEARNERS
from learning_control.dynamics.rigid_body import UrdfBodies
from learning_control.dynamics.scores import Scores
from learning_control.dynamics.structure import Structure

Progress: TypeAlias = Callable[[str, float], None]
"""Is called with the name of a stage of the fit, and the fraction that is done."""

# The held-out error that other bodies must reach, as a share of that of the present ones. It is
# more than other additions need, since a URDF extrapolates best, and square axes next best.
_OTHER_BODIES = 0.9
# The residual learns from this many rows, or from so many for each independent error if more.
_RESIDUAL_ROWS = 1000
_RESIDUAL_ROWS_PER_ERROR = 8


def identify(
    selection: RowSelection, method: str, bodies: UrdfBodies | None, progress: Progress
) -> tuple[Predictor, Scores]:
    """Learn a model.

    Args:
        selection: The rows to learn from.
        method: "gpr" or "lwr", for the residual.
        bodies: Those of the URDF. Without them, a chain is searched for.
        progress: Hears of each stage.

    Returns:
        The model of all rows, and its scores on held-out stretches.
    """
    rows = selection.rows()
    terms = JointTerms.sized_for(rows.states)
    if bodies is None:
        best, delay_deviation = _refined(_best_chain(rows, terms, progress), selection)
    else:
        progress("correcting the URDF's inertias and friction", 0.1)
        upright = Candidate.fitted(Structure(terms, bodies), rows)
        best, delay_deviation = _refined(with_mounting_found(upright, bodies), selection)
        corrected = with_geometry_fitted(best)
        has_wrong_geometry = corrected is not best
        best = corrected
        if has_wrong_geometry or best.cost_of_consistency > IMPOSSIBLE_INERTIAS:
            chain, deviation = _refined(_best_chain(rows, terms, progress), selection)
            ratio = error_ratio(chain.physical_held_out_errors, best.physical_held_out_errors)
            if ratio < _OTHER_BODIES:
                best, delay_deviation = chain, deviation

    progress("learning the residual", 0.65)
    independent_rows = int(len(rows.states) / best.fit.autocorrelation_time.min())
    errors = Rows(rows.states, best.learnable_errors(best.physical_mean))
    errors = errors.thinned(max(_RESIDUAL_ROWS, _RESIDUAL_ROWS_PER_ERROR * independent_rows))
    learner = LEARNERS[method](errors, terms.size, independent_rows)

    progress("scoring on held-out motion", 0.85)
    predictor, scores = calibrated(best, learner, errors, selection.noise_autocorrelation_time)
    return replace(predictor, evidence=_evidence(best, delay_deviation)), scores


def _best_chain(rows: Rows, terms: JointTerms, progress: Progress) -> Candidate:
    """A chain with square axes, unless tilted axes or independent joints are clearly better."""
    progress("finding the order and axes of the joints", 0.2)
    search = ChainSearch(rows, terms)
    square = search.square_chain()
    progress("fitting inertias and friction", 0.45)
    best = Candidate.fitted(Structure(terms, square), rows)
    for bodies in (search.tilted_chain(square), None):
        best = best.or_better(best.with_structure(Structure(terms, bodies)), _OTHER_BODIES)
    return best


def _refined(start: Candidate, selection: RowSelection) -> tuple[Candidate, float]:
    """With whatever friction, delay and tilt of gravity help; and the delay's deviation in s."""
    best = with_friction_fitted(start, selection)
    best, delay_deviation = with_delay_fitted(best, selection)
    return with_gravity_fitted(best), delay_deviation


def _evidence(best: Candidate, delay_deviation: float) -> Evidence:
    if best.structure.kind != "urdf":
        return Evidence(delay_deviation)
    inflation = best.covariance_inflation
    step = gravity_step(best)
    inertias = best.structure.blocks["inertias"]
    precision, gradient = best.fit.information(inertias, best.conservative_width)
    return Evidence(
        delay_deviation,
        gravity_deviation=None if step is None else step.deviation * np.sqrt(inflation),
        inertia_precision=precision / inflation,
        inertia_gradient=gradient / inflation,
    )
