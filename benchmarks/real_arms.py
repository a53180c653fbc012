"""Each real arm is learned from one motion with default settings, and scored on another by
`predict_motion`. A cell gives the RMS error over all joints, the lowest share of any joint's
torques within ±2σ (with the noise), and the mean σ over the error. A test log is interpolated to
its median step and filtered forward and backward (fourth-order Butterworth at 8 Hz for the KUKA, 15
Hz for DFKI, and else 5 Hz); acceleration is the central difference, and 20 rows are dropped at each
end. The Gen3's effort is that of its torque sensors. The peer is one scikit-learn GP for each
joint, with length scales searched on 300 rows, given 2,000 rows; [fit_peers](#fit_peers) has the
others.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks._measure import OUTSIDE_DATA, Row
from benchmarks._peer_gp import PeerGP
from learning_control import InverseDynamics, Log
from learning_control.dynamics import Rows, Scores
from learning_control.logs import prepare
from support.real_arms import dfki, gen3, kuka, scores, ur10e

ARMS = {
    "KUKA 1 → 3": kuka,
    "UR10e 14harm → ptp": ur10e,
    "DFKI first three → last": dfki,
    "Gen3 1 → 2": gen3,
}


def run() -> Iterator[Row]:
    for name, arm in ARMS.items():
        task = arm(OUTSIDE_DATA)
        rows = Rows.of(list(map(prepare, task.training)), 2000)
        peer = PeerGP(Log(*np.hsplit(rows.states, 3), rows.torque), 300)
        model = InverseDynamics.fit(task.training, urdf=task.urdf)
        title = f"{name}, {'with' if task.urdf else 'no'} URDF"
        yield _row(
            title, scores(model, task.test), task.target, _shown(_stateless(peer, task.test))
        )
        yield Row(f"{title}, by `predict`", _shown(_stateless(model, task.test)))
        local = InverseDynamics.fit(task.training, "lwr", task.urdf)
        yield Row(f"{title}, LWR", _shown(scores(local, task.test)))
        if task.target_without:
            found = scores(InverseDynamics.fit(task.training), task.test)
            yield _row(f"{name}, no URDF", found, task.target_without)


def _row(title: str, found: Scores, most_error: float | None, peer: str = "") -> Row:
    overall = found.overall()
    is_calibrated = found.coverage.min() >= 0.85 and overall.std <= 2 * overall.error
    met = is_calibrated and overall.error <= (most_error or np.inf)
    target = f"≤ {most_error} N m, " if most_error else ""
    return Row(title, _shown(found), peer, f"{target}≥ 85%, ≤ 2", bool(met))


def _stateless(model: InverseDynamics | PeerGP, log: Log) -> Scores:
    torque, variance = model.predict(log.position, log.velocity, log.acceleration)
    return Scores.of(log.effort, torque, variance + model.noise_variance)


def _shown(found: Scores) -> str:
    overall = found.overall()
    return f"{overall.error:.3g} N m, {found.coverage.min():.1%}, {overall.std / overall.error:.2f}"
