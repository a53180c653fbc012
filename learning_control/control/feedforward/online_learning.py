"""Learning while the robot moves: samples from its stream of states, and which of them to trust."""

from collections import deque

import numpy as np

from learning_control.arrays import Array

# Noise in qdd drags learned inertias toward zero, so a real arm's velocity needs a long window.
SIMULATED_WINDOW, MEASURED_WINDOW = 0.008, 0.15  # s
# The share of the torque limit by which online learning may change a real arm's torque.
DRIFT_SHARE = 0.2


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


class ContactFilter:
    """Keeps a real arm from learning what it touches.

    A payload and a contact both surprise the model, but only the payload travels with the arm.
    So surprising samples are held back until they have lasted over some way, and a still arm
    teaches nothing.
    """

    _SURPRISING = 4.0  # standard deviations
    _LEAST_SPEED = 0.05  # rad/s
    _LEAST_TRAVEL = 0.3  # rad, of the joint that moves most

    def __init__(self) -> None:
        self._held: deque[Array] = deque(maxlen=8)
        self._surprised_at: Array | None = None
        self._is_lasting = False

    def reset(self) -> None:
        self._held.clear()
        self._surprised_at, self._is_lasting = None, False

    def admit(self, sample: Array, innovation: float, only_expected: bool = False) -> list[Array]:
        """The samples that may be learned now.

        Args:
            sample: (4, joints) of q, qd, qdd and the measured torque.
            innovation: The model's error at it, in standard deviations.
            only_expected: Admit no surprising sample, however long the surprise lasts.
        """
        is_moving = np.abs(sample[1]).max() > self._LEAST_SPEED
        if not is_moving or innovation < self._SURPRISING:
            self.reset()
            return [sample] if is_moving else []
        if only_expected:
            return []
        if self._surprised_at is None:
            self._surprised_at = sample[0]
        self._is_lasting |= np.abs(sample[0] - self._surprised_at).max() > self._LEAST_TRAVEL
        self._held.append(sample)
        # The newest waits for the next: it may hold the moment at which the arm struck something.
        return [self._held.popleft() for _ in range(len(self._held) - 1) if self._is_lasting]
