"""Less weight for the rows in which a joint sticks.

It then reports any effort up to its friction, which says nothing of inertia.
"""

import numpy as np

from learning_control.dynamics.candidate import Candidate

_SLOW = 0.2  # of a joint's RMS speed; smoothing spreads a breakaway about this far
_LEAST_SLOWNESS = 0.1  # a row below it counts as moving
_STICKING = 2.0  # a joint sticks if its errors have this many times the variance while it is slow
_REWEIGHTINGS = 2  # the first fit's errors in motion are still spoilt by the stuck rows
_FEW_ROWS = 10  # with fewer, a variance stays near that of all rows


def with_sticking_discounted(plain: Candidate) -> Candidate:
    """Weighted least squares, with a larger variance for each joint where it is slow."""
    best, joints = plain, plain.structure.terms.joints
    typical = plain.structure.terms.size[joints : 2 * joints]
    slowness = np.exp(-((np.hsplit(plain.rows.states, 3)[1] / (_SLOW * typical)) ** 2))
    is_slow = slowness > _LEAST_SLOWNESS
    counts = np.array([is_slow.sum(axis=0), (~is_slow).sum(axis=0)])
    for _ in range(_REWEIGHTINGS):
        squares = best.errors() ** 2
        sums = np.array([(squares * is_slow).sum(axis=0), (squares * ~is_slow).sum(axis=0)])
        slow, moving = (sums + _FEW_ROWS * plain.fit.noise) / (counts + _FEW_ROWS)
        excess = np.where(slow > _STICKING * moving, slow / moving - 1.0, 0.0)
        if not excess.any():
            break
        best = best.with_reliability((1.0 + excess * slowness) ** -0.5)
    return best
