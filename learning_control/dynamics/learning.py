"""The default way to learn: choose a structure, fit its residual, and calibrate the variance."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

from learning_control.dynamics.calibration import calibrated
from learning_control.dynamics.chain_evidence import ChainEvidence
from learning_control.dynamics.chain_search import square_chain, tilted_chain
from learning_control.dynamics.joint_terms import JointTerms
from learning_control.dynamics.predictor import Predictor
from learning_control.dynamics.residuals import LEARNERS
from learning_control.dynamics.rows import Rows
from learning_control.dynamics.scores import Scores
from learning_control.dynamics.structure import Bodies, Structure
from learning_control.dynamics.validation import Candidate

Progress: TypeAlias = Callable[[str, float], None]

_OTHER_BODIES = 0.9  # the held-out error that they must reach, as a share of the square chain's
_MORE_TERMS = 0.97  # the same, for friction that grows with the load
_ENOUGH_ROWS = 1000  # for the residual; beyond it, 8 for each independent error


def learn(
    rows: Rows, method: str, bodies: Bodies | None, progress: Progress
) -> tuple[Predictor, Scores]:
    """A model of all `rows`, and its scores on held-out stretches. Without `bodies`, find some."""
    terms = JointTerms.sized_for(rows.states)
    if bodies is None:
        best = _best_bodies(rows, terms, progress)
    else:
        progress("correcting the URDF's inertias and friction", 0.3)
        best = Candidate.fitted(Structure(terms, bodies), rows)
    best = _with_gear_losses(best, rows)

    progress("learning the residual", 0.65)
    errors = Rows(rows.states, best.errors)
    errors = errors.thinned(
        max(_ENOUGH_ROWS, int(8 * len(best.errors) / best.fit.redundancy.min()))
    )
    learner = LEARNERS[method](errors, terms.size)

    progress("scoring on held-out motion", 0.85)
    return calibrated(best, learner(errors), best.held_out_residual(learner, rows.states), rows)


def _best_bodies(rows: Rows, terms: JointTerms, progress: Progress) -> Candidate:
    """A chain with square axes, unless tilted axes or independent joints are clearly better."""
    progress("finding the order and axes of the joints", 0.2)
    evidence = ChainEvidence(rows, terms)
    square = square_chain(evidence)
    progress("fitting inertias and friction", 0.45)
    best = Candidate.fitted(Structure(terms, square), rows)
    for bodies in (tilted_chain(evidence, square), None):
        rival = Candidate.fitted(Structure(terms, bodies), rows)
        best = rival if rival.error_ratio(best) < _OTHER_BODIES else best
    return best


def _with_gear_losses(plain: Candidate, rows: Rows) -> Candidate:
    bodies = plain.structure.bodies
    if bodies is None:
        return plain
    load = plain.fit.posterior()[0][: len(bodies.prior(rows.torque).mean)]
    rival = Candidate.fitted(replace(plain.structure, load=load), rows)
    return rival if rival.error_ratio(plain) < _MORE_TERMS else plain
