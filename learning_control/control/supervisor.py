"""The state machine that decides what a real arm is sent. It knows neither ROS nor a clock.

The controller and its watchdog each own one. All times are in seconds, on the caller's clock.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from learning_control.arrays import Array
from learning_control.control.guards import CommandLimiter, Envelope, StateMonitor
from learning_control.control.hold import Gains, Hold, firm_gains, holding_gains
from learning_control.control.laws import PD, ControlLaw, Setpoint
from learning_control.control.oscillation import LEAST_SPEED
from learning_control.control.support import LoadEstimate, Support
from learning_control.plants.limits import JointLimits

_LOAD_PERIOD = 0.01  # s between updates of the load's filter, which is far slower
_FADE_SECONDS = 0.3  # of motion, in which a hold's load gives way to feedback again


class State(Enum):
    DISABLED = auto()  # nothing is sent
    TRACKING = auto()  # the control law follows the reference
    HOLDING = auto()  # the safe output keeps the arm where it stopped
    BLIND = auto()  # there is no fresh state, so a constant torque carries the arm
    LEAVING = auto()  # the same for good, since a driver keeps the last command


class Event(Enum):
    ENABLE = auto()
    STOP = auto()
    FAULT = auto()
    STATES_LOST = auto()
    STATES_BACK = auto()
    TAKE_OVER = auto()
    HAND_BACK = auto()
    SHUT_DOWN = auto()


# An event that is not listed for a state changes nothing.
TRANSITIONS = {
    (State.DISABLED, Event.ENABLE): State.TRACKING,
    (State.DISABLED, Event.TAKE_OVER): State.HOLDING,
    (State.TRACKING, Event.STOP): State.HOLDING,
    (State.TRACKING, Event.FAULT): State.HOLDING,
    (State.HOLDING, Event.ENABLE): State.TRACKING,
    (State.HOLDING, Event.STATES_LOST): State.BLIND,
    (State.HOLDING, Event.HAND_BACK): State.DISABLED,
    (State.HOLDING, Event.SHUT_DOWN): State.LEAVING,
    (State.BLIND, Event.STATES_BACK): State.HOLDING,
    (State.BLIND, Event.HAND_BACK): State.DISABLED,
    (State.BLIND, Event.SHUT_DOWN): State.LEAVING,
}


@dataclass(frozen=True)
class SafetySettings:
    """The bounds within which an arm is run. Arrays are (joints,).

    Attributes:
        limits: Of position, speed and commanded torque. All must be finite.
        torque_rate: The fastest change of a command, in N m/s.
        error_limit: The largest tracking error in rad.
        timeout: The age in s at which a state is stale.
        longest_step: One command differs from the last by at most this many s of `torque_rate`.
    """

    names: Sequence[str]
    limits: JointLimits
    torque_rate: Array
    error_limit: Array
    timeout: float = 0.05
    longest_step: float = 0.001


class Supervisor:
    """Give it each state and support as they come, and call `step` for each tick's command.

    Args:
        settings: The arm's bounds.
        gains: Those of the launch. No hold is stiffer.
        gravity: The URDF's gravity torque (joints,) at a pose, unless the drives carry the arm.
        inertia: The URDF's mass matrix (joints, joints) at a pose, with which a hold damps the arm.

    Attributes:
        state: The present `State`.
        cause: Why it last stopped tracking.
        law: What runs while it tracks.
    """

    def __init__(
        self,
        settings: SafetySettings,
        gains: Gains,
        gravity: Callable[[Array], Array] | None = None,
        inertia: Callable[[Array], Array] | None = None,
    ) -> None:
        self.state, self.cause = State.DISABLED, ""
        self._inertia = inertia
        self._settings, names, limits = settings, settings.names, settings.limits
        self._states = StateMonitor(names, limits.velocity, settings.timeout)
        self._envelope = Envelope(names, limits, settings.error_limit)
        self._limiter = CommandLimiter(names, limits.effort, settings.torque_rate)
        self._support = Support(gravity, limits.effort)
        self._firm_gains = firm_gains(gains, limits.effort)
        self._hold: Hold | None = None
        self._load = LoadEstimate(*np.zeros((2, len(names))))
        # What a hold had added to the support. It stays after an enable, until the arm is moved.
        self._carried: Array | None = None
        self._setpoint: Setpoint | None = None
        self._problem, self._recent_fault = "it has only just started", ""
        self._stepped_at = self._load_updated_at = math.nan
        self.law: ControlLaw
        self.set_gains(gains)

    @property
    def command(self) -> Array | None:
        """The last command that the arm was sent."""
        return self._limiter.command

    @property
    def measured(self) -> Array | None:
        """The newest state (3, joints) of position, velocity and effort."""
        return self._states.state

    @property
    def runaways(self) -> list[str]:
        """The joints that the hold could not stop, and which get no feedback now."""
        return self._hold.runaways(self._settings.names) if self._hold else []

    def set_gains(self, gains: Gains) -> None:
        """Track with PD at these gains. A hold takes them only as far as that is safe."""
        self.law = PD(gains.kp, gains.kd, limit=None)
        self._holding_gains = holding_gains(gains, self._firm_gains, self._settings.limits.effort)
        if self._hold:
            self._hold.lower_gains(self._holding_gains)

    def observe(self, time: float, state: Array) -> None:
        """Take a finite state (3, joints) of position, velocity and effort (zero if unknown)."""
        if problem := self._states.false_velocity(time, state):
            self.fault(problem)
            return
        before = self._states.state
        if (joint := self._states.observe(time, state)) and before is not None:
            self._stop(Event.FAULT, f"position of {joint} jumped", self._load.value, before[0])
            if self._hold and self.state is not State.LEAVING:
                self._hold.ignore_jump(state[0])

    def report_support(self, torque: Array, pose: Array) -> None:
        """Take the part (joints,) of the feedforward that carries the arm's weight at `pose`."""
        # Another model must not move an arm that is already held with the right torque.
        new_model = self._support.update(torque, pose)
        if not new_model.any():
            return
        self._load.shift(new_model)
        if self._hold:
            self._hold.load = self._hold.load - new_model
        elif self._carried is not None:
            self._carried, self._load.value = (
                self._carried - new_model,
                self._load.value - new_model,
            )

    def blocking_reason(self) -> str:
        """Why `enable` would be refused now; "" if it would not."""
        if reason := self._recent_fault or self._problem:
            return reason
        if self.state is State.TRACKING:
            return ""
        return self._states.too_slow() or self._too_heavy()

    def enable(self) -> str:
        """Start tracking. Return the reason if that is refused, and otherwise ""."""
        reason, hold, setpoint = self.blocking_reason(), self._hold, self._setpoint
        if reason or setpoint is None or not self._fire(Event.ENABLE):
            return reason
        self._hold = self._carried = None
        load = np.zeros(len(setpoint.position))
        if hold:
            self._carried, load = hold.steady_torque() - setpoint.feedforward, hold.load
        self._load = LoadEstimate(load, setpoint.position)
        self._limiter.forget_cuts()
        return ""

    def stop(self, cause: str = "stop was called") -> None:
        """Hold the arm with the torque that held it, until the next `enable`."""
        self._stop(Event.STOP, cause, self._load.value)

    def fault(self, cause: str) -> None:
        """The same, for a fault that only the caller can see."""
        self._stop(Event.FAULT, cause, self._load.value)

    def hold_plan(self) -> Array:
        """(3, joints): the load, Kp and Kd with which a watchdog should take over now."""
        if self._hold:
            return np.array([self._hold.load, *self._hold.gains])
        return np.array([self._load.value, *self._holding_gains])

    def take_over(self, command: Array, plan: Array | None = None) -> None:
        """Hold an arm whose controller fell silent after `command`, by its last `hold_plan`."""
        state = self._states.state
        if state is None or self._support.reported is None or not self._fire(Event.TAKE_OVER):
            return
        load, *gains = self.hold_plan() if plan is None else plan
        self._begin_hold(state[0], load, Gains(*gains))
        self._limiter.command = command

    def hand_back(self) -> None:
        """The controller is back, so fall silent."""
        if self._fire(Event.HAND_BACK):
            self._hold = None

    def continue_from(self, command: Array) -> None:
        """Another node has sent `command` since our last, so go on from there."""
        self._limiter.command, state = command, self._states.state
        if self._hold and state is not None and np.abs(state[1]).max() < LEAST_SPEED:
            self._hold.adopt(command, state[0])

    def shut_down(self) -> None:
        """End feedback. The command then settles at the one that is best left for ever."""
        self.stop("shutting down")
        self._fire(Event.SHUT_DOWN)

    def step(self, now: float, setpoint: Setpoint | None = None, problem: str = "") -> Array | None:
        """The command (joints,) in N m for this tick, or None if nothing is to be sent.

        Args:
            now: The tick's time.
            setpoint: The reference and feedforward for the newest state, if they are fresh.
            problem: Anything else that forbids tracking, in words.
        """
        elapsed, self._stepped_at = now - self._stepped_at, now
        dt = min(elapsed, self._settings.longest_step) if elapsed >= 0 else 0.0
        state = self._states.fresh(now)
        self._setpoint, self._recent_fault = setpoint, ""
        self._check(state, setpoint, problem, elapsed)
        if self.state is State.TRACKING and state is not None and setpoint is not None:
            command = self._track(now, state, setpoint, dt)
            if command is not None:
                return command
        if self._hold is None:
            return None
        if state is None:
            self._fire(Event.STATES_LOST)
        elif self._fire(Event.STATES_BACK):
            self._hold.move_to(state[0])
        if self.state is State.HOLDING and state is not None:
            seconds = min(elapsed, self._settings.timeout) if elapsed >= 0 else 0.0
            return self._limiter.limit(self._hold.torque(state, self.command, seconds), dt)
        return self._limiter.limit(self._hold.steady_torque(), dt)

    def _fire(self, event: Event) -> bool:
        """Make the transition for `event`, and say whether there is one."""
        following = TRANSITIONS.get((self.state, event))
        self.state = following or self.state
        return following is not None

    def _check(
        self, state: Array | None, setpoint: Setpoint | None, problem: str, elapsed: float
    ) -> None:
        """Note what forbids tracking now, and stop for it."""
        if abs(elapsed) > self._settings.timeout:
            problem = f"the controller stalled for {elapsed:.2f} s"
        elif state is None:
            problem = problem or "no fresh state"
        elif setpoint is None or self._support.reported is None:
            problem = problem or "no fresh feedforward"
        elif breach := self._envelope.breach(state[0], state[1], setpoint.position):
            self._stop_pressing(breach, setpoint.position - state[0])
            problem = problem or breach
        self._problem = problem
        if problem:
            self.fault(problem)

    def _track(self, now: float, state: Array, setpoint: Setpoint, dt: float) -> Array | None:
        wanted = self.law.command(state[0], state[1], setpoint)
        if self._carried is not None:
            wanted = wanted + self._carried
            if setpoint.velocity.any():
                self._carried = self._carried * (1 - dt / _FADE_SECONDS)
                if np.abs(self._carried).max() < 1e-4:
                    self._carried = None
        if not math.isfinite(sum(wanted.tolist())):
            self.fault("the control law gave no finite torque")
            return None
        command = self._limiter.limit(wanted, dt)
        if self._limiter.breach:
            self._stop_pressing(self._limiter.breach, setpoint.position - state[0])
        elif not 0 <= now - self._load_updated_at < 0.99 * _LOAD_PERIOD:
            assert self._support.reported is not None
            self._load.update(command, setpoint, self._support.reported, _LOAD_PERIOD)
            self._load_updated_at = now
        return command

    def _stop_pressing(self, cause: str, error: Array) -> None:
        """Stop for a fault that a collision may have caused."""
        if self.state is State.TRACKING:
            self._stop(Event.FAULT, cause, self._load.before_contact(error))

    def _stop(self, event: Event, cause: str, load: Array, pose: Array | None = None) -> None:
        # No enable succeeds before the next step, so that the reference is sure to have stopped.
        self._recent_fault = cause
        if self._fire(event):
            assert self._states.state is not None
            pose = self._states.state[0] if pose is None else pose
            self._begin_hold(pose, load, self._holding_gains)
            self.cause, self._carried = cause, None

    def _begin_hold(self, pose: Array, load: Array, gains: Gains) -> None:
        limits, rate = self._settings.limits, self._settings.torque_rate
        self._hold = Hold(
            pose, self._support, load, gains, self._firm_gains, limits, rate, self._inertia
        )

    def _too_heavy(self) -> str:
        """Why the torque limit cannot carry the arm where it is; "" if it can."""
        assert self._states.state is not None
        pose, limit = self._states.state[0], self._settings.limits.effort
        needed = np.abs(self._support.at(pose))
        if self._support.gravity:
            needed = np.maximum(needed, np.abs(self._support.gravity(pose)))
        j = int(np.argmax(needed / limit))
        if needed[j] <= limit[j]:
            return ""
        return (
            f"gravity needs {needed[j]:.3g} N m at {self._settings.names[j]}, over its "
            f"torque_limit of {limit[j]:.3g}; raise the limit, or start from another pose"
        )
