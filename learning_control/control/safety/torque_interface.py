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
from learning_control.control.safety.oscillation import LEAST_SPEED
from learning_control.control.safety.support import LoadEstimate, Support

_LOAD_PERIOD = 0.01  # s between updates of the load's filter, which is far slower
_FADE_SECONDS = 0.3  # of motion, in which a hold's load gives way to feedback again


class TorqueInterface:
    """A `CommandInterface` in N m. Give it each support as it comes.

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
        self._inertia = inertia
        self._names, self._limits, self._torque_rate = settings.names, settings.limits, torque_rate
        self._limiter = CommandLimiter(self._names, self._limits.effort, torque_rate)
        self._support = Support(gravity, self._limits.effort)
        self._firm_gains = firm_gains(gains, self._limits.effort)
        self._hold: Hold | None = None
        self._guiding: GuidingLaw | None = None
        self._load = LoadEstimate(*np.zeros((2, len(self._names))))
        # What a hold had added to the support. It stays after an enable, until the arm is moved.
        self._carried: Array | None = None
        self._load_updated_at = math.nan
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
        self.control_law, self._gains = self._make_law(gains), gains
        self._holding_gains = holding_gains(gains, self._firm_gains, self._limits.effort)
        if self._hold:
            self._hold.lower_gains(self._holding_gains)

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

    def blocking_reason(self, pose: Array) -> str:
        """Why the torque limit cannot carry the arm at `pose`; "" if it can."""
        needed, limit = np.abs(self._support.at(pose)), self._limits.effort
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
        hold = self._hold
        self._hold = self._carried = self._guiding = None
        load = np.zeros(len(setpoint.position))
        if hold:
            self._carried, load = hold.steady_torque() - setpoint.feedforward, hold.load
        self._load = LoadEstimate(load, setpoint.position)
        self._limiter.forget_cuts()

    def track(self, now: float, state: Array, setpoint: Setpoint, dt: float) -> Array | None:
        wanted = self.control_law.command(state[0], state[1], setpoint)
        if self._carried is not None:
            wanted = wanted + self._carried
            if setpoint.velocity.any():
                self._carried = self._carried * (1 - dt / _FADE_SECONDS)
                if np.abs(self._carried).max() < 1e-4:
                    self._carried = None
        if not math.isfinite(sum(wanted.tolist())):
            return None
        command = self._limiter.limit(wanted, dt)
        if not self.breach and not 0 <= now - self._load_updated_at < 0.99 * _LOAD_PERIOD:
            assert self._support.reported is not None
            self._load.update(command, setpoint, self._support.reported, _LOAD_PERIOD)
            self._load_updated_at = now
        return command

    def begin_guiding(self, pose: Array, coulomb: Array) -> None:
        """Float the arm from `pose`, and cancel a part of its `coulomb` friction in N m."""
        self._guiding = GuidingLaw(pose, self._limits, self._firm_gains, coulomb, self._inertia)
        self._hold = self._carried = None
        self._load = LoadEstimate(np.zeros(len(pose)), pose)
        self._limiter.forget_cuts()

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
        load, *gains = self.hold_plan() if plan is None else plan
        self._begin_hold(pose, load, Gains(*gains))
        self._limiter.command = command

    def hand_back(self) -> None:
        self._hold = None

    def continue_from(self, command: Array, state: Array | None) -> None:
        self._limiter.command = command
        if self._hold and state is not None and np.abs(state[1]).max() < LEAST_SPEED:
            self._hold.adopt(command, state[0])

    def _gains_to_hold(self) -> Gains:
        """A hand may be leaning on a guided arm, so that is held firmly."""
        return self._firm_gains if self._guiding else self._holding_gains

    def _begin_hold(self, pose: Array, load: Array, gains: Gains) -> None:
        firm, limits, rate = self._firm_gains, self._limits, self._torque_rate
        self._hold = Hold(pose, self._support, load, gains, firm, limits, rate, self._inertia)
        self._carried = self._guiding = None
