"""Weighing what the tool has taken up or put down, from the external torque.

    tau_ext = Y(q, qd, qdd) (m, m c)

A mass m, at c from the tool, gives this torque wherever the arm goes. A push or a table gives it
at most for a moment. So a load counts as a payload only once it has fitted one mass over some way.
"""

import math

import numpy as np

from learning_control.arrays import Array
from learning_control.control.contact.collisions import COLLISION_THRESHOLD, collides, within
from learning_control.control.contact.observer import Observation, explain
from learning_control.dynamics import InverseDynamics

_ANNOUNCED_SECONDS = 10.0  # for the gripper to close and the arm to lift
_LINGERING_SECONDS = 2.0  # an announcement outlasts the last sign of its load by this long
_LEAST_TRAVEL = 0.3  # rad, of the joint that moves most
_LEAST_SPEED = 0.05  # rad/s; stiction hides a part of the load from a slower arm
_FARTHEST_CENTRE = 0.15  # m from the tool
# Standard deviations, within which each observation must fit the mass. Of some hundreds of
# observations, noise alone takes one past 3.
_STEADY = 4.0
_WORTH_LEARNING = 1.0  # standard deviations of some joint's torque, in the mean
_MOST_OBSERVATIONS = 1000  # more than the way takes at the least speed


class PayloadScale:
    """Excuses a load that may be a payload, and weighs it. Times are in s.

    A payload is (4,): its mass in kg, and its first moment about the tool in kg m.

    Args:
        largest_torque: (joints,) in N m. A payload that needs more of a joint is a collision.

    Attributes:
        mass: The sum in kg of all that it has weighed.
        online: Whether a payload may come at any time. It may go only if it was weighed.
    """

    def __init__(self, largest_torque: Array) -> None:
        self._largest_torque = largest_torque
        self.mass, self.online = 0.0, False
        self._announced_until = -math.inf
        self._window: list[Observation] = []

    def announce(self, now: float) -> None:
        """The tool is about to take something up, or to put it down."""
        self._announced_until = now + _ANNOUNCED_SECONDS

    def is_announced(self, now: float) -> bool:
        return now < self._announced_until

    def excuse(self, observation: Observation, now: float) -> Observation:
        """Take off the torque of the payload that fits best, of those that may be there."""
        if not self._expects_change(observation, now):
            return observation
        if self.is_announced(now) and collides(observation, COLLISION_THRESHOLD):
            self._announced_until = max(self._announced_until, now + _LINGERING_SECONDS)
        payload = self._fit(observation, observation, now)
        return observation._replace(torque=observation.torque - observation.payload.dot(payload))

    def weigh(self, observation: Observation, now: float) -> Array | None:
        """The change of payload (4,), once one has been steady for long enough."""
        if not self._expects_change(observation, now):
            self.reset()
            return None
        if np.abs(observation.velocity).max() < _LEAST_SPEED:
            return None
        window = self._window = [*self._window[-_MOST_OBSERVATIONS:], observation]
        if np.abs(observation.position - window[0].position).max() < _LEAST_TRAVEL:
            return None
        together = Observation(*map(np.concatenate, zip(*window, strict=True)))
        payload = self._fit(together, observation, now)
        explained = together.payload.dot(payload)
        if collides(together._replace(torque=together.torque - explained), _STEADY):
            self._window = window[len(window) // 4 + 1 :]  # the load may have come in the midst
            return None
        self.reset()
        size = np.abs(explained / together.deviation).reshape(len(window), -1).mean(axis=0)
        if size.max() < _WORTH_LEARNING:
            return None
        self.mass += float(payload[0])
        if self.is_announced(now):
            self._announced_until = now + _LINGERING_SECONDS
        return payload

    def reset(self) -> None:
        """Forget the observations so far."""
        self._window = []

    def _expects_change(self, observation: Observation, now: float) -> bool:
        # The centre of what was weighed shows in full only as the tool is turned.
        may_change = self.online or self.is_announced(now) or self.mass != 0
        return may_change and bool(observation.payload.any())

    def _fit(self, observations: Observation, newest: Observation, now: float) -> Array:
        """The payload that fits best, cut down to one that may have come or gone."""
        heaviest = 1 / np.max(np.abs(newest.payload[:, 0]) / self._largest_torque)
        typical = heaviest * np.array([1.0, *[_FARTHEST_CENTRE / 10] * 3])
        mass, *moment = explain(observations, observations.payload, typical)
        if self.is_announced(now):
            mass = np.clip(mass, -heaviest - self.mass, heaviest - self.mass)
        elif self.online:
            mass = np.clip(mass, -max(self.mass, 0.0), max(heaviest - self.mass, 0.0))
        else:
            mass = 0.0
        largest_moment = (abs(mass) + abs(self.mass)) * _FARTHEST_CENTRE
        return np.array([mass, *within(np.array(moment), largest_moment)])


def with_weighed(model: InverseDynamics, payload: Array, tool: Array) -> InverseDynamics:
    """A new model that carries `payload` (4,) at the `tool` (3,), in its last link's frame."""
    # A kg to one side and minus a kg to the other are a first moment with no mass.
    half = payload[1:] / 2
    return model.carrying(payload[0], tool).carrying(1.0, tool + half).carrying(-1.0, tool - half)
