"""What GPR and LWR share as scikit-learn estimators."""

from abc import ABC, abstractmethod
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils import validation

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.regression.numerics import chunks, one_thread
from learning_control.regression.prior_mean import PriorMean

# A method until scikit-learn 1.6, and a function since.
_validate = getattr(validation, "validate_data", None) or BaseEstimator._validate_data
_CHUNK = 1000  # queries at a time, to bound memory


class RemainderModel(Protocol):
    """A fitted model of what the prior mean leaves. `noise` (outputs,) is a variance."""

    noise: Array

    def predict(self, x: Array) -> tuple[Array, Array]:
        """The mean and its variance, each (m, outputs), at `x` (m, d)."""

    def mean(self, x: Array) -> Array:
        """The mean alone."""


class Estimator(MultiOutputMixin, RegressorMixin, BaseEstimator, ABC):
    """A prior mean, and a model of what remains.

    Attributes:
        mean: The kind of prior mean: "zero", "constant" or "linear".
        noise_variance_: After a fit, that of each output, in the units of y².
    """

    mean: str

    def fit(self, X: ArrayLike, y: ArrayLike) -> Any:
        """Choose the settings that were left open, and learn from the data.

        Args:
            X: (n, d).
            y: (n,) or (n, outputs).

        Returns:
            The estimator itself.

        Raises:
            InputError: A setting is out of range.
            ValueError: The data fail scikit-learn's checks.
        """
        x, targets = _validate(self, X, y, dtype=float, multi_output=True, y_numeric=True)
        self._output_shape = targets.shape[1:]
        targets = validation.check_array(targets, dtype=float, ensure_2d=False).reshape(len(x), -1)
        self.prior_mean_ = PriorMean.fit(self.mean, x, targets, self._scales_outputs())
        self._x = x.copy()
        self._remainder = self.prior_mean_.remove(x, targets)
        with one_thread():
            self.model_ = self._fit_remainder(self._x, self._remainder)
        self.noise_variance_ = self._in_units_of_y_squared(self.model_.noise)
        return self

    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        """Predict y at the queries.

        Args:
            X: (m, d).
            return_std: Whether to give the standard deviation too. It leaves out the noise.

        Returns:
            The mean, or the mean and its deviation. Each is (m,) or (m, outputs), as y was.
        """
        x = self._checked_queries(X)
        if not return_std:
            means = [self.model_.mean(x[part]) for part in chunks(len(x), _CHUNK)]
            return self._shaped_like_y(self.prior_mean_.restore(x, np.concatenate(means)))
        remainder, variance = self._predict_remainder(x)
        mean = self.prior_mean_.restore(x, remainder)
        std = np.sqrt(variance) * self.prior_mean_.scale
        return self._shaped_like_y(mean), self._shaped_like_y(std)

    def leave_one_out(self) -> Array:
        """Each training y minus its prediction from the other rows, in the shape of y.

        The settings stay as they were fitted to all rows.
        """
        validation.check_is_fitted(self)
        return self._shaped_like_y(self._leave_one_out() * self.prior_mean_.scale)

    @abstractmethod
    def _fit_remainder(self, x: Array, y: Array) -> RemainderModel:
        """Learn the remainder `y` (n, outputs) at `x` (n, d)."""

    @abstractmethod
    def _leave_one_out(self) -> Array:
        """The leave-one-out errors (n, outputs) of the remainder."""

    def _scales_outputs(self) -> bool:
        """Whether the remainder is counted in units of each output's spread."""
        return True

    def _checked_queries(self, given: ArrayLike) -> Array:
        """scikit-learn's checks take longer than a prediction, so a clean array skips them."""
        if (
            type(given) is np.ndarray
            and given.dtype == float
            and hasattr(self, "model_")
            and not hasattr(self, "feature_names_in_")
            and given.shape[1:] == (self.n_features_in_,)
            and given.size
            and np.isfinite(given).all()
        ):
            return given
        validation.check_is_fitted(self)
        return _validate(self, given, dtype=float, reset=False)

    def _predict_remainder(self, x: Array) -> Array:
        """Its mean and variance, as (2, m, outputs)."""
        parts = [self.model_.predict(x[part]) for part in chunks(len(x), _CHUNK)]
        return np.concatenate(parts, axis=1)

    def _setting(self, name: str, *, may_be_zero: bool = False, per_input: bool = False) -> Any:
        """The setting of that name, which must be None or positive.

        With `per_input` it may also be an array with a value for each input.
        """
        given = getattr(self, name)
        if given is None:
            return None
        value = np.asarray(given, dtype=float)
        shape = (self.n_features_in_,) if per_input else ()
        is_in_range = value >= 0 if may_be_zero else value > 0
        if value.shape not in ((), shape) or not np.all(np.isfinite(value) & is_in_range):
            raise InputError(f"{name} is {given!r}; give positive numbers of shape {shape}")
        return value if value.ndim else float(value)

    def _shaped_like_y(self, values: Array) -> Array:
        return values.reshape(-1, *self._output_shape)

    def _in_units_of_y_squared(self, variance: Array | float) -> Any:
        """A variance of the remainder, for each output."""
        return self._shaped_like_y(variance * self.prior_mean_.scale**2)[0]
