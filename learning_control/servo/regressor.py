"""The terms of which a servo's error is a weighted sum.

A servo makes its torque from its error, so that error is the torque that the motion needs, over
the servo's stiffness. With the arm's delay d, each joint's command is

    u(t - d) = q + lag qd + friction z + (M(q) qdd + C(q, qd) qd + g(q)) / stiffness

where z are Dahl's states, which stand for backlash too. Each joint has weights of its own, since
each has its own stiffness. A servo with an integrator leaves only the quick changes of that error.

The rigid-body torque is a URDF's regressor, or else a short series in the sines and cosines of the
pose. Positions are divided by their range, so any unit will do.
"""

from functools import reduce
from itertools import combinations_with_replacement
from math import comb

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics import UrdfBodies
from learning_control.plants.urdf import UrdfRobot
from learning_control.regression.linear import LinearPrior

# Of a joint's range: from friction that turns at once, to gears and belts that wind up.
DAHL_WIDTHS = np.array([3e-5, 2e-4, 1e-3, 5e-3])
# The columns of a joint's own terms: an offset, its position, velocity and acceleration, and z.
VELOCITY = 2
FRICTION = slice(4, 4 + len(DAHL_WIDTHS))
OWN_TERMS = FRICTION.stop

_ANGLE_OF_RANGE = 2.0  # rad; the unit is unknown, and a joint's range is about this in most logs
_POSE_DEGREE = 3  # of the series in the pose, where it must stand for all of gravity
_POSE_DEGREE_WITH_URDF = 2  # where it only corrects the URDF
_MOST_POSE_TERMS = 200  # beyond which the series gets a lower degree
_MOST_COUPLED_JOINTS = 8  # the terms that couple joints grow with the square of their number

# The widths of the prior, in units of a joint's usual error.
_MAIN_WIDTH = 2.0  # its own terms and gravity, any of which may be all of that error
_INERTIA_WIDTH = 0.5  # the accelerations of all joints
_COUPLING_WIDTH = 0.1  # how the pose changes the inertia, and Coriolis's terms
_CORRECTION_WIDTH = 0.05  # gravity and inertia, where a URDF has them already
_URDF_WIDTH = 3.0  # all of the URDF's terms together
_LINK_INFLATION = 5.0  # of the usual prior on a link, since the servo's stiffness is unknown too
_WIDTH_PER_DEGREE = 0.7  # the series converges, so higher terms are smaller
# The sparse prior, which `LinearPrior` explains.
_PSEUDO_COUNT = 0.01  # a group that the data do not bear out keeps about a tenth of its width
_RETAINED_SHARE = 0.1  # of its width, that such a term keeps in the variance, for poses never seen


