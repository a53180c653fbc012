"""Adapting a primitive to a contact with a coupling term, learned over trials (Gams et al. 2014).

The term enters the transformation system at the velocity, along the surface's normal:

    y' = z + C,    C = feedback + F(t)

After each trial, the feedforward F takes over what the force feedback did. The module `trials` has
the two kinds of trial, and this one the rule by which F is learned from each.

After a gentle trial, F moves the primitive's goal to just above where it touched.

After a classic one, F also gains what would have removed the error of force that was left, `lead` s
earlier. Of all changes that do so it takes the smoothest, where the paper has a low-pass filter.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array
from learning_control.control.trajectory import Trajectory, minimum_jerk
from learning_control.primitives import transformation_system
from learning_control.primitives.arguments import as_point, positive
from learning_control.primitives.basis import discrete_path
from learning_control.primitives.dmp import DiscretePrimitive
from learning_control.primitives.execution import PrimitiveMotion
from learning_control.primitives.terms import TERM_SIZE
from learning_control.primitives.trials import (
    FARTHEST_SEARCH,
    ClassicTrial,
    ContactTrial,
    GentleTrial,
)

GUARDED_SPEED = 0.01  # m/s, at which a Panda touches a hard table with about 3 N

_FORCE_RISE = 0.4  # s after the motion, in which the wanted force rises
_FORCE_HOLD = 0.4  # s after that, in which the force settles
# A Panda sets a glass down with a third of a N for each mm/s, so this stays under the wanted force.
_LANDING_SPEED = 0.0015  # m/s for each N that is wanted
_LANDING_TIME = 0.55  # s from the arrival until the touch is felt: room for the robot's scatter
_UNKNOWN_LAG = 0.05  # s by which a robot may be farther behind than `lead` says

_SAMPLES = 240  # of a trial, at which the term is fitted: eight for each basis function
_NUDGE = 1e-4  # m, a change of goal that is too small to change the blend
_CONTACT_SHARE = 0.15  # of the wanted force, which counts as contact when the term is fitted
_ROUGHNESS_PENALTY = 1e-6  # s⁴, the weight of squared acceleration against squared distance
_MOST_ITERATIONS = 30  # of the active set in that fit; it settles in a few
# The stiffness is estimated only from a trial that shows it clearly.
_FEWEST_PRESSED_ROWS = 10
_LEAST_CORRELATION = 0.9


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
    approach_speed: float | None = GUARDED_SPEED
    uncertainty: float = 0.15
    is_observed: bool = False


class CouplingLearner:
    """Learns to end a primitive on a surface.

    Call `begin` for a trial, step that until it is finished, and then give it to `learn`. Heights
    are measured along the surface's normal.

    Args:
        primitive: The motion, in m.
        contact: The surface that it is to meet.
        start, goal, duration: As for the primitive's `begin`.

    Attributes:
        term: The weights (31,) of F in m/s, over the motion and the 0.8 s after it.
        stiffness: The present estimate for the contact, in N/m.
        normal: The contact's, scaled to a length of one.
        start: (joints,), from where each trial sets off.
        arrival: The s after which the primitive ends.
        duration: The s that the term lasts.
        taught_height: Of the primitive's end, in m.
        is_gentle: Whether its trials are of the gentle kind.
        approach_speed: In m/s, toward a surface that has not been found.
        landing_speed: In m/s, onto a surface that has.
    """

    def __init__(
        self,
        primitive: DiscretePrimitive,
        contact: Contact,
        start: ArrayLike | None = None,
        goal: ArrayLike | None = None,
        duration: float | None = None,
    ) -> None:
        self.primitive = primitive
        self.contact = contact
        normal = as_point(contact.normal, len(primitive.names), "normal")
        self.normal = normal / positive(float(np.linalg.norm(normal)), "the normal's length")
        self.stiffness = positive(contact.stiffness, "stiffness")
        self.is_gentle = contact.approach_speed is not None
        self.approach_speed = positive(contact.approach_speed or GUARDED_SPEED, "approach_speed")
        landing_speed = _LANDING_SPEED * positive(contact.force, "force")
        self.landing_speed = min(landing_speed, self.approach_speed)
        self.term = np.zeros(TERM_SIZE)

        motion = primitive.begin(start, goal, duration)
        self.nominal = motion.nominal
        self.start = motion.state[0]
        self.arrival = self.nominal.paths.duration
        self.duration = self.arrival + _FORCE_RISE + _FORCE_HOLD
        self._times = np.linspace(0, self.duration, _SAMPLES)
        self._nominal_heights = self._heights(motion)
        self.taught_height = float(self._nominal_heights[-1])

        # The share of a change of goal that the primitive has made at each sample.
        nudged = primitive.begin(self.start, motion.goal + _NUDGE * self.normal, self.arrival)
        self._progress = (self._heights(nudged) - self._nominal_heights) / _NUDGE
        self._responses = self._responses_to_weights(motion.frequency)

    @property
    def task(self) -> Array:
        """Numbers (n,) that tell this motion and contact from any other. A term suits only one."""
        ends = np.concatenate([self.start, self.nominal.goal])
        scalars = [self.arrival, self.contact.force]
        return np.concatenate([ends, self.normal, scalars, self._nominal_heights])

    def wanted(self, time: ArrayLike) -> Array:
        """The wanted force in N at each `time` in s: none during the motion, and then a rise."""
        return self.contact.force * minimum_jerk((np.asarray(time) - self.arrival) / _FORCE_RISE)

    def feedforward(self, terms: Array) -> Trajectory:
        """F(t) in m/s, with a column for each of the `terms` (31, count). Each starts at zero."""
        return discrete_path(np.vstack([np.zeros(terms.shape[1]), terms]), self.duration)

    def begin(self) -> ContactTrial:
        """Begin a trial with the present term."""
        return GentleTrial(self) if self.is_gentle else ClassicTrial(self)

    def learn(self, trial: ContactTrial) -> None:
        """Improve the term from a finished `trial`. One that found no surface teaches nothing."""
        if not trial.landed:
            return
        if isinstance(trial, GentleTrial):
            self._learn_height(trial)
        elif isinstance(trial, ClassicTrial):
            self._learn_force(trial)

    def _learn_height(self, trial: GentleTrial) -> None:
        clearance = _LANDING_TIME * self.landing_speed + _UNKNOWN_LAG * trial.touch_speed
        offset = (trial.touch_height + clearance - self.taught_height) * self._progress
        everywhere = np.ones(_SAMPLES, dtype=bool)
        self.term = self._smoothest_term(offset, exactly=everywhere, at_least=everywhere)

    def _learn_force(self, trial: ClassicTrial) -> None:
        time, reference, height, force = np.array(trial.rows).T
        self._estimate_stiffness(height, force)
        measured = self._at_samples(time - self.contact.lead, force)
        wanted = self.wanted(self._times)
        better = np.interp(self._times, time, reference) + (measured - wanted) / self.stiffness
        offset = np.maximum(better - self._nominal_heights - trial.searched, -FARTHEST_SEARCH)
        settled = self._times > self.arrival + _FORCE_RISE + self.contact.lead
        offset[settled] = offset[settled].mean()  # a surface stands still, so the rest is noise

        threshold = _CONTACT_SHARE * self.contact.force
        change = offset - self._responses @ self.term
        self.term = self.term + self._smoothest_term(
            change, exactly=wanted > threshold, at_least=measured > threshold
        )

    def _smoothest_term(self, offset: Array, exactly: Array, at_least: Array) -> Array:
        """The term that raises the path by `offset`: `exactly` at some samples, or `at_least`."""
        acceleration = np.diff(self._responses, 2, axis=0) / self._times[1] ** 2
        roughness = _ROUGHNESS_PENALTY * acceleration.T @ acceleration
        active = exactly
        for _ in range(_MOST_ITERATIONS):
            rows = self._responses[active]
            term = np.linalg.solve(rows.T @ rows + roughness, rows.T @ offset[active])
            needed = exactly | (at_least & (self._responses @ term < offset))
            if (needed == active).all():
                break
            active = needed
        return term

    def _heights(self, motion: PrimitiveMotion) -> Array:
        """The heights (samples,) of `motion` without any term."""
        positions = motion.nominal.paths.along(self._times)[0]
        return motion.weights @ positions.reshape(_SAMPLES, -1, len(self.normal)) @ self.normal

    def _responses_to_weights(self, w: float) -> Array:
        """How far each of the term's weights raises the path at each sample, (samples, 31)."""
        step = self._times[1]
        held = self.feedforward(np.eye(TERM_SIZE)).along(self._times[1:] - step / 2)[0]
        # The spring is linear, so its responses to all the changes of C add up.
        spring = np.zeros((3, 1))
        transformation_system.add_coupling(spring, np.ones(1), w)
        step_response = transformation_system.transition(w, self._times)[:, 0] @ spring[:, 0]
        samples_since = np.arange(_SAMPLES)[:, None] - np.arange(_SAMPLES - 1)
        return step_response[samples_since.clip(0)] @ np.diff(held, axis=0, prepend=0)

    def _at_samples(self, time: Array, values: Array) -> Array:
        """The mean of `values` about each sample's time, which has less of the sensor's noise."""
        nearest = np.rint(time / self._times[1]).astype(int).clip(0)
        counts = np.bincount(nearest)
        is_filled = counts > 0
        mean_times = np.bincount(nearest, time)[is_filled] / counts[is_filled]
        mean_values = np.bincount(nearest, values)[is_filled] / counts[is_filled]
        return np.interp(self._times, mean_times, mean_values)

    def _estimate_stiffness(self, height: Array, force: Array) -> None:
        """The slope of force against depth, if the trial pressed over a good range of forces."""
        pressed = force > self.contact.force / 4
        if pressed.sum() <= _FEWEST_PRESSED_ROWS:
            return
        if np.ptp(force[pressed]) <= self.contact.force / 2:
            return
        covariance = np.cov(-height[pressed], force[pressed])
        if covariance[0, 1] > _LEAST_CORRELATION * np.sqrt(covariance[0, 0] * covariance[1, 1]):
            self.stiffness = float(covariance[0, 1] / covariance[0, 0])
