"""What GPR and LWR share as scikit-learn estimators."""

from abc import ABC, abstractmethod
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils import validation

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.regression.prior_mean import PriorMean
from learning_control.regression.sampling import chunks
from learning_control.regression.threads import one_thread

# A method until scikit-learn 1.6, and a function since.
_validate = getattr(validation, "validate_data", None) or BaseEstimator._validate_data
_CHUNK = 1000  # queries at a time, to bound memory


class Model(Protocol):
    noise: Array

    def predict(self, x: Array) -> tuple[Array, Array]: ...

    def mean(self, x: Array) -> Array: ...


class Estimator(MultiOutputMixin, RegressorMixin, BaseEstimator, ABC):
    """A prior mean, and a model of what remains. Fitting sets `noise_variance_`, in units of y²."""

    mean: str

    def fit(self, X: ArrayLike, y: ArrayLike) -> Any:
        """Learn y, (n,) or (n, outputs), from X (n, d)."""
        x, targets = _validate(self, X, y, dtype=float, multi_output=True, y_numeric=True)
        self._output_shape = targets.shape[1:]
        targets = validation.check_array(targets, dtype=float, ensure_2d=False).reshape(len(x), -1)
        self.prior_mean_ = PriorMean.fit(self.mean, x, targets, self._scales_outputs())
        self._x, self._remainder = x.copy(), self.prior_mean_.remove(x, targets)
        with one_thread():
            self.model_ = self._fit_remainder(self._x, self._remainder)
        self.noise_variance_ = self._like_y(self.model_.noise * self.prior_mean_.scale**2)[0]
        return self

    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        """The mean at X (m, d), and with `return_std` its standard deviation, without the noise."""
        x = self._checked_queries(X)
        if not return_std:
            means = [self.model_.mean(x[part]) for part in chunks(len(x), _CHUNK)]
            return self._like_y(self.prior_mean_.restore(x, np.concatenate(means)))
        remainder, variance = self._predict_remainder(x)
        mean = self._like_y(self.prior_mean_.restore(x, remainder))
        return mean, self._like_y(np.sqrt(variance) * self.prior_mean_.scale)

    def leave_one_out(self) -> Array:
        """Each training y minus its prediction from the other rows, with the settings held."""
        validation.check_is_fitted(self)
        return self._like_y(self._leave_one_out() * self.prior_mean_.scale)

    @abstractmethod
    def _fit_remainder(self, x: Array, y: Array) -> Model: ...

    @abstractmethod
    def _leave_one_out(self) -> Array: ...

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

    def _scales_outputs(self) -> bool:
        return True

    def _predict_remainder(self, x: Array) -> Array:
        return np.concatenate([self.model_.predict(x[part]) for part in chunks(len(x), _CHUNK)], 1)

    def _setting(self, name: str, may_be_zero: bool = False) -> Any:
        """A parameter that must be positive, or None. Vectors have a value for each input."""
        given = getattr(self, name)
        if given is None:
            return None
        value = np.asarray(given, dtype=float)
        sizes = [(), (self.n_features_in_,)] if name in ("metric", "length_scale") else [()]
        allowed = np.isfinite(value) & (value >= 0 if may_be_zero else value > 0)
        if value.shape not in sizes or not allowed.all():
            raise InputError(f"{name} is {given!r}; give positive numbers of shape {sizes[-1]}")
        return value if value.ndim else float(value)

    def _like_y(self, values: Array) -> Array:
        return values.reshape(-1, *self._output_shape)
