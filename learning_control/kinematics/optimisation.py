"""The sum of squared errors that every network here is trained on, and its derivatives."""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve

from learning_control.arrays import Array
from learning_control.kinematics.network import Network, Trace

NO_TEACHER = Network(())


class ForwardPass(NamedTuple):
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

    def evaluate(self, weights: Array) -> ForwardPass:
        chain = self.learner.with_weights(weights).then(self._teacher)
        trace = chain.trace(self._inputs)
        errors = trace.signals[-1] - self._targets
        return ForwardPass(chain, trace, errors, float(np.vdot(errors, errors)))

    def gradient(self, at: ForwardPass) -> Array:
        """dE/dw, as (weights,)."""
        deltas = at.chain.backpropagate(at.trace, 2 * at.errors)[: len(self.learner.layers)]
        blocks = [
            np.column_stack([delta @ signal.T, delta.sum(axis=1)]).ravel()
            for delta, signal in zip(deltas, at.trace.signals, strict=False)
        ]
        return np.concatenate(blocks)

    def jacobian(self, at: ForwardPass) -> Array:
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


Descent: TypeAlias = Iterator[tuple[Array, float]]

RATE_GROWTH = 0.1  # κ, as a fraction of the first rate
RATE_SHRINK = 0.1  # φ
GRADIENT_MEMORY = 0.7  # θ
MOMENTUM = 0.95
SETBACK = 2.0


def delta_bar_delta(objective: SquaredError, rate: float) -> Descent:
    """Batch backpropagation with a learning rate for each weight (Jacobs 1988), and momentum.

    With g the gradient of the mean squared error and ḡ <- (1 - θ) g + θ ḡ its running mean, a
    weight's rate grows by κ where g ḡ > 0, and shrinks by the fraction φ where g ḡ < 0.
    Unlike Jacobs, we return to the best weights at half the rates when the error has doubled:
    rates that only ever grow while gradients agree would otherwise diverge now and then.
    """
    weights = objective.learner.flat_weights()
    rates = np.full_like(weights, rate)
    mean_gradient, step = np.zeros_like(weights), np.zeros_like(weights)
    best_weights, best = weights, objective.evaluate(weights)
    while True:
        now = objective.evaluate(weights)
        if now.sse <= best.sse:
            best_weights, best = weights, now
        elif not now.sse < SETBACK * best.sse:
            weights, now, rates = best_weights, best, rates / 2
            step[:] = mean_gradient[:] = 0
        yield best_weights, best.sse
        gradient = objective.gradient(now) / now.errors.shape[1]
        agreement = gradient * mean_gradient
        rates[agreement > 0] += RATE_GROWTH * rate
        rates[agreement < 0] *= 1 - RATE_SHRINK
        mean_gradient += (1 - GRADIENT_MEMORY) * (gradient - mean_gradient)
        step = MOMENTUM * step - rates * gradient
        weights = weights + step


def levenberg_marquardt(objective: SquaredError, damping: float = 1.0) -> Descent:
    """w <- w - (JᵀJ + λ I)⁻¹ Jᵀ e, with λ raised until the error falls. Ends when it cannot."""
    weights = objective.learner.flat_weights()
    now = objective.evaluate(weights)
    while True:
        yield weights, now.sse
        jacobian = objective.jacobian(now)
        curvature, slope = jacobian @ jacobian.T, jacobian @ now.errors.ravel()
        for _ in range(30):
            moved = weights - _damped_solve(curvature, slope, damping)
            trial = objective.evaluate(moved)
            if trial.sse < now.sse:
                break
            damping *= 3
        else:
            return
        weights, now, damping = moved, trial, damping / 2


def _damped_solve(curvature: Array, slope: Array, damping: float) -> Array:
    """No step where rounding leaves the matrix indefinite, so that the caller damps it more."""
    damped = curvature.copy()
    damped.flat[:: len(slope) + 1] += damping
    try:
        factor = cho_factor(damped.T, lower=True, overwrite_a=True, check_finite=False)
    except LinAlgError:
        return np.zeros_like(slope)
    return cho_solve(factor, slope, check_finite=False)
