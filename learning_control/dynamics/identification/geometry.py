"""Correcting a URDF's geometry, where that is what keeps it from explaining a log.

No choice of inertias makes up for a wrong length, axis or zero angle. So each joint after the first
may shift and turn in its parent link. Gauss-Newton steps fit that together with the parameters.
"""

import copy
from dataclasses import replace

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.identification.candidate import WORTHWHILE, Candidate, error_ratio
from learning_control.dynamics.identification.chain_search import MOST_LINKS
from learning_control.dynamics.rigid_body import UrdfBodies
from learning_control.regression.numerics import spread_rows

_TORQUES = 900  # rows times joints that a step looks at: several for each unknown
_FOLDS = 5
_DIFFERENCE_STEP = 1e-4  # m or rad
# How far a joint may be from where its URDF has it: three shifts in m, and three turns in rad.
_PLACEMENT_PRIOR = np.array([0.02, 0.02, 0.02, 0.1, 0.1, 0.1])
# The share of the held-out error that a step must reach. The first must gain more than the scatter
# of so few rows, since it leaves the URDF. The others only finish the correction.
_FIRST_STEP = 0.93
_LATER_STEP = 0.995
_MOST_STEPS = 4  # enough for an axis that is off by a right angle
# So many more parameters can mimic a part of any systematic error, as on a flexible arm, and would
# then mislead on other motion. So the geometry counts as wrong only if it was the main error: its
# correction leaves this share of the held-out error, or of the errors' autocorrelation time.
_MAIN_ERROR = 0.7
_MAIN_PERSISTENCE = 0.5


def with_geometry_fitted(start: Candidate) -> Candidate:
    """Move the joints of a URDF to where the log shows them.

    Args:
        start: With the bodies of a URDF.

    Returns:
        `start`, with its joints moved if the geometry was wrong; or else `start` itself.
    """
    joints = start.structure.terms.joints
    if not 1 < joints <= MOST_LINKS or not start.fit.systematic_share.any():
        return start
    best = start
    for _ in range(_MOST_STEPS):
        bodies = best.structure.bodies
        assert isinstance(bodies, UrdfBodies)
        twists, held_out_ratio = _placement_step(best, bodies)
        if held_out_ratio > (_FIRST_STEP if best is start else _LATER_STEP):
            break
        best = best.with_structure(replace(best.structure, bodies=_moved(bodies, twists)))
    persistence = best.fit.autocorrelation_time.max() / start.fit.autocorrelation_time.max()
    return start.or_better(best, WORTHWHILE if persistence < _MAIN_PERSISTENCE else _MAIN_ERROR)


def _placement_step(candidate: Candidate, bodies: UrdfBodies) -> tuple[Array, float]:
    """The twists (J - 1, 6) of one step, and the share of the held-out error that it leaves."""
    fit = candidate.fit
    joints = len(bodies.robot.names)
    rows = spread_rows(len(candidate.features), _TORQUES // joints)
    by_twist = _twist_columns(bodies, candidate.rigid_mean, candidate.rows.states[rows])
    twist_width = np.tile(_PLACEMENT_PRIOR, joints - 1)

    # Ridge regression in units of the noise and of the priors' widths.
    scale = candidate.reliability[rows] / np.sqrt(fit.noise)
    errors = candidate.errors()[rows] * scale
    fixed = candidate.features[rows] * fit.prior.width * scale[..., None]
    free = np.concatenate([fixed, by_twist * twist_width * scale[..., None]], axis=-1)
    _, fixed_errors = _cross_validated_ridge(fixed, errors)
    solution, free_errors = _cross_validated_ridge(free, errors)
    twists = solution[-len(twist_width) :] * twist_width
    return twists.reshape(-1, 6), error_ratio(free_errors, fixed_errors)


def _twist_columns(bodies: UrdfBodies, inertias: Array, states: Array) -> Array:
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


def _moved(bodies: UrdfBodies, twists: Array) -> UrdfBodies:
    """A copy in which each joint after the first has moved by its row of `twists`."""
    placements = bodies.placements
    for placement, twist in zip(placements[1:], twists, strict=True):
        placement[:] = placement @ bodies.robot.pin.exp6(twist).homogeneous
    return UrdfBodies(bodies.robot, bodies.includes_gravity, bodies.gravity, placements)


def _cross_validated_ridge(columns: Array, target: Array) -> tuple[Array, Array]:
    """Fit `target` (n, J) to `columns` (n, J, k), with unit noise and a unit prior.

    Returns:
        The solution (k,), and the errors (n, J) on stretches that were held out in turn.
    """
    flat = columns.reshape(target.size, -1)
    precision = flat.T @ flat + np.eye(flat.shape[1])
    gradient = target.ravel() @ flat
    errors = np.empty_like(target)
    for fold in np.array_split(np.arange(len(target)), _FOLDS):
        held_out = columns[fold].reshape(-1, flat.shape[1])
        solution = np.linalg.solve(
            precision - held_out.T @ held_out, gradient - target[fold].ravel() @ held_out
        )
        errors[fold] = target[fold] - columns[fold] @ solution
    return np.linalg.solve(precision, gradient), errors
