"""The classic recipe (Jordan and Rumelhart 1992): one hidden layer, cosine codes, backprop."""

from collections import deque
from itertools import islice

import numpy as np

from learning_control.arrays import Array
from learning_control.kinematics.encoding import Encoding
from learning_control.kinematics.network import Layer, Network
from learning_control.kinematics.optimisation import Descent, SquaredError, delta_bar_delta
from learning_control.kinematics.samples import Samples
from learning_control.kinematics.training import (
    ROWS,
    Progress,
    TrainedNetwork,
    Training,
    follow,
    silent,
)
from learning_control.regression import one_thread

HIDDEN_UNITS = 50
FORWARD_EPOCHS, MAX_CONTROLLER_EPOCHS = 15_000, 20_000
FORWARD_RATE, CONTROLLER_RATE = 0.02, 0.002
FORWARD_GAIN, CONTROLLER_GAIN = 2.5, 5.0  # of the first weights
SETTLED_CHANGE, SETTLED_EPOCHS = 0.01, 50


def learn_classic(
    samples: Samples, seed: int = 0, forward: Network | None = None, progress: Progress = silent
) -> Training:
    """Train the forward model, the direct inverse, and from that the distal controller.

    A given `forward` model, from cosine codes to the tip in m, is used as it is.
    """
    rng = np.random.default_rng(seed)
    encoding = Encoding.of(samples, cosine=True)
    joints, tips = samples.shuffled(rng, ROWS)
    poses, targets = encoding.encode_joints(joints), encoding.encode_tips(tips)
    with one_thread():
        progress("classic forward model", 0.0)
        if forward is None:
            model = follow(*forward_descent(poses, targets, rng))
        else:
            model = _adopt(forward, encoding, poses, targets)
        progress("classic direct inverse", 0.65)
        untrained = _network((2, poses.shape[1]), "tanh", CONTROLLER_GAIN, rng)
        direct = _train_controller(SquaredError(untrained, targets, poses))
        progress("classic distal teacher", 0.7)
        distal = _train_controller(SquaredError(direct.network, targets, targets, model.network))
    return Training.of(encoding, samples, (model, direct, distal))


def forward_descent(
    poses: Array, targets: Array, rng: np.random.Generator
) -> tuple[Network, Descent]:
    """An untrained forward model from `poses` to `targets`, and its epochs."""
    network = _network((poses.shape[1], 2), "linear", FORWARD_GAIN, rng)
    descent = delta_bar_delta(SquaredError(network, poses, targets), FORWARD_RATE)
    return network, islice(descent, FORWARD_EPOCHS)


def until_settled(descent: Descent) -> Descent:
    """The classic stopping rule: end once the error has changed by under 1% over 50 epochs."""
    recent: deque[float] = deque(maxlen=SETTLED_EPOCHS)
    for weights, sse in descent:
        yield weights, sse
        if len(recent) == SETTLED_EPOCHS and abs(recent[0] - sse) < SETTLED_CHANGE * recent[0]:
            return
        recent.append(sse)


def _network(ends: tuple[int, int], output: str, gain: float, rng: np.random.Generator) -> Network:
    sizes = (ends[0], HIDDEN_UNITS, ends[1])
    return Network.random(sizes, ("tanh", output), rng, gain).astype(np.float32)


def _train_controller(objective: SquaredError) -> TrainedNetwork:
    descent = until_settled(delta_bar_delta(objective, CONTROLLER_RATE))
    return follow(objective.learner, islice(descent, MAX_CONTROLLER_EPOCHS))


def _adopt(forward: Network, encoding: Encoding, poses: Array, targets: Array) -> TrainedNetwork:
    to_codes = np.column_stack([np.eye(2), -encoding.centre]) / encoding.radius
    network = forward.then(Network((Layer(to_codes, "linear"),)))
    return TrainedNetwork(network, np.array([((network(poses) - targets) ** 2).sum()]))
