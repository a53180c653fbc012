"""Gains for a simulated arm. One gain for all joints will not do: a shoulder's upsets a wrist."""

import numpy as np

from learning_control.control.laws import PD
from learning_control.plants.urdf_model import UrdfModel

# A typical payload, as a share of the arm's moving mass.
PAYLOAD_SHARE = 0.1
_BANDWIDTH = 20.0  # rad/s


def inertia_gains(arm: UrdfModel, dt: float) -> PD:
    """Kd = 2 w I and Kp = w Kd / 2, with w = 20 rad/s and I a joint's mean inertia with a payload.

    Where two axes line up, the motion between them has little inertia, and damping held for `dt`
    seconds would overshoot; those joints get less. The torque limit is the URDF's, or ten times
    the joint's typical torque where it has none.
    """
    carrying = arm.carrying(PAYLOAD_SHARE * arm.mass)
    inertia = np.mean([np.diag(carrying.inertia(q)) for q in arm.poses], axis=0)
    mobility = np.linalg.inv([arm.inertia(q) for q in (arm.home, *arm.poses)])
    kd = np.minimum(2 * _BANDWIDTH * inertia, 0.5 / (dt * np.einsum("pjj->pj", mobility).max(0)))
    kd /= max(1.0, dt * np.linalg.eigvals(mobility * kd).real.max())
    effort = arm.limits.effort
    limit = np.where(np.isfinite(effort), effort, 10 * carrying.typical_torque)
    return PD(_BANDWIDTH / 2 * kd, kd, limit)
