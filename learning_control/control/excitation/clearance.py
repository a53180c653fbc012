"""The room that a motion about a home pose must leave between an arm and all that it could hit."""

import numpy as np

from learning_control.arrays import Array
from learning_control.control.trajectory import Trajectory
from learning_control.errors import InputError
from learning_control.plants.collision import CollisionModel

# Of the arm's length. The reference rig's tool is about that far off on its URDF alone.
_CLEARANCE_SHARE = 0.04
_HULL_TOLERANCE = 0.01  # m, by which the convex hulls of links that do not touch may overlap
_SLACK = 0.005  # m, by which what already overlaps at home may go deeper
# The length over which distances count as linear, as a share of the arm's. It is also the unit of
# the search's penalty.
_SCALE_SHARE = 0.1
_SEARCH_MARGIN = 0.2  # of that length, which the search aims to keep beyond the clearance
# The check takes at least so many steps in each piece of the motion, and none shorter than this.
_STEPS_PER_PIECE = 2
_SHORTEST_STEP = 0.002  # s
_LEAST_SPEED = 1e-9  # m/s, so that what does not approach divides by no zero


class Clearance:
    """Each pair of parts keeps `clearance` m apart, or half its distance at home if that is less.

    Args:
        collisions: The arm and its obstacles.
        home: (joints,) in rad.
        clearance: In m; by default 4% of the arm's length.
        trust_home: Accept a home in which parts overlap. They then go no deeper.

    Raises:
        InputError: The arm touches something at home.
    """

    def __init__(
        self, collisions: CollisionModel, home: Array, clearance: float | None, trust_home: bool
    ) -> None:
        if clearance is None:
            clearance = _CLEARANCE_SHARE * collisions.length
        if not 0 < clearance < np.inf:
            raise InputError(f"the clearance is {clearance:g} m; give a positive distance")
        self._collisions = collisions
        self._clearance = clearance
        self._scale = _SCALE_SHARE * collisions.length
        self._measured_within = clearance + 2 * self._scale
        at_home = collisions.distances(home).distance
        # Parts surely touch only below this distance, since their shapes are not exact.
        is_own_pair = collisions.obstacle < 0
        self._touching = -collisions.uncertainty - np.where(is_own_pair, _HULL_TOLERANCE, 0.0)
        if not trust_home:
            self._refuse_contact(depth=self._touching - at_home)

        self._least = self._least_near(at_home)
        # A search aims at more, since it sees only some poses, and those through a linear model.
        margin = np.minimum((at_home - self._least) / 2, _SEARCH_MARGIN * self._scale)
        self._target = self._least + margin

    def admit(self, pose: Array) -> None:
        """Let the parts come as close as a `pose` (joints,) needs, but not into contact."""
        needed = self._least_near(self._collisions.distances(pose).distance)
        self._least = np.minimum(self._least, np.maximum(needed, self._touching))

    def linearise(self, positions: Array) -> None:
        """Measure the distances at `positions` (samples, joints), for `penalty` to start from."""
        measured = [self._collisions.distances(q, self._measured_within) for q in positions]
        self._positions = positions
        self._distance = np.array([pose.distance for pose in measured])
        self._gradient = np.array([pose.gradient for pose in measured])

    def penalty(self, positions: Array) -> tuple[float, Array]:
        """The sum of the squares of how much too close the parts come.

        Args:
            positions: (samples, joints), near those that `linearise` was given.

        Returns:
            That sum, and its gradient (samples, joints).
        """
        moved = (positions - self._positions)[:, :, None]
        distance = self._distance + (self._gradient @ moved)[:, :, 0]
        shortfall = np.maximum(self._target - distance, 0.0) / self._scale
        gradient = -2 / self._scale * (shortfall[:, None] @ self._gradient)[:, 0]
        return float(np.sum(shortfall**2)), gradient

    def require(self, motion: Trajectory) -> None:
        """Check a whole `motion` against the true distances.

        Each step in time is short enough that no pair, at its present speed, uses up half of the
        room that it has.

        Raises:
            InputError: Two parts come too close.
        """
        longest_step = motion.duration / len(motion.coefficients) / _STEPS_PER_PIECE
        time = 0.0
        while time < motion.duration:
            q, qd, _ = motion.at(time)
            distance, gradient, _ = self._collisions.distances(q, self._measured_within)
            room = distance - self._least
            if (room < 0).any():
                link, other = self._collisions.pairs[room.argmin()]
                raise InputError(f"{link} would come too close to {other}")
            closing_speed = np.maximum(-gradient @ qd, _LEAST_SPEED)
            time_to_contact = np.min(room / closing_speed, initial=longest_step)
            # Pairs that were too far to measure, or that slide past each other, close no faster.
            top_speed = max(self._collisions.length * np.linalg.norm(qd), _LEAST_SPEED)
            time += max(min(time_to_contact / 2, self._scale / top_speed), _SHORTEST_STEP)

    def _least_near(self, distance: Array) -> Array:
        """The distances (pairs,) to keep near a pose in which the pairs have this `distance`."""
        uncertainty = self._collisions.uncertainty
        least = np.where(distance > 0, np.minimum(self._clearance, distance / 2), distance - _SLACK)
        # The round ends of two rods meet across a short link, where the links themselves do not.
        are_own_rods = (self._collisions.obstacle < 0) & (uncertainty > 0)
        rods_meet = are_own_rods & (distance < uncertainty / 4)
        return np.where(rods_meet, distance - uncertainty / 2, least)

    def _refuse_contact(self, depth: Array) -> None:
        if not (depth > 0).any():
            return
        link, other = self._collisions.pairs[depth.argmax()]
        remedy = ", or give the floor's true height or none" if other == "the floor" else ""
        raise InputError(f"at home, {link} touches {other}; choose another home{remedy}")
