"""Iterative learning: removing the error that repeats when a motion does (Arimoto et al. 1984).

The correction δ is added to the reference of a feedback loop: a servo's own, or PD on torques.
Either follows it as a damped spring with a delay, G. After a trial with the error e,

    δ ← clip(Q (δ + step conj(G) / (|G|² + λ) e))

where Q is a low-pass filter without lag. G is not known beforehand, and is fitted to what the
changes of δ did. No result rests on that fit, though: a correction is kept only if its trial was
better than the best before it, so the error cannot grow from trial to trial.
"""

import math
from enum import Enum
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array, finite
from learning_control.errors import InputError

_BANDWIDTH = 12.0  # Hz, of Q; an arm follows nothing quicker, and its structure may ring there
_FILTER_POWER = 8  # Q is a fourth-order Butterworth filter, run forward and backward
_REGULARISATION = 0.04  # λ, which keeps the inverse of G below a gain of 2.5
_PADDING_SECONDS = 2.0  # for the response to die away, since the transform is periodic

# Each joint's step. It starts well below 1, since G is then only a guess. It grows after a trial
# that was better and shrinks faster after one that was not.
_FIRST_STEP = 0.6
_LONGEST_STEP = 0.9
_SHORTEST_STEP = 0.05
_STEP_GROWTH = 1.5
_STEP_SHRINKAGE = 0.5

# The candidates for G span stiff industrial drives to hobby servos on a slow bus.
_LAGS = np.geomspace(0.01, 0.32, 11)  # s
_DAMPING_RATIOS = (0.2, 0.35, 0.6, 1.2)
_DELAYS = (0.005, 0.03, 0.07, 0.12)  # s
_FIRST_GUESS = (0.06, 0.7, 0.005)
_CANDIDATES = np.array([_FIRST_GUESS, *product(_LAGS, _DAMPING_RATIOS, _DELAYS)])

# Two trials with the same correction agree if they differ by less than this share of the error.
_AGREEMENT = 0.5
_DISTURBED_RATIO = 2.0  # of a trial's peak error to the best trial's, from which it is reported
_HARMFUL_TRIALS = 2  # in a row, since a single one may have been a push


class TrialOutcome(Enum):
    """What became of one trial."""

    LEARNED = "learned"  # the next trial has a new correction
    KEPT = "kept"  # it was no better, or is not yet confirmed; the next has the best correction
    DISTURBED = "disturbed"  # the same, for a trial that was far worse


class IterativeLearner:
    """Learns the correction of one motion. Add `correction` to the reference, then call `learn`.

    Nothing is learned from an error until a second trial has shown it too, so a push is never
    learned, while a new payload is. After a trial with the error e, the correction δ becomes

        clip(Q (δ + step conj(G) / (|G|² + λ) e))

    where Q is a low-pass filter, and G the response of the feedback loop as fitted so far.

    Args:
        wanted: The motion (samples, joints), in any unit.
        dt: The time between its samples, in s.
        limit: The largest correction, in the same unit: one value, or (joints,).
        correction: One to start from.

    Attributes:
        correction: (samples, joints), for the next trial.
        best: The best correction that has been tried.
        trials: How many it was told of.

    Raises:
        InputError: If an argument is not finite, or has the wrong shape.
    """

    def __init__(
        self, wanted: ArrayLike, dt: float, limit: ArrayLike, correction: Array | None = None
    ) -> None:
        self.wanted = finite(wanted, "wanted")
        self.dt = dt
        self.limit = finite(limit, "limit")
        if self.wanted.ndim != 2 or len(self.wanted) < 2:
            raise InputError(f"wanted must be (samples, joints), not {self.wanted.shape}")
        samples, joints = self.wanted.shape
        if not (0 < dt < math.inf and self.limit.size in (1, joints) and (self.limit > 0).all()):
            raise InputError(f"dt must be above 0, and so must limit: one value, or {joints}")
        start = np.zeros_like(self.wanted)
        if correction is not None:
            start = finite(correction, "correction")
        if start.shape != self.wanted.shape:
            raise InputError(f"correction must be {self.wanted.shape}, not {start.shape}")

        self.best = np.clip(start, -self.limit, self.limit)
        self.correction = self.best
        self.trials = 0
        self._harmful_trials = 0
        self._loop = LoopResponse(samples, joints, dt)
        self._steps = np.full(joints, _FIRST_STEP)
        # The errors of `best`: the one that is trusted, and one that has yet to be seen again.
        self._best_error: Array | None = None
        self._unconfirmed: Array | None = None

    def learn(self, error: ArrayLike) -> TrialOutcome:
        """Take the result of a trial with `correction`, and choose that of the next.

        Args:
            error: The wanted minus the measured position, (samples, joints).

        Returns:
            Whether the next trial has a new correction, or the best so far.
        """
        smooth = self._smoothed(error)
        self.trials += 1
        was_repeat = self.correction is self.best
        is_trusted = self._confirms(smooth) if was_repeat else self._improves(smooth)
        if not is_trusted:
            self.correction = self.best
            best_error = self._best_error
            if best_error is not None and _peak(smooth) > _DISTURBED_RATIO * _peak(best_error):
                return TrialOutcome.DISTURBED
            return TrialOutcome.KEPT

        self.best = self.correction
        self._best_error = smooth
        self._unconfirmed = None
        self._harmful_trials = 0
        change = self._steps * self._loop.inverse(self._loop.without_start(smooth))
        self.correction = np.clip(self._loop.smoothed(self.best + change), -self.limit, self.limit)
        return TrialOutcome.LEARNED

    def check(self, error: ArrayLike) -> None:
        """Take the `error` (samples, joints) of a trial with `best`, for `is_outdated` to judge."""
        smooth = self._smoothed(error)
        uncorrected = smooth + self._loop.response(self.best)
        if _norm(uncorrected) < _norm(smooth):
            self._harmful_trials += 1
        else:
            self._harmful_trials = 0

    @property
    def is_outdated(self) -> bool:
        """Whether the last two trials that were checked would have been better uncorrected."""
        return self._harmful_trials >= _HARMFUL_TRIALS

    def _smoothed(self, error: ArrayLike) -> Array:
        measured = finite(error, "the error")
        if measured.shape != self.wanted.shape:
            raise InputError(f"the error must be {self.wanted.shape}, not {measured.shape}")
        return self._loop.smoothed(measured)

    def _confirms(self, error: Array) -> bool:
        """Whether an earlier trial of the best correction had this `error` too."""
        earlier = [one for one in (self._best_error, self._unconfirmed) if one is not None]
        self._unconfirmed = error
        return any(
            _norm(error - one) <= _AGREEMENT * _norm(one) and _peak(error - one) <= _peak(one)
            for one in earlier
        )

    def _improves(self, error: Array) -> bool:
        """Whether a new correction left less `error`, and for a reason that it can explain.

        The steps and the fit of G are updated from what it did.
        """
        assert self._best_error is not None
        change = self.correction - self.best
        effect = self._loop.without_start(self._best_error - error)
        unexplained = effect - self._loop.response(change)
        if _peak(unexplained) > _peak(self._best_error):
            self._steps = np.maximum(_STEP_SHRINKAGE * self._steps, _SHORTEST_STEP)
            return False
        self._loop.observe(change, effect)
        is_better = np.sum(error**2, axis=0) < np.sum(self._best_error**2, axis=0)
        factors = np.where(is_better, _STEP_GROWTH, _STEP_SHRINKAGE)
        self._steps = np.clip(factors * self._steps, _SHORTEST_STEP, _LONGEST_STEP)
        return _norm(error) < _norm(self._best_error)


