"""Gains for a simulated arm. One gain for all joints will not do: a shoulder's upsets a wrist."""

import numpy as np

from learning_control.control.pd import PD
from learning_control.plants.urdf_arm import UrdfArm

# A typical payload, as a share of the arm's moving mass.
PAYLOAD_SHARE = 0.1
_BANDWIDTH = 20.0


def inertia_gains(arm: UrdfArm, dt: float) -> PD:
    """Kd = 2 w I and Kp = w Kd / 2, with w = 20 rad/s and I a joint's mean inertia with a payload.

    Where two axes line up, the motion between them has little inertia, and damping held for `dt`
    seconds would overshoot; those joints get less. The torque limit is the URDF's, or ten times
    the joint's load where it has none.
    """
    carrying = arm.loaded(PAYLOAD_SHARE * arm.mass, 0.0)
    inertia = np.mean([np.diag(carrying.inertia(q)) for q in arm.poses], axis=0)
    mobility = np.linalg.inv([arm.inertia(q) for q in (arm.home, *arm.poses)])
    kd = np.minimum(2 * _BANDWIDTH * inertia, 0.5 / (dt * np.einsum("pjj->pj", mobility).max(0)))
    kd /= max(1.0, dt * np.linalg.eigvals(mobility * kd).real.max())
    limit = np.where(np.isfinite(arm.limits.torque), arm.limits.torque, 10 * carrying.load)
    return PD(_BANDWIDTH / 2 * kd, kd, limit)
