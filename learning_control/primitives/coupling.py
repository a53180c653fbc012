"""Adapting a primitive to contact with a coupling term, learned over trials (Gams et al. 2014).

The term enters at the velocity along the surface's normal: y' = z + C, with C = feedback + F(t).
After a trial, F takes over what the force feedback did. There are two kinds of trial.

A gentle one is for real arms, which hit with a force in proportion to their speed. With nothing
learned it is a guarded move, slow until it touches. After that, F brings the motion to just above
where it last touched, at the taught pace, and feedback lands it and presses.

The classic one has C = c (force - wanted) + F(t) throughout, and hits hard the first time. F also
gains what would have removed the error that was left, `lead` s earlier. Of all changes that do so
it takes the smoothest, which stands in for the usual low-pass filter.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array
from learning_control.control.trajectory import Trajectory, at_rest, minimum_jerk
from learning_control.errors import InputError
from learning_control.primitives import transformation_system
from learning_control.primitives.basis import resting
from learning_control.primitives.dmp import Discrete
from learning_control.primitives.motion import Motion
from learning_control.primitives.validation import point, positive

BASES = 30
HOLD = 0.8  # s after the motion, in which the force rises and settles
RISE = 0.4  # s
BANDWIDTH = 15.0  # rad/s of the force feedback, which a robot with 30 ms of lag bears well
FASTEST_FEEDBACK = 1.0  # m/s
TOUCH = 0.15  # the share of the wanted force that counts as contact
SMOOTHNESS = 1e-6  # s⁴, the weight of acceleration in a change of the term
SEARCH_SPEED = 0.01  # m/s of a classic trial, toward a surface that is not where it was expected
FARTHEST = 0.1  # m past the taught end
# A Panda sets a glass down with a third of a N for each mm/s, so this stays under the wanted force.
LANDING_SPEED = 0.0015  # m/s for each N that is wanted
LANDING_TIME = 0.55  # s from the arrival until the touch is felt: room for the robot's scatter
BRAKING = 0.5  # m/s², before a guarded move's slow stretch
SETTLED, SETTLING_TIME = 0.05, 0.2  # a force within this share of the wanted one, for so many s
LONGEST_PRESS = 4.0  # s
_LONGEST_LANDING = 2.5  # s, after which the surface is taken to have moved away
_FALSE_TOUCH = 0.6  # s without force, after which a touch was none and the motion goes on
# An observer reads up to 6 N of a Panda's friction in slow motion. So its touch is a larger share
# of the wanted force, and its zero is what it read this many s before.
OBSERVED_TOUCH, _ZERO_WINDOW = 0.65, (0.4, 0.75)
_OBSERVER_SMOOTHING = 0.04  # s
_UNKNOWN_LAG = 0.05  # s by which a robot may be farther behind than `lead` says
_FORCE_SMOOTHING = 0.02  # s, at first
_STIFF_SETTLING = 0.15  # s in which the force would come right on the stiffest contact
_GIVE_GROWTH = 1e-3  # m/N each s
_MOST_GIVE = 2.5e-4  # m/N; with more, a Panda's damping makes the force ring
_SAMPLES = 240


@dataclass(frozen=True)
class Contact:
    """A surface on which a motion is to end.

    Attributes:
        normal: (joints,), out of the surface, in the primitive's coordinates.
        force: What is wanted in the end, in N.
        stiffness: In N/m; a first guess, which trials correct. Too high a guess is only slow.
        lead: How long the robot takes to follow its reference, in s.
        approach_speed: In m/s, toward a surface that has not been found yet. With None the first
            trial goes at the taught pace and hits hard, as in the classic experiment.
        uncertainty: How far in m before the taught end the surface may be met.
        is_observed: Whether the force is estimated from the joints, whose friction is then in it.
    """

    normal: ArrayLike
    force: float = 2.0
    stiffness: float = 20_000.0
    lead: float = 0.024
    approach_speed: float | None = 0.01
    uncertainty: float = 0.15
    is_observed: bool = False


class CouplingLearner:
    """Learns to end a primitive on a surface.

    Args:
        primitive, contact: The motion, and what it is to meet.
        start, goal, duration: As for the primitive's `begin`.

    Attributes:
        term: The weights (BASES + 1,) of F, in m/s, over the motion and its hold.
    """

    def __init__(
        self,
        primitive: Discrete,
        contact: Contact,
        start: ArrayLike | None = None,
        goal: ArrayLike | None = None,
        duration: float | None = None,
    ) -> None:
        self.primitive, self.contact = primitive, contact
        normal = point(contact.normal, len(primitive.names), "normal")
        self.normal = normal / positive(float(np.linalg.norm(normal)), "the normal's length")
        self.stiffness = positive(contact.stiffness, "stiffness")
        positive(contact.force, "force")
        self.is_gentle = contact.approach_speed is not None
        self.approach_speed = positive(contact.approach_speed or SEARCH_SPEED, "approach_speed")
        self.landing_speed = min(LANDING_SPEED * contact.force, self.approach_speed)
        self.term = np.zeros(BASES + 1)
        motion = primitive.begin(start, goal, duration)
        self.plan, self.start = motion.plan, motion.state[0]
        self.arrival = self.plan.paths.duration
        self.duration = self.arrival + HOLD
        self._times = np.linspace(0, self.duration, _SAMPLES)
        self._nominal = self._heights(motion)
        self.taught_end = float(self._nominal[-1])
        # The share of a change of goal that the primitive has made at each sample.
        nudged = primitive.begin(self.start, motion.goal + 1e-4 * self.normal, self.arrival)
        self._progress = (self._heights(nudged) - self._nominal) / 1e-4
        self._responses = self._offsets(np.eye(BASES + 1), motion.frequency)

    def wanted(self, time: ArrayLike) -> Array:
        """The force in N: none during the motion, and then a smooth rise."""
        return self.contact.force * minimum_jerk((np.asarray(time) - self.arrival) / RISE)

    def curves(self, terms: Array) -> Trajectory:
        """F(t) for terms (BASES + 1, count). Each starts at zero."""
        weights = np.vstack([np.zeros(terms.shape[1]), terms])
        return Trajectory.uniform(resting(BASES).pieces(weights), self.duration)

    def begin(self) -> "Trial":
        """A new trial, with the present term."""
        return GentleTrial(self) if self.is_gentle else ClassicTrial(self)

    def learn(self, trial: "Trial") -> None:
        """Improve the term from a finished trial. One that found no surface teaches nothing."""
        if not trial.landed:
            return
        if isinstance(trial, GentleTrial):
            self._learn_height(trial)
        elif isinstance(trial, ClassicTrial):
            self._learn_force(trial)

    def _learn_height(self, trial: "GentleTrial") -> None:
        """Take the term that moves the primitive's goal to just above where `trial` touched."""
        above = LANDING_TIME * self.landing_speed + _UNKNOWN_LAG * trial.touch_speed
        offset = (trial.touch_height + above - self.taught_end) * self._progress
        everywhere = np.ones(_SAMPLES, dtype=bool)
        self.term = self._smoothest(offset, everywhere, everywhere)

    def _learn_force(self, trial: "ClassicTrial") -> None:
        time, reference, height, force = np.array(trial.rows).T
        self._estimate_stiffness(height, force)
        felt = self._averaged(time - self.contact.lead, force)
        wanted = self.wanted(self._times)
        better = np.interp(self._times, time, reference) + (felt - wanted) / self.stiffness
        offset = np.maximum(better - self._nominal - trial.searched, -FARTHEST)
        settled = self._times > self.arrival + RISE + self.contact.lead
        offset[settled] = offset[settled].mean()  # a surface stands still, so the rest is noise
        pressing, touched = wanted > TOUCH * self.contact.force, felt > TOUCH * self.contact.force
        change = offset - self._responses @ self.term
        self.term = self.term + self._smoothest(change, pressing, touched)

    def _heights(self, motion: Motion) -> Array:
        states = motion.plan.paths.along(self._times)[0].reshape(_SAMPLES, -1, len(self.normal))
        return motion.weights @ states @ self.normal

    def _smoothest(self, change: Array, exactly: Array, at_least: Array) -> Array:
        """The term that moves the path by `change`: `exactly` at some samples, or `at_least`."""
        bending = np.diff(self._responses, 2, axis=0) / self._times[1] ** 2
        roughness = SMOOTHNESS * bending.T @ bending
        binding = exactly
        for _ in range(30):
            rows = self._responses[binding]
            term = np.linalg.solve(rows.T @ rows + roughness, rows.T @ change[binding])
            short = exactly | (at_least & (self._responses @ term < change))
            if (short == binding).all():
                break
            binding = short
        return term

    def _offsets(self, terms: Array, w: float) -> Array:
        """How far each term moves the path at each of the sample times."""
        step = self._times[1]
        values = self.curves(terms).along(self._times[1:] - step / 2)[0]
        state, offsets = np.zeros((3, terms.shape[1])), [np.zeros(terms.shape[1])]
        for change in np.diff(values, axis=0, prepend=0):
            transformation_system.couple(state, change, w)
            state[:2] = transformation_system.step_response(w, step)[:2] @ state
            offsets.append(state[0].copy())
        return np.array(offsets)

    def _averaged(self, time: Array, values: Array) -> Array:
        """`values` about each sample time, which leaves less of the sensor's noise."""
        nearest = np.rint(time / self._times[1]).astype(int).clip(0)
        counts = np.bincount(nearest)
        seen = counts > 0
        when, mean = (np.bincount(nearest, row)[seen] / counts[seen] for row in (time, values))
        return np.interp(self._times, when, mean)

    def _estimate_stiffness(self, height: Array, force: Array) -> None:
        pressed = force > self.contact.force / 4
        if pressed.sum() > 10 and np.ptp(force[pressed]) > self.contact.force / 2:
            covariance = np.cov(height[pressed], force[pressed])
            if covariance[0, 1] < -0.9 * np.sqrt(covariance[0, 0] * covariance[1, 1]):
                self.stiffness = float(-covariance[0, 1] / covariance[0, 0])


