"""Making the angles of a driver that wraps them continuous, as they arrive."""

import math
from collections.abc import Sequence

from learning_control.arrays import Array

_LARGEST_STEP = 0.3  # rad, that a joint moves between two states as it crosses the seam
_SEAMS = (-math.pi, 0.0)  # the lower ends of the two ranges that drivers keep angles in


class Unwrapper:
    """Counts each joint's turns, for a driver that keeps angles within ±π, or within 0 to 2π.

    Only a step of a whole turn across one of those seams counts. Any other jump stays, for the
    guards to see.
    """

    def __init__(self) -> None:
        self._last: dict[str, float] = {}
        self._turns: dict[str, int] = {}

    def unwrap(self, names: Sequence[str], table: Array) -> Array:
        """A state whose angles go on from the last, without a jump of a whole turn.

        Args:
            names: The joints, which may differ from one state to the next.
            table: (rows, joints), with the positions in rad as its first row.

        Returns:
            A copy with continuous positions, or `table` itself while no joint has ever wrapped.
        """
        angles = table[0].tolist()
        if not (self._last or any(angles)):
            return table  # a driver that starts from zeros has not yet heard from the arm
        for name, angle in zip(names, angles, strict=True):
            before = self._last.get(name, angle)
            if abs(angle - before) > math.pi and _is_wrap(before, angle):
                self._turns[name] = self._turns.get(name, 0) + (1 if angle < before else -1)
            if math.isfinite(angle):
                self._last[name] = angle
        if not self._turns:
            return table
        table = table.copy()
        table[0] += [math.tau * self._turns.get(name, 0) for name in names]
        return table


def _is_wrap(before: float, after: float) -> bool:
    low, high = sorted((before, after))
    is_at_a_seam = any(abs(low - seam) < _LARGEST_STEP for seam in _SEAMS)
    is_a_turn = abs(high - low - math.tau) < _LARGEST_STEP
    return is_at_a_seam and is_a_turn
