"""Finding, without a URDF, the order of an arm's joints and the directions of their axes."""

from collections.abc import Callable
from functools import cache
from typing import TypeAlias

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.chain import Chain
from learning_control.dynamics.chain_evidence import ChainEvidence

_MOST_LINKS = 8
_BEAM, _SWEEPS = 3, 2
_INVERSION_COST = 10.0
_DIRECTIONS = np.vstack([np.eye(3), -np.eye(3)])
_BASE_DIRECTIONS = (1, 2)  # level or upright; the rest are turned or mirrored copies of these

Layout: TypeAlias = tuple[tuple[int, int], ...]
"""From base to tip: (joint, index of its axis in _DIRECTIONS)."""
Cost: TypeAlias = Callable[[Layout], float]
Moves: TypeAlias = Callable[[Layout, int], list[Layout]]


def square_chain(evidence: ChainEvidence) -> Chain:
    """The best chain whose axes at q = 0 lie along x, y or z, as most arms' do.

    The heavy joints settle the order, since a light wrist's ripple could be mimicked anywhere in
    the chain. Then each joint has an equal say on the axes. Beyond eight joints, the lightest
    (fingers, as a rule) stay out of it.
    """
    loads = np.log(evidence.loads)
    by_load = np.argsort(-loads)[:_MOST_LINKS].tolist()

    def chain(layout: Layout) -> Chain:
        joints, directions = zip(*layout, strict=True)
        return Chain(joints, _DIRECTIONS[list(directions)], len(loads))

    def order_cost(layout: Layout) -> float:
        along = loads[[joint for joint, _ in layout]]
        inversions = np.triu(along - along[:, None]).clip(0.0).sum()  # loads mostly fall outward
        return evidence.fit(chain(layout), pooled=True)[0] + _INVERSION_COST * inversions

    order_cost = cache(order_cost)
    first = _improved(_grown(by_load, _insertions, order_cost), by_load, _insertions, order_cost)
    place = {joint: index for index, (joint, _) in enumerate(first)}

    def in_order(layout: Layout, joint: int) -> list[Layout]:
        index = sum(place[other] < place[joint] for other, _ in layout)
        return [new for new in _insertions(layout, joint) if new[index][0] == joint]

    axes_cost = cache(lambda layout: evidence.fit(chain(layout))[0])
    start = min(first, _grown(by_load, in_order, axes_cost), key=axes_cost)
    return chain(_improved(start, by_load, in_order, axes_cost))


def tilted_chain(evidence: ChainEvidence, start: Chain) -> Chain:
    """`start` with its axes turned freely, for skewed arms and odd zero angles."""
    from scipy.optimize import least_squares  # slow to import, and not needed to predict

    def turned(change: Array) -> Chain:
        axes = start.axes + change.reshape(-1, 3)
        return Chain(start.order, axes / np.linalg.norm(axes, axis=1)[:, None], len(evidence.loads))

    def errors(change: Array) -> Array:
        """Their squares sum to the geometric mean of the joints' noises, plus a pull to `start`."""
        _, residuals, noise = evidence.fit(turned(change))
        weights = np.exp(np.log(noise / noise_at_start).mean()) / noise
        return np.append(residuals * np.sqrt(weights)[:, None], change)

    _, _, noise_at_start = evidence.fit(start)
    return turned(least_squares(errors, np.zeros(start.axes.size), ftol=1e-3, max_nfev=20).x)


def _grown(joints: list[int], moves: Moves, cost: Cost) -> Layout:
    """A beam search that inserts `joints` one by one. Layouts of equal cost are copies."""
    beam: list[Layout] = [()]
    for joint in joints:
        grown = [new for layout in beam for new in moves(layout, joint)]
        distinct = {round(cost(layout), 3): layout for layout in reversed(grown)}
        beam = [distinct[value] for value in sorted(distinct)[:_BEAM]]
    return beam[0]


def _improved(layout: Layout, joints: list[int], moves: Moves, cost: Cost) -> Layout:
    """Take out each joint in turn, and put it back where it fits best."""
    for joint in joints * _SWEEPS:
        rival = min(moves(tuple(link for link in layout if link[0] != joint), joint), key=cost)
        layout = rival if cost(rival) < cost(layout) - 0.1 else layout
    return layout


def _insertions(layout: Layout, joint: int) -> list[Layout]:
    return [
        (*layout[:place], (joint, direction), *layout[place:])
        for place in range(len(layout) + 1)
        for direction in (range(len(_DIRECTIONS)) if layout else _BASE_DIRECTIONS)
    ]
