"""What the structure leaves unexplained, learned as a general function of the state.

Both learners fall to zero away from the data, which leaves the rigid-body torque.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.rows import Rows
from learning_control.regression import local
from learning_control.regression.gaussian_process import GaussianProcess, LogNormal, Priors
from learning_control.regression.local import LocalRegression
from learning_control.regression.scaling import spread
from learning_control.regression.sparse import SparseDesign, SparseProcess

Residual: TypeAlias = SparseProcess | LocalRegression
Learner: TypeAlias = Callable[[Rows], Residual]
"""Conditions on rows, with settings that are already chosen."""

KERNEL = "squared_exponential"
SEARCH_ROWS = 300
LENGTH = (1.0, 0.7)
VARIANCE = (0.1, 1.5)
POINTS = (1000, 200)
_LOCAL_ROWS = 2000
_BANDWIDTHS = (0.125, 0.5, 2.0, 8.0)  # as shares of the mean squared distance from the centre
_RIDGES = (1.0, 10.0, 100.0, 1000.0)


def gaussian_process(errors: Rows, sizes: Array) -> Learner:
    """One kernel for all joints. `sizes` (3 J,) is how far each input typically strays."""
    priors = Priors(
        LogNormal(LENGTH[0] * sizes * np.sqrt(len(sizes)), LENGTH[1]), LogNormal(*VARIANCE)
    )
    few = errors.thinned(SEARCH_ROWS)
    scale = spread(errors.torque, centred=False)
    search = GaussianProcess(KERNEL, "zero", priors=priors, scale_outputs=False, max_iterations=30)
    found = search.fit(few.states, few.torque / scale).fitted
    design = SparseDesign(KERNEL, found, scale, *POINTS)
    return lambda rows: design.condition(*rows)


def local_regression(errors: Rows, sizes: Array) -> Learner:
    """Bandwidth and ridge are those that best predict across a gap of a twentieth of the rows."""
    states, torque = errors.thinned(_LOCAL_ROWS)
    candidates = [
        LocalRegression(states, torque, sizes**-2.0, len(sizes) * width, ridge, torque[0])
        for width in _BANDWIDTHS
        for ridge in _RIDGES
    ]
    best = local.tune(candidates, gap=len(states) // 40, most=100)

    def condition(rows: Rows) -> LocalRegression:
        few = rows.thinned(_LOCAL_ROWS)
        return replace(best, x=few.states, y=few.torque)

    return condition


LEARNERS = {"gpr": gaussian_process, "lwr": local_regression}
