"""Finding, without a URDF, the order of an arm's joints and the directions of their axes."""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
from scipy.linalg import lapack

from learning_control.arrays import Array
from learning_control.dynamics.chain import Chain
from learning_control.dynamics.joint_terms import JointTerms
from learning_control.regression.linear import LEAST_NOISE, factor_with_unit_prior
from learning_control.regression.sampling import spread_rows
from learning_control.regression.scaling import spread

MAX_CHAIN_JOINTS = 8
_ROWS = 200
_BEAM = 3
_DIRECTIONS = np.vstack([np.eye(3), -np.eye(3)])
_BASE_DIRECTIONS = (1, 2)  # level or upright; the rest are turned or mirrored copies of these

Layout = tuple[tuple[int, int], ...]
"""From base to tip: (joint, index of its axis in _DIRECTIONS)."""


class ChainSearch:
    """Compares chains by their marginal likelihood on a few rows of `states` and `torque`."""

    def __init__(self, states: Array, torque: Array, terms: JointTerms) -> None:
        rows = spread_rows(len(states), _ROWS)
        self._states, self._torque = states[rows], torque[rows]
        self._joints = torque.shape[1]
        own = terms.features(self._states).reshape(len(rows), self._joints, self._joints, -1)
        self._own, _ = np.linalg.qr(np.einsum("njjk->jnk", own))
        self._targets = self._without_own_terms(self._torque.T[..., None])[..., 0]
        self._least_noise = LEAST_NOISE * spread(self._torque, centred=False) ** 2
        self._cost = cache(lambda layout: self._fit(self._chain(layout))[0])

    def square(self, progress: Callable[[float], None]) -> Chain:
        """The best chain whose axes at q = 0 lie along x, y or z, as most arms' do.

        A beam search inserts the joints, most loaded first; then each is moved while that helps.
        """
        by_load = np.argsort(-self._torque.std(axis=0)).tolist()
        beam: list[Layout] = [()]
        for count, joint in enumerate(by_load):
            progress(0.6 * (count / self._joints) ** 2)
            grown = [new for layout in beam for new in _insertions(layout, joint)]
            distinct = {round(self._cost(layout), 3): layout for layout in reversed(grown)}
            beam = [distinct[cost] for cost in sorted(distinct)[:_BEAM]]
        best = beam[0]
        for sweep in range(3):
            progress(0.6 + 0.13 * sweep)
            for joint in by_load:
                others = tuple(link for link in best if link[0] != joint)
                rival = min(_insertions(others, joint), key=self._cost)
                best = rival if self._cost(rival) < self._cost(best) - 0.1 else best
        return self._chain(best)

    def tilted(self, start: Chain) -> Chain:
        """`start` with its axes turned freely, for skewed arms and odd zero angles."""
        from scipy.optimize import least_squares  # slow to import, and not needed to predict

        def turned(change: Array) -> Chain:
            axes = start.axes + change.reshape(-1, 3)
            return Chain(start.order, axes / np.linalg.norm(axes, axis=1)[:, None], self._joints)

        def errors(change: Array) -> Array:
            residuals = self._fit(turned(change))[1]
            sizes = np.sqrt(np.mean(residuals**2, axis=1) + self._least_noise)
            # The geometric mean of the joints' errors, since each has a noise of its own.
            weights = np.exp(np.log(sizes / sizes_at_start).mean()) / sizes
            return np.append(residuals * weights[:, None], change)

        sizes_at_start = np.sqrt(np.mean(self._fit(start)[1] ** 2, axis=1) + self._least_noise)
        found = least_squares(errors, np.zeros(start.axes.size), ftol=1e-3, max_nfev=20)
        return turned(found.x)

    def _chain(self, layout: Layout) -> Chain:
        order, directions = zip(*layout, strict=True)
        return Chain(order, _DIRECTIONS[list(directions)], self._joints)

    def _fit(self, chain: Chain) -> tuple[float, Array]:
        """Twice the negative log marginal likelihood, and the residuals (J, rows)."""
        features = chain.features(self._states) * chain.prior(self._torque).width
        features = self._without_own_terms(features.transpose(1, 0, 2))
        gram = np.array([block.T @ block for block in features])
        cross = (self._targets[:, None] @ features)[:, 0]
        noise = 0.01 * np.mean(self._targets**2, axis=1) + self._least_noise
        for _ in range(3):
            factor = factor_with_unit_prior(np.tensordot(1.0 / noise, gram, 1))
            parameters, _ = lapack.dpotrs(factor, (1.0 / noise) @ cross, lower=True)
            residuals = self._targets - features @ parameters
            noise = np.mean(residuals**2, axis=1) + self._least_noise
        complexity = parameters @ parameters + 2.0 * np.log(factor.diagonal()).sum()
        return len(self._states) * np.log(noise).sum() + complexity, residuals

    def _without_own_terms(self, columns: Array) -> Array:
        """(J, rows, k), less what friction and the like could explain."""
        return columns - self._own @ (self._own.transpose(0, 2, 1) @ columns)


def _insertions(layout: Layout, joint: int) -> Iterator[Layout]:
    for place in range(len(layout) + 1):
        for direction in range(len(_DIRECTIONS)) if layout else _BASE_DIRECTIONS:
            yield (*layout[:place], (joint, direction), *layout[place:])
