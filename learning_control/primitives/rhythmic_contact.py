"""A rhythm that keeps pressing on a surface, as in wiping a table.

    y = cycle(phase) + normal (F(phase) + feedback),    feedback' = gain (force - wanted)

This is the term of `coupling` with a cycle in place of a trial, and integrated once, so that it
holds at any pace. After each cycle, F takes over what the feedback did, and gains what would have
removed the error that was left. So it learns how the surface differs from the one that was taught.
"""

import numpy as np

from learning_control.arrays import Array
from learning_control.primitives.arguments import MIN_BASES
from learning_control.primitives.basis import DEFAULT_BASES, periodic_path
from learning_control.primitives.coupling import CouplingLearner
from learning_control.primitives.periodicity import mean_cycle
from learning_control.primitives.rhythmic import RhythmicDMP
from learning_control.primitives.trials import FORCE_BANDWIDTH

# Of each of the force's two first-order stages. With one, a Panda bounces on a hard table.
_FILTER_TIME = 0.06  # s
_LEAD = 0.15  # s from a change of F until the filtered force shows it

_LEARNING_RATE = 0.7  # below 1, so that the noise of one cycle is averaged with the next
# The lead is too rough for quick changes of F, which would therefore grow from cycle to cycle.
_BASIS_SECONDS = 0.2  # for each of its basis functions
_SMOOTHING_TIME = 0.07  # s, the σ of the Gaussian that smooths it after each cycle

_TOLERATED_ERROR = 0.5  # of the wanted force. The phase slows from here, and stops at twice this
_SPEEDING_UP = 2.0  # s from rest to the full pace
_TOUCH = 0.25  # of the wanted force
_LONGEST_LOSS = 2.0  # s without a touch, in which it sinks by 2 cm at the default speed


class RhythmicContact:
    """Repeats a cycle from where a trial has landed, and holds the contact's force.

    Args:
        rhythm: In the coordinates of the `learner`'s primitive. Its centre does not matter.
        learner: That of the trial.
        position: (joints,), the reference as the trial left it. The cycle begins there.
        compliance: Of the robot on the surface in m/N, as the trial found it.

    Attributes:
        cycles: How many have been finished.
        force_error: In the last of them, RMS in N, as measured and filtered.
    """

    def __init__(
        self, rhythm: RhythmicDMP, learner: CouplingLearner, position: Array, compliance: float
    ) -> None:
        self.cycles = 0
        self.force_error = 0.0
        self._period = rhythm.period
        self._normal = learner.normal
        self._wanted = learner.contact.force
        self._top_speed = learner.approach_speed
        self._compliance = compliance
        self._cycle = periodic_path(rhythm.weights[0], self._period)
        self._shift = position - self._cycle.position(0.0)

        bases = np.clip(round(self._period / _BASIS_SECONDS), MIN_BASES, DEFAULT_BASES)
        self._weights = np.zeros((bases, 1))  # of F, in m
        self._term = periodic_path(self._weights, self._period)
        self._feedback = 0.0  # m
        self._force = self._wanted  # N, after the filter's first stage
        self._error = 0.0  # N more than is wanted, after its second
        self._time = 0.0  # s within the cycle
        self._rate = 0.0  # at which that time passes
        self._untouched_for = 0.0  # s
        self._rows: list[tuple[float, float, float]] = []  # of this cycle: time, feedback, error

    @property
    def is_lost(self) -> bool:
        """Whether the surface is gone, as past the edge of a table."""
        return self._untouched_for > _LONGEST_LOSS

    def step(self, dt: float, force: float) -> Array:
        """Advance by `dt` s, at the surface's `force` along its normal in N.

        Returns:
            The reference (3, joints) of position, velocity and acceleration.
        """
        self._filter(dt, force)
        speed = FORCE_BANDWIDTH * self._compliance * self._error
        speed = min(max(speed, -self._top_speed), self._top_speed)
        self._feedback += speed * dt
        self._advance_phase(dt)

        state = self._cycle.at(self._time) + self._term.at(self._time) * self._normal
        state[1] *= self._rate
        state[2] *= self._rate**2
        state[0] += self._shift + self._feedback * self._normal
        state[1] += speed * self._normal
        return state

    def _filter(self, dt: float, force: float) -> None:
        share = min(dt / _FILTER_TIME, 1.0)
        self._force += share * (force - self._force)
        self._error += share * (self._force - self._wanted - self._error)
        is_touching = self._force > _TOUCH * self._wanted
        self._untouched_for = 0.0 if is_touching else self._untouched_for + dt

    def _advance_phase(self, dt: float) -> None:
        """The phase waits for the feedback where the surface is far from what was learned."""
        allowed_rate = max(2 - abs(self._error) / (_TOLERATED_ERROR * self._wanted), 0.0)
        self._rate = min(self._rate + dt / _SPEEDING_UP, allowed_rate, 1.0)
        self._time += self._rate * dt
        if self._rate:  # or else a long wait would outweigh the rest of the cycle
            self._rows.append((self._time - self._rate * _LEAD, self._feedback, self._error))
        if self._time >= self._period:
            self._time -= self._period
            self._learn()

    def _learn(self) -> None:
        time, feedback, error = np.array(self._rows).T
        self._rows = []
        self.cycles += 1
        self.force_error = float(np.sqrt(np.mean(error**2)))

        missing = feedback + self._compliance * error
        change, _ = mean_cycle(missing[:, None], time / self._period, len(self._weights))
        self._weights = _smoothed(self._weights + _LEARNING_RATE * change, self._period)
        before = self._term.position(self._time)
        self._term = periodic_path(self._weights, self._period)
        self._feedback -= (self._term.position(self._time) - before).item()  # so there is no jump


def _smoothed(weights: Array, period: float) -> Array:
    """The `weights` (bases, 1) of a cycle of `period` s, through a low-pass filter without lag."""
    frequency = 2 * np.pi * np.fft.rfftfreq(len(weights), period / len(weights))
    gain = np.exp(-((_SMOOTHING_TIME * frequency) ** 2) / 2)
    return np.fft.irfft(gain[:, None] * np.fft.rfft(weights, axis=0), len(weights), axis=0)
