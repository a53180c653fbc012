"""Regression with variance. Arrays in, arrays out; nothing here knows a robot.

The names load on first use, since the estimators GPR and LWR import scikit-learn, which is slow.
"""

from typing import TYPE_CHECKING

from learning_control.exports import lazy_exports

if TYPE_CHECKING:
    from learning_control.regression.gaussian_process import GaussianProcess
    from learning_control.regression.gpr import GPR
    from learning_control.regression.likelihood import Hyperparameters, LogNormal, Priors
    from learning_control.regression.linear import LinearFit, LinearPrior, fit_linear
    from learning_control.regression.lwr import LWR
    from learning_control.regression.numerics import minimise, one_thread, spread_rows

__all__ = [
    "GPR",
    "LWR",
    "GaussianProcess",
    "Hyperparameters",
    "LinearFit",
    "LinearPrior",
    "LogNormal",
    "Priors",
    "fit_linear",
    "minimise",
    "one_thread",
    "spread_rows",
]

_MODULES = {
    "GaussianProcess": "gaussian_process",
    "GPR": "gpr",
    "Hyperparameters": "likelihood",
    "LogNormal": "likelihood",
    "Priors": "likelihood",
    "LinearFit": "linear",
    "LinearPrior": "linear",
    "fit_linear": "linear",
    "LWR": "lwr",
    "minimise": "numerics",
    "one_thread": "numerics",
    "spread_rows": "numerics",
}

__getattr__ = lazy_exports(__name__, _MODULES)
