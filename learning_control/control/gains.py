"""Gains for a simulated arm. One gain for all joints will not do: a shoulder's upsets a wrist."""

import numpy as np

from learning_control.control.pd import PD
from learning_control.plants.urdf_arm import UrdfArm

# A typical payload, as a share of the arm's moving mass.
PAYLOAD_SHARE = 0.1
_BANDWIDTH = 20.0


def inertia_gains(arm: UrdfArm, dt: float) -> PD:
    """Kp = w² I and Kd = 2 w I, with I each joint's mean inertia under a typical payload.

    w is 20 rad/s, or less where a step of `dt` seconds would make the damping of the bare arm
    overshoot. The torque limit is the URDF's, or ten times the joint's load where it has none.
    """
    carrying = arm.loaded(PAYLOAD_SHARE * arm.mass, 0.0)
    inertia = np.mean([np.diag(carrying.inertia(q)) for q in arm.poses], axis=0)
    coupling = max(
        np.linalg.eigvals(np.linalg.solve(arm.inertia(q), np.diag(inertia))).real.max()
        for q in arm.poses
    )
    bandwidth = min(_BANDWIDTH, 0.4 / (coupling * dt))
    limit = np.where(np.isfinite(arm.limits.torque), arm.limits.torque, 10 * carrying.load)
    return PD(bandwidth**2 * inertia, 2 * bandwidth * inertia, limit)
