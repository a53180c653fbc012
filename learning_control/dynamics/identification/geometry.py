"""Whether a URDF's geometry may be what keeps it from explaining a log.

No choice of inertias makes up for a wrong length, axis or zero angle. Searching for a chain does,
but takes seconds. This test takes a small part of one, and tells whether the search is worthwhile.
"""

import copy

import numpy as np
from scipy.linalg import lstsq

from learning_control.arrays import Array
from learning_control.dynamics.identification.candidate import Candidate
from learning_control.dynamics.identification.chain_search import MOST_LINKS
from learning_control.dynamics.rigid_body import UrdfBodies
from learning_control.regression.numerics import spread_rows

_TORQUES = 900  # rows times joints: several for each unknown
_DIFFERENCE_STEP = 1e-4  # m or rad
_LEAST_SINGULAR_VALUE = 1e-7  # of the largest; below it, a column is the differences' error
# Of the errors' variance, what is left when the joints may move. Real arms leave 0.75 to 1.
_SUSPICIOUS = 0.7


def has_doubtful_geometry(candidate: Candidate, bodies: UrdfBodies) -> bool:
    """Whether moving the joints of `bodies` would explain much of what `candidate` leaves."""
    fit = candidate.fit
    joints = len(bodies.robot.names)
    if not 1 < joints <= MOST_LINKS or not fit.systematic_share.any():
        return False
    rows = spread_rows(len(candidate.features), _TORQUES // joints)
    by_placement = _placement_columns(bodies, candidate.rigid_mean, candidate.rows.states[rows])
    by_parameter = candidate.features[rows] * fit.prior.width
    errors = candidate.errors()[rows]
    scale = candidate.reliability[rows] / np.sqrt(fit.noise)
    fixed = _variance_left(by_parameter, errors, scale)
    free = _variance_left(np.concatenate([by_parameter, by_placement], axis=-1), errors, scale)
    return free < _SUSPICIOUS * fixed


def _placement_columns(bodies: UrdfBodies, inertias: Array, states: Array) -> Array:
    """(n, J, 6 (J - 1)): how the torque changes as each joint after the first shifts or turns."""
    moved = copy.deepcopy(bodies)
    pin = moved.robot.pin
    placements = moved.robot.model.jointPlacements
    torque = bodies.features(states) @ inertias
    columns = []
    for joint in range(2, len(placements)):  # Pinocchio's joint 0 is the world
        original = placements[joint].copy()
        for twist in _DIFFERENCE_STEP * np.eye(6):
            placements[joint] = original * pin.exp6(twist)
            columns.append((moved.features(states) @ inertias - torque) / _DIFFERENCE_STEP)
        placements[joint] = original
    return np.stack(columns, axis=-1)


def _variance_left(columns: Array, errors: Array, scale: Array) -> float:
    """For each degree of freedom, after least squares, with each row times its `scale` (n, J)."""
    design = (columns * scale[..., None]).reshape(errors.size, -1)
    target = (errors * scale).ravel()
    solution, _, rank, _ = lstsq(design, target, _LEAST_SINGULAR_VALUE, lapack_driver="gelsy")
    return float(np.sum((target - design @ solution) ** 2) / max(errors.size - rank, 1))
