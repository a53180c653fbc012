"""What the classic and the default recipe share."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from learning_control.arrays import Array
from learning_control.kinematics.encoding import Encoding
from learning_control.kinematics.inverse_kinematics import NETWORKS, InverseKinematics
from learning_control.kinematics.network import Network
from learning_control.kinematics.samples import Samples

Progress: TypeAlias = Callable[[str, float], None]

ROWS = 2000
ANCHORS = 400
IMAGINED_POSES = 20_000


def silent(stage: str, fraction: float) -> None:
    """The progress report of a caller who wants none."""


class TrainedNetwork(NamedTuple):
    """A trained network, and its sum of squared errors in codes at each epoch."""

    network: Network
    curve: Array


class Training(NamedTuple):
    """A model, and the sum of squared errors of each of its networks at each epoch.

    The sums are over `rows` pairs: in m² for "forward" and "distal", in codes² for "direct".
    """

    model: InverseKinematics
    curves: dict[str, Array]
    rows: int

    @classmethod
    def of(
        cls, encoding: Encoding, samples: Samples, learned: Sequence[TrainedNetwork]
    ) -> "Training":
        """Gather the forward model, direct inverse and distal controller of `samples`."""
        forward, direct, distal = (part.network.astype(float) for part in learned)
        poses = samples.poses_nearby(IMAGINED_POSES, np.random.default_rng(0))
        anchors = poses[spread(forward(encoding.encode_joints(poses)), ANCHORS)]
        units = (encoding.radius**2, 1.0, encoding.radius**2)
        curves = {
            name: part.curve * unit
            for name, part, unit in zip(NETWORKS, learned, units, strict=True)
        }
        model = InverseKinematics(encoding, forward, direct, distal, anchors)
        return cls(model, curves, min(len(samples), ROWS))


def follow(learner: Network, epochs: Iterable[tuple[Array, float]]) -> TrainedNetwork:
    """Run a descent to its end."""
    curve = []
    for epoch in epochs:
        weights, sse = epoch
        curve.append(sse)
    return TrainedNetwork(learner.with_weights(weights), np.array(curve))


def spread(points: Array, count: int) -> Array:
    """Indices of up to `count` planar points, each the farthest from those before it."""
    x, y = np.ascontiguousarray(points.T, np.float32)
    gaps = np.full_like(x, np.inf)
    chosen = [0]
    for _ in range(min(count, len(points)) - 1):
        np.minimum(gaps, (x - x[chosen[-1]]) ** 2 + (y - y[chosen[-1]]) ** 2, out=gaps)
        chosen.append(int(gaps.argmax()))
    return np.array(chosen)
