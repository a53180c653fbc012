"""The default way to learn: choose a structure, fit its residual, and calibrate the variance.

Each richer structure must earn its place on stretches of the log that were left out of its fit.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.calibration import calibrated
from learning_control.dynamics.candidate import Candidate, error_ratio
from learning_control.dynamics.chain_evidence import ChainEvidence
from learning_control.dynamics.chain_search import square_chain, tilted_chain
from learning_control.dynamics.delay import with_delay_fitted
from learning_control.dynamics.geometry import has_doubtful_geometry
from learning_control.dynamics.gravity import gravity_tilt, other_mounting, with_gravity_fitted
from learning_control.dynamics.joint_terms import KNEES, JointTerms
from learning_control.dynamics.predictor import Evidence, Predictor
from learning_control.dynamics.residuals import LEARNERS
from learning_control.dynamics.rows import Rows, Selection
from learning_control.dynamics.scores import Scores
from learning_control.dynamics.sticking import with_sticking_discounted
from learning_control.dynamics.structure import Gears, Memory, Structure
from learning_control.dynamics.urdf_bodies import UrdfBodies
from learning_control.regression.scaling import spread

Progress: TypeAlias = Callable[[str, float], None]

# The held-out error that a richer structure must reach, as a share of the simpler one's.
_OTHER_BODIES, _MORE_TERMS = 0.9, 0.97
_NO_URDF = 0.8  # a chain gives up the URDF's names and its prior, so it must gain more
# In rad: from an encoder's step to the wind-up of a gear. Chosen on the training logs of UR arms.
_DAHL_WIDTHS = np.array([3e-5, 3e-4, 3e-3, 3e-2])
_STAND_IN_RIDGE = 1e-4  # keeps the stand-in bounded at speeds that the log lacks
_LEAST_LOAD = 1e-9  # of a joint's torque, so that a gear without load divides by no zero
_ENOUGH_ROWS = 1000  # for the residual; beyond it, 8 for each independent error


class Identified(NamedTuple):
    """A model of all rows, and its scores on held-out stretches."""

    predictor: Predictor
    scores: Scores


def identify(
    selection: Selection, method: str, bodies: UrdfBodies | None, progress: Progress
) -> Identified:
    """Learn from the selected rows, with `method` for the residual. Without `bodies`, find some."""
    rows = selection.rows()
    terms = JointTerms.sized_for(rows.states)
    if bodies is None:
        best, delay_deviation = _refined(_best_chain(rows, terms, progress), selection)
    else:
        progress("correcting the URDF's inertias and friction", 0.1)
        best, delay_deviation = _refined(_best_mounting(rows, terms, bodies), selection)
        if _may_mislead(best):
            chain, deviation = _refined(_best_chain(rows, terms, progress), selection)
            if error_ratio(chain.held_out_errors, best.physical_held_out_errors) < _NO_URDF:
                best, delay_deviation = chain, deviation

    progress("learning the residual", 0.65)
    errors = Rows(rows.states, best.learnable_errors(best.physical_mean))
    independent_rows = int(len(rows.states) / best.fit.redundancy.min())
    errors = errors.thinned(max(_ENOUGH_ROWS, 8 * independent_rows))
    learner = LEARNERS[method](errors, terms.size, independent_rows)

    progress("scoring on held-out motion", 0.85)
    predictor, scores = calibrated(best, learner, errors, selection.redundancy)
    return Identified(replace(predictor, evidence=_evidence(best, delay_deviation)), scores)


def _refined(plain: Candidate, selection: Selection) -> tuple[Candidate, float]:
    """With whichever of memory, gear losses, delay and tilt help; and the delay's deviation."""
    best = _with_gear_losses(_with_memory(plain, selection))
    best = _better(best, with_sticking_discounted(best), _MORE_TERMS)
    best, delay_deviation = with_delay_fitted(best, selection)
    return with_gravity_fitted(best), delay_deviation


