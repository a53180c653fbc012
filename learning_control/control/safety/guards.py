"""What stands between a control law and a real arm: limits on its state and on each command.

These run in every tick. They loop over plain floats, which for a few joints is quicker than NumPy.
"""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from learning_control.arrays import Array
from learning_control.plants.limits import JointLimits

# A plan may touch a limit, and the arm follows it with some error and is measured with noise.
POSITION_MARGIN = 0.02  # rad
_SPEED_FACTOR = 1.1  # times the limit
_SPEED_MARGIN = 0.05  # rad/s
# Friction changes sign within a tick, so a brief saturation of the command is no breach.
_SATURATION_SECONDS = 0.02

# A position has jumped if it is further from the last than this many times the speed allows.
_JUMP_FACTOR = 2
_ENCODER_SLACK = 0.01  # rad, for the step of a coarse encoder
# States arrive in bursts, so two may have been measured this share of the timeout apart, however
# close together they come.
_BURST_SHARE = 1 / 5
_SUSPECT_LEAP = 2.0  # rad/s from one state to the next: no drive is that strong
_MIN_TRAVEL_SHARE = 0.1  # of the way that such a speed should have covered, if it is true

# The states' rate is judged from the last fifty, and not before there are ten.
_MIN_ARRIVALS = 10
_KEPT_ARRIVALS = 50
_DRIVER_OFF_TIMEOUTS = 10  # a driver that was silent for this many was off, and is not a slow one


class Envelope:
    """Where the arm may be, how fast it may go, and how far it may stray from its reference.

    Args:
        names: The joints.
        limits: Those of position and speed.
        error_limit: The largest tracking error, (joints,) in rad.
    """

    def __init__(self, names: Sequence[str], limits: JointLimits, error_limit: Array) -> None:
        columns = limits.lower, limits.upper, limits.velocity, error_limit
        self._joints = list(zip(names, *(column.tolist() for column in columns), strict=True))

    def breach(self, position: Array, velocity: Array, desired: Array) -> str:
        """The first limit that is broken, in words; "" if none is.

        Args:
            position: As measured, (joints,) in rad.
            velocity: As measured, (joints,) in rad/s.
            desired: The reference's position, (joints,) in rad.
        """
        rows = zip(
            self._joints, position.tolist(), velocity.tolist(), desired.tolist(), strict=True
        )
        for bounds, q, qd, wanted in rows:
            name, lower, upper, speed_limit, error_limit = bounds
            if not lower - POSITION_MARGIN <= q <= upper + POSITION_MARGIN:
                return _outside("position", name, q, lower, upper)
            if abs(qd) > top_speed(speed_limit):
                return _outside("velocity", name, qd, -speed_limit, speed_limit)
            if not abs(wanted - q) <= error_limit:  # as it also is for a NaN
                return _outside("tracking error", name, wanted - q, -error_limit, error_limit)
        return ""


def top_speed(limit: float) -> float:
    """The measured speed in rad/s above which a joint has broken its speed `limit`."""
    return _SPEED_FACTOR * limit + _SPEED_MARGIN


def _outside(quantity: str, joint: str, value: float, low: float, high: float) -> str:
    return f"{quantity} of {joint} is {value:.3g}, outside {low:.3g} to {high:.3g}"


