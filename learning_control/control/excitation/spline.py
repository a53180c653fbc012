"""The curves among which a motion is sought: cubic B-splines, smooth up to their acceleration."""

import numpy as np

from learning_control.arrays import Array
from learning_control.control.trajectory import Trajectory

# Knots this far apart keep the motion under 2 Hz, well below an arm's resonances.
_KNOT_SPACING = 0.25  # s
RESTING_POINTS = 3  # so many equal control points at an end bring it to rest
# Rows are the powers 1, u, u², u³ within a span, and columns are its four control points.
_B_SPLINE = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6


class Spline:
    """A uniform cubic B-spline of `duration` s, whose control points are (points, joints)."""

    def __init__(self, duration: float) -> None:
        self.duration, self.spans = duration, round(duration / _KNOT_SPACING)
        self.points, self.spacing = self.spans + 3, duration / self.spans

    def trajectory(self, points: Array) -> Trajectory:
        coefficients = np.zeros((self.spans, 6, points.shape[1]))
        windows = np.stack([points[first : first + self.spans] for first in range(4)], axis=1)
        coefficients[:, :4] = _B_SPLINE @ windows
        return Trajectory.uniform(coefficients, self.duration)

    def sampling(self, per_span: int) -> Array:
        """(3, samples, points): the matrices that take control points to q, qd and qdd."""
        times = np.linspace(0, self.duration, per_span * self.spans + 1)
        return self.trajectory(np.eye(self.points)).along(times)
