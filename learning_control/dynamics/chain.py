"""Rigid-body torques of a serial chain of which only the directions of the joint axes are known.

Let u_a, a = 1 … 2 J, be two unit vectors across each joint's axis that turn with its link. Every
point of the arm is then a fixed sum of them, so whatever the masses and lengths,

    kinetic energy = ½ Σ C_ab u̇_a · u̇_b    and    potential energy = Σ h_a g · u_a

for some constants C and h. Lagrange's equations give torques that are linear in those:

    τ_j = Σ (w_j × u_a) · (Σ C_ab ü_b + h_a g),  over the a that joint j, with axis w_j, moves.
"""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array
from learning_control.dynamics.fourier_table import MAX_TABLE_JOINTS, FourierTable
from learning_control.regression.linear import LinearPrior
from learning_control.regression.scaling import spread

GRAVITY = 9.81
_REACH = 0.5  # m: a link's inertia is about its first moment of mass times this
_DOUBT = 0.2
_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)).transpose(0, 2, 1).reshape(3, 9)  # w -> [w×]
_COSINE, _SINE = np.diag([1.0, 1.0, 0.0]), _CROSS[2].reshape(3, 3)
_AXIS = np.diag([0.0, 0.0, 1.0])


class Chain:
    """Joints `order` from base to tip, with `axes` (links, 3) at q = 0; z is up.

    Joints of the state that are not in `order` get no torque from it.
    """

    kind = "chain"
    friction: Array | None = None

    def __init__(self, order: ArrayLike, axes: ArrayLike, joints: int) -> None:
        self.order, self.axes = np.array(order, dtype=int), np.reshape(axes, (-1, 3))
        links = len(self.order)
        frames = _frames(self.axes)
        steps = np.concatenate([np.eye(3)[None], frames[:-1]]).transpose(0, 2, 1) @ frames
        # [R Ṙ R̈/2] of a product of rotations is the product of these upper block-triangular forms.
        shifts = np.array([np.eye(3, k=derivative) for derivative in range(3)])
        # d: the order of the derivative; i, j: the block's row and column; l: the link; c: cosine
        # or sine; a, b, e: rows and columns of rotations, as in steps[l] @ (cosine or sine).
        turning = np.einsum("dij,lab,cbe->ldciaje", shifts, steps, [_COSINE, _SINE])
        self._turning = turning.reshape(links, 6, 81)
        self._fixed = np.einsum("ij,lab->liajb", np.eye(3), steps @ _AXIS).reshape(links, 9, 9)

        first, self._second = np.triu_indices(2 * links)
        self.shapes: dict[str, tuple[int, ...]] = {
            "kinetic": (len(first),),
            "potential": (2 * links,),
        }
        self._upper = 2 * links * first + self._second
        place = np.full(joints, links)
        place[self.order] = np.arange(links)
        self._place = place % links
        self._moves = (place[:, None, None] <= np.arange(links).repeat(2)).astype(float)
        # Where each joint's w, and all u and ü/2, lie among the links' [R Ṙ R̈/2].
        index = np.arange(27 * links).reshape(links, 3, 9)
        u, ddu = (np.hstack(list(index[..., column : column + 2]))[None] for column in (0, 6))
        self._picks = index[self._place, :, 2], u, ddu

    def features(self, state: Array) -> Array:
        """(..., J, parameters) for states (..., 3 J): the factors of C's upper half, then of h."""
        if state.ndim == 1 and len(self._place) <= MAX_TABLE_JOINTS:
            return self._table(state)
        batch = state.shape[:-1]
        motion = self._frames_in_motion(state.reshape(*batch, 3, -1).take(self.order, axis=-1))
        flat = motion.reshape(*batch, -1)
        axes, across, accelerations = (flat.take(picks, axis=-1) for picks in self._picks)
        swept = (axes @ _CROSS).reshape(*batch, -1, 3, 3) @ across * self._moves
        products = swept.swapaxes(-1, -2) @ accelerations
        products = (products + products.swapaxes(-1, -2)).reshape(*swept.shape[:-2], -1)
        return np.concatenate([products.take(self._upper, -1), GRAVITY * swept[..., 2, :]], axis=-1)

    def prior(self, torque: Array) -> LinearPrior:
        """As wide as suits links that need `torque` (n, J). Square arms have few that are not 0."""
        moment = spread(torque, centred=False)[self.order] / GRAVITY
        moment = np.maximum.accumulate(moment[::-1])[::-1].repeat(2)
        return LinearPrior.sparse(np.append(_REACH * moment[self._second], moment), doubt=_DOUBT)

    @cached_property
    def _table(self) -> FourierTable:
        return FourierTable(self.features, len(self._place))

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


def _frames(axes: Array) -> Array:
    """Rotations (links, 3, 3) whose last columns are `axes`."""
    first = np.cross(axes, np.eye(3)[np.abs(axes).argmin(axis=1)])
    first /= np.linalg.norm(first, axis=1, keepdims=True)
    return np.stack([first, np.cross(axes, first), axes], axis=-1)
