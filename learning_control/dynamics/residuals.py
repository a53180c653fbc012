"""What the structure leaves unexplained, learned as a general function of the state.

Both learners fall to zero away from the data, which leaves the rigid-body torque. Each takes those
errors; `sizes` (3 J,), how far each input typically strays; and how many of the log's rows have
errors that are independent of each other.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.rows import Rows
from learning_control.regression.gaussian_process import GaussianProcess, LogNormal, Priors
from learning_control.regression.local import LocalRegression, tune
from learning_control.regression.scaling import spread
from learning_control.regression.sparse import SparseDesign, SparseProcess

Residual: TypeAlias = SparseProcess | LocalRegression
Learner: TypeAlias = Callable[[Rows], Residual]
"""Conditions on rows, with settings that are already chosen."""

_KERNEL = "matern32"
_ROUGH_ROWS, _POLISH_ROWS = 300, 1500
_POINTS_A_JOINT, _MOST_POINTS = 500, 3500
_VARIANCE_POINTS = 100, 300  # the fewest and the most; a query costs their square
_ROWS_AN_ERROR = 2  # more rows than this for each independent error cost time, and add nothing
# These three are shares of the errors' power. Smooth errors look noiseless and huge to the
# likelihood, and a process that believed it would swing widely between and beyond the data.
_FAINT, _MOST_VARIANCE, _LEAST_NOISE = 0.15, 4.0, 0.05

_LOCAL_ROWS = 2000
_BANDWIDTHS = (0.03, 0.125, 0.5, 2.0)  # as shares of the mean squared distance from the centre
_RIDGES = (1.0, 10.0, 100.0)
_FIRM_RIDGE = 3000.0
_WORTHWHILE = 0.95


def gaussian_process(errors: Rows, sizes: Array, independent_rows: int) -> Learner:
    """One kernel for all joints, each scaled to its own errors."""
    scale = spread(errors.torque, centred=False)
    scaled = Rows(errors.states, errors.torque / scale)
    priors = Priors(LogNormal(sizes * np.sqrt(len(sizes)), 0.7), LogNormal(0.02, 2.0))
    search = GaussianProcess(_KERNEL, "zero", None, priors, scale_outputs=False, max_iterations=30)
    found = search.fit(*scaled.thinned(_ROUGH_ROWS)).fitted
    useful_rows = max(_POINTS_A_JOINT, _ROWS_AN_ERROR * independent_rows)
    if found.variance > _FAINT:
        more = scaled.thinned(min(_POLISH_ROWS, _ROUGH_ROWS * len(scale), useful_rows))
        search.max_iterations = 15
        found = search.fit(*more).fitted
        if found.variance > _MOST_VARIANCE:
            search.priors = priors._replace(variance=LogNormal(_MOST_VARIANCE, 0.0))
            found = search.fit(*more).fitted
    found = found._replace(noise=max(found.noise, _LEAST_NOISE))
    points = min(_POINTS_A_JOINT * len(scale), _MOST_POINTS, useful_rows)
    variance_points = int(np.clip(independent_rows // 3, *_VARIANCE_POINTS))
    design = SparseDesign(_KERNEL, found, scale, points, variance_points, slack=0.03)
    return lambda rows: design.condition(*rows)


def local_regression(errors: Rows, sizes: Array, independent_rows: int) -> Learner:
    """Bandwidth and ridge are those that best predict across a gap of a twentieth of the rows."""
    states, torque = errors.thinned(_LOCAL_ROWS)
    power, gap = spread(torque, centred=False) ** 2, len(states) // 40
    firm = LocalRegression(states, torque, sizes**-2.0, float(len(sizes)), _FIRM_RIDGE, power)
    candidates = (
        replace(firm, bandwidth=len(sizes) * width, ridge=ridge)
        for width in _BANDWIDTHS
        for ridge in _RIDGES
    )
    best = tune(candidates, gap)
    if np.mean(best.noise / (tune([firm], gap).noise + 1e-12 * power)) > _WORTHWHILE:
        best = firm

    def condition(rows: Rows) -> LocalRegression:
        few = rows.thinned(_LOCAL_ROWS)
        return replace(best, x=few.states, y=few.torque)

    return condition


LEARNERS = {"gpr": gaussian_process, "lwr": local_regression}
