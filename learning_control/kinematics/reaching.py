"""Sending an arm to targets with a learned inverse: the goal pose, a smooth motion, and a tour."""

from itertools import cycle

import numpy as np

from learning_control.arrays import Array
from learning_control.kinematics.inverse_kinematics import InverseKinematics

LAG = 0.07  # s
TOUR_STOPS = 24


def goal_pose(
    model: InverseKinematics, target: Array, controller: str, refine: bool
) -> tuple[Array, bool]:
    """The joints that `controller` chooses, and whether `target` is within reach.

    A network knows nothing beyond the workspace, so there it is given the nearest point instead.
    """
    solution = model.solve(target)
    if controller == "distal" and refine:
        return solution.joints, bool(solution.reached)
    return model.predict(solution.tip, controller), bool(solution.reached)


def tour(model: InverseKinematics) -> "cycle[Array]":
    """Targets without end, spread over the workspace and in order round it."""
    tips = model.tip(model.anchors[:TOUR_STOPS])
    x, y = (tips - model.encoding.centre).T
    return cycle(tips[np.argsort(np.arctan2(y, x))])


class SmoothMotion:
    """Joints that follow a goal which may jump at any time.

    A leader heads straight for the goal at a limited speed, and two first-order lags follow it.
    So velocity and acceleration are continuous, and each pose is a mean of earlier goals, which
    keeps it within any limits that they keep.
    """

    def __init__(self, position: Array) -> None:
        self.position, self.velocity = position, np.zeros_like(position)
        self._leader = self._follower = position

    def step(self, goal: Array, speed: float, seconds: float) -> None:
        """Move for `seconds`, with no joint faster than `speed` in rad/s."""
        way, stride = goal - self._leader, speed * seconds
        self._leader = self._leader + way * (stride / max(abs(way).max(), stride))
        share = -np.expm1(-seconds / LAG)
        self._follower = self._follower + share * (self._leader - self._follower)
        change = share * (self._follower - self.position)
        self.position, self.velocity = self.position + change, change / seconds
