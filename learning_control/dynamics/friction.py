"""Friction that depends on more than a joint's speed: on its past, and on its load.

The past enters through Dahl's model (Dahl 1968). A state z in [-1, 1] follows the direction of
motion over a distance w, its width:

    dz = (sign(dq) - z) |dq| / w

It depends on the path and not on time, so it keeps its value while the joint rests. A sum of a few
states with fixed widths describes friction at reversals and at rest, and is linear in their sizes.
Coulomb and viscous friction are in `joint_terms.py`.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from learning_control.arrays import Array


class DahlFriction(NamedTuple):
    """The settings of friction that is linear in K Dahl states for each of J joints.

    Attributes:
        widths: (K,) in rad or m, rising.
        stand_in: (C, K, J), for a prediction that does not know the past. State k of joint j is
            then the sum over c of stand_in[c, k, j] times the joint's c-th Coulomb term.
    """

    widths: Array
    stand_in: Array


class GearLosses(NamedTuple):
    """The settings of friction that grows with the torque that a gear carries.

    Its terms are |load| and |load| tanh(|load| / knee), each times the direction of motion. The
    second grows as the square of small loads, and in proportion to large ones.

    Attributes:
        load: The rigid bodies' parameters from an earlier fit, which give that torque.
        mean_load: (J,), the mean of its magnitude over the log, in N m.
    """

    load: Array
    mean_load: Array


def dahl_states(
    position: Array,
    widths: Array,
    rows: Array | None = None,
    smooth: Callable[[Array], Array] | None = None,
) -> Array:
    """Dahl's states along a whole motion, starting from 0.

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
            course, _ = lapack.dtbtrs(bands, (1.0 - decay) * np.sign(steps), uplo="L", diag="U")
            if smooth is not None:
                course = smooth(course)
            states[:, joint, index] = course[wanted]
    return states


class FrictionMemory:
    """Dahl's states for one sample after another, as a control loop needs them.

    Args:
        widths: (K,) in rad or m.
        joints: How many there are.

    Attributes:
        states: (joints, K), as of the last position.
    """

    def __init__(self, widths: Array, joints: int) -> None:
        self._decay_rates = -1.0 / widths
        self._position: Array | None = None
        self.states = np.zeros((joints, len(widths)))

    def reset(self) -> None:
        """Forget where the joints were, and which way they last moved."""
        self._position = None
        self.states = np.zeros_like(self.states)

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
        decay = np.exp(np.abs(column) * self._decay_rates)
        self.states = direction + (self.states - direction) * decay
        return self.states
