"""Rigid-body torques of a serial chain of which only the directions of the joint axes are known.

Let u_a, a = 1 … 2 L, be two unit vectors across the axis of each of the L joints, which turn with
its link. Every point of the arm is then a fixed sum of them, so whatever the masses and lengths,

    kinetic energy = ½ Σ C_ab u̇_a · u̇_b    and    potential energy = Σ h_a g · u_a

for some constants C and h. Lagrange's equations give torques that are linear in those:

    τ_j = Σ (w_j × u_a) · (Σ C_ab ü_b + h_a g),  over the a that joint j, with axis w_j, moves.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import combinations_with_replacement, product

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array
from learning_control.dynamics.rigid_body.consistency import nearest_consistent
from learning_control.dynamics.rigid_body.inertia import GRAVITY
from learning_control.regression.linear import LinearPrior
from learning_control.regression.numerics import rms_scale

_REACH = 0.5  # m: a link's inertia is about its first moment of mass times this
_RETAINED_SHARE = 0.2  # of a pruned constant's width, since no real arm is exactly square
_MOST_TABLE_JOINTS = 2  # a `_FourierTable` grows fivefold with each joint

# w @ _CROSS_PRODUCT is the matrix [w×], flattened.
_CROSS_PRODUCT = np.cross(np.eye(3)[:, None], np.eye(3)).transpose(0, 2, 1).reshape(3, 9)
# A turn by q about z is cos(q) _COSINE_PART + sin(q) _SINE_PART + _AXIS_PART.
_COSINE_PART = np.diag([1.0, 1.0, 0.0])
_SINE_PART = _CROSS_PRODUCT[2].reshape(3, 3)
_AXIS_PART = np.diag([0.0, 0.0, 1.0])


class Chain:
    """A serial chain of revolute joints, under gravity along -z.

    Its parameters are the block "kinetic", the upper triangle of C row by row, with the entries off
    the diagonal doubled; and the block "potential", which is h.

    Args:
        order: (L,), the indices of its joints in the state, from the base to the tip. The state's
            other joints get no torque from it.
        axes: (L, 3), their unit axes at q = 0.
        joints: J, how many joints the state has.

    Attributes:
        shapes: The names and shapes of its blocks of parameters, in order.
        friction: None, since no description gives it.
    """

    kind = "chain"
    friction: Array | None = None

    def __init__(self, order: ArrayLike, axes: ArrayLike, joints: int) -> None:
        self.order = np.array(order, dtype=int)
        self.axes = np.reshape(axes, (-1, 3))
        self._joints = joints
        links = len(self.order)
        self._turning, self._fixed = _link_rotations(self.axes)

        rows, self._columns = np.triu_indices(2 * links)
        self._upper_triangle = 2 * links * rows + self._columns
        self.shapes: dict[str, tuple[int, ...]] = {
            "kinetic": (len(rows),),
            "potential": (2 * links,),
        }

        # Each joint's place in the chain. One that is not in it comes after all, and moves nothing.
        place = np.full(joints, links)
        place[self.order] = np.arange(links)
        link_of_u = np.arange(links).repeat(2)
        self._moves = np.where(place[:, None, None] <= link_of_u, 1.0, 0.0)

        # Where each joint's w, and all u and ü/2, lie among the links' flattened [R Ṙ R̈/2].
        index = np.arange(links * 3 * 9).reshape(links, 3, 9)
        self._w_index = index[place % links, :, 2]
        self._u_index = np.hstack(list(index[..., 0:2]))[None]
        self._half_udd_index = np.hstack(list(index[..., 6:8]))[None]

    def features(self, state: Array) -> Array:
        """The regressor (..., J, parameters) at `state` (..., 3 J), of q, qd and qdd."""
        if state.ndim == 1 and self._joints <= _MOST_TABLE_JOINTS:
            return self._table(state)
        batch = state.shape[:-1]
        along_chain = state.reshape(*batch, 3, -1).take(self.order, axis=-1)
        frames = self._moving_frames(along_chain).reshape(*batch, -1)
        w = frames.take(self._w_index, axis=-1)  # (..., J, 3)
        u = frames.take(self._u_index, axis=-1)  # (..., 1, 3, 2 L)
        half_udd = frames.take(self._half_udd_index, axis=-1)
        w_cross_u = (w @ _CROSS_PRODUCT).reshape(*batch, -1, 3, 3) @ u * self._moves

        products = w_cross_u.swapaxes(-1, -2) @ half_udd
        symmetric = (products + products.swapaxes(-1, -2)).reshape(*w_cross_u.shape[:-2], -1)
        kinetic = symmetric.take(self._upper_triangle, axis=-1)
        potential = GRAVITY * w_cross_u[..., 2, :]
        return np.concatenate([kinetic, potential], axis=-1)

    def prior(self, torque: Array) -> LinearPrior:
        """A sparse prior, as wide as suits links that need the training `torque` (n, J) in N m.

        An arm whose axes are square has few constants that are not 0.
        """
        moment = rms_scale(torque)[self.order] / GRAVITY
        # A link has at least the first moment of any link that it carries.
        moment = np.maximum.accumulate(moment[::-1])[::-1].repeat(2)
        width = np.append(_REACH * moment[self._columns], moment)
        return LinearPrior.sparse(width, retained_share=_RETAINED_SHARE)

    def consistent(self, mean: Array, covariance: Array, positive: slice) -> Array:
        """The most probable parameters with which C is positive definite.

        Every real arm has such a C, and it keeps the mass matrix positive definite in every pose.
        The arguments and the result are those of `nearest_consistent`.
        """
        return nearest_consistent(mean, covariance, self._kinetic_basis(), 1, positive)

    def is_consistent(self, mean: Array) -> bool:
        """Whether C is positive definite, for parameters (P,) that begin with the chain's."""
        basis = self._kinetic_basis()
        return bool(np.linalg.eigvalsh(np.tensordot(mean[: len(basis)], basis, 1))[0] > 0.0)

    def _kinetic_basis(self) -> Array:
        """(kinetic parameters, 2 L, 2 L): C for a unit of each."""
        size = 2 * len(self.order)
        upper = np.eye(size * size)[self._upper_triangle].reshape(-1, size, size)
        return (upper + upper.swapaxes(1, 2)) / 2

    @cached_property
    def _table(self) -> "_FourierTable":
        return _FourierTable(self.features, self._joints)

    def _moving_frames(self, state: Array) -> Array:
        """[R Ṙ R̈/2] of each link, (..., L, 3, 9), from the chain's q, qd and qdd (..., 3, L)."""
        q, qd, qdd = state[..., 0, :], state[..., 1, :], state[..., 2, :]
        # exp(i q), its rate and half its acceleration. As floats, each is a cosine and a sine.
        phasor = np.exp(1j * q)
        turn = np.empty((*q.shape, 1, 3), dtype=complex)
        turn[..., 0, 0] = phasor
        turn[..., 0, 1] = 1j * qd * phasor
        turn[..., 0, 2] = (0.5j * qdd - 0.5 * qd * qd) * phasor
        steps = (turn.view(float) @ self._turning).reshape(*q.shape, 9, 9) + self._fixed

        frames = np.empty((*q.shape, 3, 9))
        frame = steps[..., 0, :3, :]
        frames[..., 0, :, :] = frame
        for link in range(1, q.shape[-1]):
            frame = frame @ steps[..., link, :, :]
            frames[..., link, :, :] = frame
        return frames


