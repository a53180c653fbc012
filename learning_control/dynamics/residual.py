"""What the physical parameters leave unexplained, learned as a general function of the state.

Both learners fall to zero away from the data, which leaves the rigid bodies' torque.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.dataset import Rows
from learning_control.regression.gaussian_process import GaussianProcess
from learning_control.regression.likelihood import Hyperparameters, LogNormal, Priors
from learning_control.regression.local import LocalRegression, cross_validated
from learning_control.regression.numerics import rms_scale
from learning_control.regression.sparse import SparseDesign, SparseProcess

Residual: TypeAlias = SparseProcess | LocalRegression
ResidualLearner: TypeAlias = Callable[[Rows], Residual]
"""Learns the torques of some rows, with settings that are already chosen."""

_KERNEL = "matern32"  # what rigid bodies leave is rough, as friction and ripple are
# The widths of the priors, in logarithms: a length scale is within a factor of about 2 of the
# states' spread, and little is known of the signal's variance.
_LENGTH_SCALE_WIDTH = 0.7
_VARIANCE_PRIOR = LogNormal(0.02, 2.0)
# A step of the search costs the cube of its rows, so a rough search on few rows comes first.
_ROUGH_ROWS, _ROUGH_ITERATIONS = 300, 30
_FINE_ROWS, _FINE_ITERATIONS = 1500, 15
# These three are shares of the errors' power. A fainter signal is not worth the fine search. Smooth
# errors look noiseless and huge to the likelihood, and a process that believed it would swing
# widely between and beyond the data.
_FAINT_VARIANCE = 0.15
_MOST_VARIANCE = 4.0
_LEAST_NOISE = 0.05
# A query's mean costs in proportion to its inducing points, and its variance to their square.
_POINTS_PER_JOINT, _MOST_POINTS = 500, 3500
_FEWEST_VARIANCE_POINTS, _MOST_VARIANCE_POINTS = 100, 300
_ROWS_PER_INDEPENDENT_ERROR = 2  # more cost time, and add nothing
_ERRORS_PER_VARIANCE_POINT = 3
_POINT_TOLERANCE = 0.03  # see SparseDesign; it keeps σ within about 1% of an exact process's

_LOCAL_ROWS = 2000  # a query of LWR costs in proportion to its rows
_BANDWIDTHS = (0.03, 0.125, 0.5, 2.0)  # as shares of the mean squared distance from the centre
_RIDGES = (1.0, 10.0, 100.0)
_GAP_PARTS = 40  # one such part of the rows is left out on either side of a tested row
# A ridge that outweighs all rows, and so learns next to nothing. It is used unless the best
# settings cut its held-out mean square error to this share.
_SILENT_RIDGE = 3000.0
_WORTHWHILE = 0.95


def gaussian_process_learner(errors: Rows, sizes: Array, independent_rows: int) -> ResidualLearner:
    """Choose the settings of a sparse Gaussian process, with one kernel for all joints.

    Args:
        errors: The states, and the torques that the physical parameters leave there.
        sizes: (3 J,), how far each entry of the state typically strays.
        independent_rows: How many of the log's rows have errors that are independent.
    """
    scale = rms_scale(errors.torque)
    useful_rows = max(_POINTS_PER_JOINT, _ROWS_PER_INDEPENDENT_ERROR * independent_rows)
    scaled = Rows(errors.states, errors.torque / scale)
    variance_points = np.clip(
        independent_rows // _ERRORS_PER_VARIANCE_POINT,
        _FEWEST_VARIANCE_POINTS,
        _MOST_VARIANCE_POINTS,
    )
    design = SparseDesign(
        _KERNEL,
        _hyperparameters(scaled, sizes, useful_rows),
        scale,
        mean_points=min(_POINTS_PER_JOINT * len(scale), _MOST_POINTS, useful_rows),
        variance_points=int(variance_points),
        tolerance=_POINT_TOLERANCE,
    )
    return lambda rows: design.condition(rows.states, rows.torque)


def local_regression_learner(errors: Rows, sizes: Array, independent_rows: int) -> ResidualLearner:
    """Choose LWR's bandwidth and ridge, as those that best predict across a gap in time.

    The arguments are those of `gaussian_process_learner`.
    """
    states, torque = errors.thinned(_LOCAL_ROWS)
    power = rms_scale(torque) ** 2
    gap = len(states) // _GAP_PARTS
    mean_squared_distance = float(len(sizes))  # since the metric scales each input to 1
    silent = LocalRegression(
        states, torque, sizes**-2.0, mean_squared_distance, _SILENT_RIDGE, power
    )
    candidates = (
        replace(silent, bandwidth=mean_squared_distance * share, ridge=ridge)
        for share in _BANDWIDTHS
        for ridge in _RIDGES
    )
    best = cross_validated(candidates, gap)
    silent_error = cross_validated([silent], gap).noise + 1e-12 * power  # never zero
    if np.mean(best.noise / silent_error) > _WORTHWHILE:
        best = silent

    def learn(rows: Rows) -> LocalRegression:
        few = rows.thinned(_LOCAL_ROWS)
        return replace(best, x=few.states, y=few.torque)

    return learn


LEARNERS = {"gpr": gaussian_process_learner, "lwr": local_regression_learner}


def _hyperparameters(scaled: Rows, sizes: Array, useful_rows: int) -> Hyperparameters:
    """The most probable ones for errors whose RMS is 1, within the bounds above."""
    length_scales = LogNormal(sizes * np.sqrt(len(sizes)), _LENGTH_SCALE_WIDTH)
    process = GaussianProcess(
        _KERNEL,
        mean="zero",
        priors=Priors(length_scales, _VARIANCE_PRIOR),
        scale_outputs=False,
        max_iterations=_ROUGH_ITERATIONS,
    )
    process.fit(*scaled.thinned(_ROUGH_ROWS))
    if process.fitted.variance > _FAINT_VARIANCE:
        joints = scaled.torque.shape[1]
        more_rows = scaled.thinned(min(_FINE_ROWS, _ROUGH_ROWS * joints, useful_rows))
        process.max_iterations = _FINE_ITERATIONS
        process.fit(*more_rows)
        if process.fitted.variance > _MOST_VARIANCE:
            process.priors = Priors(length_scales, LogNormal(_MOST_VARIANCE, width=0.0))
            process.fit(*more_rows)
    return process.fitted._replace(noise=max(process.fitted.noise, _LEAST_NOISE))
