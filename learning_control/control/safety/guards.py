"""What stands between a control law and a real arm: limits on its state and on each command."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from learning_control.arrays import Array
from learning_control.plants.limits import JointLimits

# A plan may touch a limit, and the arm follows it with some error and is measured with noise.
POSITION_MARGIN = 0.02  # rad
_SPEED_SHARE, _SPEED_MARGIN = 1.1, 0.05  # of the limit; rad/s
# Friction changes sign within a tick, so a brief cut in the command is no breach.
_SATURATION_SECONDS = 0.02
_ENCODER_SLACK = 0.01  # rad
_SUSPECT_LEAP = 2.0  # rad/s from one state to the next: no drive is that strong
_LEAST_BORNE_OUT = 0.1  # of the way that a reported speed should have covered
_STATES_TO_JUDGE_RATE = 10


class Envelope:
    """Where the arm may be, how fast, and how far (joints,) in rad from its reference."""

    def __init__(self, names: Sequence[str], limits: JointLimits, error_limit: Array) -> None:
        columns = limits.lower, limits.upper, limits.velocity, error_limit
        self._joints = list(zip(names, *(column.tolist() for column in columns), strict=True))

    def breach(self, position: Array, velocity: Array, desired: Array) -> str:
        """The first limit that is broken, in words; "" if none is."""
        measured = zip(position.tolist(), velocity.tolist(), desired.tolist(), strict=True)
        for (name, lower, upper, speed, error), (q, qd, wanted) in zip(
            self._joints, measured, strict=True
        ):
            if not lower - POSITION_MARGIN <= q <= upper + POSITION_MARGIN:
                return _outside("position", name, q, lower, upper)
            if abs(qd) > top_speed(speed):
                return _outside("velocity", name, qd, -speed, speed)
            if not abs(wanted - q) <= error:
                return _outside("tracking error", name, wanted - q, -error, error)
        return ""


def top_speed(limit: float) -> float:
    """The measured speed in rad/s above which a joint has broken its speed `limit`."""
    return _SPEED_SHARE * limit + _SPEED_MARGIN


def _outside(quantity: str, joint: str, value: float, low: float, high: float) -> str:
    return f"{quantity} of {joint} is {value:.3g}, outside {low:.3g} to {high:.3g}"


class StateMonitor:
    """Keeps the newest measured state, and judges whether the states can be trusted.

    Attributes:
        state: (3, joints) of position, velocity and effort; None before the first.
        time: When that state came, in s.
    """

    def __init__(self, names: Sequence[str], speed_limit: Array, timeout: float) -> None:
        self._names, self._speed_limit, self._timeout = names, speed_limit.tolist(), timeout
        self.state: Array | None = None
        self.time = -math.inf
        self._arrivals: deque[float] = deque(maxlen=5 * _STATES_TO_JUDGE_RATE)

    def observe(self, time: float, state: Array) -> str:
        """Take a state. Return the name of a joint that cannot have moved so far, or ""."""
        before, interval = self.state, abs(time - self.time)
        self.state, self.time = state, time
        if interval > 10 * self._timeout:  # a driver that was off is not a slow one
            self._arrivals.clear()
        self._arrivals.append(time)
        if before is None:
            return ""
        # States arrive in bursts, so they may have been measured further apart than this.
        seconds = max(interval, self._timeout / 5)
        steps = (state[0] - before[0]).tolist()
        for name, step, speed in zip(self._names, steps, self._speed_limit, strict=True):
            if abs(step) > 2 * speed * seconds + _ENCODER_SLACK:
                measured = max(np.abs(state[1]).max(), np.abs(before[1]).max())
                if abs(step) > 2 * measured * seconds:  # not merely an arm that is too fast
                    return name
        return ""

    def false_velocity(self, time: float, state: Array) -> str:
        """In words, a speed in `state` that has leapt while the position has not moved so.

        Damping such a reading would throw the arm, so the state must not be observed.
        """
        before, interval = self.state, abs(time - self.time)
        for j, (qd, limit) in enumerate(zip(state[1].tolist(), self._speed_limit, strict=True)):
            leap = min(limit, _SUSPECT_LEAP)
            if abs(qd) > leap and before is not None and abs(qd - before[1, j]) > leap:
                travelled = (state[0, j] - before[0, j]) / qd
                if travelled <= _LEAST_BORNE_OUT * max(interval, self._timeout / 5):
                    name = self._names[j]
                    return f"velocity of {name} is {qd:.3g}, which its position does not bear out"
        return ""

    def fresh(self, now: float) -> Array | None:
        """The newest state, unless it is stale."""
        return self.state if abs(now - self.time) <= self._timeout else None

    def too_slow(self, longest_interval: float) -> str:
        """Why the states come too seldom, if `longest_interval` s will do; "" if they do not."""
        arrivals = self._arrivals
        if len(arrivals) < _STATES_TO_JUDGE_RATE:
            return "too few states have come yet to know their rate"
        interval = (arrivals[-1] - arrivals[0]) / (len(arrivals) - 1)
        longest = min(longest_interval, self._timeout / 2)
        if interval <= longest:
            return ""
        needed = 10 * math.ceil(0.1 / longest)  # 1 / longest, rounded up to tens
        or_else = ", or a longer timeout" if interval <= longest_interval else ""
        return (
            f"states come at {1 / interval:.0f} Hz, and feedback needs a rate of "
            f"{needed} Hz or more; give the driver's fast state_topic{or_else}"
        )


class CommandLimiter:
    """Bounds each command by `torque` in N m and its change by `rate` in N m/s, both (joints,).

    Attributes:
        command: The last one that it gave.
        breach: In words, a joint that has been cut for 20 ms on end; otherwise "".
    """

    def __init__(self, names: Sequence[str], torque: Array, rate: Array) -> None:
        self._joints = list(zip(names, torque.tolist(), rate.tolist(), strict=True))
        self.command: Array | None = None
        self.breach = ""
        self._cut_for = [0.0] * len(names)

    def limit(self, wanted: Array, dt: float) -> Array:
        """The command to send `dt` seconds after the last. `wanted` must be finite."""
        commands, self.breach = wanted.tolist(), ""
        previous = commands[:] if self.command is None else self.command.tolist()
        for j, (name, torque, rate) in enumerate(self._joints):
            asked, step = commands[j], rate * dt
            if abs(asked) <= torque and abs(asked - previous[j]) <= step:
                self._cut_for[j] = 0.0
                continue
            reachable = min(max(asked, previous[j] - step), previous[j] + step)
            commands[j] = min(max(reachable, -torque), torque)
            self._cut_for[j] += dt
            if self._cut_for[j] > _SATURATION_SECONDS:
                what = "torque" if abs(asked) > torque else "torque rate"
                self.breach = f"{what} of {name} is over its limit"
        self.command = np.array(commands)
        return self.command

    def forget_cuts(self) -> None:
        self._cut_for = [0.0] * len(self._joints)
