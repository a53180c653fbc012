"""Commanding an arm that takes torques: a control law while it tracks, and otherwise a `Hold`."""

import math
from collections.abc import Callable

import numpy as np

from learning_control.arrays import Array
from learning_control.control.laws import PD, ControlLaw, Gains, Setpoint
from learning_control.control.safety.command_interface import SafetySettings
from learning_control.control.safety.guards import CommandLimiter
from learning_control.control.safety.guiding import GuidingLaw
from learning_control.control.safety.hold import Hold, firm_gains, holding_gains
from learning_control.control.safety.oscillation import MOVING_SPEED
from learning_control.control.safety.stiction import StictionDetector
from learning_control.control.safety.support import LoadEstimate, Support

_LOAD_PERIOD = 0.01  # s between updates of the load's filter, which is far slower
_LOAD_DUE = 0.99 * _LOAD_PERIOD  # so that rounding does not put an update off by a tick
_FADE_SECONDS = 0.3  # of motion, in which a hold's load gives way to feedback again
_FADED_TORQUE = 1e-4  # N m, which no drive resolves


class TorqueInterface:
    """A `CommandInterface` in N m. Give it each support as it comes, with `report_support`.

    Args:
        settings: The arm's bounds.
        torque_rate: The fastest change (joints,) of a command, in N m/s.
        gains: Those of the launch. No hold is stiffer.
        gravity: The URDF's gravity torque (joints,) at a pose, unless the drives carry the arm.
        inertia: The URDF's mass matrix (joints, joints) at a pose, with which a hold damps the arm.

    Attributes:
        control_law: What runs while it tracks.
    """

    # Feedback on slower states rings at any useful gain. A driver at 50 Hz just passes.
    longest_state_interval = 0.021

    def __init__(
        self,
        settings: SafetySettings,
        torque_rate: Array,
        gains: Gains,
        gravity: Callable[[Array], Array] | None = None,
        inertia: Callable[[Array], Array] | None = None,
    ) -> None:
        self._names = settings.names
        self._limits = settings.limits
        self._torque_rate = torque_rate
        self._inertia = inertia
        self._limiter = CommandLimiter(settings.names, settings.limits.effort, torque_rate)
        self._support = Support(gravity, settings.limits.effort)
        self._firm_gains = firm_gains(gains, settings.limits.effort)

        self._hold: Hold | None = None
        self._guiding: GuidingLaw | None = None
        zeros = np.zeros(len(settings.names))
        self._load = LoadEstimate(start=zeros, reference=zeros)
        self._load_updated_at = math.nan
        # What a hold had added to the support. It stays after an enable, until the arm is moved.
        self._held_torque: Array | None = None
        self._stiction: StictionDetector | None = None  # likewise

        self.control_law: ControlLaw
        self._make_law: Callable[[Gains], ControlLaw] = lambda gains: PD(*gains, limit=None)
        self.set_gains(gains)

    @property
    def command(self) -> Array | None:
        return self._limiter.command

    @property
    def is_ready(self) -> bool:
        return self._support.reported is not None

    @property
    def breach(self) -> str:
        return self._limiter.breach

    @property
    def runaways(self) -> list[str]:
        return self._hold.runaways(self._names) if self._hold else []

    def choose_law(self, make_law: Callable[[Gains], ControlLaw]) -> None:
        """Track with the law that this makes from the gains, in place of PD."""
        self._make_law = make_law
        self.set_gains(self._gains)

    def set_gains(self, gains: Gains) -> None:
        """Track at these gains. A hold takes them only as far as that is safe."""
        self._gains = gains
        self.control_law = self._make_law(gains)
        self._holding_gains = holding_gains(gains, self._firm_gains, self._limits.effort)
        if self._hold:
            self._hold.lower_gains(self._holding_gains)

    def report_support(self, torque: Array, pose: Array) -> None:
        """Take the part (joints,) of the feedforward that carries the arm's weight at `pose`."""
        # Another model must not move an arm that is already held with the right torque.
        model_change = self._support.update(torque, pose)
        if not model_change.any():
            return
        self._load.shift(model_change)
        if self._hold:
            self._hold.load = self._hold.load - model_change
        elif self._held_torque is not None:
            self._held_torque = self._held_torque - model_change
            self._load.value = self._load.value - model_change

    def blocking_reason(self, pose: Array) -> str:
        """Why the torque limit cannot carry the arm at `pose`; "" if it can."""
        limit = self._limits.effort
        needed = np.abs(self._support.at(pose))
        if self._support.gravity:
            needed = np.maximum(needed, np.abs(self._support.gravity(pose)))
        j = int(np.argmax(needed / limit))
        if needed[j] <= limit[j]:
            return ""
        return (
            f"gravity needs {needed[j]:.3g} N m at {self._names[j]}, over its "
            f"torque_limit of {limit[j]:.3g}; raise the limit, or start from another pose"
        )

    def begin_tracking(self, setpoint: Setpoint) -> None:
        """Go on with the torque that held the arm, so that an enable does not move it."""
        if self._hold:
            steady = self._hold.steady_torque()
            self._held_torque = steady - setpoint.feedforward
            load = self._hold.load
        else:
            steady = setpoint.feedforward
            self._held_torque = None
            load = np.zeros(len(setpoint.position))
        self._hold = None
        self._guiding = None
        self._load = LoadEstimate(load, setpoint.position)
        self._stiction = StictionDetector(setpoint.position)
        self._limiter.reset_saturation(steady)

    def track(self, now: float, state: Array, setpoint: Setpoint, dt: float) -> Array | None:
        velocity = state[1]
        if self._stiction and setpoint.velocity.any():
            self._stiction = None
        if self._stiction:
            velocity = np.where(self._stiction.update(state[0], velocity, dt), 0.0, velocity)
        wanted = self.control_law.command(state[0], velocity, setpoint)
        if self._held_torque is not None:
            wanted = wanted + self._held_torque
            if setpoint.velocity.any():
                self._held_torque = self._held_torque * (1 - dt / _FADE_SECONDS)
                if np.abs(self._held_torque).max() < _FADED_TORQUE:
                    self._held_torque = None
        if not math.isfinite(sum(wanted.tolist())):  # several times quicker than np.isfinite
            return None
        command = self._limiter.limit(wanted, dt)
        if not self.breach and not 0 <= now - self._load_updated_at < _LOAD_DUE:
            assert self._support.reported is not None
            self._load.update(command, setpoint, self._support.reported, _LOAD_PERIOD)
            self._load_updated_at = now
        return command

    def begin_guiding(self, pose: Array, coulomb: Array) -> None:
        """Float the arm from `pose`, and cancel a part of its `coulomb` friction in N m."""
        self._guiding = GuidingLaw(pose, self._limits, self._firm_gains, coulomb, self._inertia)
        self._hold = None
        self._held_torque = None
        self._load = LoadEstimate(np.zeros(len(pose)), pose)
        self._limiter.reset_saturation(self._support.at(pose))

    def guide(self, state: Array, dt: float) -> Array:
        """The command of a floating arm, `dt` s after the last."""
        assert self._guiding is not None
        wanted = self._support.at(state[0]) + self._guiding.torque(state[0], state[1])
        return self._limiter.limit(wanted, dt)

    def begin_hold(self, pose: Array, error: Array | None = None) -> None:
        load = self._load.value if error is None else self._load.before_contact(error)
        self._begin_hold(pose, load, self._gains_to_hold())

    def hold(self, state: Array | None, dt: float, seconds: float) -> Array:
        assert self._hold is not None
        if state is None:
            return self._limiter.limit(self._hold.steady_torque(), dt)
        return self._limiter.limit(self._hold.torque(state, self.command, seconds), dt)

    def states_back(self, pose: Array) -> None:
        assert self._hold is not None
        self._hold.move_to(pose)

    def ignore_jump(self, pose: Array) -> None:
        assert self._hold is not None
        self._hold.ignore_jump(pose)

    def hold_plan(self) -> Array:
        """(3, joints): the load, Kp and Kd with which a watchdog should take over now."""
        if self._hold:
            return np.array([self._hold.load, *self._hold.gains])
        return np.array([self._load.value, *self._gains_to_hold()])

    def take_over(self, pose: Array, command: Array, plan: Array | None) -> None:
        load, kp, kd = self.hold_plan() if plan is None else plan
        self._begin_hold(pose, load, Gains(kp, kd))
        self._limiter.command = command

    def hand_back(self) -> None:
        self._hold = None

    def continue_from(self, command: Array, state: Array | None) -> None:
        self._limiter.command = command
        if self._hold and state is not None and np.abs(state[1]).max() < MOVING_SPEED:
            self._hold.adopt(command, state[0])

    def _gains_to_hold(self) -> Gains:
        """A hand may be leaning on a guided arm, so that is held firmly."""
        return self._firm_gains if self._guiding else self._holding_gains

    def _begin_hold(self, pose: Array, load: Array, gains: Gains) -> None:
        self._hold = Hold(
            pose,
            self._support,
            load,
            gains,
            self._firm_gains,
            self._limits,
            self._torque_rate,
            self._inertia,
        )
        self._held_torque = None
        self._guiding = None
