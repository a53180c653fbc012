"""The sum of squared errors that every network here is trained on, and its derivatives."""

from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.kinematics.network import Network, Trace

NO_TEACHER = Network(())


class Evaluation(NamedTuple):
    """The learner and its teacher at one set of weights. `errors` is (outputs, samples)."""

    chain: Network
    trace: Trace
    errors: Array
    sse: float


class SquaredError:
    """E(w) = Σ |teacher(learner_w(input)) - target|², over rows of `inputs` and `targets`.

    With no teacher this is supervised learning. With a frozen forward model as the teacher it is
    distal learning (Jordan and Rumelhart 1992): the error passes back through the teacher, and
    only the learner's weights change. Arithmetic is in the precision of the learner's weights.
    """

    def __init__(
        self, learner: Network, inputs: Array, targets: Array, teacher: Network = NO_TEACHER
    ) -> None:
        dtype = learner.layers[0].weights.dtype.type
        self.learner = learner
        self._teacher = teacher.astype(dtype)
        self._inputs = np.ascontiguousarray(inputs.T, dtype)
        self._targets = np.ascontiguousarray(targets.T, dtype)

    def evaluate(self, weights: Array) -> Evaluation:
        chain = self.learner.with_weights(weights).then(self._teacher)
        trace = chain.trace(self._inputs)
        errors = trace.signals[-1] - self._targets
        return Evaluation(chain, trace, errors, float(np.vdot(errors, errors)))

    def gradient(self, at: Evaluation) -> Array:
        """dE/dw, as (weights,)."""
        deltas = at.chain.backpropagate(at.trace, 2 * at.errors)[: len(self.learner.layers)]
        blocks = [
            np.column_stack([delta @ signal.T, delta.sum(axis=1)]).ravel()
            for delta, signal in zip(deltas, at.trace.signals, strict=False)
        ]
        return np.concatenate(blocks)

    def jacobian(self, at: Evaluation) -> Array:
        """d(errors.ravel())/dw, transposed: (weights, outputs * samples)."""
        shapes = [layer.weights.shape for layer in self.learner.layers]
        ends = np.cumsum([units * columns for units, columns in shapes])
        jacobian = np.empty((ends[-1], at.errors.size), at.errors.dtype)
        layers = (np.split(jacobian, ends[:-1]), at.chain.sensitivities(at.trace), at.trace.signals)
        for shape, rows, sensitivity, signal in zip(shapes, *layers, strict=False):
            block = rows.reshape(*shape, *at.errors.shape)
            block[:, -1] = sensitivity.transpose(1, 0, 2)
            np.multiply(sensitivity.transpose(1, 0, 2)[:, None], signal[:, None], out=block[:, :-1])
        return jacobian
