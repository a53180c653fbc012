"""The logic of the arm demo: which arm and model it runs, its goals, and its motion to them."""

from collections.abc import Iterator, Sequence
from itertools import cycle

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.kinematics.inverse_kinematics import InverseKinematics
from learning_control.kinematics.samples import Samples
from learning_control.kinematics.training import Progress
from learning_control.plants.arm import Arm

_TIME_CONSTANT = 0.07  # s, of each smoothing filter: long enough to hide a jump, yet prompt
_TOUR_STOPS = 24  # these leave no point of the classic workspace over 0.3 m from a stop


def arm_and_model(
    links: Sequence[float], path: str, progress: Progress
) -> tuple[Arm, InverseKinematics]:
    """Find the arm to simulate and its learned inverse.

    Args:
        links: The arm's lengths in m. If empty, they are fitted to the model.
        path: A saved model. If empty, one is learned now for `links`; with neither, it is the
            shipped model of the classic arm.
        progress: Is told of each stage of the learning.

    Raises:
        InputError: The model is not that of `links`, or of any chain of links.
    """
    if links and not path:
        from learning_control.kinematics.default import learn  # SciPy would slow every other start

        new_arm = Arm(links)
        return new_arm, learn(Samples.of(new_arm), progress=progress).model

    model = InverseKinematics.load(path or None)
    tips = model.tip(model.anchors)
    arm = Arm(links) if links else Arm.fit(model.anchors, tips)
    if arm is None:
        raise InputError(
            f"{path}: its arm is no chain of links from the origin, so it cannot be simulated; "
            "use it from Python"
        )
    if not arm.explains(model.anchors, tips):
        raise InputError(f"{path}: is the model of other links; give only the model or the links")
    return arm, model


def goal_pose(
    model: InverseKinematics, target: Array, controller: str, refine: bool
) -> tuple[Array, bool]:
    """Choose the pose for a target, or for the nearest point within reach.

    Args:
        model: The arm's learned inverse.
        target: (2,) in m.
        controller: "distal" or "direct".
        refine: Whether to refine the distal controller's answer through the forward model.

    Returns:
        The joints (joints,) in rad, and whether the target is within reach.
    """
    solution = model.solve(target)
    if controller == "distal" and refine:
        return solution.joints, bool(solution.reached)
    return model.predict(solution.tip, controller), bool(solution.reached)


def tour(model: InverseKinematics) -> Iterator[Array]:
    """Endless targets (2,) in m, which cover the workspace and go round it anticlockwise."""
    tips = model.tip(model.anchors[:_TOUR_STOPS])
    x, y = (tips - model.encoding.centre).T
    return cycle(tips[np.argsort(np.arctan2(y, x))])


class SmoothMotion:
    """Joints that follow a goal which may jump at any time.

    The goal passes a rate limiter and then two first-order low-pass filters. So velocity and
    acceleration are continuous. Each pose is a mean of earlier goals, and therefore keeps within
    any limits that they keep.

    Args:
        position: The start, (joints,) in rad.

    Attributes:
        position: (joints,) in rad.
        velocity: (joints,) in rad/s.
    """

    def __init__(self, position: Array) -> None:
        self.position = position
        self.velocity = np.zeros_like(position)
        self._rate_limited = position
        self._filtered_once = position

    def step(self, goal: Array, speed: float, seconds: float) -> None:
        """Move toward `goal` (joints,) for `seconds`, with no joint faster than `speed` rad/s."""
        remaining = goal - self._rate_limited
        longest_step = speed * seconds
        fraction = longest_step / max(abs(remaining).max(), longest_step)
        self._rate_limited = self._rate_limited + fraction * remaining

        gain = -np.expm1(-seconds / _TIME_CONSTANT)
        once = self._filtered_once
        self._filtered_once = once + gain * (self._rate_limited - once)
        change = gain * (self._filtered_once - self.position)
        self.position = self.position + change
        self.velocity = change / seconds
