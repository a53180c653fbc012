"""Rigid-body torques of a serial chain of which only the directions of the joint axes are known.

Let u_a, a = 1 … 2 J, be two unit vectors across each joint's axis that turn with its link. Every
point of the arm is then a fixed sum of them, so whatever the masses and lengths,

    kinetic energy = ½ Σ C_ab u̇_a · u̇_b    and    potential energy = Σ h_a g · u_a

for some constants C and h. Lagrange's equations give torques that are linear in those:

    τ_j = Σ (w_j × u_a) · (Σ C_ab ü_b + h_a g),  over the a that joint j, with axis w_j, moves.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array
from learning_control.regression.linear import LinearPrior
from learning_control.regression.scaling import spread

GRAVITY = 9.81
_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)).transpose(0, 2, 1).reshape(3, 9)  # w -> [w×]
_COSINE, _SINE = np.diag([1.0, 1.0, 0.0]), _CROSS[2].reshape(3, 3)
_AXIS = np.diag([0.0, 0.0, 1.0])


class Chain:
    """Joints `order` from base to tip, with `axes` (links, 3) at q = 0; z is up.

    Joints of the state that are not in `order` get no torque from it.
    """

    def __init__(self, order: ArrayLike, axes: ArrayLike, joints: int) -> None:
        self.order, self.axes = np.array(order, dtype=int), np.reshape(axes, (-1, 3))
        links = len(self.order)
        frames = _frames(self.axes)
        steps = np.concatenate([np.eye(3)[None], frames[:-1]]).transpose(0, 2, 1) @ frames
        # [R Ṙ R̈/2] of a product of rotations is the product of these upper block-triangular forms.
        shifts = np.array([np.eye(3, k=derivative) for derivative in range(3)])
        turning = np.einsum("dij,lab,cbe->ldciaje", shifts, steps, [_COSINE, _SINE])
        self._turning = turning.reshape(links, 6, 81)
        self._fixed = np.einsum("ij,lab->liajb", np.eye(3), steps @ _AXIS).reshape(links, 9, 9)

        self._link = np.repeat(np.arange(links), 2)
        self._first, self._second = np.triu_indices(2 * links)
        place = np.full(joints, links)
        place[self.order] = np.arange(links)
        self._place = place % links
        self._moves = (place[:, None] <= self._link).astype(float)[:, None]

    def description(self) -> dict[str, Any]:
        return {"kind": "chain", "order": self.order.tolist(), "axes": self.axes.tolist()}

    def features(self, state: Array) -> Array:
        """(..., J, parameters) for states (..., 3 J): the factors of C's upper half, then of h."""
        batch, links = state.shape[:-1], len(self.order)
        motion = self._frames_in_motion(state.reshape(*batch, 3, -1)[..., self.order])
        across = motion[..., :2].swapaxes(-2, -3).reshape(*batch, 1, 3, 2 * links)
        accelerations = motion[..., 6:8].swapaxes(-2, -3).reshape(*batch, 1, 3, 2 * links)
        turns = motion[..., self._place, :, 2] if not batch else motion[..., 2][:, self._place]
        swept = turns.dot(_CROSS).reshape(*batch, -1, 3, 3) @ across * self._moves
        products = swept.swapaxes(-1, -2) @ accelerations
        inertial = (
            products[..., self._first, self._second] + products[..., self._second, self._first]
        )
        return np.concatenate([inertial, GRAVITY * swept[..., 2, :]], axis=-1)

    def prior(self, torque: Array) -> LinearPrior:
        """Zero, as wide as suits links that need `torque` (n, J); a group to each pair of links."""
        moment = spread(torque, centred=False)[self.order] / GRAVITY
        moment = np.maximum.accumulate(moment[::-1])[::-1][self._link]
        width = np.concatenate([0.5 * moment[self._second], moment])
        inner, outer = self._link[self._first], self._link[self._second]
        group = np.concatenate([(inner + 1) * len(self.order) + outer, self._link])
        return LinearPrior(np.zeros_like(width), width, group, np.full_like(width, FIRMNESS))

    def _frames_in_motion(self, state: Array) -> Array:
        """[R Ṙ R̈/2] of each link, (..., links, 3, 9), from (..., 3, links)."""
        q, qd, qdd = state[..., 0, :], state[..., 1, :], state[..., 2, :]
        turn = np.empty((*q.shape, 1, 3), dtype=complex)  # exp(i q) and its derivatives
        turn[..., 0, 0] = phasor = np.exp(1j * q)
        turn[..., 0, 1] = 1j * qd * phasor
        turn[..., 0, 2] = (0.5j * qdd - 0.5 * qd * qd) * phasor
        steps = (turn.view(float) @ self._turning).reshape(*q.shape, 9, 9) + self._fixed
        motion = np.empty((*q.shape, 3, 9))
        motion[..., 0, :, :] = frame = steps[..., 0, :3, :]
        for link in range(1, q.shape[-1]):
            motion[..., link, :, :] = frame = frame @ steps[..., link, :, :]
        return motion


FIRMNESS = 0.05


def _frames(axes: Array) -> Array:
    """Rotations (links, 3, 3) whose last columns are `axes`."""
    first = np.cross(axes, np.eye(3)[np.abs(axes).argmin(axis=1)])
    first /= np.linalg.norm(first, axis=1, keepdims=True)
    return np.stack([first, np.cross(axes, first), axes], axis=-1)
