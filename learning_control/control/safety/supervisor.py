"""The state machine that decides what a real arm is sent. It knows neither ROS nor a clock.

The controller and its watchdog each own one. All times are in seconds, on the caller's clock.
"""

import math
from enum import Enum, auto

from learning_control.arrays import Array
from learning_control.control.laws import Setpoint
from learning_control.control.safety.command_interface import CommandInterface, SafetySettings
from learning_control.control.safety.guards import Envelope, StateMonitor
from learning_control.control.safety.torque_interface import TorqueInterface


class State(Enum):
    """What the supervisor does with the arm."""

    DISABLED = auto()  # nothing is sent
    TRACKING = auto()  # the control law follows the reference
    GUIDING = auto()  # the arm floats on its learned gravity, for a hand to move
    HOLDING = auto()  # the safe output keeps the arm where it stopped
    BLIND = auto()  # there is no fresh state, so the command is constant
    LEAVING = auto()  # the same for good, since a driver keeps the last command


class Event(Enum):
    """What makes the supervisor change its state, as `TRANSITIONS` lays out."""

    ENABLE = auto()
    GUIDE = auto()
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
    (State.TRACKING, Event.GUIDE): State.GUIDING,
    (State.GUIDING, Event.ENABLE): State.TRACKING,
    (State.GUIDING, Event.STOP): State.HOLDING,
    (State.GUIDING, Event.FAULT): State.HOLDING,
    (State.HOLDING, Event.ENABLE): State.TRACKING,
    (State.HOLDING, Event.GUIDE): State.GUIDING,
    (State.HOLDING, Event.STATES_LOST): State.BLIND,
    (State.HOLDING, Event.HAND_BACK): State.DISABLED,
    (State.HOLDING, Event.SHUT_DOWN): State.LEAVING,
    (State.BLIND, Event.STATES_BACK): State.HOLDING,
    (State.BLIND, Event.HAND_BACK): State.DISABLED,
    (State.BLIND, Event.SHUT_DOWN): State.LEAVING,
}