class LoopResponse:
    """G of each joint, and the filters that go with it. Signals are (samples, joints).

    Each joint has the candidate that best explains all the changes that it has observed.

    Args:
        samples: The length of the signals.
        joints: Their width.
        dt: The time between their samples, in s.
    """

    def __init__(self, samples: int, joints: int, dt: float) -> None:
        from scipy.fft import next_fast_len

        self._samples = samples
        self._length = next_fast_len(samples + 2 * math.ceil(_PADDING_SECONDS / dt), real=True)
        hertz = np.fft.rfftfreq(self._length, dt)
        self._frequencies = hertz[hertz < 2 * _BANDWIDTH]  # beyond which Q passes nothing
        self._filter = 1 / (1 + (self._frequencies[:, None] / _BANDWIDTH) ** _FILTER_POWER)
        self._chosen = np.zeros(joints, dtype=int)
        self._costs = np.zeros((len(_CANDIDATES), joints))

    def smoothed(self, signal: Array) -> Array:
        """The `signal` through Q."""
        return self._filtered(signal, self._filter, signal[0])

    def response(self, change: Array) -> Array:
        """How the position answers a `change` of the correction."""
        return self._filtered(change, self._frequency_response(self._chosen))

    def without_start(self, error: Array) -> Array:
        """`error` less what is left of its first value, which the motion before it caused.

        No correction can undo that, and one that tried would overshoot once it has gone.
        """
        first = np.broadcast_to(error[0], error.shape)
        return error - first + self.response(first)

    def inverse(self, error: Array) -> Array:
        """The change of the correction that would remove `error`."""
        gains = self._frequency_response(self._chosen)
        return self._filtered(error, gains.conj() / (np.abs(gains) ** 2 + _REGULARISATION))

    def observe(self, change: Array, effect: Array) -> None:
        """A `change` of the correction has moved the position by `effect`."""
        cause = self._spectrum(change)
        result = self._spectrum(effect)
        gains = self._frequency_response(np.arange(len(_CANDIDATES))).T
        # |result - G cause|², without the term that is the same for each candidate.
        self._costs += np.abs(gains) ** 2 @ np.abs(cause) ** 2
        self._costs -= 2 * (gains @ (cause * result.conj())).real
        self._chosen = self._costs.argmin(axis=0)

    def _frequency_response(self, candidates: Array) -> Array:
        """(frequencies, candidates): G = exp(-delay s) / (1 + lag s + (lag s / 2 ζ)²)."""
        s = 2j * np.pi * self._frequencies[:, None]
        lag, damping, delay = _CANDIDATES[candidates].T
        return np.exp(-delay * s) / (1 + lag * s + (lag * s / (2 * damping)) ** 2)

    def _spectrum(self, signal: Array, before: Array | float = 0.0) -> Array:
        """Of a signal that was `before` until the motion, and stays at its last value after it."""
        padded = np.empty((self._length, signal.shape[1]))
        middle = (self._samples + self._length) // 2
        padded[: self._samples] = signal
        padded[self._samples : middle] = signal[-1]
        padded[middle:] = before  # the transform is periodic, so this leads up to the start
        return np.fft.rfft(padded, axis=0)[: len(self._frequencies)]

    def _filtered(self, signal: Array, gains: Array, before: Array | float = 0.0) -> Array:
        spectrum = gains * self._spectrum(signal, before)
        return np.fft.irfft(spectrum, self._length, axis=0)[: self._samples]


def _peak(signal: Array) -> float:
    return float(np.abs(signal).max())


def _norm(signal: Array) -> float:
    return float(np.linalg.norm(signal))
