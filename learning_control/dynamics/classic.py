"""The classic settings: LWR and GPR on the raw state, with no prior from physics.

LWR weighs rows by exp(-d² / h), where d² counts positions 200 times and velocities 10 times.
GPR has zero mean, the kernel 20 exp(-|x - x'|² / (2 p2²)) and a noise variance of 1.
"""

from dataclasses import replace

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.dataset import Rows
from learning_control.dynamics.joint_terms import JointTerms
from learning_control.dynamics.predictor import Calibration, Predictor
from learning_control.dynamics.residual import Residual
from learning_control.dynamics.scores import Scores
from learning_control.dynamics.structure import Structure
from learning_control.errors import InputError, choose
from learning_control.logs.checks import check_learnable
from learning_control.logs.log import Log
from learning_control.logs.preparing import prepare
from learning_control.regression.gaussian_process import GaussianProcess
from learning_control.regression.likelihood import Hyperparameters
from learning_control.regression.local import LocalRegression
from learning_control.regression.online import OnlineLinear
from learning_control.regression.sparse import SparseDesign

CLASSIC_ROWS = 2000  # a longer log is thinned, since an exact process costs the cube of its rows
_METRIC = (200.0, 10.0, 1.0)  # on positions, velocities and accelerations
_SIGNAL_VARIANCE = 20.0
_NOISE_VARIANCE = 1.0
_MEDIAN_SQUARE = 0.455  # the median of a squared normal error, in variances
_LEAST_NOISE = 1e-12  # (N m)², so that an exact log still has a variance to divide by


def leave_one_out(log: Log, method: str, setting: float) -> tuple[float, Array]:
    """The classic leave-one-out error.

    Args:
        log: With positions and efforts.
        method: "lwr" or "gpr".
        setting: The h of LWR, or the p2 of GPR.

    Returns:
        The error in N m over all joints, which is sqrt(median e²) for LWR and sqrt(mean e²) for
        GPR; and e (n, joints), each row's torque minus its prediction from all the others.

    Raises:
        InputError: The log cannot be learned from, or the method or the setting is unknown.
    """
    method = choose(method, ("gpr", "lwr"), "method")
    check_learnable(log)
    errors = _leave_one_out_errors(Rows.of([prepare(log)], CLASSIC_ROWS), method, setting)
    average = np.median if method == "lwr" else np.mean
    return float(np.sqrt(average(errors**2))), errors


def classic_model(rows: Rows, method: str, setting: float) -> tuple[Predictor, Scores]:
    """A model with the classic settings, whose physical parameters are zero until an update.

    Args:
        rows: To learn from.
        method: "lwr" or "gpr".
        setting: The h of LWR, or the p2 of GPR.

    Returns:
        The model, and its leave-one-out scores.
    """
    joints = rows.torque.shape[1]
    errors = _leave_one_out_errors(rows, method, setting)
    residual: Residual
    if method == "lwr":
        noise = np.median(errors**2, axis=0) / _MEDIAN_SQUARE
        residual = replace(_local_regression(rows, setting), noise=noise)
    else:
        design = SparseDesign(
            "squared_exponential",
            _hyperparameters(setting),
            scale=np.ones(joints),
            mean_points=CLASSIC_ROWS,
            variance_points=CLASSIC_ROWS,
        )
        residual = design.condition(rows.states, rows.torque)

    structure = Structure(JointTerms.sized_for(rows.states))
    count = structure.parameter_count
    drift = structure.prior(rows.torque).width ** 2
    parameters = OnlineLinear.starting(np.zeros(count), np.zeros((count, count)), drift, joints)
    calibration = Calibration.of_noise(residual.noise + _LEAST_NOISE)
    predictor = Predictor(structure, parameters, residual, calibration)
    variance = predictor.predict(rows.states)[1] + predictor.noise
    return predictor, Scores.of(rows.torque, rows.torque - errors, variance)


def _leave_one_out_errors(rows: Rows, method: str, setting: float) -> Array:
    if method == "lwr":
        return _local_regression(rows, setting).leave_one_out()
    process = GaussianProcess(
        mean="zero",
        scale_outputs=False,
        max_iterations=0,
        hyperparameters=_hyperparameters(setting),
    )
    return process.fit(rows.states, rows.torque).leave_one_out()


def _local_regression(rows: Rows, h: float) -> LocalRegression:
    joints = rows.torque.shape[1]
    return LocalRegression(
        rows.states,
        rows.torque,
        metric=np.repeat(_METRIC, joints),
        bandwidth=_checked_setting(h),
        ridge=0.0,
        noise=np.ones(joints),
    )


def _hyperparameters(p2: float) -> Hyperparameters:
    return Hyperparameters(_checked_setting(p2), _SIGNAL_VARIANCE, _NOISE_VARIANCE)


def _checked_setting(setting: float) -> float:
    if not 1e-6 <= setting <= 1e12:
        raise InputError(f"the classic h or p2 is {setting}; give one from 1e-6 to 1e12, as in 100")
    return float(setting)
