"""Adapting a primitive to contact with a coupling term, learned over trials (after Gams et al.).

The term enters at the velocity: y' = z + C, with C = c (force - wanted) + F(t) along the surface's
normal. After a trial, F takes over what the feedback did, and adds what would have removed the
error that was left, `lead` s earlier. Of all changes that do so it takes the smoothest, which
stands in for the usual low-pass filter and makes the term almost linear in the surface's height.

With nothing learned yet, a trial is a guarded move: it comes down slowly until it touches. The
first term is then the one that moves the primitive's goal to where that was.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array
from learning_control.control.trajectory import Trajectory, minimum_jerk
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
SEARCH_SPEED = 0.01  # m/s toward a surface that is not where it was expected, if none is given
FARTHEST = 0.1  # m past the shown path
BRAKING = 0.5  # m/s², before a guarded move's slow stretch
SETTLED = 0.05  # a force within this share of the wanted one ends a trial
LONGEST_PRESS = 4.0  # s
SURPRISE = 2.0  # times the wanted force: so much before the arrival is a surface that has moved
HOVER = 0.0003  # m above the surface at which a first term arrives
_FAR_OFF = 0.005  # m of search after which the surface is taken to have moved
_FORCE_SMOOTHING = 0.03  # s
_PRESS_GROWTH = 0.2  # the share of the depth so far that is taken for the give of the contact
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
    """

    normal: ArrayLike
    force: float = 2.0
    stiffness: float = 20_000.0
    lead: float = 0.024
    approach_speed: float | None = 0.012
    uncertainty: float = 0.15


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
        return Trial(self)

    def learn(self, trial: "Trial") -> None:
        """Improve the term from a finished trial. One that found no surface teaches nothing."""
        if not trial.landed:
            return
        if self.is_gentle and trial.touched_at is not None:
            self.term = self._term_for(trial.touched_at, trial.height)
            return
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

    def _term_for(self, touched_at: float, pressed_at: float) -> Array:
        """The term that arrives just above a surface, and then presses it, at these heights."""
        arrival = touched_at + HOVER
        offset = (arrival - self.taught_end) * self._progress
        offset += (pressed_at - arrival) * self.wanted(self._times) / self.contact.force
        everywhere = np.ones(_SAMPLES, dtype=bool)
        return self._smoothest(offset, everywhere, everywhere)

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

    It plays the primitive with its coupling term. Then, unless the force is right, it feels its
    way along the normal: toward the surface until it has `landed` or is FARTHEST past the taught
    end, and on until it presses as wanted.

    Attributes:
        is_guarded: Whether it comes down slowly, since nothing has been learned.
        touched_at: The reference's height in m at which it met a surface that it did not expect.
        searched: How far in m it has felt its way.
        seconds: How long it has taken.
    """

    def __init__(self, learner: CouplingLearner) -> None:
        self.motion = Motion(learner.plan)
        self.rows: list[tuple[float, float, float, float]] = []
        self.is_guarded = learner.is_gentle and not learner.term.any()
        self.touched_at: float | None = None
        self.searched = self.seconds = 0.0
        self.landed = False
        self._learner, self._contact = learner, learner.contact
        self._feedforward = learner.curves(learner.term[:, None])
        self._gain = BANDWIDTH / learner.stiffness
        self._is_feeling = False
        self._force = self._speed = 0.0  # the first smoothed; the second toward the surface
        self._pressed = self._pressed_for = 0.0  # m and s since the force was last far off

    @property
    def height(self) -> float:
        """Of the reference, along the normal, in m."""
        return float(self.motion.state[0] @ self._learner.normal) - self.searched

    @property
    def finished(self) -> bool:
        if not self._is_feeling:
            return False
        if not self.landed:
            return self.height < self._learner.taught_end - FARTHEST
        is_settled = abs(self._force / self._contact.force - 1) < SETTLED
        return is_settled or self._pressed_for > LONGEST_PRESS or not self._learner.is_gentle

    def step(self, dt: float, position: Array, force: float) -> Array:
        """The next state (3, joints), from the measured `position` and `force` along the normal."""
        height = float(position @ self._learner.normal)
        if not math.isfinite(force + height):
            raise InputError("the measured position and force must be finite")
        self.seconds += dt
        self._force += (force - self._force) * min(dt / _FORCE_SMOOTHING, 1.0)
        self.landed = force > self._contact.force / 2
        if self._is_unexpected(force):
            # The robot is `lead` behind its reference, which therefore steps back at once.
            self.searched -= self._speed * self._contact.lead
            self.touched_at, self._is_feeling, self._pressed = self.height, True, 0.0
        if self._is_feeling:
            return self._feel(dt)
        state = self._play_guarded(dt) if self.is_guarded else self._play(dt, height, force)
        self._speed = max(-float(state[1] @ self._learner.normal), 0.0)
        end = self._learner.arrival if self.is_guarded else self._learner.duration
        self._is_feeling = self.motion.time >= end
        return state

    def _is_unexpected(self, force: float) -> bool:
        if self.touched_at is not None or not self._learner.is_gentle:
            return False
        if self.is_guarded or self.searched > _FAR_OFF:
            return self.landed
        return self.motion.time < self._learner.arrival and force > SURPRISE * self._contact.force

    def _play(self, dt: float, height: float, force: float) -> Array:
        time, normal = self.motion.time, self._learner.normal
        if self._learner.is_gentle and time < self._learner.arrival and not self.landed:
            force = 0.0  # in the air, a reading is the sensor's or the observer's own error
        self.rows.append((time, self.height, height, force))
        feedback = self._gain * (force - float(self._learner.wanted(time)))
        feedback = max(-FASTEST_FEEDBACK, min(feedback, FASTEST_FEEDBACK))
        self.motion.couple((feedback + self._feedforward.at(time + dt / 2)[0, 0]) * normal)
        return self.motion.step(dt)

    def _play_guarded(self, dt: float) -> Array:
        """The taught path, with its phase slowed wherever the surface may be met."""
        learner = self._learner
        above = max(self.height - learner.taught_end - self._contact.uncertainty, 0.0)
        allowed = math.sqrt(learner.approach_speed**2 + 2 * BRAKING * above)
        descent = -float(self.motion.state[1] @ learner.normal)
        rate = allowed / max(descent, allowed)
        return self.motion.step(rate * dt) * [[1.0], [rate], [0.0]]

    def _feel(self, dt: float) -> Array:
        """Integral control of the force. The farther it has pressed in vain, the softer the
        contact must be, and so the faster it may go.
        """
        learner, wanted = self._learner, self._contact.force
        give = max(wanted / learner.stiffness, _PRESS_GROWTH * abs(self._pressed))
        speed = BANDWIDTH * give * (1 - self._force / wanted)
        self._speed = min(max(speed, -learner.approach_speed), learner.approach_speed)
        if not learner.is_gentle or (self.is_guarded and self.touched_at is None):
            self._speed = learner.approach_speed
        self.searched += self._speed * dt
        self._pressed += self._speed * dt
        self._pressed_for += dt * self.landed
        position = self.motion.state[0] - self.searched * learner.normal
        return np.array([position, -self._speed * learner.normal, 0 * position])
