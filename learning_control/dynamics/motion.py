"""Predictions along a motion, in which friction remembers the way that each joint last moved."""

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.friction_memory import FrictionMemory, dahl_states
from learning_control.dynamics.predictor import Predictor
from learning_control.dynamics.rows import at_times, has_clock, smoother
from learning_control.errors import InputError
from learning_control.logs.cleaning import clean
from learning_control.logs.log import Log
from learning_control.logs.smoothing import choose_cutoff, derivative, lowpass, step_of


def states_along(
    log: Log, predictor: Predictor, cutoff: float | None, rows: Array
) -> tuple[Array, Array | None]:
    """The states (rows, 3 J) and Dahl states (rows, J, K) that the effort at `rows` belongs to.

    Args:
        log: In order of time, with the model's joints.
        predictor: Gives the delay and the widths of the memory.
        cutoff: In Hz, at which the model's own logs were smoothed, if they were.
        rows: Indices into the log.
    """
    if log.time is not None and not (np.diff(log.time) >= 0).all():
        raise InputError(f"{log.source}: its time runs backward; give one motion, in order of time")
    states = _with_rates(log, cutoff)
    if not np.isfinite(states).all():
        raise InputError(f"{log.source}: its motion holds NaN or infinity; leave those rows out")
    if predictor.delay and len(log) and has_clock(log):
        time = np.asarray(log.time)
        states = at_times(time + predictor.delay, time, states)
    memory = predictor.structure.memory
    if memory is None:
        return states[rows], None
    return states[rows], dahl_states(
        np.hsplit(states, 3)[0], memory.widths, rows, smoother(log, cutoff)
    )


def _with_rates(log: Log, cutoff: float | None) -> Array:
    """(n, 3 J): the log's own states if it has all, or else smoothed ones at its times."""
    if log.velocity is not None and log.acceleration is not None:
        return np.hstack([log.position, log.velocity, log.acceleration])
    stretches, _ = clean(log.replace(effort=None, acceleration=None))
    cutoff = cutoff or choose_cutoff(max(stretches, key=len))
    states = []
    for stretch in stretches:
        step = step_of(stretch)
        q = lowpass(stretch.position, step, cutoff)
        has_velocity = stretch.velocity is not None and stretch.velocity.any()
        qd = lowpass(np.asarray(stretch.velocity), step, cutoff) if has_velocity else None
        qd = derivative(q, step) if qd is None else qd
        states.append(np.hstack([q, qd, derivative(qd, step)]))
    time = np.concatenate([np.asarray(stretch.time) for stretch in stretches])
    return at_times(np.asarray(log.time), time, np.vstack(states))


class Follower:
    """Predicts one sample after another, from the past alone. Nothing is checked, for speed.

    Vectors are (joints,) in the model's order. The model's delay is not applied.

    Attributes:
        features: The regressor (joints, parameters) of the last step.
    """

    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor
        structure = predictor.structure
        joints, memory = structure.terms.joints, structure.memory
        self._memory = None if memory is None else FrictionMemory(memory.widths, joints)
        self._zero = np.zeros(joints)
        self.features = np.zeros((joints, len(predictor.parameters.mean)))

    def step(
        self, q: Array, qd: Array, qdd: Array, with_variance: bool = True
    ) -> tuple[Array, Array]:
        """The torque in N m at the next state, and its variance without the noise, or zeros."""
        predictor, state = self._predictor, np.concatenate((q, qd, qdd))
        dahl = None if self._memory is None else self._memory.advance(q)
        self.features = features = predictor.structure.features(state, dahl)
        if with_variance:
            residual, variance = predictor.residual_and_variance(state, features, dahl)
        else:
            residual, variance = predictor.residual.mean(state), self._zero
        return features.dot(predictor.parameters.mean) + residual, variance

    def friction(self) -> Array:
        """The part of the last step's torque that is friction."""
        predictor = self._predictor
        return self.features.dot(predictor.parameters.mean * predictor.structure.is_friction)

    def reset(self) -> None:
        """Forget the way that the joints last moved."""
        if self._memory is not None:
            self._memory.reset()
