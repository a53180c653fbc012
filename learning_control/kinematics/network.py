"""Small feedforward neural networks, with backpropagation written out.

Callers pass one sample in each row. Inside a network the samples are columns, so that a signal is
(units, samples) and a layer is a plain matrix product.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array

_OUTPUT_GAIN = 0.1  # of the last layer's first weights, so that outputs start far from saturation


class Activation(NamedTuple):
    """A unit's function f(u), and its derivative, which is given both u and f(u)."""

    value: Callable[[Array], Array]
    slope: Callable[[Array, Array], Array | float]


ACTIVATIONS = {
    "linear": Activation(lambda u: u, lambda u, value: 1.0),
    "tanh": Activation(np.tanh, lambda u, value: 1 - value * value),
    "sine": Activation(np.sin, lambda u, value: np.cos(u)),
}


class Layer(NamedTuple):
    """One layer, whose output is f(W [input; 1]).

    Attributes:
        weights: W, (units, inputs + 1), with the bias in its last column.
        activation: The name of f in `ACTIVATIONS`.
    """

    weights: Array
    activation: str


class Trace(NamedTuple):
    """What a forward pass keeps for backpropagation. Each array is (units, samples).

    Attributes:
        sums: Each layer's weighted sums, before its activation.
        signals: The network's input, and then each layer's output.
    """

    sums: list[Array]
    signals: list[Array]


@dataclass(frozen=True)
class Network:
    """A multilayer perceptron. Training makes a new network and leaves this one as it is."""

    layers: tuple[Layer, ...]

    @classmethod
    def random(
        cls,
        sizes: Sequence[int],
        activations: Sequence[str],
        rng: np.random.Generator,
        input_gain: float = 1.0,
    ) -> "Network":
        """An untrained network, whose weights have a variance of one over their layer's inputs.

        Args:
            sizes: The number of inputs, and then the number of units in each layer.
            activations: One name for each layer.
            rng: The source of the weights.
            input_gain: A factor on the first layer. A larger one starts with sharper features.
        """
        weights = [
            rng.normal(0, inputs**-0.5, (units, inputs + 1)) for inputs, units in pairwise(sizes)
        ]
        weights[0] *= input_gain
        weights[-1] *= _OUTPUT_GAIN
        return cls(tuple(map(Layer, weights, activations)))

    def __call__(self, inputs: Array) -> Array:
        """The outputs (samples, outputs) for `inputs` (samples, inputs)."""
        return self.trace(inputs.T).signals[-1].T

    def then(self, other: "Network") -> "Network":
        """The network that passes this one's output through `other`."""
        return Network(self.layers + other.layers)

    def astype(self, dtype: type) -> "Network":
        """A copy that computes in the precision of `dtype`."""
        layers = (Layer(layer.weights.astype(dtype), layer.activation) for layer in self.layers)
        return Network(tuple(layers))

    def flat_weights(self) -> Array:
        """All weights as one vector, layer by layer and row by row."""
        return np.concatenate([layer.weights.ravel() for layer in self.layers])

    def with_weights(self, flat: Array) -> "Network":
        """The same architecture with other weights, given in the order of `flat_weights`."""
        layers = []
        start = 0
        for weights, activation in self.layers:
            part = flat[start : start + weights.size]
            layers.append(Layer(part.reshape(weights.shape), activation))
            start += weights.size
        return Network(tuple(layers))

    def trace(self, columns: Array) -> Trace:
        """Run the forward pass on `columns` (inputs, samples), and keep every layer's result."""
        trace = Trace(sums=[], signals=[columns])
        for weights, activation in self.layers:
            sums = weights[:, :-1] @ trace.signals[-1]
            sums += weights[:, -1:]
            trace.sums.append(sums)
            trace.signals.append(ACTIVATIONS[activation].value(sums))
        return trace

    def backpropagate(self, trace: Trace, output_gradient: Array) -> list[Array]:
        """Pass the gradient of some quantity E back from the output through every layer k.

            delta_k = f'(sums_k) * W_(k+1)ᵀ delta_(k+1)

        Args:
            trace: The forward pass.
            output_gradient: dE / d(output), as (..., outputs, samples).

        Returns:
            Each layer's delta, which is dE / d(sums), as (..., units, samples).
        """
        deltas: list[Array] = []
        gradient = output_gradient
        for index in reversed(range(len(self.layers))):
            if deltas:
                gradient = self.layers[index + 1].weights[:, :-1].T @ deltas[0]
            slope = ACTIVATIONS[self.layers[index].activation].slope
            deltas.insert(0, gradient * slope(trace.sums[index], trace.signals[index + 1]))
        return deltas

    def sensitivities(self, trace: Trace) -> list[Array]:
        """Each layer's d(output) / d(sums), as (outputs, units, samples)."""
        output = trace.signals[-1]
        identity = np.eye(len(output), dtype=output.dtype)[:, :, None]
        return self.backpropagate(trace, identity * np.ones_like(output))

    def linearise(self, inputs: Array) -> tuple[Array, Array]:
        """Evaluate the network and its derivative at `inputs` (samples, inputs).

        Returns:
            The outputs (samples, outputs), and their Jacobians (samples, outputs, inputs).
        """
        trace = self.trace(inputs.T)
        jacobians = self.layers[0].weights[:, :-1].T @ self.sensitivities(trace)[0]
        return trace.signals[-1].T, jacobians.transpose(2, 0, 1)
