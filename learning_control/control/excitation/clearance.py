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
_SAMPLES_PER_PIECE = 2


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
        self._collisions, self._scale = collisions, 0.1 * collisions.length
        at_home = collisions.distances(home).distance
        is_own = collisions.obstacle < 0
        if not trust_home:
            self._refuse_contact(-at_home - collisions.uncertainty - _HULL_TOLERANCE * is_own)
        self._least = np.where(at_home > 0, np.minimum(clearance, at_home / 2), at_home - _SLACK)
        # The round ends of two rods meet across a short link, where the links themselves do not.
        meet = is_own & (at_home < collisions.uncertainty / 4) & (collisions.uncertainty > 0)
        self._least[meet] = (at_home - collisions.uncertainty / 2)[meet]
        # A search aims at more, since it sees only some poses, and those through a linear model.
        self._aim = self._least + np.minimum((at_home - self._least) / 2, 0.2 * self._scale)
        self._within = clearance + 2 * self._scale

    def linearise(self, positions: Array) -> None:
        """Measure the distances at `positions` (samples, joints), for `excess` to start from."""
        measured = [self._collisions.distances(q, self._within) for q in positions]
        self._positions = positions
        self._distance = np.array([one.distance for one in measured])
        self._gradient = np.array([one.gradient for one in measured])

    def excess(self, positions: Array) -> tuple[float, Array]:
        """The sum of squares of how much too close `positions` are, and its gradient by them."""
        moved = (positions - self._positions)[:, :, None]
        distance = self._distance + (self._gradient @ moved)[:, :, 0]
        short = np.maximum(self._aim - distance, 0.0) / self._scale
        return float(np.sum(short**2)), -2 / self._scale * (short[:, None] @ self._gradient)[:, 0]

    def require(self, motion: Trajectory) -> None:
        """Raise InputError unless `motion` keeps clear.

        Each step in time is short enough that no pair, at its present speed, uses up the room
        that it has.
        """
        longest = motion.duration / len(motion.coefficients) / _SAMPLES_PER_PIECE
        time = 0.0
        while time < motion.duration:
            q, qd, _ = motion.at(time)
            distance, gradient, _ = self._collisions.distances(q, self._within)
            spare = distance - self._least
            if (spare < 0).any():
                link, other = self._collisions.pairs[spare.argmin()]
                raise InputError(f"{link} would come too close to {other}; choose another home")
            closing = np.maximum(-gradient @ qd, 1e-9)
            # Pairs that were too far to measure, or that slide past each other, close no faster.
            fastest = max(self._collisions.length * np.linalg.norm(qd), 1e-9)
            step = min(np.min(spare / closing, initial=longest) / 2, self._scale / fastest)
            time += max(step, 0.002)

    def _refuse_contact(self, depth: Array) -> None:
        if not (depth > 0).any():
            return
        link, other = self._collisions.pairs[depth.argmax()]
        remedy = ", or give the floor's true height or none" if other == "the floor" else ""
        raise InputError(f"at home, {link} touches {other}; choose another home{remedy}")
