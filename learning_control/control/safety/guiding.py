"""Floating an arm on its learned gravity, so that a hand can guide it.

    tau = support(q) + share friction(qd) + soft limits - brake(qd) - β M(q) qd

There is no spring toward any pose. The friction that is left keeps the arm where it is let go.
"""

from collections.abc import Callable, Sequence

import numpy as np

from learning_control.arrays import Array, clip
from learning_control.control.contact.observer import Observation
from learning_control.control.laws import Gains
from learning_control.control.safety.damping import ModalDamping
from learning_control.plants.limits import JointLimits

_FRICTION_SHARE = 0.5  # that is cancelled; the rest stops the arm against the model's error
# Friction is cancelled not at all below the first speed, which is above a velocity's noise, and
# in full above the second.
_ASSIST_SPEEDS = (0.03, 0.08)  # rad/s
_MODAL_DAMPING = 3.0  # β in 1/s: let go, the arm coasts less far than it went in the last 0.3 s

# The brake begins at the lower of these, so that a hand cannot easily reach the speed limit.
_SPEED_SHARE = 0.4  # of the speed limit
_MAX_FREE_SPEED = 1.0  # rad/s
# A soft limit begins the lesser of these before the joint's limit, which leaves room to stop.
_LIMIT_MARGIN = 0.15  # rad
_RANGE_SHARE = 0.1  # of the joint's range

_WEIGHT_SHARE = 0.03  # of the largest weight on a joint: an error that a hand holds with ease
_STICTION = 2.5  # times Coulomb friction: how far a resting joint's torque may be off the model's


class GuidingLaw:
    """The torque to add to the support of an arm that is guided.

    Args:
        start: Where the arm is now, (joints,) in rad.
        limits: Those of position and speed.
        gains: The stiffness of the soft limits, and the damping there and above the free speed.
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
        self._gains = gains
        self._coulomb = coulomb
        self._damping = ModalDamping(_MODAL_DAMPING, inertia)
        self._free_speed = np.minimum(_SPEED_SHARE * limits.velocity, _MAX_FREE_SPEED)
        margin = np.minimum(_LIMIT_MARGIN, _RANGE_SHARE * (limits.upper - limits.lower))
        self._soft_lower = limits.lower + margin
        self._soft_upper = limits.upper - margin
        # A joint that starts beyond its soft limit is not pushed back: its spring begins there.
        self._lower = np.minimum(self._soft_lower, start)
        self._upper = np.maximum(self._soft_upper, start)

    def torque(self, q: Array, qd: Array) -> Array:
        """(joints,) in N m, at the measured position in rad and velocity in rad/s."""
        # Such a spring follows its joint back, as far as the soft limit.
        self._lower = np.minimum(self._soft_lower, np.maximum(self._lower, q))
        self._upper = np.maximum(self._soft_upper, np.minimum(self._upper, q))
        beyond = q - clip(q, self._lower, self._upper)

        speed = np.abs(qd)
        free_speed = np.where(beyond == 0, self._free_speed, 0.0)
        brake = self._gains.kd * np.maximum(speed - free_speed, 0.0)
        assist = _FRICTION_SHARE * self._coulomb * np.interp(speed, _ASSIST_SPEEDS, (0.0, 1.0))
        damping = self._damping.braking(q, qd, self._gains.kd)
        return np.sign(qd) * (assist - brake) - self._gains.kp * beyond - damping


def uncertainty_problem(
    names: Sequence[str], weight: Array, deviation: Array, coulomb: Array
) -> str:
    """Why the model's gravity is too uncertain to float on; "" if it is not.

    Args:
        names: The joints.
        weight: The model's gravity torque at the pose, (joints,) in N m.
        deviation: Its standard deviation, likewise.
        coulomb: The friction that would stop a drift, likewise.
    """
    tolerance = coulomb + _WEIGHT_SHARE * np.abs(weight).max()
    j = int(np.argmax(deviation - tolerance))
    if deviation[j] <= tolerance[j]:
        return ""
    return (
        f"the model knows the weight on {names[j]} here only to {deviation[j]:.2g} N m, and "
        f"floating needs {tolerance[j]:.2g}; fit it to a log that passes through such poses"
    )


def model_error_problem(
    names: Sequence[str], weight: Array, observation: Observation, coulomb: Array
) -> str:
    """Why the arm would not float, as the torque that holds it now shows; "" if it would.

    Args:
        names: The joints.
        weight: The model's gravity torque at the pose, (joints,) in N m.
        observation: The external torque, which is the model's error if nothing touches the arm.
        coulomb: The Coulomb friction, (joints,) in N m.
    """
    tolerance = _STICTION * coulomb + _WEIGHT_SHARE * np.abs(weight).max()
    error = np.abs(observation.torque)
    j = int(np.argmax(error - tolerance))
    if error[j] <= tolerance[j]:
        return ""
    return (
        f"the model is {error[j]:.2g} N m off at {names[j]}; let go of the arm, or if it "
        "carries something new, call announce_payload and move it first"
    )
