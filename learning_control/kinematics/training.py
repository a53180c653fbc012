"""The results of training, and the steps that the classic and the default recipe share."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

import numpy as np

from learning_control.arrays import Array
from learning_control.kinematics.encoding import Encoding
from learning_control.kinematics.inverse_kinematics import InverseKinematics
from learning_control.kinematics.network import Network
from learning_control.kinematics.samples import Samples

Progress: TypeAlias = Callable[[str, float], None]
"""Is told the name of the stage that begins, and the fraction of the work that is done."""

TRAINING_ROWS = 2000  # pairs; networks this small gain little from more, and each costs time
CANDIDATE_POSES = 20_000  # to choose targets and anchors from; some then lie on every edge
_ANCHORS = 400  # their tips then lie under a tenth of the workspace's radius apart
_EPOCH_BYTES = 16 * 2**20  # more than all the temporary arrays of an epoch of backpropagation


def silent(stage: str, fraction: float) -> None:
    """The progress report of a caller who wants none."""


class TrainedNetwork(NamedTuple):
    """A network after training.

    Attributes:
        network: With the weights of the last epoch.
        curve: (epochs,), the sum of squared errors in codes.
    """

    network: Network
    curve: Array


class Training(NamedTuple):
    """A learned model, and how its training went.

    Attributes:
        model: The result.
        curves: The sum of squared errors at each epoch. It is in m² for "forward" and "distal",
            and in squared joint codes for "direct".
        rows: The number of pairs that those sums are over.
    """

    model: InverseKinematics
    curves: dict[str, Array]
    rows: int

    @classmethod
    def of(
        cls,
        encoding: Encoding,
        samples: Samples,
        forward: TrainedNetwork,
        direct: TrainedNetwork,
        distal: TrainedNetwork,
    ) -> "Training":
        """Make a model of the three networks that a recipe has trained, and choose its anchors."""
        forward_model = forward.network.astype(float)
        poses = samples.poses_nearby(CANDIDATE_POSES, np.random.default_rng(0))
        tips = forward_model(encoding.encode_joints(poses))
        model = InverseKinematics(
            encoding,
            forward_model,
            direct.network.astype(float),
            distal.network.astype(float),
            anchors=poses[farthest_points(tips, _ANCHORS)],
        )
        curves = {
            "forward": forward.curve * encoding.radius**2,
            "direct": direct.curve,
            "distal": distal.curve * encoding.radius**2,
        }
        return cls(model, curves, min(len(samples), TRAINING_ROWS))


def train(learner: Network, epochs: Iterable[tuple[Array, float]]) -> TrainedNetwork:
    """Run all `epochs` of a descent, and give `learner` the weights of the last one."""
    # glibc keeps twice as much free memory as the largest block that it has freed (mallopt(3)).
    # Without this block, each epoch would get its arrays anew from the system, in twice the time.
    np.empty(_EPOCH_BYTES, np.uint8)
    weights = learner.flat_weights()
    curve = []
    for epoch in epochs:
        weights, sse = epoch
        curve.append(sse)
    return TrainedNetwork(learner.with_weights(weights), np.array(curve))


def farthest_points(points: Array, count: int) -> Array:
    """Choose points that cover a set evenly, by farthest point sampling.

    Args:
        points: (rows, 2).
        count: The most to choose.

    Returns:
        Their indices. Each point is the farthest from all that come before it.
    """
    x, y = np.ascontiguousarray(points.T, np.float32)
    squared_gaps = np.full_like(x, np.inf)  # from each point to the nearest one chosen
    chosen = [0]
    for _ in range(min(count, len(points)) - 1):
        last = chosen[-1]
        np.minimum(squared_gaps, (x - x[last]) ** 2 + (y - y[last]) ** 2, out=squared_gaps)
        chosen.append(int(squared_gaps.argmax()))
    return np.array(chosen)
