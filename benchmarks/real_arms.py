"""Real arms, learned on one motion with default settings and scored on another: RMS error over all
joints, the share of torques within ±2σ (with the noise), and mean σ over the error. A test log is
interpolated to its median step and filtered forward and backward (fourth-order Butterworth at 8 Hz
for the KUKA, 5 Hz for the UR10e, 15 Hz for DFKI); acceleration is the central difference, and 20
rows are dropped at each end. The peer is one scikit-learn GP for each joint, with length scales
searched on 300 rows, given 2,000 rows. Settings were chosen on the training logs and on simulated
arms, but these figures were seen on the way, and they prompted the variance for joints at rest,
the width of σ and the search for joint order. They are not a blind test.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks._measure import OUTSIDE_DATA, Row
from benchmarks._peer_gp import PeerGP
from learning_control import InverseDynamics, Log
from learning_control.dynamics.rows import Rows
from learning_control.dynamics.scores import Scores
from learning_control.logs.preparing import prepare
from support.real_arms import dfki, kuka, scores, ur10e

ARMS = {"KUKA 1 → 3": kuka, "UR10e 14harm → ptp": ur10e, "DFKI first three → last": dfki}


def run() -> Iterator[Row]:
    for name, arm in ARMS.items():
        task = arm(OUTSIDE_DATA)
        rows = Rows.of(list(map(prepare, task.training)), 2000)
        peer = _shown(scores(PeerGP(Log(*np.hsplit(rows.states, 3), rows.torque), 300), task.test))
        for urdf, target in ((task.urdf, task.target_with_urdf), (None, task.target_without)):
            if target is None:
                continue
            title = f"{name}, {'with' if urdf else 'no'} URDF"
            ours = scores(InverseDynamics.fit(task.training, urdf=urdf), task.test)
            met = ours.error <= target and ours.coverage >= 0.9 and ours.std <= 2 * ours.error
            yield Row(title, _shown(ours), peer, f"≤ {target} N m, ≥ 90%, ≤ 2", bool(met))
            local = scores(InverseDynamics.fit(task.training, "lwr", urdf), task.test)
            yield Row(f"{title}, LWR", _shown(local))


def _shown(found: Scores) -> str:
    return f"{found.error:.3g} N m, {found.coverage:.1%}, {found.std / found.error:.2f}"
