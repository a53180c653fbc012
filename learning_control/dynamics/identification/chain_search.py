"""Finding, without a URDF, the order of an arm's joints and the directions of their axes."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.linalg import lapack

from learning_control.arrays import Array
from learning_control.dynamics.dataset import Rows
from learning_control.dynamics.joint_terms import JointTerms
from learning_control.dynamics.rigid_body import Chain
from learning_control.regression.linear import (
    FIRST_NOISE,
    LEAST_NOISE,
    factor_with_unit_prior,
    normal_equations,
)
from learning_control.regression.numerics import rms_scale, std_scale

MOST_LINKS = 8  # a chain's parameters grow as the square of its links; more joints are fingers

# The search compares about a thousand chains, so each gets few rows and few estimates of the noise.
_ROWS = 200
_NOISE_ROUNDS = 3
_LEAST_SINGULAR_VALUE = 1e-8  # of the largest; a still joint's own terms are all alike
_LEAST_LOAD = 1e-6  # of the lightest joint's scale, so that a constant torque has a logarithm

_BEAM_WIDTH = 3
_SWEEPS = 2
# Costs are -2 log likelihood. Layouts whose costs agree to so many decimals are mirror images.
_COST_DECIMALS = 3
_LEAST_GAIN = 0.1  # less is no reason to move a joint
_INVERSION_COST = 10.0  # for each factor of e by which a joint's load exceeds an inner joint's
_DIRECTIONS = np.vstack([np.eye(3), -np.eye(3)])
_BASE_DIRECTIONS = (1, 2)  # level or upright; the rest are turned or mirrored copies of these
# Tilting the axes stops at a gain that the choice between chains would not notice.
_TILT_TOLERANCE = 1e-3
_MOST_TILT_STEPS = 20


class _Link(NamedTuple):
    joint: int
    direction: int  # of its axis, as an index into _DIRECTIONS


_Layout: TypeAlias = tuple[_Link, ...]  # from the base to the tip
_Cost: TypeAlias = Callable[[_Layout], float]
_Insertions: TypeAlias = Callable[[_Layout, int], list[_Layout]]  # the ways to add one joint


class _ChainFit(NamedTuple):
    cost: float  # -2 log marginal likelihood
    residuals: Array  # (J, rows)
    noise: Array  # (J,)


class ChainSearch:
    """Compares chains by their marginal likelihood on a few rows.

    Whatever a joint's friction and its other own terms could explain is projected out first.

    Args:
        rows: The training rows.
        terms: The joints' own terms.
    """

    def __init__(self, rows: Rows, terms: JointTerms) -> None:
        self._states, self._torque = rows.thinned(_ROWS)
        count, self._joints = self._torque.shape
        own_terms = np.hstack([terms.values(self._states), np.ones((count, self._joints))])
        by_joint = own_terms.reshape(count, -1, self._joints).transpose(2, 0, 1)
        directions, sizes, _ = np.linalg.svd(by_joint, full_matrices=False)
        is_independent = sizes > _LEAST_SINGULAR_VALUE * sizes[:, :1]
        self._own_basis = np.where(is_independent[:, None], directions, 0.0)
        self._targets = self._without_own_terms(self._torque.T[..., None])[..., 0]
        self._least_noise = LEAST_NOISE * rms_scale(self._torque) ** 2
        loads = self._torque.std(axis=0) + _LEAST_LOAD * std_scale(self._torque).min()
        self._log_loads = np.log(loads)

    def square_chain(self) -> Chain:
        """The best chain whose axes at q = 0 lie along x, y or z, as most arms' do.

        The heavy joints settle the order, since a light wrist's ripple could be mimicked anywhere
        in the chain. Then each joint has an equal say on the axes. Beyond `MOST_LINKS` joints, the
        lightest stay out of it.
        """
        joints = np.argsort(-self._log_loads)[:MOST_LINKS].tolist()
        order_cost = cache(self._order_cost)
        ordered = _beam_search(joints, _all_insertions, order_cost)
        ordered = _local_search(ordered, joints, _all_insertions, order_cost)
        place = {link.joint: index for index, link in enumerate(ordered)}

        def insertions_in_order(layout: _Layout, joint: int) -> list[_Layout]:
            index = len([link for link in layout if place[link.joint] < place[joint]])
            return [new for new in _all_insertions(layout, joint) if new[index].joint == joint]

        axes_cost = cache(self._axes_cost)
        regrown = _beam_search(joints, insertions_in_order, axes_cost)
        start = min(ordered, regrown, key=axes_cost)
        return self._chain(_local_search(start, joints, insertions_in_order, axes_cost))

    def tilted_chain(self, start: Chain) -> Chain:
        """`start` with its axes turned freely, for skewed arms and odd zero angles."""
        from scipy.optimize import least_squares  # slow to import, and not needed to predict

        noise_at_start = self._fit(start).noise

        def turned(change: Array) -> Chain:
            axes = start.axes + change.reshape(-1, 3)
            return Chain(start.order, axes / np.linalg.norm(axes, axis=1)[:, None], self._joints)

        def errors(change: Array) -> Array:
            """Their squares sum to the geometric mean of the noises, plus a pull to `start`."""
            fit = self._fit(turned(change))
            weights = np.exp(np.log(fit.noise / noise_at_start).mean()) / fit.noise
            return np.append(fit.residuals * np.sqrt(weights)[:, None], change)

        unchanged = np.zeros(start.axes.size)
        found = least_squares(errors, unchanged, ftol=_TILT_TOLERANCE, max_nfev=_MOST_TILT_STEPS)
        return turned(found.x)

    def _chain(self, layout: _Layout) -> Chain:
        order = [link.joint for link in layout]
        return Chain(order, _DIRECTIONS[[link.direction for link in layout]], self._joints)

    def _order_cost(self, layout: _Layout) -> float:
        loads = self._log_loads[[link.joint for link in layout]]
        inversions = np.triu(loads - loads[:, None]).clip(0.0).sum()  # loads mostly fall outward
        return self._fit(self._chain(layout), pool_noise=True).cost + _INVERSION_COST * inversions

    def _axes_cost(self, layout: _Layout) -> float:
        return self._fit(self._chain(layout)).cost

    def _fit(self, chain: Chain, pool_noise: bool = False) -> _ChainFit:
        """`pool_noise` adds the joints' mean noise to each one's, so light joints count less."""
        features = chain.features(self._states) * chain.prior(self._torque).width
        features = self._without_own_terms(features.transpose(1, 0, 2))
        gram, cross = normal_equations(features.transpose(1, 0, 2), self._targets.T)
        noise = FIRST_NOISE * np.mean(self._targets**2, axis=1) + self._least_noise
        for _ in range(_NOISE_ROUNDS):
            factor = factor_with_unit_prior(np.tensordot(1.0 / noise, gram, 1))
            parameters, _ = lapack.dpotrs(factor, (1.0 / noise) @ cross, lower=True)
            residuals = self._targets - features @ parameters
            noise = np.mean(residuals**2, axis=1) + self._least_noise
            if pool_noise:
                noise += noise.mean()
        misfit = len(self._states) * np.log(noise).sum()
        complexity = parameters @ parameters + 2.0 * np.log(factor.diagonal()).sum()
        return _ChainFit(misfit + complexity, residuals, noise)

    def _without_own_terms(self, columns: Array) -> Array:
        """`columns` is (J, rows, k)."""
        return columns - self._own_basis @ (self._own_basis.transpose(0, 2, 1) @ columns)


def _beam_search(joints: list[int], insertions: _Insertions, cost: _Cost) -> _Layout:
    """Insert the `joints` one by one, and keep the best few layouts each time."""
    beam: list[_Layout] = [()]
    for joint in joints:
        by_cost: dict[float, _Layout] = {}
        for layout in beam:
            for grown in insertions(layout, joint):
                by_cost.setdefault(round(cost(grown), _COST_DECIMALS), grown)
        beam = [by_cost[value] for value in sorted(by_cost)[:_BEAM_WIDTH]]
    return beam[0]


def _local_search(
    layout: _Layout, joints: list[int], insertions: _Insertions, cost: _Cost
) -> _Layout:
    """Take out each joint in turn, and put it back where it fits best."""
    for _ in range(_SWEEPS):
        for joint in joints:
            others = tuple(link for link in layout if link.joint != joint)
            rival = min(insertions(others, joint), key=cost)
            if cost(rival) < cost(layout) - _LEAST_GAIN:
                layout = rival
    return layout


def _all_insertions(layout: _Layout, joint: int) -> list[_Layout]:
    directions = range(len(_DIRECTIONS)) if layout else _BASE_DIRECTIONS
    return [
        (*layout[:place], _Link(joint, direction), *layout[place:])
        for place in range(len(layout) + 1)
        for direction in directions
    ]