class Supervisor:
    """Decides each command. Give it each state as it comes, and call `step` in each tick.

    Args:
        settings: The arm's bounds.
        interface: Makes the commands: torques or positions.

    Attributes:
        state: The present `State`.
        cause: Why it last stopped tracking or guiding.
    """

    def __init__(self, settings: SafetySettings, interface: CommandInterface) -> None:
        self.state = State.DISABLED
        self.cause = ""
        self.interface = interface
        self._settings = settings
        self._states = StateMonitor(settings.names, settings.limits.velocity, settings.timeout)
        self._envelope = Envelope(settings.names, settings.limits, settings.error_limit)

        # What the last step found, and any fault since then. Either forbids an enable.
        self._problem = "it has only just started"
        self._recent_fault = ""
        self._setpoint: Setpoint | None = None
        self._stepped_at = math.nan

    @property
    def command(self) -> Array | None:
        """The last command that the arm was sent."""
        return self.interface.command

    @property
    def measured(self) -> Array | None:
        """The newest state (3, joints) of position, velocity and effort."""
        return self._states.state

    def observe(self, time: float, state: Array) -> None:
        """Take a measured state. One that cannot be true is a fault.

        Args:
            time: When it arrived.
            state: (3, joints) of position, velocity and effort, all finite. An effort that is not
                known is zero.
        """
        if problem := self._states.false_velocity(time, state):
            self.fault(problem)
            return
        before = self._states.state
        jumped_joint = self._states.observe(time, state)
        if jumped_joint and before is not None:
            self._stop(Event.FAULT, f"position of {jumped_joint} jumped", pose=before[0])
            if self.state in (State.HOLDING, State.BLIND):
                self.interface.ignore_jump(state[0])

    def blocking_reason(self) -> str:
        """Why `enable` would be refused now; "" if it would not."""
        if reason := self._recent_fault or self._problem:
            return reason
        if self.state is State.TRACKING:
            return ""
        assert self._states.state is not None
        too_slow = self._states.too_slow(self.interface.longest_state_interval)
        return too_slow or self.interface.blocking_reason(self._states.state[0])

    def enable(self) -> str:
        """Start tracking. Return the reason if that is refused, and otherwise ""."""
        reason = self.blocking_reason()
        if not reason and self._setpoint is not None and self._fire(Event.ENABLE):
            self.interface.begin_tracking(self._setpoint)
        return reason

    def guiding_reason(self) -> str:
        """Why `guide` would be refused now; "" if it would not."""
        if not isinstance(self.interface, TorqueInterface):
            return "an arm that takes positions cannot float"
        if self.state is State.DISABLED:
            return "call enable first, so that the model can be checked against the arm"
        return self.blocking_reason()

    def guide(self, coulomb: Array) -> str:
        """Float the arm, for a hand to move.

        Args:
            coulomb: The friction (joints,) in N m, of which a part is to be cancelled.

        Returns:
            The reason if that is refused, and otherwise "".
        """
        reason = self.guiding_reason()
        if not reason and self._fire(Event.GUIDE):
            assert isinstance(self.interface, TorqueInterface) and self._states.state is not None
            self.interface.begin_guiding(self._states.state[0], coulomb)
            self.cause = "the arm is being guided"
        return reason

    def collide(self, cause: str, torque: Array) -> None:
        """Stop a tracking arm that has met something, and keep it from pressing on that.

        Args:
            cause: The collision, in words.
            torque: The external torque, (joints,) in N m.
        """
        self._stop_pressing(cause, -torque)

    def stop(self, cause: str = "stop was called") -> None:
        """Hold the arm with the command that held it, until the next `enable`."""
        self._stop(Event.STOP, cause)

    def fault(self, cause: str) -> None:
        """Stop as `stop` does, for a fault that only the caller can see."""
        self._stop(Event.FAULT, cause)

    def take_over(self, command: Array, plan: Array | None = None) -> None:
        """Hold an arm whose controller has fallen silent. This is the watchdog's way in.

        Args:
            command: The controller's last, (joints,).
            plan: The last `hold_plan` of the controller's interface, if one is known.
        """
        state = self._states.state
        if state is not None and self.interface.is_ready and self._fire(Event.TAKE_OVER):
            self.interface.take_over(state[0], command, plan)

    def hand_back(self) -> None:
        """The controller is back, so fall silent."""
        if self._fire(Event.HAND_BACK):
            self.interface.hand_back()

    def continue_from(self, command: Array) -> None:
        """Another node has sent `command` since our last, so go on from there."""
        self.interface.continue_from(command, self._states.state)

    def shut_down(self) -> None:
        """End feedback. The command then settles at the one that is best left for ever."""
        self.stop("shutting down")
        self._fire(Event.SHUT_DOWN)

    def step(self, now: float, setpoint: Setpoint | None = None, problem: str = "") -> Array | None:
        """Check the arm, and make this tick's command.

        Args:
            now: The tick's time.
            setpoint: The reference and feedforward for the newest state, if they are fresh.
            problem: Anything else that forbids tracking, in words.

        Returns:
            The command (joints,) in N m or rad, or None if nothing is to be sent.
        """
        elapsed = now - self._stepped_at  # NaN at the first step
        self._stepped_at = now
        self._setpoint = setpoint
        self._recent_fault = ""
        dt = min(elapsed, self._settings.longest_step) if elapsed >= 0 else 0.0
        state = self._states.fresh(now)
        self._check(state, setpoint, problem, elapsed)

        if self.state is State.TRACKING and state is not None and setpoint is not None:
            command = self._track(now, state, setpoint, dt)
            if command is not None:  # or else it has stopped, and holds in this very tick
                return command
        if self.state is State.GUIDING and state is not None:
            return self._guide(state, dt)
        if self.state is State.DISABLED:
            return None
        return self._hold(state, dt, elapsed)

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
        elif setpoint is None or not self.interface.is_ready:
            problem = problem or "no fresh feedforward"
        elif self.state is State.GUIDING:  # there is no reference to stray from
            problem = problem or self._envelope.breach(state[0], state[1], state[0])
        elif breach := self._envelope.breach(state[0], state[1], setpoint.position):
            self._stop_pressing(breach, setpoint.position - state[0])
            problem = problem or breach
        self._problem = problem
        if problem:
            self.fault(problem)

    def _track(self, now: float, state: Array, setpoint: Setpoint, dt: float) -> Array | None:
        command = self.interface.track(now, state, setpoint, dt)
        if command is None:
            self.fault("the control law gave no finite command")
        elif breach := self.interface.breach:
            self._stop_pressing(breach, setpoint.position - state[0])
        return command

    def _guide(self, state: Array, dt: float) -> Array:
        assert isinstance(self.interface, TorqueInterface)
        command = self.interface.guide(state, dt)
        if self.interface.breach:
            self.fault(self.interface.breach)
        return command

    def _hold(self, state: Array | None, dt: float, elapsed: float) -> Array | None:
        if state is None:
            self._fire(Event.STATES_LOST)
        elif self._fire(Event.STATES_BACK):
            self.interface.states_back(state[0])
        seconds = min(elapsed, self._settings.timeout) if elapsed >= 0 else 0.0
        return self.interface.hold(state if self.state is State.HOLDING else None, dt, seconds)

    def _stop_pressing(self, cause: str, error: Array) -> None:
        """Stop for a fault that a collision may have caused. The arm presses along `error`."""
        if self.state is State.TRACKING:
            self._stop(Event.FAULT, cause, error=error)

    def _stop(
        self, event: Event, cause: str, pose: Array | None = None, error: Array | None = None
    ) -> None:
        # No enable succeeds before the next step, so that the reference is sure to have stopped.
        self._recent_fault = cause
        if self._fire(event):
            assert self._states.state is not None
            self.interface.begin_hold(self._states.state[0] if pose is None else pose, error)
            self.cause = cause
