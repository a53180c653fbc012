"""Sending an arm to targets with a learned inverse: the goal pose, a smooth motion, and a tour."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.kinematics.inverse_kinematics import InverseKinematics
from learning_control.kinematics.samples import Samples
from learning_control.kinematics.training import Progress
from learning_control.plants.arm import Arm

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


def arm_and_model(
    links: Sequence[float], path: str, progress: Progress
) -> tuple[Arm, InverseKinematics]:
    """The model at `path`; or one learned now for `links`; or, with neither, the shipped one."""
    model = InverseKinematics.load(path or None)
    pairs = model.anchors, model.tip(model.anchors)
    arm = Arm(links) if links else Arm.behind(*pairs)
    if arm is None:
        raise InputError(
            f"{path}: its arm is no chain of links from the origin, so it cannot be simulated; "
            "use it from Python"
        )
    if path and not arm.explains(*pairs):
        raise InputError(f"{path}: is the model of other links; give only the model or the links")
    if path or not links:
        return arm, model
    from learning_control.kinematics.default import learn  # SciPy would slow every other start

    return arm, learn(Samples.of(arm), progress=progress).model
