"""The classic recipe (Jordan and Rumelhart 1992).

Each network has one hidden layer of tanh units, sees the joints in the cosine code, and is trained
by backpropagation with delta-bar-delta.
"""

from collections import deque
from itertools import islice

import numpy as np

from learning_control.arrays import Array
from learning_control.kinematics.encoding import Encoding
from learning_control.kinematics.network import Layer, Network
from learning_control.kinematics.optimisation import Descent, SquaredError, delta_bar_delta
from learning_control.kinematics.samples import Samples
from learning_control.kinematics.training import (
    TRAINING_ROWS,
    Progress,
    TrainedNetwork,
    Training,
    silent,
    train,
)
from learning_control.regression import one_thread

# As in the classic experiment: the size of the networks, and a controller's stopping rule.
HIDDEN_UNITS = 50
SETTLED_CHANGE = 0.01
SETTLED_EPOCHS = 50

FORWARD_EPOCHS = 15_000  # its error falls too slowly for that rule, which would stop it early
MAX_CONTROLLER_EPOCHS = 20_000  # only a bound, in case a controller never settles
# The first learning rates. The controllers have a tenth of the forward model's.
FORWARD_RATE = 0.02
CONTROLLER_RATE = 0.002
# Factors on the first layer's random weights, so that the units bend within the range of codes.
FORWARD_GAIN = 2.5
CONTROLLER_GAIN = 5.0


def learn_classic(
    samples: Samples, seed: int = 0, forward: Network | None = None, progress: Progress = silent
) -> Training:
    """Train the forward model, the direct inverse, and from that the distal controller.

    Args:
        samples: The arm's pairs of joints and tip.
        seed: For the first weights and the choice of pairs.
        forward: A forward model to use as it is, from the cosine codes to the tip in m.
        progress: Is told of each stage, with the fraction of the work that is done.

    Returns:
        The model, and each network's learning curve.
    """
    rng = np.random.default_rng(seed)
    encoding = Encoding.of(samples, cosine=True)
    joints, tips = samples.shuffled(rng, TRAINING_ROWS)
    poses = encoding.encode_joints(joints)
    targets = encoding.encode_tips(tips)
    with one_thread():
        progress("classic forward model", 0.0)
        if forward is None:
            teacher = train(*forward_descent(poses, targets, rng))
        else:
            teacher = _given_forward_model(forward, encoding, poses, targets)

        progress("classic direct inverse", 0.65)
        untrained = _untrained(2, poses.shape[1], "tanh", CONTROLLER_GAIN, rng)
        direct = _train_controller(SquaredError(untrained, targets, poses))

        progress("classic distal teacher", 0.7)
        distal = _train_controller(SquaredError(direct.network, targets, targets, teacher.network))
    return Training.of(encoding, samples, teacher, direct, distal)


def forward_descent(
    poses: Array, targets: Array, rng: np.random.Generator
) -> tuple[Network, Descent]:
    """Set up the forward model's training, on the codes `poses` (rows, joints) and `targets`.

    Returns:
        The untrained network, and its epochs, which run as they are drawn.
    """
    network = _untrained(poses.shape[1], 2, "linear", FORWARD_GAIN, rng)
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


def _untrained(
    inputs: int, outputs: int, output_activation: str, gain: float, rng: np.random.Generator
) -> Network:
    """A random network in single precision, which is faster and exact enough for this recipe."""
    network = Network.random(
        (inputs, HIDDEN_UNITS, outputs), ("tanh", output_activation), rng, gain
    )
    return network.astype(np.float32)


def _train_controller(objective: SquaredError) -> TrainedNetwork:
    descent = until_settled(delta_bar_delta(objective, CONTROLLER_RATE))
    return train(objective.learner, islice(descent, MAX_CONTROLLER_EPOCHS))


def _given_forward_model(
    forward: Network, encoding: Encoding, poses: Array, targets: Array
) -> TrainedNetwork:
    """`forward` with one more layer, which turns its metres into codes. It is only scored."""
    to_codes = np.column_stack([np.eye(2), -encoding.centre]) / encoding.radius
    network = forward.then(Network((Layer(to_codes, "linear"),)))
    sse = ((network(poses) - targets) ** 2).sum()
    return TrainedNetwork(network, np.array([sse]))
