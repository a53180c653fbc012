"""Small feedforward networks, with backpropagation written out.

Inside a network, samples are columns: a signal is (units, samples).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array


class Activation(NamedTuple):
    """value(u), and its derivative slope(u, value)."""

    value: Callable[[Array], Array]
    slope: Callable[[Array, Array], Array | float]


ACTIVATIONS = {
    "linear": Activation(lambda u: u, lambda u, value: 1.0),
    "tanh": Activation(np.tanh, lambda u, value: 1 - value * value),
    "sine": Activation(np.sin, lambda u, value: np.cos(u)),
}


class Layer(NamedTuple):
    """f(W [input; 1]). `weights` is W, (units, inputs + 1), with the bias in its last column."""

    weights: Array
    activation: str


class Trace(NamedTuple):
    """One forward pass: each layer's weighted sums, and the signals from input to output."""

    sums: list[Array]
    signals: list[Array]


@dataclass(frozen=True)
class Network:
    """Layers in order. Training makes a new network and leaves this one as it is."""

    layers: tuple[Layer, ...]

    @classmethod
    def random(
        cls,
        sizes: Sequence[int],
        activations: Sequence[str],
        rng: np.random.Generator,
        input_gain: float = 1.0,
    ) -> "Network":
        """`sizes` runs from inputs to outputs. The output starts near zero, far from saturation."""
        weights = [rng.normal(0, fan_in**-0.5, (n, fan_in + 1)) for fan_in, n in pairwise(sizes)]
        weights[0] *= input_gain
        weights[-1] *= 0.1
        return cls(tuple(map(Layer, weights, activations)))

    def __call__(self, inputs: Array) -> Array:
        """Outputs (samples, outputs) for `inputs` (samples, inputs)."""
        return self.trace(inputs.T).signals[-1].T

    def then(self, other: "Network") -> "Network":
        """This network feeding `other`."""
        return Network(self.layers + other.layers)

    def astype(self, dtype: type) -> "Network":
        return Network(tuple(Layer(w.astype(dtype), name) for w, name in self.layers))

    def flat_weights(self) -> Array:
        return np.concatenate([layer.weights.ravel() for layer in self.layers])

    def with_weights(self, flat: Array) -> "Network":
        """The same architecture with the weights `flat`, in the order of `flat_weights`."""
        layers, start = [], 0
        for weights, activation in self.layers:
            part = flat[start : start + weights.size]
            layers.append(Layer(part.reshape(weights.shape), activation))
            start += weights.size
        return Network(tuple(layers))

    def trace(self, columns: Array) -> Trace:
        """The forward pass of `columns` (inputs, samples)."""
        trace = Trace([], [columns])
        for weights, activation in self.layers:
            sums = weights[:, :-1] @ trace.signals[-1]
            sums += weights[:, -1:]
            trace.sums.append(sums)
            trace.signals.append(ACTIVATIONS[activation].value(sums))
        return trace

    def backpropagate(self, trace: Trace, seed: Array) -> list[Array]:
        """Each layer's delta = d(seed · output) / d(sums), for `seed` (..., outputs, samples).

        delta_k = f'(sums_k) * W_(k+1)ᵀ delta_(k+1)
        """
        deltas: list[Array] = []
        for index in reversed(range(len(self.layers))):
            if deltas:
                seed = self.layers[index + 1].weights[:, :-1].T @ deltas[0]
            slope = ACTIVATIONS[self.layers[index].activation].slope
            deltas.insert(0, seed * slope(trace.sums[index], trace.signals[index + 1]))
        return deltas

    def sensitivities(self, trace: Trace) -> list[Array]:
        """Each layer's d(output) / d(sums), as (outputs, units, samples)."""
        output = trace.signals[-1]
        identity = np.eye(len(output), dtype=output.dtype)[:, :, None]
        return self.backpropagate(trace, identity * np.ones_like(output))

    def linearise(self, inputs: Array) -> tuple[Array, Array]:
        """Outputs (samples, outputs), and their Jacobians (samples, outputs, inputs)."""
        trace = self.trace(inputs.T)
        jacobians = self.layers[0].weights[:, :-1].T @ self.sensitivities(trace)[0]
        return trace.signals[-1].T, jacobians.transpose(2, 0, 1)
