"""Learning while the robot moves: samples from its stream of states, and which of them to trust."""

from collections import deque

import numpy as np

from learning_control.arrays import Array

# The time in s that one sample averages. Noise in qdd drags learned inertias toward zero, so a real
# arm's velocity needs a long window.
SIMULATED_WINDOW = 0.008
MEASURED_WINDOW = 0.15
# The share of the torque limit by which online learning may change a real arm's torque.
DRIFT_SHARE = 0.2

_LONGEST_SPAN = 5  # windows; one that has lasted longer holds a gap in the states
_FULL_SPAN = 0.99  # of a window, so that rounding does not make it a state longer

_OUTLIER_INNOVATION = 4.0  # standard deviations, which noise alone all but never reaches
_MIN_SPEED = 0.05  # rad/s; a slower joint's torque is mostly stiction
_MIN_TRAVEL = 0.3  # rad, of the joint that moves most: further than a contact follows the arm
_MAX_HELD_SAMPLES = 8  # 1.2 s of a real arm's motion


class Sampler:
    """Averages q, qd, qdd and the torque over windows, which gives qdd without lag.

    The average weighs the middle most, so that qdd is the least-squares slope of a noisy qd.
    A state's effort is taken to be the torque of the step that led to it.

    Args:
        seconds: The length of a window.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._start = 0
        self._states: list[Array] = []

    def reset(self) -> None:
        """Drop the window that is under way."""
        self._states.clear()

    def add(self, time: int, state: Array) -> Array | None:
        """Take a state.

        Args:
            time: Its time in ns.
            state: (3, joints) of q, qd and effort.

        Returns:
            At the end of a window, its sample (4, joints) of q, qd, qdd and effort; else None.
        """
        span = (time - self._start) / 1e9
        if not self._states or not 0 < span < _LONGEST_SPAN * self._seconds:
            self._begin_window(time, state)
            return None
        self._states.append(state)
        if span < _FULL_SPAN * self._seconds:
            return None

        q, qd, effort = np.array(self._states).transpose(1, 0, 2)
        self._begin_window(time, state)
        steps = np.arange(1, len(q))
        weights = steps * steps[::-1]  # a parabola, with which the mean of qdd is that slope
        qdd = (qd[1:] - qd[:-1]) * (len(steps) / span)
        return weights / weights.sum() @ np.array([q[:-1], qd[:-1], qdd, effort[1:]])

    def _begin_window(self, time: int, state: Array) -> None:
        self._start = time
        self._states = [state]


class ContactFilter:
    """Keeps a real arm from learning what it touches.

    A payload and a contact both make outliers, but only the payload travels with the arm. So
    outliers are held back until they have lasted over some way. A still arm teaches nothing.
    """

    def __init__(self) -> None:
        self._held: deque[Array] = deque(maxlen=_MAX_HELD_SAMPLES)
        self._first_outlier_at: Array | None = None  # its pose
        self._is_lasting = False

    def reset(self) -> None:
        """Drop the samples that are held back."""
        self._held.clear()
        self._first_outlier_at = None
        self._is_lasting = False

    def admit(self, sample: Array, innovation: float, only_expected: bool = False) -> list[Array]:
        """The samples that may be learned now.

        Args:
            sample: (4, joints) of q, qd, qdd and the measured torque.
            innovation: The model's error at it, in standard deviations.
            only_expected: Admit no outlier, however long they last.
        """
        q, qd = sample[0], sample[1]
        is_moving = np.abs(qd).max() > _MIN_SPEED
        if not is_moving or innovation < _OUTLIER_INNOVATION:
            self.reset()
            return [sample] if is_moving else []
        if only_expected:
            return []

        if self._first_outlier_at is None:
            self._first_outlier_at = q
        if np.abs(q - self._first_outlier_at).max() > _MIN_TRAVEL:
            self._is_lasting = True
        self._held.append(sample)
        if not self._is_lasting:
            return []
        # The newest waits for the next: it may hold the moment at which the arm struck something.
        return [self._held.popleft() for _ in range(len(self._held) - 1)]
