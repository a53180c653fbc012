"""One try at a contact: the primitive with its coupling term, and the force feedback.

A gentle trial is for real arms, which hit with a force in proportion to their speed. With nothing
learned it is a guarded move, which is slow until it touches. After that, the term brings the motion
to just above where it last touched, at the taught pace, and feedback lands it and presses.

A classic trial has C = c (force - wanted) + F(t) throughout (Gams et al. 2014), and so hits hard
the first time.
"""

import math
from collections import deque
from typing import TYPE_CHECKING

import numpy as np

from learning_control.arrays import Array
from learning_control.control.trajectory import at_rest
from learning_control.errors import InputError
from learning_control.primitives.execution import PrimitiveMotion

if TYPE_CHECKING:
    from learning_control.primitives.coupling import CouplingLearner

FARTHEST_SEARCH = 0.1  # m past the taught end, where a trial that has found no surface gives up
FORCE_BANDWIDTH = 15.0  # rad/s of the force feedback, which a robot with 30 ms of lag bears well

_FASTEST_FEEDBACK = 1.0  # m/s, for a classic trial that hits a stiff table

# The share of the wanted force that counts as a touch. An observer also reads up to 6 N of a
# Panda's friction in slow motion, so it needs a larger share, a filter, and a zero.
_SENSOR_TOUCH = 0.5
_OBSERVER_TOUCH = 0.65
_OBSERVER_FILTER_TIME = 0.04  # s
_OBSERVER_ZERO_AGES = (0.4, 0.75)  # s before the touch: too early for contact, but the same motion
_FALSE_TOUCH_TIME = 0.6  # s without force, after which a touch was none and the motion goes on

_GUARDED_BRAKING = 0.5  # m/s² before a guarded move's slow stretch, which any arm can follow
_LONGEST_LANDING = 2.5  # s, after which the surface is taken to have moved away

# Pressing ends when the force has been right for a while, or when it has taken too long.
_FORCE_TOLERANCE = 0.05  # of the wanted force
_TOLERANCE_GROWTH = 0.5  # of that each second, so that a noisy force ends too
_SETTLING_TIME = 0.2  # s
_LONGEST_PRESS = 4.0  # s
_FORCE_FILTER_TIME = 0.02  # s, on the stiffest contact
_STIFF_SETTLING_TIME = 0.15  # s in which the force would come right on the stiffest contact
_COMPLIANCE_GROWTH = 1e-3  # m/N each s, so that the softest contact is reached in a quarter second
_MOST_COMPLIANCE = 2.5e-4  # m/N; with more, a Panda's damping makes the force ring
_TOLERATED_OVERSHOOT = 0.5  # of the wanted force, which is waited out


class ContactTrial:
    """One try. Step it until it is `finished`, and then give it to the learner.

    If it ends in the air, it goes on until it has landed or is 10 cm past the taught end.

    Attributes:
        motion: The primitive under way.
        landed: Whether the last force counted as a touch.
        searched: How far in m it has gone past the primitive, toward the surface.
        seconds: How long it has taken.
        compliance: That of the robot on the surface in m/N, as far as the trial has found it.
    """

    def __init__(self, learner: "CouplingLearner") -> None:
        self.motion = PrimitiveMotion(learner.nominal)
        self.landed = False
        self.searched = 0.0
        self.seconds = 0.0
        self.compliance = 1 / learner.stiffness
        self._learner = learner
        self._contact = learner.contact
        self._feedforward = learner.feedforward(learner.term[:, None])
        self._filtered_force = 0.0

    @property
    def height(self) -> float:
        """Of the reference along the normal, in m."""
        return float(self.motion.state[0] @ self._learner.normal) - self.searched

    @property
    def finished(self) -> bool:
        """Whether it presses with the wanted force, or has given up."""
        raise NotImplementedError

    def step(self, dt: float, position: Array, force: float) -> Array:
        """Advance the trial.

        Args:
            dt: The time step in s.
            position: The robot's (joints,), in m.
            force: The surface's force on the robot along the normal, in N.

        Returns:
            The reference (3, joints) of position, velocity and acceleration.

        Raises:
            InputError: If a measurement is not finite.
        """
        height = float(position @ self._learner.normal)
        if not math.isfinite(force + height):
            raise InputError("the measured position and force must be finite")
        self.seconds += dt
        if self._contact.is_observed:
            share = min(dt / _OBSERVER_FILTER_TIME, 1.0)
            self._filtered_force += share * (force - self._filtered_force)
            self.landed = self._filtered_force > _OBSERVER_TOUCH * self._contact.force
        else:
            self.landed = force > _SENSOR_TOUCH * self._contact.force
        return self._advance(dt, height, force)

    def _advance(self, dt: float, height: float, force: float) -> Array:
        raise NotImplementedError

    def _step_coupled(self, dt: float, feedback: float = 0.0) -> Array:
        """Step the primitive with C = feedback + F(t)."""
        feedforward = self._feedforward.at(self.motion.time + dt / 2)[0, 0]
        self.motion.couple((feedback + feedforward) * self._learner.normal)
        return self.motion.step(dt)

    def _with_search(self, dt: float, speed: float, state: Array) -> Array:
        """The primitive's `state`, moved by a search that goes on at `speed` toward the surface."""
        self.searched += speed * dt
        return state - np.outer([self.searched, speed, 0.0], self._learner.normal)

    def _search_only(self, dt: float, speed: float) -> Array:
        """The same while the primitive stands still."""
        return self._with_search(dt, speed, at_rest(self.motion.state[0]))

    def _has_missed(self) -> bool:
        return self.height < self._learner.taught_height - FARTHEST_SEARCH