class StateMonitor:
    """Keeps the newest measured state, and judges whether the states can be trusted.

    Args:
        names: The joints.
        speed_limit: (joints,) in rad/s.
        timeout: The age in s at which a state is stale.

    Attributes:
        state: (3, joints) of position, velocity and effort; None before the first.
        time: When that state came, in s.
    """

    def __init__(self, names: Sequence[str], speed_limit: Array, timeout: float) -> None:
        self.state: Array | None = None
        self.time = -math.inf
        self._names = names
        self._speed_limit = speed_limit.tolist()
        self._timeout = timeout
        self._shortest_interval = _BURST_SHARE * timeout
        self._arrivals: deque[float] = deque(maxlen=_KEPT_ARRIVALS)

    def observe(self, time: float, state: Array) -> str:
        """Take a state. Return the name of a joint that cannot have moved so far, or ""."""
        before = self.state
        interval = abs(time - self.time)
        self.state = state
        self.time = time
        if interval > _DRIVER_OFF_TIMEOUTS * self._timeout:
            self._arrivals.clear()
        self._arrivals.append(time)
        if before is None:
            return ""

        seconds = _JUMP_FACTOR * max(interval, self._shortest_interval)
        steps = (state[0] - before[0]).tolist()
        for name, step, limit in zip(self._names, steps, self._speed_limit, strict=True):
            if abs(step) > limit * seconds + _ENCODER_SLACK:
                measured_speed = max(np.abs(state[1]).max(), np.abs(before[1]).max())
                if abs(step) > measured_speed * seconds:  # not merely an arm that is too fast
                    return name
        return ""

    def false_velocity(self, time: float, state: Array) -> str:
        """In words, a speed in `state` that has leapt while the position has not moved so.

        Damping such a reading would throw the arm, so the state must not be observed.
        """
        before = self.state
        if before is None:
            return ""
        for j, (qd, limit) in enumerate(zip(state[1].tolist(), self._speed_limit, strict=True)):
            leap = min(limit, _SUSPECT_LEAP)
            if abs(qd) > leap and abs(qd - before[1, j]) > leap:
                seconds = max(abs(time - self.time), self._shortest_interval)
                seconds_travelled = (state[0, j] - before[0, j]) / qd
                if seconds_travelled <= _MIN_TRAVEL_SHARE * seconds:
                    name = self._names[j]
                    return f"velocity of {name} is {qd:.3g}, which its position does not bear out"
        return ""

    def fresh(self, now: float) -> Array | None:
        """The newest state, unless it is stale."""
        return self.state if abs(now - self.time) <= self._timeout else None

    def too_slow(self, longest_interval: float) -> str:
        """Why the states come too seldom; "" if they do not.

        Args:
            longest_interval: The time in s between states that feedback can still work with. They
                must also come twice in a timeout, so that one may be lost.
        """
        arrivals = self._arrivals
        if len(arrivals) < _MIN_ARRIVALS:
            return "too few states have come yet to know their rate"
        interval = (arrivals[-1] - arrivals[0]) / (len(arrivals) - 1)
        allowed = min(longest_interval, self._timeout / 2)
        if interval <= allowed:
            return ""
        needed_rate = 10 * math.ceil(0.1 / allowed)  # 1 / allowed, rounded up to tens
        or_else = ", or a longer timeout" if interval <= longest_interval else ""
        return (
            f"states come at {1 / interval:.0f} Hz, and feedback needs a rate of "
            f"{needed_rate} Hz or more; give the driver's fast state_topic{or_else}"
        )


class CommandLimiter:
    """Saturates each command, and limits how fast it changes.

    Args:
        names: The joints.
        torque: The largest command, (joints,) in N m.
        rate: Its fastest change, (joints,) in N m/s.

    Attributes:
        command: The last one that it gave.
        breach: In words, a joint that has been saturated for 20 ms on end; otherwise "".
    """

    def __init__(self, names: Sequence[str], torque: Array, rate: Array) -> None:
        self.command: Array | None = None
        self.breach = ""
        self._joints = list(zip(names, torque.tolist(), rate.tolist(), strict=True))
        self._saturated_for = [0.0] * len(names)

    def limit(self, wanted: Array, dt: float) -> Array:
        """The command to send `dt` s after the last, for a finite `wanted` (joints,) in N m."""
        self.breach = ""
        commands = wanted.tolist()
        previous = commands.copy() if self.command is None else self.command.tolist()
        for j, (name, torque, rate) in enumerate(self._joints):
            asked = commands[j]
            step = rate * dt
            if abs(asked) <= torque and abs(asked - previous[j]) <= step:
                self._saturated_for[j] = 0.0
                continue
            reachable = min(max(asked, previous[j] - step), previous[j] + step)
            commands[j] = min(max(reachable, -torque), torque)
            self._saturated_for[j] += dt
            if self._saturated_for[j] > _SATURATION_SECONDS:
                what = "torque" if abs(asked) > torque else "torque rate"
                self.breach = f"{what} of {name} is over its limit"
        self.command = np.array(commands)
        return self.command

    def reset_saturation(self, steady: Array) -> None:
        """Count each joint's time in saturation anew, because another law takes over.

        The last law may have been braking hard, and taking that back is no fault of the next. So
        the time to ramp from the last command to the `steady` torque (joints,) is not counted.
        """
        steps = np.zeros(len(steady)) if self.command is None else np.abs(self.command - steady)
        self._saturated_for = [
            -step / rate for step, (_, _, rate) in zip(steps.tolist(), self._joints, strict=True)
        ]
