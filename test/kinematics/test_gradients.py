import numpy as np
import pytest

from learning_control.kinematics.network import Network
from learning_control.kinematics.optimisation import NO_TEACHER, SquaredError

ARCHITECTURES = [
    ("tanh", "linear"),
    ("tanh", "tanh"),
    ("sine", "linear"),
    ("tanh", "tanh", "tanh", "sine"),
]


def network(inputs, outputs, activations, rng):
    shape = Network.random((inputs, *[4] * (len(activations) - 1), outputs), activations, rng)
    return shape.with_weights(rng.normal(0, 0.7, shape.flat_weights().size))


def differences(function, point, step=1e-6):
    nudges = step * np.eye(point.shape[-1])
    return np.array([(function(point + d) - function(point - d)) / (2 * step) for d in nudges])


@pytest.mark.parametrize("activations", ARCHITECTURES)
@pytest.mark.parametrize("teacher_units", [None, "tanh", "sine"])
def test_weight_derivatives_match_finite_differences(activations, teacher_units):
    rng = np.random.default_rng(0)
    learner = network(2, 3, activations, rng)
    teacher = network(3, 2, (teacher_units, "linear"), rng) if teacher_units else NO_TEACHER
    targets = rng.normal(size=(7, 2 if teacher_units else 3))
    objective = SquaredError(learner, rng.normal(size=(7, 2)), targets, teacher)
    weights = learner.flat_weights()
    at = objective.evaluate(weights)
    gradient = differences(lambda w: objective.evaluate(w).sse, weights)
    jacobian = differences(lambda w: objective.evaluate(w).errors.ravel(), weights)
    np.testing.assert_allclose(objective.gradient(at), gradient, atol=1e-6)
    np.testing.assert_allclose(objective.jacobian(at), jacobian, atol=1e-7)


@pytest.mark.parametrize("activations", ARCHITECTURES)
def test_input_derivatives_match_finite_differences(activations):
    rng = np.random.default_rng(1)
    model, inputs = network(3, 2, activations, rng), rng.normal(size=(5, 3))
    outputs, jacobians = model.linearise(inputs)
    np.testing.assert_allclose(outputs, model(inputs))
    np.testing.assert_allclose(jacobians, differences(model, inputs).transpose(1, 2, 0), atol=1e-7)
