"""The delay between a log's effort and its motion: effort(t) = model(state(t + delay)).

It is positive where the effort is a command that takes time to act, and negative where a driver
filters the effort more than the motion.
"""

import numpy as np

from learning_control.dynamics.dataset import RowSelection
from learning_control.dynamics.identification.candidate import Candidate

LONGEST_DELAY = 0.1  # s, either way; an arm with more could hardly be controlled
_HALF_SPAN = 0.01  # s, of the differences; a shorter one would see only the jumps of friction
_NEWTON_STEPS = 4  # the problem is nearly linear
_SIGNIFICANT = 3.0  # standard deviations
# A delayed effort still changes as fast as the model says. If it shows less than this share of that
# rate, the joints mostly stuck or the rate is noise, and the log cannot determine a delay.
_LEAST_SHOWN_RATE = 0.7


def with_delay_fitted(start: Candidate, selection: RowSelection) -> tuple[Candidate, float]:
    """Fit the delay, as the one at which the errors are uncorrelated with the model's rate.

    That is an instrumental-variable estimate. The logged effort's own rate would serve less well,
    since its noise drags the estimate to zero. Friction is left out of the model's rate: a joint
    that sticks at each reversal looks like a delay of tens of milliseconds.

    Args:
        start: Without a delay.
        selection: That of its rows.

    Returns:
        `start`, with the delay if the log determines one; and the delay's deviation in s, which is
        `LONGEST_DELAY` if the log says nothing of it.
    """
    if not selection.is_timed:
        return start, LONGEST_DELAY
    before = selection.later(-_HALF_SPAN)
    after = selection.later(_HALF_SPAN)
    change = start.frictionless_torque(after.states) - start.frictionless_torque(before.states)
    rate = change / (2 * _HALF_SPAN)
    logged_rate = (after.torque - before.torque) / (2 * _HALF_SPAN)
    instrument = start.unexplained(rate[..., None])[..., 0] * start.weights
    information = np.vdot(instrument, rate)
    slope = np.vdot(instrument, logged_rate)
    if information < LONGEST_DELAY**-2 or slope < _LEAST_SHOWN_RATE * information:
        return start, LONGEST_DELAY

    delay = 0.0
    torque = start.rows.torque
    prior_torque = start.features @ start.fit.prior.mean
    for _ in range(_NEWTON_STEPS):
        delay += np.vdot(instrument, torque - prior_torque) / slope
        delay = float(np.clip(delay, -LONGEST_DELAY, LONGEST_DELAY))
        torque = selection.later(-delay).torque
    deviation = float(np.sqrt(information) / slope)
    if abs(delay) < _SIGNIFICANT * deviation:
        return start, deviation
    return start.or_better(start.with_delay(delay, torque), needed_ratio=1.0), deviation
