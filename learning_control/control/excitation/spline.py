"""The curves among which a motion is sought: cubic B-splines, smooth up to their acceleration."""

import numpy as np

from learning_control.arrays import Array
from learning_control.control.trajectory import Trajectory

# Knots this far apart keep the motion under 2 Hz, well below an arm's resonances.
_KNOT_SPACING = 0.25  # s
RESTING_POINTS = 3  # so many equal control points at an end bring it to rest
_POINTS_PER_SPAN = 4  # those that shape the curve between two knots
# Rows are the powers 1, u, u², u³ within a span, and columns are its four control points.
_B_SPLINE = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6
_QUINTIC_COEFFICIENTS = 6  # a Trajectory's pieces have that many


class UniformSpline:
    """The knots of a uniform cubic B-spline.

    Attributes:
        duration: In s.
        spans: How many pieces it has.
        spacing: Of the knots, in s.
        points: How many control points it takes.
    """

    def __init__(self, duration: float) -> None:
        self.duration = duration
        self.spans = round(duration / _KNOT_SPACING)
        self.spacing = duration / self.spans
        self.points = self.spans + _POINTS_PER_SPAN - 1

    def trajectory(self, points: Array) -> Trajectory:
        """The curve of these control `points` (points, joints)."""
        windows = [points[first : first + self.spans] for first in range(_POINTS_PER_SPAN)]
        coefficients = np.zeros((self.spans, _QUINTIC_COEFFICIENTS, points.shape[1]))
        coefficients[:, : len(_B_SPLINE)] = _B_SPLINE @ np.stack(windows, axis=1)
        return Trajectory.uniform(coefficients, self.duration)

    def sampling(self, per_span: int) -> Array:
        """The matrices (3, samples, points) that take control points to q, qd and qdd.

        There are `per_span` samples in each span, and one more at the end.
        """
        times = np.linspace(0, self.duration, per_span * self.spans + 1)
        return self.trajectory(np.eye(self.points)).along(times)
