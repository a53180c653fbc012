"""What is added to the reference of an arm that takes positions, tick by tick."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from learning_control.arrays import Array
from learning_control.control.feedforward.sources import check_joints
from learning_control.dynamics import FrictionMemory
from learning_control.servo import ServoModel
from learning_control.servo.filters import IntegralAction
from learning_control.servo.regressor import DAHL_WIDTHS

Preview = Callable[[float], tuple[Array, Array]]
"""From a time in s after this tick, to the reference (3, joints) of q, qd and qdd at that time,
and the last position (joints,) up to then that is known and not extrapolated."""

_CONFIDENCE_PERIOD = 0.02  # s between updates of the model's confidence, which is costly and slow
_CONFIDENCE_SECONDS = 0.1  # the time constant that smooths those steps


class Corrector(Protocol):
    """Makes the commands with which servos follow a reference."""

    def command(self, preview: Preview, dt: float) -> Array:
        """The position (joints,) in rad to command now, `dt` s after the last call."""


class TimeShift:
    """With no model, the command is the reference of `seconds` later, which makes up for a lag."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds

    def command(self, preview: Preview, dt: float) -> Array:
        return preview(self._seconds)[0][0]


class LearnedServo:
    """A servo model's commands, with the correction shrunk where the model is unsure.

    Args:
        model: What was learned of the servos.
        names: The robot's joints, in the order of the reference.
    """

    def __init__(self, model: ServoModel, names: Sequence[str]) -> None:
        check_joints(model.names, names)
        self._model = model
        self._to_model = np.array([names.index(name) for name in model.names])
        self._from_model = np.argsort(self._to_model)
        self._friction = FrictionMemory(DAHL_WIDTHS, len(names))
        self._integrator = IntegralAction(model.integral_rate)
        self._confidence: Array | None = None
        self._latest_confidence = np.zeros(len(names))
        self._confidence_age = np.inf

    def command(self, preview: Preview, dt: float) -> Array:
        model = self._model
        order = self._to_model
        state, known = preview(model.delay)
        # An extrapolated position overshoots where the motion stops, and would reverse friction.
        friction = self._friction.advance(known[order] / model.regressor.span)
        terms = model.regressor.terms(state[None, :, order], friction[None])
        terms = self._integrator.filtered(terms, dt)
        errors = model.errors(terms)[0] * self._smooth_confidence(terms, dt)
        return state[0] + errors[self._from_model]

    def _smooth_confidence(self, terms: Array, dt: float) -> Array:
        self._confidence_age += dt
        if self._confidence_age >= _CONFIDENCE_PERIOD:
            self._latest_confidence = self._model.confidence(terms)[0]
            self._confidence_age = 0.0
        before = self._latest_confidence if self._confidence is None else self._confidence
        share = min(1.0, dt / _CONFIDENCE_SECONDS)
        self._confidence = before + share * (self._latest_confidence - before)
        return self._confidence
