"""The default recipe: the classic's three steps, made accurate enough to use.

It trains by Levenberg-Marquardt on linear codes. The forward model has sine units, since the tip
of any arm with turning joints is periodic in its angles. The controller has three hidden layers,
to follow the sharp bends of the inverse, and a sine output, which reaches a joint's limit without
saturating there. It practises on targets that the forward model imagines, new ones each round.
"""

from itertools import islice

import numpy as np

from learning_control.arrays import Array
from learning_control.kinematics.encoding import Encoding
from learning_control.kinematics.network import Network
from learning_control.kinematics.optimisation import Descent, SquaredError, levenberg_marquardt
from learning_control.kinematics.samples import Samples
from learning_control.kinematics.training import (
    IMAGINED_POSES,
    ROWS,
    Progress,
    TrainedNetwork,
    Training,
    follow,
    silent,
    spread,
)
from learning_control.regression import one_thread

SINES_PER_JOINT = (3, 5, 8)
FORWARD_EPOCHS, FORWARD_PATIENCE = 150, 25
EXACT = 1e-10  # mean squared error, in codes
CONTROLLER_LAYERS = (14, 14, 14)
DIRECT_EPOCHS = 15
ROUNDS, EPOCHS_A_ROUND = 12, 50
STUCK = 0.02**2  # mean squared error after the first round, in codes


def learn(samples: Samples, seed: int = 0, progress: Progress = silent) -> Training:
    """Train the forward model, the direct inverse, and from that the distal controller."""
    rng = np.random.default_rng(seed)
    encoding = Encoding.of(samples)
    joints, tips = samples.shuffled(rng, ROWS)
    poses, targets = encoding.encode_joints(joints), encoding.encode_tips(tips)
    with one_thread():
        progress("forward model", 0.0)
        forward = learn_forward(poses, targets, encoding, rng)
        progress("direct inverse", 0.05)
        direct = _learn_direct(poses, targets, rng)

        def practise(controller: Network) -> TrainedNetwork:
            imagined = encoding.encode_joints(samples.poses_nearby(IMAGINED_POSES, rng))
            return _practise(controller, forward.network, imagined, len(joints))

        rounds = [practise(direct.network)]
        if rounds[0].curve[-1] > STUCK * len(joints):
            # Elbows that bend both ways average to a straight arm, and the controller is torn
            # between the two. Poses that bend one way agree with each other.
            one_way = np.argsort(poses[:, 1:].min(axis=1))[-len(poses) // 4 :]
            again = practise(_learn_direct(poses[one_way], targets[one_way], rng).network)
            rounds = [min(rounds[0], again, key=lambda attempt: attempt.curve[-1])]
        while len(rounds) < ROUNDS:
            progress("distal teacher", (len(rounds) + 1) / (ROUNDS + 1))
            rounds.append(practise(rounds[-1].network))
    distal = TrainedNetwork(rounds[-1].network, np.hstack([done.curve for done in rounds]))
    return Training.of(encoding, samples, (forward, direct, distal))


def learn_forward(
    poses: Array, targets: Array, encoding: Encoding, rng: np.random.Generator
) -> TrainedNetwork:
    """The width and epoch that do best on a tenth of the rows, held out: records have noise."""
    joints, held = poses.shape[1], len(poses) // 10
    # Start near one turn of a unit for each turn of a joint.
    gain = 0.65 * float(np.mean(encoding.upper - encoding.lower))
    attempts = []
    for sines in SINES_PER_JOINT:
        network = Network.random((joints, sines * joints, 2), ("sine", "linear"), rng, gain)
        descent = levenberg_marquardt(SquaredError(network, poses[held:], targets[held:]))
        attempts.append(_stop_early(descent, SquaredError(network, poses[:held], targets[:held])))
        if attempts[-1][0] < EXACT:
            break
    return min(attempts, key=lambda attempt: attempt[0])[1]


def _stop_early(descent: Descent, held_out: SquaredError) -> tuple[float, TrainedNetwork]:
    """The least mean squared error on `held_out`, and the descent up to there."""
    epochs, errors = [], []
    for weights, sse in islice(descent, FORWARD_EPOCHS):
        check = held_out.evaluate(weights)
        epochs.append((weights, sse))
        errors.append(check.sse / check.errors.shape[1])
        best = int(np.argmin(errors))
        if errors[best] < EXACT or len(errors) > best + FORWARD_PATIENCE:
            break
    return errors[best], follow(held_out.learner, epochs[: best + 1])


def _learn_direct(poses: Array, targets: Array, rng: np.random.Generator) -> TrainedNetwork:
    sizes = (2, *CONTROLLER_LAYERS, poses.shape[1])
    activations = ["tanh"] * len(CONTROLLER_LAYERS) + ["sine"]
    network = Network.random(sizes, activations, rng, input_gain=2.0).astype(np.float32)
    descent = levenberg_marquardt(SquaredError(network, targets, poses))
    return follow(network, islice(descent, DIRECT_EPOCHS))


def _practise(controller: Network, forward: Network, imagined: Array, rows: int) -> TrainedNetwork:
    """One round, on targets that are typical, that cover the workspace, and that it misses most."""
    tips = forward(imagined)
    misses = np.linalg.norm(controller.then(forward)(tips) - tips, axis=1)
    worst, even = np.argsort(-misses)[: ROWS // 20], spread(tips, ROWS // 2)
    targets = np.vstack([tips[worst], tips[even], tips])[:ROWS]
    descent = levenberg_marquardt(SquaredError(controller, targets, targets, forward), damping=0.01)
    network, curve = follow(controller, islice(descent, EPOCHS_A_ROUND))
    return TrainedNetwork(network, curve * rows / ROWS)
