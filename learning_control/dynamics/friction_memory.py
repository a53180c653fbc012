"""Friction's memory of the way that a joint last moved (Dahl 1968).

A state z in [-1, 1] follows the direction of motion over a distance w, its width:

    dz = (sign(dq) - z) |dq| / w

It depends on the path and not on time, so it keeps its value while the joint rests. A sum of a few
states with fixed widths describes friction at reversals and at rest, and is linear in their sizes.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from learning_control.arrays import Array


def dahl_states(
    position: Array,
    widths: Array,
    rows: Array | None = None,
    smooth: Callable[[Array], Array] | None = None,
) -> Array:
    """Dahl's states along a motion, starting from 0.

    Args:
        position: (samples, joints) in rad or m, in order of time.
        widths: (K,) in the same unit.
        rows: The indices of the samples that are wanted; by default all.
        smooth: A filter for each state's whole course (samples,), such as the effort went through.

    Returns:
        (rows, joints, K).
    """
    wanted = np.arange(len(position)) if rows is None else rows
    states = np.zeros((len(wanted), position.shape[1], len(widths)))
    if not states.size:
        return states
    # z[i] - decay[i] z[i - 1] = (1 - decay[i]) sign(step[i]) is a bidiagonal system of equations.
    bands = np.ones((2, len(position)), order="F")
    for joint, path in enumerate(position.T):
        steps = np.diff(path, prepend=path[0])
        for index, width in enumerate(widths):
            decay = np.exp(-np.abs(steps) / width)
            bands[1, :-1] = -decay[1:]
            solution, _ = lapack.dtbtrs(bands, (1.0 - decay) * np.sign(steps), uplo="L", diag="U")
            states[:, joint, index] = (smooth(solution) if smooth else solution)[wanted]
    return states


class FrictionMemory:
    """The same states for one sample after another.

    Attributes:
        states: (joints, K), as of the last position.
    """

    def __init__(self, widths: Array, joints: int) -> None:
        self._rates = -1.0 / widths
        self._position: Array | None = None
        self.states = np.zeros((joints, len(widths)))

    def reset(self) -> None:
        self._position, self.states = None, np.zeros_like(self.states)

    def advance(self, position: Array) -> Array:
        """The states (joints, K) once the joints have moved on to `position` (joints,)."""
        if self._position is not None:
            self.move(position - self._position)
        self._position = position.copy()
        return self.states

    def move(self, step: Array) -> Array:
        """The states (joints, K) once the joints have moved by `step` (joints,)."""
        column = step[:, None]
        direction = np.sign(column)
        self.states = direction + (self.states - direction) * np.exp(np.abs(column) * self._rates)
        return self.states
