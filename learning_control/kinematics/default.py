"""The default recipe: the three steps of the classic one, made accurate enough to use.

It trains by Levenberg-Marquardt on linear codes. The forward model has sine units, since the tip
of any arm with turning joints is periodic in its angles. The controller has three hidden layers,
to follow the sharp bends of the inverse, and a sine output, which reaches a joint's limit without
saturating there. It is trained in rounds, each on new targets that the forward model predicts.
"""

from itertools import islice

import numpy as np

from learning_control.arrays import Array
from learning_control.kinematics.encoding import Encoding
from learning_control.kinematics.network import Network
from learning_control.kinematics.optimisation import Descent, SquaredError, levenberg_marquardt
from learning_control.kinematics.samples import Samples
from learning_control.kinematics.training import (
    CANDIDATE_POSES,
    TRAINING_ROWS,
    Progress,
    TrainedNetwork,
    Training,
    farthest_points,
    silent,
    train,
)
from learning_control.regression import one_thread

# The forward model. Errors are mean squares in codes.
SINES_PER_JOINT = (3, 5, 8)  # two would be exact, but a descent needs spare ones to find them
FORWARD_EPOCHS = 150  # only a bound, since training stops early
FORWARD_PATIENCE = 25  # epochs without a better held-out error, which outlasts a plateau
_EXACT_FIT = 1e-10  # about 0.01 mm on the classic arm
_SINE_GAIN = 0.65  # per rad of range, so that a unit starts near one turn for a turn of a joint

# The controllers.
CONTROLLER_LAYERS = (14, 14, 14)  # about 500 weights; an epoch's time grows with their square
_CONTROLLER_GAIN = 2.0  # so that the first layer's units bend within the workspace
DIRECT_EPOCHS = 15  # its error levels off early, since no one answer fits all its pairs
ROUNDS = 12  # of the distal controller; later ones gain little
EPOCHS_PER_ROUND = 50  # after which it would start to fit that round's targets alone
_ROUND_DAMPING = 0.01  # small, since each round starts near a minimum
_STUCK_ERROR = 0.02**2  # a first round that finds a consistent inverse ends far below this
# A round's targets are those that the controller misses most, an even cover, and typical ones.
_HARDEST_TARGETS = TRAINING_ROWS // 20
_EVEN_TARGETS = TRAINING_ROWS // 2


def learn(samples: Samples, seed: int = 0, progress: Progress = silent) -> Training:
    """Train the forward model, the direct inverse, and from that the distal controller.

    Args:
        samples: The arm's pairs of joints and tip. A random 2,000 of them are used.
        seed: For the first weights and the choice of pairs.
        progress: Is told of each stage, with the fraction of the work that is done.

    Returns:
        The model, and each network's learning curve.
    """
    rng = np.random.default_rng(seed)
    encoding = Encoding.of(samples)
    joints, tips = samples.shuffled(rng, TRAINING_ROWS)
    poses = encoding.encode_joints(joints)
    targets = encoding.encode_tips(tips)
    with one_thread():
        progress("forward model", 0.0)
        forward = learn_forward(poses, targets, encoding, rng)
        progress("direct inverse", 0.05)
        direct = _learn_direct(poses, targets, rng)

        def train_round(controller: Network) -> TrainedNetwork:
            candidates = encoding.encode_joints(samples.poses_nearby(CANDIDATE_POSES, rng))
            return _distal_round(controller, forward.network, candidates, len(poses))

        first_round = train_round(direct.network)
        if first_round.curve[-1] > _STUCK_ERROR * len(poses):
            one_way = _rows_that_bend_one_way(poses)
            second_try = train_round(_learn_direct(poses[one_way], targets[one_way], rng).network)
            if second_try.curve[-1] < first_round.curve[-1]:
                first_round = second_try
        rounds = [first_round]
        while len(rounds) < ROUNDS:
            progress("distal teacher", (len(rounds) + 1) / (ROUNDS + 1))
            rounds.append(train_round(rounds[-1].network))
    distal = TrainedNetwork(rounds[-1].network, np.hstack([done.curve for done in rounds]))
    return Training.of(encoding, samples, forward, direct, distal)


