"""Whether a URDF's geometry may be what keeps it from explaining a log.

No choice of inertias makes up for a wrong length, axis or zero angle. Searching for a chain does,
but takes seconds. This test takes a small part of one, and tells whether the search is worthwhile.
"""

import copy

import numpy as np
from scipy.linalg import lstsq

from learning_control.arrays import Array
from learning_control.dynamics.candidate import Candidate
from learning_control.dynamics.urdf_bodies import UrdfBodies
from learning_control.regression.sampling import spread_rows

_TORQUES = 900  # rows times joints: several for each unknown
_MOST_JOINTS = 8  # a chain has no more
_STEP = 1e-4  # m or rad, for derivatives
_SUSPICIOUS = (
    0.7  # of the errors' variance, left when the joints may move; real arms leave 0.75 to 1
)


def has_doubtful_geometry(candidate: Candidate, bodies: UrdfBodies) -> bool:
    """Whether moving the joints of `bodies` would explain much of what `candidate` leaves."""
    joints, fit = len(bodies.robot.names), candidate.fit
    if not 1 < joints <= _MOST_JOINTS or not fit.systematic.any():
        return False
    rows = spread_rows(len(candidate.features), _TORQUES // joints)
    inertias = candidate.mean[candidate.structure.rigid]
    by_placement = _placement_columns(bodies, inertias, candidate.rows.states[rows])
    by_parameter = candidate.features[rows] * fit.prior.width
    errors, scale = candidate.errors()[rows], candidate.reliability[rows] / np.sqrt(fit.noise)
    fixed = _variance_left(by_parameter, errors, scale)
    free = _variance_left(np.concatenate([by_parameter, by_placement], axis=-1), errors, scale)
    return free < _SUSPICIOUS * fixed


def _placement_columns(bodies: UrdfBodies, inertias: Array, states: Array) -> Array:
    """(n, J, 6 (J - 1)): how the torque changes as each joint after the first shifts or turns."""
    moved = copy.deepcopy(bodies)
    pin, placements = moved.robot.pin, moved.robot.model.jointPlacements
    torque, columns = bodies.features(states) @ inertias, []
    for joint in range(2, len(placements)):
        described = placements[joint].copy()
        for twist in _STEP * np.eye(6):
            placements[joint] = described * pin.exp6(twist)
            columns.append((moved.features(states) @ inertias - torque) / _STEP)
        placements[joint] = described
    return np.stack(columns, axis=-1)


def _variance_left(columns: Array, errors: Array, scale: Array) -> float:
    """For each degree of freedom, after least squares, with each row times its `scale` (n, J)."""
    design, target = (columns * scale[..., None]).reshape(errors.size, -1), (errors * scale).ravel()
    solution, _, rank, _ = lstsq(design, target, cond=1e-7, lapack_driver="gelsy")
    return float(np.sum((target - design @ solution) ** 2) / max(errors.size - rank, 1))
