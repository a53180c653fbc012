"""The delay between a log's effort and its motion: effort(t) = model(state(t + delay)).

It is positive where the effort is a command that takes time to act, and negative where a driver
filters the effort more than the motion.
"""

import numpy as np

from learning_control.dynamics.candidate import Candidate
from learning_control.dynamics.rows import Selection

LONGEST_DELAY = 0.1  # s
_HALF_SPAN = 0.01  # s, of the differences; a shorter one would see only the jumps of friction
_STEPS = 4
_SIGNIFICANT = 3.0  # standard deviations


def with_delay_fitted(start: Candidate, selection: Selection) -> tuple[Candidate, float]:
    """`start` with the delay, if the log shows one, and the delay's deviation in s.

    The delay is the one at which the errors are uncorrelated with the model's rate of change. The
    logged effort's own rate would serve less well, since its noise drags the estimate to zero.
    """
    if not selection.is_timed:
        return start, LONGEST_DELAY
    before, after = selection.later(-_HALF_SPAN), selection.later(_HALF_SPAN)
    rate = (start.torque_at(after.states) - start.torque_at(before.states)) / (2 * _HALF_SPAN)
    instrument = start.unexplained(rate[..., None])[..., 0] * start.weights
    logged_rate = (after.torque - before.torque) / (2 * _HALF_SPAN)
    information, slope = np.vdot(instrument, rate), np.vdot(instrument, logged_rate)
    if min(information, slope) < LONGEST_DELAY**-2:
        return start, LONGEST_DELAY

    delay, torque = 0.0, start.rows.torque
    expected = start.features @ start.fit.prior.mean
    for _ in range(_STEPS):
        delay += np.vdot(instrument, torque - expected) / slope
        delay = float(np.clip(delay, -LONGEST_DELAY, LONGEST_DELAY))
        torque = selection.later(-delay).torque
    deviation = float(np.sqrt(information) / slope)
    if abs(delay) < _SIGNIFICANT * deviation:
        return start, deviation
    rival = start.with_delay(delay, torque)
    return (rival if rival.error_ratio(start) < 1.0 else start), deviation
