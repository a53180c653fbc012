"""Floating an arm on its learned gravity, so that a hand can guide it.

    tau = support(q) + share friction(qd) + soft limits - brake(qd) - β M(q) qd

There is no spring toward any pose. The friction that is left keeps the arm where it is let go.
"""

from collections.abc import Callable, Sequence

import numpy as np

from learning_control.arrays import Array
from learning_control.control.contact.observer import Observation
from learning_control.control.laws import Gains
from learning_control.control.safety.damping import ModalDamping
from learning_control.plants.limits import JointLimits

_FRICTION_SHARE = 0.5  # the rest must stop the arm against the model's error in gravity
# Friction is cancelled not at all below the first speed, which is above a velocity's noise, and
# in full above the second.
_ASSIST_SPEEDS = 0.03, 0.08  # rad/s
_MODAL_DAMPING = 3.0  # β in 1/s: let go, the arm coasts less far than it went in the last 0.3 s
_SPEED_SHARE, _TOP_SPEED = 0.4, 1.0  # of the speed limit; rad/s
_LIMIT_MARGIN, _RANGE_SHARE = 0.15, 0.1  # rad from a joint's limit; at most this share of its range
_WEIGHT_SHARE = 0.03  # of the largest weight on a joint: an error that a hand holds with ease
_STICTION = 2.5  # times Coulomb friction: how far a resting joint's torque may be off the model's


class GuidingLaw:
    """The torque to add to the support, for an arm that is at `start` (joints,) now.

    Args:
        gains: The stiffness of the soft limits, and the damping there and above the top speed.
        coulomb: The Coulomb friction (joints,) in N m that the drives do not cancel themselves.
        inertia: The mass matrix (joints, joints) at a pose, if a model is known.
    """

    def __init__(
        self,
        start: Array,
        limits: JointLimits,
        gains: Gains,
        coulomb: Array,
        inertia: Callable[[Array], Array] | None,
    ) -> None:
        self._damping = ModalDamping(_MODAL_DAMPING, inertia)
        margin = np.minimum(_LIMIT_MARGIN, _RANGE_SHARE * (limits.upper - limits.lower))
        self._soft_lower, self._soft_upper = limits.lower + margin, limits.upper - margin
        # A joint that starts beyond its soft limit is not pushed back.
        self._lower = np.minimum(self._soft_lower, start)
        self._upper = np.maximum(self._soft_upper, start)
        self._top_speed = np.minimum(_SPEED_SHARE * limits.velocity, _TOP_SPEED)
        self._gains, self._coulomb = gains, coulomb

    def torque(self, q: Array, qd: Array) -> Array:
        """(joints,) in N m, at the measured position and velocity."""
        self._lower = np.minimum(self._soft_lower, np.maximum(self._lower, q))
        self._upper = np.maximum(self._soft_upper, np.minimum(self._upper, q))
        beyond = q - np.minimum(np.maximum(q, self._lower), self._upper)
        speed, direction = np.abs(qd), np.sign(qd)
        free_speed = np.where(beyond == 0, self._top_speed, 0.0)
        brake = self._gains.kd * np.maximum(speed - free_speed, 0.0)
        assist = _FRICTION_SHARE * self._coulomb * np.interp(speed, _ASSIST_SPEEDS, (0.0, 1.0))
        damping = self._damping.braking(q, qd, self._gains.kd)
        return direction * (assist - brake) - self._gains.kp * beyond - damping


def too_uncertain(names: Sequence[str], weight: Array, deviation: Array, coulomb: Array) -> str:
    """Why the model's gravity is too unsure to float on; "" if it is not.

    Args:
        weight, deviation: The model's gravity torque at the pose, and its standard deviation.
        coulomb: The friction that would stop a drift. Each is (joints,) in N m.
    """
    tolerance = coulomb + _WEIGHT_SHARE * np.abs(weight).max()
    j = int(np.argmax(deviation - tolerance))
    if deviation[j] <= tolerance[j]:
        return ""
    return (
        f"the model knows the weight on {names[j]} here only to {deviation[j]:.2g} N m, and "
        f"floating needs {tolerance[j]:.2g}; fit it to a log that passes through such poses"
    )


def too_wrong(names: Sequence[str], weight: Array, observation: Observation, coulomb: Array) -> str:
    """Why the arm would not float, as the torque that holds it now shows; "" if it would."""
    tolerance = _STICTION * coulomb + _WEIGHT_SHARE * np.abs(weight).max()
    error = np.abs(observation.torque)
    j = int(np.argmax(error - tolerance))
    if error[j] <= tolerance[j]:
        return ""
    return (
        f"the model is {error[j]:.2g} N m off at {names[j]}; let go of the arm, or if it "
        "carries something new, call announce_payload and move it first"
    )
