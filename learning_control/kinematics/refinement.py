"""Polishing a controller's answer through the learned forward model. All in codes."""

import numpy as np

from learning_control.arrays import Array
from learning_control.kinematics.network import Network

CLOSE_ENOUGH = 1e-5
MAX_STEPS = 60
RESTARTS = 8


def refine(forward: Network, targets: Array, starts: Array, anchors: Array) -> Array:
    """The poses (rows, joints) in [-1, 1] whose predicted tips are nearest `targets` (rows, 2).

    Descent from `starts` can end in a corner of the limits, so a target that it misses is tried
    again from the `anchors` (poses) with the nearest tips. The first answer wins a tie, which
    keeps the poses of neighbouring targets alike.
    """
    poses, misses = descend(forward, targets, starts)
    missed = np.flatnonzero(misses > 10 * CLOSE_ENOUGH)
    if not missed.size:
        return poses
    tips = forward(anchors)
    remoteness = (tips**2).sum(axis=1) - 2 * targets[missed] @ tips.T
    nearest = np.argpartition(remoteness, RESTARTS, axis=1)[:, :RESTARTS]
    others, other_misses = descend(
        forward, targets[missed].repeat(RESTARTS, axis=0), anchors[nearest.ravel()]
    )
    best = other_misses.reshape(-1, RESTARTS).argmin(axis=1) + RESTARTS * np.arange(len(missed))
    better = other_misses[best] < misses[missed] - 10 * CLOSE_ENOUGH
    poses[missed[better]] = others[best[better]]
    return poses


def descend(forward: Network, targets: Array, starts: Array) -> tuple[Array, Array]:
    """Damped least squares within the limits, for every row at once: (poses, their misses)."""
    poses = starts.copy()
    tips, jacobians = forward.linearise(poses)
    errors = targets - tips
    misses = np.linalg.norm(errors, axis=1)
    # Damping in proportion to the miss stands in for the curvature that Gauss-Newton leaves out.
    caution = np.ones(len(poses))
    rows = np.flatnonzero(misses > CLOSE_ENOUGH)
    for _ in range(MAX_STEPS):
        if not rows.size:
            break
        steps = _steps(poses[rows], jacobians[rows], errors[rows], caution[rows] * misses[rows])
        moved = (poses[rows] + steps).clip(-1, 1)
        tips, new_jacobians = forward.linearise(moved)
        new_errors = targets[rows] - tips
        new_misses = np.linalg.norm(new_errors, axis=1)
        better = new_misses < misses[rows]
        caution[rows] *= np.where(better, 0.7, 3.0)
        kept = rows[better]
        poses[kept], jacobians[kept] = moved[better], new_jacobians[better]
        errors[kept], misses[kept] = new_errors[better], new_misses[better]
        rows = rows[(misses[rows] > CLOSE_ENOUGH) & (abs(steps).max(axis=1) > CLOSE_ENOUGH)]
    return poses, misses


def _steps(poses: Array, jacobians: Array, errors: Array, damping: Array) -> Array:
    """Jᵀ (J Jᵀ + damping I)⁻¹ e, without the joints that the error presses against a limit."""
    pull = np.einsum("rtj,rt->rj", jacobians, errors)
    free = jacobians * ((abs(poses) < 1) | (pull * poses < 0))[:, None]
    gram = free @ free.transpose(0, 2, 1) + damping[:, None, None] * np.eye(2)
    return (free * np.linalg.solve(gram, errors[:, :, None])).sum(axis=1)