def _may_mislead(best: Candidate) -> bool:
    """Whether the log asks for impossible inertias of the URDF, or for another geometry."""
    bodies = best.structure.bodies
    assert isinstance(bodies, UrdfBodies)
    needs_impossible = error_ratio(best.held_out_errors, best.physical_held_out_errors) < _NO_URDF
    return needs_impossible or has_doubtful_geometry(best, bodies)


def _best_chain(rows: Rows, terms: JointTerms, progress: Progress) -> Candidate:
    """A chain with square axes, unless tilted axes or independent joints are clearly better."""
    progress("finding the order and axes of the joints", 0.2)
    evidence = ChainEvidence(rows, terms)
    square = square_chain(evidence)
    progress("fitting inertias and friction", 0.45)
    best = Candidate.fitted(Structure(terms, square), rows)
    for bodies in (tilted_chain(evidence, square), None):
        best = _better(best, best.with_structure(Structure(terms, bodies)), _OTHER_BODIES)
    return best


def _best_mounting(rows: Rows, terms: JointTerms, bodies: UrdfBodies) -> Candidate:
    """The URDF as it stands, unless it clearly hangs from a wall or the ceiling."""
    upright = Candidate.fitted(Structure(terms, bodies), rows)
    gravity = other_mounting(bodies.robot, rows) if bodies.includes_gravity else None
    if gravity is None:
        return upright
    turned = upright.with_structure(Structure(terms, UrdfBodies(bodies.robot, True, gravity)))
    return _better(upright, with_gravity_fitted(turned), 1.0)


def _with_memory(plain: Candidate, selection: Selection) -> Candidate:
    """Dahl's states in place of the sharpest Coulomb term, which at rest would follow noise."""
    terms = replace(plain.structure.terms, knees=np.array(KNEES))
    dahl = selection.dahl_states(_DAHL_WIDTHS)
    memory = Memory(_DAHL_WIDTHS, _stand_in(terms, plain.rows.states, dahl))
    rival = plain.with_structure(replace(plain.structure, terms=terms, memory=memory), dahl)
    return _better(plain, rival, _MORE_TERMS)


def _stand_in(terms: JointTerms, states: Array, dahl: Array) -> Array:
    """(C, K, J): the least-squares fit of Dahl's states (n, J, K) to each joint's Coulomb terms."""
    coulomb = terms.values(states)[:, terms.coulomb].reshape(len(states), -1, terms.joints).T
    gram = coulomb @ coulomb.swapaxes(1, 2) / len(states)
    cross = coulomb @ dahl.swapaxes(0, 1) / len(states)
    cross[:, 0] += _STAND_IN_RIDGE  # without data, a state is the direction of motion
    fitted = np.linalg.solve(gram + _STAND_IN_RIDGE * np.eye(len(terms.knees)), cross)
    return fitted.transpose(1, 2, 0)


def _with_gear_losses(plain: Candidate) -> Candidate:
    structure = plain.structure
    if structure.bodies is None:
        return plain
    parameters = plain.mean[structure.rigid]
    load = plain.features[..., structure.rigid] @ parameters
    least = _LEAST_LOAD * spread(plain.rows.torque, centred=False)
    gears = Gears(parameters, np.abs(load).mean(axis=0) + least)
    return _better(plain, plain.with_structure(replace(structure, gears=gears)), _MORE_TERMS)


def _better(simple: Candidate, rival: Candidate, needed_ratio: float) -> Candidate:
    return rival if rival.error_ratio(simple) < needed_ratio else simple


def _evidence(best: Candidate, delay_deviation: float) -> Evidence:
    structure = best.structure
    if not isinstance(structure.bodies, UrdfBodies):
        return Evidence(delay_deviation)
    tilt = gravity_tilt(best)
    precision, gradient = best.fit.information(structure.blocks["inertias"], best.cautious_width)
    return Evidence(
        delay_deviation,
        None if tilt is None else tilt.deviation * np.sqrt(best.inflation),
        precision / best.inflation,
        gradient / best.inflation,
    )