class ServoRegressor:
    """Computes the terms of a motion, and the prior of their weights.

    Each joint has its own terms, then terms that all joints share, and then those of the URDF.

    Args:
        centre: (joints,), the middle of each joint's range, in the log's unit.
        span: (joints,), the size of that range.
        frequency: How briskly the log moves, in rad/s: its velocity over its spread.
        robot: The URDF with these joints, if there is one.

    Attributes:
        units: (3, joints), the position, velocity and acceleration that count as 1 in the terms.
    """

    def __init__(
        self, centre: Array, span: Array, frequency: float, robot: UrdfRobot | None
    ) -> None:
        self.centre = centre
        self.span = span
        self.frequency = frequency
        self.robot = robot
        self._joints = joints = len(centre)
        # These make a state dimensionless, and each of its rows about as large as the others.
        self.units = span / _ANGLE_OF_RANGE * frequency ** np.arange(3.0)[:, None]
        self._powers = _pose_powers(joints, _POSE_DEGREE_WITH_URDF if robot else _POSE_DEGREE)
        self._couples = robot is None and joints <= _MOST_COUPLED_JOINTS
        self._pairs = np.triu_indices(joints)
        self._bodies = UrdfBodies(robot, includes_gravity=True) if robot else None
        if self._bodies:
            self._inertias = self._bodies.prior(np.ones((1, joints)))

    def terms(self, states: Array, friction: Array) -> Array:
        """The regressor (samples, joints, terms).

        Args:
            states: (samples, 3, joints) of position, velocity and acceleration.
            friction: (samples, joints, widths): Dahl's states of position / span.
        """
        scaled = states / self.units
        scaled[:, 0] -= self.centre / self.units[0]
        samples, _, joints = states.shape
        shared = self._shared_terms(scaled[:, 0], scaled[:, 1], scaled[:, 2])
        blocks = [
            np.ones((samples, joints, 1)),
            scaled.transpose(0, 2, 1),
            friction,
            shared[:, None].repeat(joints, axis=1),
        ]
        if self._bodies:
            regressor = self._bodies.features(states.reshape(samples, -1))
            blocks += [(regressor @ self._inertias.mean)[:, :, None], regressor]
        return np.concatenate(blocks, axis=2)

    def prior(self, terms: Array, error: float) -> LinearPrior:
        """The prior of one joint's weights. The data choose the scale of each group of terms.

        Args:
            terms: The joint's rows (samples, terms) of the regressor.
            error: The usual size of its command minus its position.
        """
        joints = self._joints
        pose_width = _CORRECTION_WIDTH if self._bodies else _MAIN_WIDTH
        inertia_width = _CORRECTION_WIDTH if self._bodies else _INERTIA_WIDTH
        degrees = self._powers.sum(axis=1)
        # Terms of the pose are grouped by the joints that they involve.
        _, involved = np.unique(self._powers > 0, axis=0, return_inverse=True)
        parts = [
            LinearPrior.sparse(np.full(OWN_TERMS, _MAIN_WIDTH)),
            LinearPrior.sparse(pose_width * _WIDTH_PER_DEGREE ** (degrees - 1), involved.ravel()),
            LinearPrior.sparse(np.full(joints, inertia_width)),
        ]
        if self._couples:
            by_acceleration = np.arange(joints).repeat(joints)
            all_together = np.zeros(len(self._pairs[0]), dtype=int)
            for groups in (by_acceleration, all_together):
                parts.append(LinearPrior.sparse(np.full(len(groups), _COUPLING_WIDTH), groups))
        if self._bodies:
            parts.append(self._urdf_prior(terms))
        prior = reduce(LinearPrior.joined, parts)
        return prior._replace(
            width=error * prior.width,
            pseudo_count=np.full_like(prior.width, _PSEUDO_COUNT),
            retained_share=np.full_like(prior.width, _RETAINED_SHARE),
        )

    def _urdf_prior(self, terms: Array) -> LinearPrior:
        """For the URDF's own torque, and then each way in which its links may differ from it."""
        widths = np.append(1.0, _LINK_INFLATION * self._inertias.width)
        torque = np.sqrt(np.mean(terms[:, -len(widths) :] ** 2, axis=0) @ widths**2)
        groups = np.append(0, 1 + self._inertias.group)
        return LinearPrior.sparse(_URDF_WIDTH * widths / max(torque, 1e-9), groups)

    def _shared_terms(self, angle: Array, velocity: Array, acceleration: Array) -> Array:
        """(samples, terms) for gravity, for inertia and how the pose changes it, and Coriolis's."""
        sine = np.sin(angle)
        factors = np.stack([np.ones_like(angle), sine, 1 - np.cos(angle)], axis=2)
        of_pose = factors[:, np.arange(self._joints), self._powers].prod(axis=2)
        blocks = [of_pose, acceleration]
        if self._couples:
            first, second = self._pairs
            blocks.append((acceleration[:, :, None] * sine[:, None]).reshape(len(angle), -1))
            blocks.append(velocity[:, first] * velocity[:, second])
        return np.concatenate(blocks, axis=1)


def _pose_powers(joints: int, degree: int) -> Array:
    """(terms, joints): each joint's factor in each product; 0 for none, 1 for sin, 2 for 1 - cos.

    Gravity's torque is exactly a sum of such products. Near the middle of the range, sin is of
    the first degree in the angle and 1 - cos of the second; the series stops at `degree`.
    """
    while degree > 1 and comb(joints + degree, degree) > _MOST_POSE_TERMS:
        degree -= 1
    powers = np.array(
        [
            np.bincount(chosen, minlength=joints)
            for count in range(1, degree + 1)
            for chosen in combinations_with_replacement(range(joints), count)
        ]
    )
    return powers[powers.max(axis=1) <= 2]