class Trial:
    """One try. Step it until it is `finished`, then give it to the learner.

    If it ends in the air, it goes on until it has `landed` or is FARTHEST past the taught end.

    Attributes:
        searched: How far in m it has gone past the primitive, toward the surface.
        seconds: How long it has taken.
    """

    def __init__(self, learner: CouplingLearner) -> None:
        self.motion = Motion(learner.plan)
        self.searched = self.seconds = 0.0
        self.landed, self._felt = False, 0.0
        self._learner, self._contact = learner, learner.contact
        self._feedforward = learner.curves(learner.term[:, None])

    @property
    def height(self) -> float:
        """Of the reference, along the normal, in m."""
        return float(self.motion.state[0] @ self._learner.normal) - self.searched

    @property
    def finished(self) -> bool:
        raise NotImplementedError

    def step(self, dt: float, position: Array, force: float) -> Array:
        """The next state (3, joints), from the measured `position` and `force` along the normal."""
        height = float(position @ self._learner.normal)
        if not math.isfinite(force + height):
            raise InputError("the measured position and force must be finite")
        self.seconds += dt
        if self._contact.is_observed:
            self._felt += (force - self._felt) * min(dt / _OBSERVER_SMOOTHING, 1.0)
            self.landed = self._felt > OBSERVED_TOUCH * self._contact.force
        else:
            self.landed = force > self._contact.force / 2
        return self._advance(dt, height, force)

    def _advance(self, dt: float, height: float, force: float) -> Array:
        raise NotImplementedError

    def _play(self, dt: float, feedback: float = 0.0) -> Array:
        feedforward = self._feedforward.at(self.motion.time + dt / 2)[0, 0]
        self.motion.couple((feedback + feedforward) * self._learner.normal)
        return self.motion.step(dt)

    def _search(self, dt: float, speed: float, state: Array) -> Array:
        """`state`, moved by a search that goes on at `speed` toward the surface."""
        self.searched += speed * dt
        return state - np.outer([self.searched, speed, 0.0], self._learner.normal)

    def _has_missed(self) -> bool:
        return self.height < self._learner.taught_end - FARTHEST


