"""Adapting a primitive to contact with a coupling term, learned over trials (after Gams et al.).

The term enters at the velocity: y' = z + C, with C = c (force - wanted) + F(t) along the surface's
normal. After a trial, F takes over what the feedback did, and adds what would have removed the
error that was left, `lead` s earlier. Of all changes that do so it takes the smoothest, which
stands in for the usual low-pass filter and makes the term almost linear in the surface's height.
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
from learning_control.primitives.validation import point, positive

BASES = 30
HOLD = 0.8  # s after the motion, in which the force rises and settles
RISE = 0.4  # s
BANDWIDTH = 15.0  # rad/s of the force feedback, which a robot with 30 ms of lag bears well
FASTEST_FEEDBACK = 1.0  # m/s
TOUCH = 0.15  # the share of the wanted force that counts as contact
SMOOTHNESS = 1e-6  # s⁴, the weight of acceleration in a change of the term
SEARCH_SPEED = 0.01  # m/s toward a surface that is not where it was expected
FARTHEST = 0.1  # m past the shown path
_SAMPLES = 240


@dataclass(frozen=True)
class Contact:
    """The surface's outward `normal` (joints,), the `force` wanted in N, the robot's `lead` in s.

    `stiffness` in N/m is a first guess, which trials correct. Too high a guess is only slow.
    """

    normal: ArrayLike
    force: float = 2.0
    stiffness: float = 20_000.0
    lead: float = 0.024


class CouplingLearner:
    """Holds the `term`: the weights (BASES + 1,) of F, in m/s, over the motion and its hold."""

    def __init__(self, primitive: Discrete, contact: Contact) -> None:
        self.primitive, self.contact = primitive, contact
        normal = point(contact.normal, len(primitive.names), "normal")
        self.normal = normal / positive(float(np.linalg.norm(normal)), "the normal's length")
        self.stiffness = positive(contact.stiffness, "stiffness")
        positive(contact.force, "force")
        self.term = np.zeros(BASES + 1)
        motion = primitive.begin()
        self._arrival = motion.plan.paths.duration
        self.duration = self._arrival + HOLD
        self._times = np.linspace(0, self.duration, _SAMPLES)
        step = self._times[1]
        heights = [motion.state[0], *(motion.step(step)[0] for _ in self._times[1:])]
        self._nominal = np.array(heights) @ self.normal
        self._responses = self._offsets(np.eye(BASES + 1), motion.frequency)

    def wanted(self, time: ArrayLike) -> Array:
        """The force in N: none during the motion, and then a smooth rise."""
        return self.contact.force * minimum_jerk((np.asarray(time) - self._arrival) / RISE)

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
        time, reference, height, force = np.array(trial.rows).T
        self._estimate_stiffness(height, force)
        felt = self._averaged(time - self.contact.lead, force)
        wanted = self.wanted(self._times)
        better = np.interp(self._times, time, reference) + (felt - wanted) / self.stiffness
        offset = np.maximum(better - self._nominal - trial.searched, -FARTHEST)
        settled = self._times > self._arrival + RISE + self.contact.lead
        offset[settled] = offset[settled].mean()  # a surface stands still, so the rest is noise
        pressing, touched = wanted > TOUCH * self.contact.force, felt > TOUCH * self.contact.force
        change = offset - self._responses @ self.term
        self.term = self.term + self._smoothest(change, pressing, touched)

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

    If it ends in the air, it goes on slowly until it has `landed` or has searched FARTHEST.
    """

    def __init__(self, learner: CouplingLearner) -> None:
        self.motion = learner.primitive.begin()
        self.rows: list[tuple[float, float, float, float]] = []
        self._learner = learner
        self._feedforward = learner.curves(learner.term[:, None])
        self.searched = 0.0  # m
        self.landed = False
        self._gain = BANDWIDTH / learner.stiffness

    @property
    def finished(self) -> bool:
        played = self.motion.time >= self._learner.duration
        return played and (self.landed or self.searched > FARTHEST)

    def step(self, dt: float, position: Array, force: float) -> Array:
        """The next state (3, joints), from the measured `position` and `force` along the normal."""
        time, normal = self.motion.time, self._learner.normal
        height = float(position @ normal)
        if not math.isfinite(force + height):
            raise InputError("the measured position and force must be finite")
        self.landed = force > self._learner.contact.force / 2
        if time >= self._learner.duration:
            self.searched += SEARCH_SPEED * dt
            return np.array(
                [self.motion.state[0] - self.searched * normal, -SEARCH_SPEED * normal, 0 * normal]
            )
        self.rows.append((time, self.motion.state[0] @ normal, height, force))
        feedback = self._gain * (force - float(self._learner.wanted(time)))
        feedback = max(-FASTEST_FEEDBACK, min(feedback, FASTEST_FEEDBACK))
        self.motion.couple((feedback + self._feedforward.at(time + dt / 2)[0, 0]) * normal)
        return self.motion.step(dt)