class ClassicTrial(ContactTrial):
    """A trial at the taught pace, with proportional force feedback throughout.

    Attributes:
        rows: For each step: the time, the reference's height, the measured height and the force.
    """

    def __init__(self, learner: "CouplingLearner") -> None:
        super().__init__(learner)
        self.rows: list[tuple[float, float, float, float]] = []
        self._gain = FORCE_BANDWIDTH / learner.stiffness

    @property
    def finished(self) -> bool:
        return self.motion.time >= self._learner.duration and (self.landed or self._has_missed())

    def _advance(self, dt: float, height: float, force: float) -> Array:
        time = self.motion.time
        if time >= self._learner.duration:
            return self._search_only(dt, self._learner.approach_speed)
        self.rows.append((time, self.height, height, force))
        feedback = self._gain * (force - float(self._learner.wanted(time)))
        return self._step_coupled(dt, max(-_FASTEST_FEEDBACK, min(feedback, _FASTEST_FEEDBACK)))


class GentleTrial(ContactTrial):
    """A trial that comes down, stops the primitive at the first touch, and then presses.

    Attributes:
        is_guarded: Whether it comes down slowly, since nothing has been learned.
        touch_height: Of the reference at the touch, in m; NaN before it.
        touch_speed: Likewise, in m/s.
    """

    def __init__(self, learner: "CouplingLearner") -> None:
        super().__init__(learner)
        self.is_guarded = not learner.term.any()
        self.touch_height = self.touch_speed = math.nan
        self._speed = 0.0  # m/s toward the surface
        self._untouched_for = 0.0  # s
        self._recent_forces: deque[tuple[float, float]] = deque()  # in the air, with their times
        self._force_control: _ForceControl | None = None

    @property
    def finished(self) -> bool:
        if self._force_control:
            return self._force_control.is_over
        return self.motion.time >= self._learner.arrival and self._has_missed()

    def _advance(self, dt: float, height: float, force: float) -> Array:
        self._untouched_for = 0.0 if self.landed else self._untouched_for + dt
        if self.landed and not self._force_control:
            # The robot is `lead` behind its reference, which therefore steps back at once.
            self.searched -= self._speed * self._contact.lead
            self.touch_height = self.height
            self.touch_speed = self._speed
            self._force_control = _ForceControl(self._learner, self._zero())
        elif self._force_control and self._untouched_for > _FALSE_TOUCH_TIME:
            self._force_control = None
            self.touch_height = self.touch_speed = math.nan
        if self._force_control:
            self.compliance = self._force_control.compliance
            return self._search_only(dt, self._force_control.speed(dt, force))

        self._recent_forces.append((self.seconds, force))
        while self.seconds - self._recent_forces[0][0] > _OBSERVER_ZERO_AGES[1]:
            self._recent_forces.popleft()
        state = self._come_down_guarded(dt) if self.is_guarded else self._come_down(dt)
        self._speed = max(-float(state[1] @ self._learner.normal), 0.0)
        return state

    def _zero(self) -> float:
        """What an observer read shortly before the touch, which was the joints' friction."""
        if not self._contact.is_observed:
            return 0.0
        newest, oldest = _OBSERVER_ZERO_AGES
        forces = [
            force for time, force in self._recent_forces if newest < self.seconds - time < oldest
        ]
        return float(np.mean(forces)) if forces else 0.0

    def _come_down_guarded(self, dt: float) -> Array:
        """The taught path, with its phase slowed wherever the surface may be met."""
        learner = self._learner
        if self.motion.time >= learner.arrival:
            return self._search_only(dt, learner.approach_speed)
        free_height = max(self.height - learner.taught_height - self._contact.uncertainty, 0.0)
        allowed_speed = math.sqrt(learner.approach_speed**2 + 2 * _GUARDED_BRAKING * free_height)
        taught_speed = -float(self.motion.state[1] @ learner.normal)
        rate = allowed_speed / max(taught_speed, allowed_speed)
        state = self.motion.step(rate * dt)
        state[1] *= rate
        state[2] = 0.0
        return self._with_search(dt, 0.0, state)

    def _come_down(self, dt: float) -> Array:
        """The primitive with its term, which runs out into the landing speed and not into rest.

        A joint that has stopped sticks, and would break away with a jerk.
        """
        learner = self._learner
        time = self.motion.time + dt / 2
        # This rises from minus the landing speed to plus, so it adds up to nothing at the arrival.
        speed = learner.landing_speed * min(2 * time / learner.arrival - 1, 1.0)
        if time > learner.arrival + _LONGEST_LANDING:
            speed = learner.approach_speed
        return self._with_search(dt, speed, self._step_coupled(dt))


