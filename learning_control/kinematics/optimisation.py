"""The sum of squared errors on which networks are trained, and two methods that minimise it.

Each method is a generator of epochs, so its caller decides when to stop.
"""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve

from learning_control.arrays import Array
from learning_control.kinematics.network import Network, Trace

Descent: TypeAlias = Iterator[tuple[Array, float]]
"""For each epoch, the best weights so far and their sum of squared errors."""

NO_TEACHER = Network(())

# Delta-bar-delta, in the symbols of Jacobs (1988).
RATE_GROWTH = 0.1  # κ, as a fraction of the first rate
RATE_SHRINK = 0.1  # φ
GRADIENT_MEMORY = 0.7  # θ
MOMENTUM = 0.95  # averages about twenty steps, which carries them along narrow valleys
_DIVERGED = 2.0  # times the least error; momentum alone overshoots by less

# Levenberg-Marquardt. The damping rises faster than it falls, so that few steps are wasted.
_DAMPING_RISE = 3
_DAMPING_FALL = 2
_MOST_ATTEMPTS = 30  # in one epoch; by then the step is lost in rounding


class ForwardPass(NamedTuple):
    """The learner and its teacher, evaluated on all samples at one set of weights.

    Attributes:
        chain: The learner followed by the teacher.
        trace: The signals in that chain.
        errors: Its output minus the targets, (outputs, samples).
        sse: The sum of their squares.
    """

    chain: Network
    trace: Trace
    errors: Array
    sse: float


class SquaredError:
    """The objective of training, as a function of the learner's weights w.

        E(w) = Σ |teacher(learner_w(input)) - target|²

    With no teacher this is supervised learning. With a frozen forward model as the teacher it is
    distal learning (Jordan and Rumelhart 1992): the error passes back through the teacher, and
    only the learner's weights change.

    Args:
        learner: The network to train. All arithmetic is in the precision of its weights.
        inputs: (samples, inputs).
        targets: (samples, outputs), for the teacher's output if there is a teacher.
        teacher: A network that takes the learner's output.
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
        """Compute the errors for `weights`, which are in the order of `Network.flat_weights`."""
        chain = self.learner.with_weights(weights).then(self._teacher)
        trace = chain.trace(self._inputs)
        errors = trace.signals[-1] - self._targets
        return ForwardPass(chain, trace, errors, float(np.vdot(errors, errors)))

    def gradient(self, at: ForwardPass) -> Array:
        """dE/dw, as (weights,)."""
        deltas = at.chain.backpropagate(at.trace, 2 * at.errors)
        blocks = []
        for index in range(len(self.learner.layers)):
            by_weight = deltas[index] @ at.trace.signals[index].T
            by_bias = deltas[index].sum(axis=1)
            blocks.append(np.column_stack([by_weight, by_bias]).ravel())
        return np.concatenate(blocks)

    def jacobian(self, at: ForwardPass) -> Array:
        """The transpose of d(errors.ravel())/dw, as (weights, outputs * samples)."""
        weight_count = sum(layer.weights.size for layer in self.learner.layers)
        jacobian = np.empty((weight_count, at.errors.size), at.errors.dtype)
        sensitivities = at.chain.sensitivities(at.trace)
        start = 0
        for index, (weights, _) in enumerate(self.learner.layers):
            # The layer's rows are filled in place, seen as (units, inputs + 1, outputs, samples).
            block = jacobian[start : start + weights.size].reshape(*weights.shape, *at.errors.shape)
            by_sum = sensitivities[index].transpose(1, 0, 2)
            np.multiply(by_sum[:, None], at.trace.signals[index][:, None], out=block[:, :-1])
            block[:, -1] = by_sum  # a bias is a weight whose input is 1
            start += weights.size
        return jacobian


def delta_bar_delta(objective: SquaredError, rate: float) -> Descent:
    """Batch backpropagation with a learning rate for each weight (Jacobs 1988), and momentum.

    With g the gradient of the mean squared error, and ḡ <- (1 - θ) g + θ ḡ its running mean:

        rate <- rate + κ        where g ḡ > 0
        rate <- (1 - φ) rate    where g ḡ < 0

    Unlike Jacobs, we return to the best weights at half the rates when the error has doubled.
    Rates that grow for as long as the gradients agree would otherwise diverge now and then.

    Args:
        objective: Its learner's weights are the start.
        rate: The first learning rate of every weight.

    Yields:
        The best weights so far and their sum of squared errors, without end.
    """
    weights = objective.learner.flat_weights()
    rates = np.full_like(weights, rate)
    mean_gradient = np.zeros_like(weights)
    step = np.zeros_like(weights)
    best_weights = weights
    best = objective.evaluate(weights)
    while True:
        current = objective.evaluate(weights)
        if current.sse <= best.sse:
            best_weights, best = weights, current
        elif not current.sse < _DIVERGED * best.sse:  # written so that NaN counts as diverged
            weights, current = best_weights, best
            rates = rates / 2
            step[:] = 0
            mean_gradient[:] = 0
        yield best_weights, best.sse

        samples = current.errors.shape[1]
        gradient = objective.gradient(current) / samples
        agreement = gradient * mean_gradient
        rates[agreement > 0] += RATE_GROWTH * rate
        rates[agreement < 0] *= 1 - RATE_SHRINK
        mean_gradient += (1 - GRADIENT_MEMORY) * (gradient - mean_gradient)
        step = MOMENTUM * step - rates * gradient
        weights = weights + step


def levenberg_marquardt(objective: SquaredError, damping: float = 1.0) -> Descent:
    """Gauss-Newton steps, with the damping λ raised in each epoch until the error e falls.

        w <- w - (JᵀJ + λ I)⁻¹ Jᵀ e

    Args:
        objective: Its learner's weights are the start.
        damping: The first λ.

    Yields:
        The weights and their sum of squared errors, until no step lowers that sum.
    """
    weights = objective.learner.flat_weights()
    current = objective.evaluate(weights)
    while True:
        yield weights, current.sse
        jacobian = objective.jacobian(current)
        hessian = jacobian @ jacobian.T
        gradient = jacobian @ current.errors.ravel()
        for _ in range(_MOST_ATTEMPTS):
            trial_weights = weights - _damped_solve(hessian, gradient, damping)
            trial = objective.evaluate(trial_weights)
            if trial.sse < current.sse:
                break
            damping *= _DAMPING_RISE
        else:
            return
        weights, current = trial_weights, trial
        damping /= _DAMPING_FALL


def _damped_solve(hessian: Array, gradient: Array, damping: float) -> Array:
    """(H + λ I)⁻¹ g; or zero if rounding left the matrix indefinite, so that λ is raised."""
    damped = hessian.copy()
    damped[np.diag_indices_from(damped)] += damping
    try:
        # The transpose is the same matrix in LAPACK's memory order, which saves a copy.
        factor = cho_factor(damped.T, lower=True, overwrite_a=True, check_finite=False)
    except LinAlgError:
        return np.zeros_like(gradient)
    return cho_solve(factor, gradient, check_finite=False)
