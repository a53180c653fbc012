"""Weighing what the tool has taken up or put down, from the external torque.

    tau_ext = Y(q, qd, qdd) (m, m c)

A mass m, at c from the tool, gives this torque wherever the arm goes. A push or a table gives it
at most for a moment. So a load counts as a payload only once it has fitted one mass over some way.
A payload is an array (4,): m in kg, and its first moment m c about the tool in kg m.
"""

import math

import numpy as np

from learning_control.arrays import Array
from learning_control.control.contact.collisions import clip_norm, collides
from learning_control.control.contact.observer import Observation, fit_external_torque
from learning_control.dynamics import InverseDynamics

_ANNOUNCED_SECONDS = 10.0  # for the gripper to close and the arm to lift
_EXTENSION_SECONDS = 2.0  # an announcement outlasts the last sign of its load by this long
_MIN_TRAVEL = 0.3  # rad, of the joint that moves most: further than a push follows the tool
_MIN_SPEED = 0.05  # rad/s; stiction hides a part of the load from a slower arm
_MAX_OFFSET = 0.15  # m, from the tool to the payload's centre
# The prior's standard deviation of that offset. It is tight, since a short way shows little of the
# centre, and the rest is added as the tool is turned.
_OFFSET_PRIOR = 0.015  # m
# Standard deviations, within which each observation must fit the mass. Of some hundreds of
# observations, noise alone takes one past 3.
_FIT_TOLERANCE = 4.0
# A payload whose mean torque is below this many standard deviations on every joint is ignored.
_MIN_SIGNIFICANCE = 1.0
_MAX_OBSERVATIONS = 1000  # more than the way takes at the least speed
# Observations that fit no one mass may begin before the load came, so this share is dropped.
_DROPPED_SHARE = 0.25


class PayloadEstimator:
    """Tells a payload from a collision, and weighs it. Times are in s.

    Args:
        largest_torque: (joints,) in N m. A payload that needs more of a joint is a collision.

    Attributes:
        mass: The sum in kg of all that it has weighed.
        online: Whether a payload may come at any time. It may go only if it was weighed.
    """

    def __init__(self, largest_torque: Array) -> None:
        self.mass = 0.0
        self.online = False
        self._largest_torque = largest_torque
        self._announced_until = -math.inf
        self._window: list[Observation] = []

    def announce(self, now: float) -> None:
        """The tool is about to take something up, or to put it down."""
        self._announced_until = now + _ANNOUNCED_SECONDS

    def is_announced(self, now: float) -> bool:
        """Whether a change of payload is still expected."""
        return now < self._announced_until

    def without_payload(self, observation: Observation, now: float) -> Observation:
        """What is left to be judged as a collision.

        Args:
            observation: The newest external torque.
            now: Its time.

        Returns:
            The observation less the torque of the payload that fits it best, of those that may
            have come or gone.
        """
        if not self._may_have_changed(observation, now):
            return observation
        if self.is_announced(now) and collides(observation):
            self._announced_until = max(self._announced_until, now + _EXTENSION_SECONDS)
        return _less_payload(observation, self._fit(observation, observation, now))

    def weigh(self, observation: Observation, now: float) -> Array | None:
        """Collect observations until one payload has fitted them all over some way.

        Args:
            observation: The newest external torque, on a model that carries all that was weighed.
            now: Its time.

        Returns:
            The change of payload (4,) in kg and kg m, once it is known; otherwise None.
        """
        if not self._may_have_changed(observation, now):
            self.reset()
            return None
        if np.abs(observation.velocity).max() < _MIN_SPEED:
            return None
        window = [*self._window[-_MAX_OBSERVATIONS:], observation]
        self._window = window
        if np.abs(observation.position - window[0].position).max() < _MIN_TRAVEL:
            return None

        stacked = _stacked(window)
        payload = self._fit(stacked, observation, now)
        if collides(_less_payload(stacked, payload), _FIT_TOLERANCE):
            self._window = window[int(_DROPPED_SHARE * len(window)) + 1 :]
            return None
        self.reset()

        significance = np.abs(stacked.payload_regressor.dot(payload) / stacked.deviation)
        if significance.reshape(len(window), -1).mean(axis=0).max() < _MIN_SIGNIFICANCE:
            return None
        self.mass += float(payload[0])
        if self.is_announced(now):
            self._announced_until = now + _EXTENSION_SECONDS
        return payload

    def reset(self) -> None:
        """Forget the observations so far."""
        self._window = []

    def _may_have_changed(self, observation: Observation, now: float) -> bool:
        # The centre of what was weighed shows in full only as the tool is turned.
        may_change = self.online or self.is_announced(now) or self.mass != 0
        return may_change and bool(observation.payload_regressor.any())

    def _fit(self, observations: Observation, newest: Observation, now: float) -> Array:
        """The payload that fits best, cut down to one that may have come or gone."""
        torque_per_kg = np.abs(newest.payload_regressor[:, 0])
        heaviest = 1 / np.max(torque_per_kg / self._largest_torque)
        prior = heaviest * np.array([1.0, _OFFSET_PRIOR, _OFFSET_PRIOR, _OFFSET_PRIOR])
        best = fit_external_torque(observations, observations.payload_regressor, prior)
        if self.is_announced(now):
            mass = np.clip(best[0], -heaviest - self.mass, heaviest - self.mass)
        elif self.online:
            mass = np.clip(best[0], -max(self.mass, 0.0), max(heaviest - self.mass, 0.0))
        else:
            mass = 0.0
        largest_moment = (abs(mass) + abs(self.mass)) * _MAX_OFFSET
        return np.array([mass, *clip_norm(best[1:], largest_moment)])


def with_payload(model: InverseDynamics, payload: Array, tool: Array) -> InverseDynamics:
    """A new model that also carries a payload.

    Args:
        model: One that was fitted with a URDF.
        payload: (4,) in kg and kg m, as `PayloadEstimator.weigh` gives it.
        tool: The point (3,) in m that its moment is about, in the last link's frame.
    """
    with_mass = model.carrying(payload[0], tool)
    # A kg to one side and minus a kg to the other are a first moment with no mass.
    half = payload[1:] / 2
    return with_mass.carrying(1.0, tool + half).carrying(-1.0, tool - half)


def _less_payload(observation: Observation, payload: Array) -> Observation:
    torque = observation.torque - observation.payload_regressor.dot(payload)
    return observation._replace(torque=torque)


def _stacked(observations: list[Observation]) -> Observation:
    """Many observations as one, as though of an arm with that many times the joints."""
    return Observation(*(np.concatenate(field) for field in zip(*observations, strict=True)))