class _ForceControl:
    """Integral control of the force, from a touch on.

        speed = bandwidth compliance (wanted - force)

    The longer the force stays off, the softer the robot or the surface must be. So the compliance
    starts at that of the stiffest contact, and grows until the force is first right.

    Args:
        zero: What is read without a contact, in N.

    Attributes:
        compliance: In m/N.
    """

    def __init__(self, learner: "CouplingLearner", zero: float) -> None:
        self._wanted = learner.contact.force
        self._top_speed = learner.approach_speed
        self._zero = zero
        self.compliance = self._first_compliance = 1 / learner.stiffness
        self._force = _SENSOR_TOUCH * self._wanted
        self._has_been_right = False
        self._seconds = 0.0
        self._right_for = 0.0
        self._over_for = 0.0

    @property
    def is_over(self) -> bool:
        return self._right_for >= _SETTLING_TIME or self._seconds >= _LONGEST_PRESS

    def speed(self, dt: float, force: float) -> float:
        """The speed toward the surface in m/s for the next `dt` s, at the measured `force` in N."""
        self._seconds += dt
        # The filter slows as the gain grows, so the arm's bounce on the surface is not excited.
        filter_time = _FORCE_FILTER_TIME * self.compliance / self._first_compliance
        self._force += (force - self._zero - self._force) * min(dt / filter_time, 1.0)
        error = self._wanted - self._force

        tolerance = _FORCE_TOLERANCE * self._wanted * (1 + _TOLERANCE_GROWTH * self._seconds)
        is_right = abs(error) < tolerance
        self._right_for = self._right_for + dt if is_right else 0.0
        if is_right and self._seconds > 3 * _FORCE_FILTER_TIME:  # and not just the impact passing
            self._has_been_right = True
        is_soft = self._seconds > _STIFF_SETTLING_TIME and not self._has_been_right
        if is_soft and self.compliance < _MOST_COMPLIANCE:
            self.compliance += _COMPLIANCE_GROWTH * dt

        # Turning back flips the joints' friction, so a brief overshoot is waited out.
        self._over_for = self._over_for + dt if error < 0 else 0.0
        if 0 < self._over_for < _SETTLING_TIME and -error < _TOLERATED_OVERSHOOT * self._wanted:
            return 0.0
        speed = FORCE_BANDWIDTH * self.compliance * error
        return min(max(speed, -self._top_speed), self._top_speed)
