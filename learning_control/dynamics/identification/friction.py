"""Which kinds of friction a log shows: memory, losses in the gears, and sticking."""

from dataclasses import replace

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.dataset import RowSelection
from learning_control.dynamics.friction import DahlFriction, GearLosses
from learning_control.dynamics.identification.candidate import Candidate
from learning_control.dynamics.joint_terms import KNEES, JointTerms
from learning_control.regression.numerics import rms_scale

# In rad: from an encoder's step to the wind-up of a gear. Chosen on the training logs of UR arms.
_DAHL_WIDTHS = np.array([3e-5, 3e-4, 3e-3, 3e-2])
_STAND_IN_RIDGE = 1e-4  # keeps the stand-in bounded at speeds that the log lacks
_LEAST_LOAD = 1e-9  # of a joint's torque, so that a gear without load divides by no zero

_SLOW_SPEED = 0.2  # of a joint's RMS speed; smoothing spreads a breakaway about this far
_LEAST_SLOWNESS = 0.1  # a row below it counts as moving
_STICKING = 2.0  # a joint sticks if its errors have this many times the variance while it is slow
_REWEIGHTINGS = 2  # the first fit's errors in motion are still spoilt by the stuck rows
_PSEUDO_ROWS = 10  # with fewer rows than this, a variance stays near that of all rows


def with_friction_fitted(start: Candidate, selection: RowSelection) -> Candidate:
    """`start` with each kind of friction that lowers its held-out error.

    Args:
        start: With Coulomb and viscous friction alone.
        selection: That of its rows.
    """
    best = start.or_better(_with_memory(start, selection))
    if best.structure.bodies is not None:
        best = best.or_better(_with_gear_losses(best))
    return best.or_better(_with_sticking_discounted(best))


def _with_memory(start: Candidate, selection: RowSelection) -> Candidate:
    """Dahl's states in place of the sharpest Coulomb term, which at rest would follow noise."""
    terms = replace(start.structure.terms, knees=np.array(KNEES))
    dahl = selection.dahl_states(_DAHL_WIDTHS)
    memory = DahlFriction(_DAHL_WIDTHS, _stand_in(terms, start.rows.states, dahl))
    return start.with_structure(replace(start.structure, terms=terms, memory=memory), dahl)


def _stand_in(terms: JointTerms, states: Array, dahl: Array) -> Array:
    """(C, K, J): the least-squares fit of Dahl's states (n, J, K) to each joint's Coulomb terms."""
    rows = len(states)
    coulomb = terms.values(states)[:, terms.coulomb].reshape(rows, -1, terms.joints).T  # (J, C, n)
    gram = coulomb @ coulomb.swapaxes(1, 2) / rows
    cross = coulomb @ dahl.swapaxes(0, 1) / rows
    cross[:, 0] += _STAND_IN_RIDGE  # without data, a state is the direction of motion
    fitted = np.linalg.solve(gram + _STAND_IN_RIDGE * np.eye(len(terms.knees)), cross)
    return fitted.transpose(1, 2, 0)


def _with_gear_losses(start: Candidate) -> Candidate:
    load = start.rigid_features @ start.rigid_mean
    mean_load = np.abs(load).mean(axis=0) + _LEAST_LOAD * rms_scale(start.rows.torque)
    gears = GearLosses(start.rigid_mean, mean_load)
    return start.with_structure(replace(start.structure, gears=gears))


def _with_sticking_discounted(start: Candidate) -> Candidate:
    """Weighted least squares, with a larger variance for each joint where it is slow.

    A stuck joint reports any effort up to its friction, which says nothing of inertia.
    """
    velocity = np.hsplit(start.rows.states, 3)[1]
    slowness = np.exp(-((velocity / (_SLOW_SPEED * start.structure.terms.rms_speed)) ** 2))
    is_slow = slowness > _LEAST_SLOWNESS

    def variance(squares: Array, where: Array) -> Array:
        total = np.sum(squares, axis=0, where=where) + _PSEUDO_ROWS * start.fit.noise
        return total / (np.count_nonzero(where, axis=0) + _PSEUDO_ROWS)

    best = start
    for _ in range(_REWEIGHTINGS):
        squares = best.errors() ** 2
        ratio = variance(squares, is_slow) / variance(squares, ~is_slow)
        excess = np.where(ratio > _STICKING, ratio - 1.0, 0.0)
        if not excess.any():
            break
        best = best.with_reliability((1.0 + excess * slowness) ** -0.5)
    return best
