"""Samples to learn from, out of the live stream of states."""

import numpy as np

from learning_control.arrays import Array


class Sampler:
    """Averages (q, qd, qdd, tau) over windows of `seconds`, which gives qdd without lag.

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
        states, sample = np.array(self._states), np.empty((4, state.shape[1]))
        sample[:2] = states[:-1, :2].sum(axis=0) / (len(states) - 1)
        sample[2] = (states[-1, 1] - states[0, 1]) / span
        sample[3] = states[1:, 2].sum(axis=0) / (len(states) - 1)
        self._start, self._states = time, [state]
        return sample
