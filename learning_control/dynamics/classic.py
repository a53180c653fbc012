"""The classic settings: LWR and GPR on the raw state, with no prior from physics.

LWR weighs rows by exp(-d² / h), where d² counts positions 200 times and velocities 10 times.
GPR has zero mean, the kernel 20 exp(-|x - x'|² / (2 p2²)) and a noise variance of 1.
"""

from dataclasses import replace

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.joint_terms import JointTerms
from learning_control.dynamics.predictor import Calibration, Predictor
from learning_control.dynamics.residuals import Residual
from learning_control.dynamics.rows import Rows
from learning_control.dynamics.scores import Scores
from learning_control.dynamics.structure import Structure
from learning_control.errors import InputError
from learning_control.logs.checks import check_learnable
from learning_control.logs.log import Log
from learning_control.logs.preparing import prepare
from learning_control.regression.gaussian_process import GaussianProcess, Hyperparameters
from learning_control.regression.local import LocalRegression
from learning_control.regression.online import OnlineLinear
from learning_control.regression.sparse import SparseDesign

CLASSIC_ROWS = 2000
_METRIC = (200.0, 10.0, 1.0)
_SIGNAL_VARIANCE, _NOISE_VARIANCE = 20.0, 1.0


def leave_one_out(log: Log, method: str, setting: float) -> tuple[float, Array]:
    """The classic leave-one-out error for h or p2, and each row's torque minus its prediction.

    The error is over all joints: sqrt(median e²) for LWR, and sqrt(mean e²) for GPR.
    """
    check_learnable(log)
    errors = leave_one_out_errors(Rows.of([prepare(log)], CLASSIC_ROWS), method, setting)
    return float(np.sqrt((np.median if method == "lwr" else np.mean)(errors**2))), errors


def leave_one_out_errors(rows: Rows, method: str, setting: float) -> Array:
    """(n, J): each row's torque minus its prediction from all the others."""
    if method == "lwr":
        return _local(rows, setting).leave_one_out()
    process = GaussianProcess(
        mean="zero", scale_outputs=False, max_iterations=0, hyperparameters=_kernel(setting)
    )
    return process.fit(*rows).leave_one_out()


def classic_model(rows: Rows, method: str, setting: float) -> tuple[Predictor, Scores]:
    """A model and its leave-one-out scores. Its physical parameters are zero until an `update`."""
    ones = np.ones(rows.torque.shape[1])
    residual: Residual
    if method == "lwr":
        local = _local(rows, setting)
        residual = replace(local, noise=np.median(local.leave_one_out() ** 2, axis=0) / 0.455)
    else:
        design = SparseDesign("squared_exponential", _kernel(setting), ones, *[CLASSIC_ROWS] * 2)
        residual = design.condition(*rows)
    structure = Structure(JointTerms.sized_for(rows.states))
    drift = structure.prior(rows.torque).width ** 2
    parameters = OnlineLinear.starting(0.0 * drift, np.diag(0.0 * drift), drift, len(ones))
    calibration = Calibration.plain(ones, residual.noise + 1e-12)
    predictor = Predictor(structure, parameters, residual, calibration)
    predicted = rows.torque - leave_one_out_errors(rows, method, setting)
    variance = predictor.predict(rows.states)[1] + predictor.noise
    return predictor, Scores.of(rows.torque, predicted, variance)


def _local(rows: Rows, h: float) -> LocalRegression:
    joints = rows.torque.shape[1]
    return LocalRegression(*rows, np.repeat(_METRIC, joints), _positive(h), 0.0, np.ones(joints))


def _kernel(p2: float) -> Hyperparameters:
    return Hyperparameters(_positive(p2), _SIGNAL_VARIANCE, _NOISE_VARIANCE)


def _positive(setting: float) -> float:
    if not 1e-6 <= setting <= 1e12:
        raise InputError(f"the classic h or p2 is {setting}; give one from 1e-6 to 1e12, as in 100")
    return float(setting)