def _link_rotations(axes: Array) -> tuple[Array, Array]:
    """Each link's rotation R from its parent, with its derivatives, as a linear map.

    The product of two matrices [[R, Ṙ, R̈/2], [0, R, Ṙ], [0, 0, R]] is that matrix for the product
    of their rotations. So one product for each link carries the derivatives along the chain.

    Returns:
        (L, 6, 81), which takes the cosine and the sine of a joint's angle, their rates and half
        their accelerations to that matrix; and (L, 9, 9), the part of it that is constant.
    """
    links = len(axes)
    across = np.cross(axes, np.eye(3)[np.abs(axes).argmin(axis=1)])
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    frames = np.stack([across, np.cross(axes, across), axes], axis=-1)
    parents = np.concatenate([np.eye(3)[None], frames[:-1]])
    steps = parents.transpose(0, 2, 1) @ frames

    # turning[l, d, c] is diagonals[d] ⊗ (steps[l] @ parts[c]), where l is the link, d the order of
    # the derivative, and c the cosine or the sine. i, j count blocks, and a, b, e count within one.
    diagonals = np.array([np.eye(3, k=order) for order in range(3)])
    turning = np.einsum("dij,lab,cbe->ldciaje", diagonals, steps, [_COSINE_PART, _SINE_PART])
    fixed = np.einsum("ij,lab->liajb", np.eye(3), steps @ _AXIS_PART)
    return turning.reshape(links, 6, 81), fixed.reshape(links, 9, 9)


class _FourierTable:
    """A quicker form of a short chain's features, for single states.

    With revolute joints, every rigid-body torque is a sum of terms wave(q) rate(qd, qdd). A wave
    is cos(k · q) or sin(k · q), with whole k from -2 to 2. A rate is 1, an acceleration or a
    product of two velocities. A table of those sums takes a handful of NumPy calls, where walking
    down the chain takes forty.

    Args:
        features: The function to tabulate, from states (n, 3 J) to (n, J, parameters).
        joints: J.
    """

    def __init__(self, features: Callable[[Array], Array], joints: int) -> None:
        # Each wave's angle, and both factors of each rate, are linear in the vector (state, 1).
        unit = np.eye(3 * joints + 1)
        q, qd, qdd, (one,) = np.split(unit, [joints, 2 * joints, 3 * joints])
        angles = []
        for k in product(range(-2, 3), repeat=joints):
            # k and -k have one cosine, so the lesser of the two stands for their sine.
            phase = np.pi / 2 if k < (0,) * joints else 0.0
            angles.append(np.dot(k, q) + phase * one)
        rates = [(factor, one) for factor in (one, *qdd)]
        rates += combinations_with_replacement(qd, 2)
        first_factors, second_factors = zip(*rates, strict=True)
        linear = np.vstack([angles, first_factors, second_factors])
        self._slopes = linear[:, :-1].copy()
        self._shifts = linear[:, -1].copy()
        self._wave_count = len(angles)
        self._rate_count = len(rates)
        self._joints = joints

        # The form is exact, so least squares at twice as many states as terms finds it.
        state_count = 2 * len(angles) * len(rates)
        states = np.random.default_rng(0).uniform(-3, 3, (state_count, 3 * joints))
        terms = np.array([np.outer(*self._waves_and_rates(state)).ravel() for state in states])
        values = features(states).reshape(state_count, -1)
        table = np.linalg.solve(terms.T @ terms, terms.T @ values)
        self._table = table.reshape(len(angles), -1)

    def __call__(self, state: Array) -> Array:
        """The features (J, parameters) at one `state` (3 J,)."""
        waves, rates = self._waves_and_rates(state)
        by_rate = waves.dot(self._table).reshape(self._rate_count, -1)
        return rates.dot(by_rate).reshape(self._joints, -1)

    def _waves_and_rates(self, state: Array) -> tuple[Array, Array]:
        values = self._slopes.dot(state) + self._shifts
        first = self._wave_count
        second = first + self._rate_count
        return np.cos(values[:first]), values[first:second] * values[second:]