class ClassicTrial(Trial):
    """`rows` hold the time, the reference's and the measured height, and the force."""

    def __init__(self, learner: CouplingLearner) -> None:
        super().__init__(learner)
        self.rows: list[tuple[float, float, float, float]] = []
        self._gain = BANDWIDTH / learner.stiffness

    @property
    def finished(self) -> bool:
        return self.motion.time >= self._learner.duration and (self.landed or self._has_missed())

    def _advance(self, dt: float, height: float, force: float) -> Array:
        time = self.motion.time
        if time >= self._learner.duration:
            return self._search(dt, SEARCH_SPEED, at_rest(self.motion.state[0]))
        self.rows.append((time, self.height, height, force))
        feedback = self._gain * (force - float(self._learner.wanted(time)))
        return self._play(dt, max(-FASTEST_FEEDBACK, min(feedback, FASTEST_FEEDBACK)))


class GentleTrial(Trial):
    """It comes down, and stops the primitive at the first touch, wherever that is. Then it presses.

    Attributes:
        is_guarded: Whether it comes down slowly, since nothing has been learned.
        touch_height, touch_speed: Of the reference at that touch, in m and m/s; NaN before it.
    """

    def __init__(self, learner: CouplingLearner) -> None:
        super().__init__(learner)
        self.is_guarded = not learner.term.any()
        self.touch_height = self.touch_speed = math.nan
        self._speed = 0.0  # toward the surface
        self._lost_for = 0.0  # s since the force last counted as a touch
        self._in_the_air: list[tuple[float, float]] = []  # seconds and force
        self._press: _Press | None = None

    @property
    def finished(self) -> bool:
        if self._press:
            return self._press.is_over
        return self.motion.time >= self._learner.arrival and self._has_missed()

    def _advance(self, dt: float, height: float, force: float) -> Array:
        if self.landed and not self._press:
            # The robot is `lead` behind its reference, which therefore steps back at once.
            self.searched -= self._speed * self._contact.lead
            self.touch_height, self.touch_speed = self.height, self._speed
            self._press = _Press(self._learner, self._zero())
        self._lost_for = 0.0 if self.landed else self._lost_for + dt
        if self._press and self._lost_for > _FALSE_TOUCH:
            self._press, self.touch_height, self.touch_speed = None, math.nan, math.nan
        if self._press:
            speed = self._press.speed(dt, force)
            return self._search(dt, speed, at_rest(self.motion.state[0]))
        self._in_the_air.append((self.seconds, force))
        state = self._come_down_guarded(dt) if self.is_guarded else self._come_down(dt)
        self._speed = max(-float(state[1] @ self._learner.normal), 0.0)
        return state

    def _zero(self) -> float:
        """What was read shortly before the touch, if that was the joints' friction."""
        first, last = _ZERO_WINDOW
        ago = [force for time, force in self._in_the_air if first < self.seconds - time < last]
        return float(np.mean(ago)) if ago and self._contact.is_observed else 0.0

    def _come_down_guarded(self, dt: float) -> Array:
        """The taught path, with its phase slowed wherever the surface may be met."""
        learner = self._learner
        if self.motion.time >= learner.arrival:
            return self._search(dt, learner.approach_speed, at_rest(self.motion.state[0]))
        above = max(self.height - learner.taught_end - self._contact.uncertainty, 0.0)
        allowed = math.sqrt(learner.approach_speed**2 + 2 * BRAKING * above)
        rate = allowed / max(-float(self.motion.state[1] @ learner.normal), allowed)
        return self._search(dt, 0.0, self.motion.step(rate * dt) * [[1.0], [rate], [0.0]])

    def _come_down(self, dt: float) -> Array:
        """The primitive with its term, which runs out into the landing speed and not into rest.

        A joint that has stopped sticks, and would break away with a jerk.
        """
        learner, time = self._learner, self.motion.time + dt / 2
        # This rises from minus the landing speed to plus, so it adds up to nothing at the arrival.
        speed = learner.landing_speed * min(2 * time / learner.arrival - 1, 1.0)
        if time > learner.arrival + _LONGEST_LANDING:
            speed = learner.approach_speed
        return self._search(dt, speed, self._play(dt))


