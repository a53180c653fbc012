"""Damped least squares through the learned forward model, which refines a controller's answer.

Poses and tips are all in codes here, so the joints' limits are at -1 and 1.
"""

import numpy as np

from learning_control.arrays import Array
from learning_control.kinematics.network import Network

_TOLERANCE = 1e-5  # of a miss and of a step; about as exact as a forward model is
_NOTABLE_MISS = 10 * _TOLERANCE  # a smaller one is no sign of a local minimum
_MOST_STEPS = 60  # a reachable target takes a few; only one out of reach creeps on
_RESTARTS = 8  # anchors for each missed target, since the nearest may be in the same local minimum
# The damping rises faster after a failed step than it falls after a good one.
_DAMPING_FALL = 0.7
_DAMPING_RISE = 3.0


def refine(forward: Network, targets: Array, starts: Array, anchors: Array) -> Array:
    """Find the poses whose predicted tips are nearest to the targets.

    A descent can end in a corner of the limits, so a target that it misses is tried again from the
    anchors with the nearest tips. The first answer wins a tie, which keeps the poses of
    neighbouring targets alike.

    Args:
        forward: The forward model.
        targets: (rows, 2).
        starts: (rows, joints), the controller's answers.
        anchors: (anchors, joints), poses whose tips cover the workspace.

    Returns:
        (rows, joints), within the limits.
    """
    poses, misses = descend(forward, targets, starts)
    missed = np.flatnonzero(misses > _NOTABLE_MISS)
    if not missed.size:
        return poses

    # |tip - target|² without the term |target|², which is the same for all anchors.
    anchor_tips = forward(anchors)
    distances = (anchor_tips**2).sum(axis=1) - 2 * targets[missed] @ anchor_tips.T
    nearest = np.argpartition(distances, _RESTARTS, axis=1)[:, :_RESTARTS]
    repeated_targets = targets[missed].repeat(_RESTARTS, axis=0)
    new_poses, new_misses = descend(forward, repeated_targets, anchors[nearest.ravel()])

    first_of_each = _RESTARTS * np.arange(len(missed))
    best = first_of_each + new_misses.reshape(-1, _RESTARTS).argmin(axis=1)
    is_better = new_misses[best] < misses[missed] - _NOTABLE_MISS
    poses[missed[is_better]] = new_poses[best[is_better]]
    return poses


def descend(forward: Network, targets: Array, starts: Array) -> tuple[Array, Array]:
    """Run damped least squares within the limits, for all rows at once.

    Args:
        forward: The forward model.
        targets: (rows, 2).
        starts: (rows, joints).

    Returns:
        The poses (rows, joints), and the distances (rows,) from their tips to the targets.
    """
    poses = starts.copy()
    tips, jacobians = forward.linearise(poses)
    errors = targets - tips
    misses = np.linalg.norm(errors, axis=1)
    # Damping in proportion to the miss stands in for the curvature that Gauss-Newton leaves out.
    damping_per_miss = np.ones(len(poses))
    active = np.flatnonzero(misses > _TOLERANCE)
    for _ in range(_MOST_STEPS):
        if not active.size:
            break
        damping = damping_per_miss[active] * misses[active]
        steps = _damped_steps(poses[active], jacobians[active], errors[active], damping)
        new_poses = (poses[active] + steps).clip(-1, 1)
        new_tips, new_jacobians = forward.linearise(new_poses)
        new_errors = targets[active] - new_tips
        new_misses = np.linalg.norm(new_errors, axis=1)

        is_better = new_misses < misses[active]
        damping_per_miss[active] *= np.where(is_better, _DAMPING_FALL, _DAMPING_RISE)
        improved = active[is_better]
        poses[improved] = new_poses[is_better]
        jacobians[improved] = new_jacobians[is_better]
        errors[improved] = new_errors[is_better]
        misses[improved] = new_misses[is_better]

        is_moving = abs(steps).max(axis=1) > _TOLERANCE
        active = active[is_moving & (misses[active] > _TOLERANCE)]
    return poses, misses


def _damped_steps(poses: Array, jacobians: Array, errors: Array, damping: Array) -> Array:
    """Jᵀ (J Jᵀ + damping I)⁻¹ e, without the joints that the error presses against a limit."""
    # Jᵀ e, where r is the row, t the tip's coordinate and j the joint.
    direction = np.einsum("rtj,rt->rj", jacobians, errors)
    is_free = (abs(poses) < 1) | (direction * poses < 0)
    free_jacobians = np.where(is_free[:, None], jacobians, 0.0)
    gram = free_jacobians @ free_jacobians.transpose(0, 2, 1) + damping[:, None, None] * np.eye(2)
    return (free_jacobians * np.linalg.solve(gram, errors[:, :, None])).sum(axis=1)
