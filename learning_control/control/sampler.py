"""Samples to learn from, out of the live stream of states."""

import numpy as np

from learning_control.arrays import Array

# Noise in qdd drags learned inertias toward zero, so a real arm's velocity needs a long window.
SIMULATED_WINDOW, MEASURED_WINDOW = 0.008, 0.15  # s


class Sampler:
    """Averages (q, qd, qdd, tau) over windows of `seconds`, which gives qdd without lag.

    The average weighs the middle most, so that qdd is the least-squares slope of a noisy qd.
    A state's effort is taken to be the torque of the step that led to it.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._start = 0
        self._states: list[Array] = []

    def reset(self) -> None:
        self._states.clear()

    def add(self, time: int, state: Array) -> Array | None:
        """Take (3, joints) of q, qd, effort at `time` ns. A window's end gives its sample."""
        span = (time - self._start) / 1e9
        if not self._states or not 0 < span < 5 * self._seconds:  # a gap spoils the window
            self._start, self._states = time, [state]
            return None
        self._states.append(state)
        if span < 0.99 * self._seconds:
            return None
        steps = np.arange(1, len(self._states))
        weights = steps * steps[::-1]
        q, qd, effort = np.array(self._states).transpose(1, 0, 2)
        qdd = (qd[1:] - qd[:-1]) * (len(steps) / span)
        self._start, self._states = time, [state]
        return weights / weights.sum() @ np.array([q[:-1], qd[:-1], qdd, effort[1:]])
