from itertools import islice

import numpy as np
import pytest

from learning_control.kinematics import Samples, default, learn_classic, optimisation
from learning_control.kinematics.classic import until_settled
from learning_control.kinematics.encoding import Encoding
from learning_control.kinematics.network import Layer, Network
from learning_control.kinematics.optimisation import SquaredError
from learning_control.plants import Arm

ARM = Arm()


def mean_miss(arm, joints, targets):
    return 100 * np.linalg.norm(arm.tip(joints) - targets, axis=1).mean() / arm.reach


def bias_only(start):
    """E = bias², so the gradient is 2 bias."""
    learner = Network((Layer(np.array([[0.0, start]]), "linear"),))
    return SquaredError(learner, np.zeros((1, 1)), np.zeros((1, 1)))


@pytest.mark.parametrize(
    ("rate", "expected"), [(0.01, [0.01, 0.011, 0.012]), (0.9, [0.9, 0.81])], ids=["agree", "flip"]
)
def test_a_rate_grows_by_a_constant_and_shrinks_by_a_factor(monkeypatch, rate, expected):
    monkeypatch.setattr(optimisation, "MOMENTUM", 0.0)
    epochs = islice(optimisation.delta_bar_delta(bias_only(1.0), rate), len(expected) + 1)
    biases = np.array([weights[1] for weights, _ in epochs])
    np.testing.assert_allclose(-np.diff(biases) / (2 * biases[:-1]), expected)


def test_delta_bar_delta_recovers_from_a_rate_that_diverges():
    *_, (_, sse) = islice(optimisation.delta_bar_delta(bias_only(1.0), 100.0), 300)
    assert sse < 1e-4


@pytest.mark.parametrize(("change", "epochs"), [(0.009, 51), (0.011, 500)])
def test_training_stops_under_one_percent_in_fifty_epochs(change, epochs):
    descent = ((None, (1 - change) ** (epoch / 50)) for epoch in range(500))
    assert len(list(until_settled(descent))) == epochs


def test_the_classic_code_is_qnet():
    samples = Samples.of(ARM)
    encoding = Encoding.of(samples, cosine=True)
    qnet = np.cos(samples.joints + np.array([np.pi / 2, 0, 0]))
    np.testing.assert_allclose(encoding.encode_joints(samples.joints), qnet, atol=1e-12)
    np.testing.assert_allclose(encoding.decode_joints(qnet), samples.joints, atol=1e-7)


def test_the_classic_distal_teacher_starts_from_the_direct_inverse_and_beats_it():
    samples = Samples.of(ARM, seed=100, rows=1000)
    model, curves, _ = learn_classic(samples, seed=100)
    start = ((model.tip(model.predict(samples.tips, "direct")) - samples.tips) ** 2).sum()
    assert curves["distal"][0] == pytest.approx(start, rel=1e-3)
    targets = ARM.tip(ARM.random_poses(2000, np.random.default_rng(7)))
    direct, distal = (
        mean_miss(ARM, model.predict(targets, c), targets) for c in ("direct", "distal")
    )
    assert distal < min(3.5, direct / 4)


def test_the_default_learns_a_noisy_arm_whose_elbow_bends_both_ways(monkeypatch):
    monkeypatch.setattr(default, "ROUNDS", 2)
    arm, rng = Arm([0.5, 0.4]), np.random.default_rng(0)
    joints = rng.uniform((-1.6, -2.5), (1.6, 2.5), (1500, 2))
    tips = arm.tip(joints)
    model = default.learn(Samples(joints[:500], rng.normal(tips[:500], 0.002))).model
    assert mean_miss(arm, model.solve(tips[500:]).joints, tips[500:]) < 0.15
    assert np.median(np.linalg.norm(arm.tip(model.predict(tips[500:])) - tips[500:], axis=1)) < 0.05