def learn_forward(
    poses: Array, targets: Array, encoding: Encoding, rng: np.random.Generator
) -> TrainedNetwork:
    """Train the forward model.

    Recorded pairs have noise, so its width and its last epoch are those that do best on a tenth of
    the rows, which are held out.

    Args:
        poses: The joints' codes (rows, joints), in random order.
        targets: The tips' codes (rows, 2).
        encoding: That of the codes.
        rng: The source of the first weights.
    """
    joints = poses.shape[1]
    held = len(poses) // 10
    gain = _SINE_GAIN * float(np.mean(encoding.upper - encoding.lower))
    errors, networks = [], []
    for sines in SINES_PER_JOINT:
        network = Network.random((joints, sines * joints, 2), ("sine", "linear"), rng, gain)
        descent = levenberg_marquardt(SquaredError(network, poses[held:], targets[held:]))
        error, trained = _stop_early(descent, SquaredError(network, poses[:held], targets[:held]))
        errors.append(error)
        networks.append(trained)
        if error < _EXACT_FIT:
            break
    return networks[int(np.argmin(errors))]


def _stop_early(descent: Descent, held_out: SquaredError) -> tuple[float, TrainedNetwork]:
    """The least mean squared error on `held_out`, and the network of that epoch."""
    epochs, errors = [], []
    for weights, sse in islice(descent, FORWARD_EPOCHS):
        check = held_out.evaluate(weights)
        epochs.append((weights, sse))
        errors.append(check.sse / check.errors.shape[1])
        best = int(np.argmin(errors))
        if errors[best] < _EXACT_FIT or len(errors) > best + FORWARD_PATIENCE:
            break
    return errors[best], train(held_out.learner, epochs[: best + 1])


def _learn_direct(poses: Array, targets: Array, rng: np.random.Generator) -> TrainedNetwork:
    """Train a new controller on the error of the joints."""
    sizes = (2, *CONTROLLER_LAYERS, poses.shape[1])
    activations = ["tanh"] * len(CONTROLLER_LAYERS) + ["sine"]
    network = Network.random(sizes, activations, rng, _CONTROLLER_GAIN).astype(np.float32)
    descent = levenberg_marquardt(SquaredError(network, targets, poses))
    return train(network, islice(descent, DIRECT_EPOCHS))


def _rows_that_bend_one_way(poses: Array) -> Array:
    """The indices of the quarter of `poses` whose elbows are all bent most in the positive sense.

    Elbows that bend both ways average to a straight arm, from which a controller is torn between
    the two. Poses that bend one way agree with each other.
    """
    least_bend = poses[:, 1:].min(axis=1)
    return np.argsort(least_bend)[-len(poses) // 4 :]


def _distal_round(
    controller: Network, forward: Network, candidates: Array, rows: int
) -> TrainedNetwork:
    """Train `controller` through `forward`, on targets among the tips of the poses `candidates`.

    The curve is scaled to a sum over `rows` pairs, as those of the other networks are.
    """
    tips = forward(candidates)
    misses = np.linalg.norm(controller.then(forward)(tips) - tips, axis=1)
    hardest = np.argsort(-misses)[:_HARDEST_TARGETS]
    even = farthest_points(tips, _EVEN_TARGETS)
    targets = np.vstack([tips[hardest], tips[even], tips])[:TRAINING_ROWS]
    objective = SquaredError(controller, targets, targets, teacher=forward)
    descent = levenberg_marquardt(objective, _ROUND_DAMPING)
    network, curve = train(controller, islice(descent, EPOCHS_PER_ROUND))
    return TrainedNetwork(network, curve * rows / TRAINING_ROWS)