class _Press:
    """Integral control of the force, from a touch on. `zero` is what is read without one.

    The longer the force stays off, the softer the robot or the surface must be. So the gain starts
    at what the stiffest contact bears, and grows until the force is first right.
    """

    def __init__(self, learner: CouplingLearner, zero: float) -> None:
        self._wanted, self._fastest = learner.contact.force, learner.approach_speed
        self._zero = zero
        self._give = self._first_give = self._wanted / learner.stiffness  # m, for the whole force
        self._force, self._has_reached = self._wanted / 2, False
        self._seconds = self._settled_for = self._over_for = 0.0

    @property
    def is_over(self) -> bool:
        return self._settled_for >= SETTLING_TIME or self._seconds >= LONGEST_PRESS

    def speed(self, dt: float, force: float) -> float:
        """Toward the surface, in m/s, for the next `dt` s."""
        self._seconds += dt
        # The filter slows as the gain grows, so the arm's bounce on the surface is not excited.
        smoothing = _FORCE_SMOOTHING * self._give / self._first_give
        self._force += (force - self._zero - self._force) * min(dt / smoothing, 1.0)
        lacking = 1 - self._force / self._wanted
        is_right = abs(lacking) < SETTLED * (1 + self._seconds / 2)  # a noisy force must end too
        self._settled_for = self._settled_for + dt if is_right else 0.0
        self._has_reached |= is_right and self._seconds > 3 * _FORCE_SMOOTHING
        is_soft = self._seconds > _STIFF_SETTLING and not self._has_reached
        if is_soft and self._give < _MOST_GIVE * self._wanted:
            self._give += _GIVE_GROWTH * self._wanted * dt
        # Turning back flips the joints' friction, so a brief overshoot is waited out.
        self._over_for = self._over_for + dt if lacking < 0 else 0.0
        if 0 < self._over_for < SETTLING_TIME and lacking > -0.5:
            return 0.0
        return min(max(BANDWIDTH * self._give * lacking, -self._fastest), self._fastest)
