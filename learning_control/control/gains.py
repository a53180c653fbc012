"""Gains from an arm's inertia. One gain for all joints will not do: a shoulder's upsets a wrist.

With Kp = r Kd on every joint and a delay T, the errors of M qdd = -Kd (qd + r q)(t - T) part into
modes. Each has a bandwidth λ, an eigenvalue of M⁻¹ Kd, and the open loop

    L(s) = λ (s + r) exp(-s T) / s².

While r T is small, a slow mode is always stable. So the fastest sets the margin, and an arm that is
heavier than its model, as with a payload, only gains margin.
"""

import math

import numpy as np

from learning_control.arrays import Array
from learning_control.control.laws import PD, Gains
from learning_control.dynamics import InverseDynamics
from learning_control.plants.urdf import UrdfRobot
from learning_control.plants.urdf_model import UrdfModel

# A typical payload, as a share of the arm's moving mass.
PAYLOAD_SHARE = 0.1
_BANDWIDTH = 20.0  # rad/s, for a simulated arm
# λ T and r T. Together they leave a gain margin of 2.4, and a phase margin of 36°.
_DAMPING_DELAY, _STIFFNESS_DELAY = 0.6, 0.2
# λ and r in rad/s at any delay. Faster loops meet the flexing of gears, which no model here has.
_FASTEST_MODE, _HIGHEST_RATIO = 80.0, 20.0
# In rad/s², at full torque. Rotors hold geared joints to a few times less, a Panda's to under 150.
_GEARED_ACCELERATION = 500.0
_WRIST_SHARE = 0.4  # of the torque that an arm's work takes at most, as on an xArm
_UNLOADED_SHARE = 0.1  # of that work, for an arm that gravity does not load, such as a SCARA
_POSES = 200
_BALANCING_STEPS, _BALANCING_POWER = 20, 16


def stable_gains(inertias: Array, delay: float, highest_kd: Array | float = np.inf) -> Gains:
    """Gains that keep their margin with each of the mass matrices `inertias`.

    Args:
        inertias: (poses, joints, joints) in kg m², as from `least_inertias`.
        delay: T in s, from a measurement to the middle of its torque's effect.
        highest_kd: (joints,) in N m s/rad, such as the velocity's noise allows.
    """
    bandwidth = min(_DAMPING_DELAY / delay, _FASTEST_MODE)
    kd = np.minimum(bandwidth * _balanced_damping(inertias), highest_kd)
    return Gains(min(_STIFFNESS_DELAY / delay, _HIGHEST_RATIO) * kd, kd)


def gain_margin(inertias: Array, gains: Gains, delay: float) -> float:
    """The factor by which all `gains` may grow before the arm oscillates, at a `delay` in s.

    It is exact where Kp / Kd is the same on all joints, and otherwise takes the highest ratio.
    """
    from scipy.optimize import brentq

    ratio = float(np.max(gains.kp / gains.kd))
    if ratio * delay >= 0.99:
        return 0.0
    # The phase of L is -180° where the lead of (s + r) equals the lag of the delay.
    highest = math.pi / 2 / delay
    crossover = brentq(lambda w: math.atan2(w, ratio) - w * delay, 1e-3 * ratio, highest)
    return float(crossover**2 / math.hypot(crossover, ratio) / _fastest_mode(inertias, gains.kd))


def least_inertias(
    arm: UrdfModel, model: InverseDynamics | None = None, geared: bool = True
) -> Array:
    """Mass matrices (poses, joints, joints) over the range of `arm`, with rotors but no payload.

    A URDF leaves out the rotors, which are most of a wrist's inertia. A `geared` joint gets the
    least that is plausible, or what `model` learned less two standard deviations, if that is more.
    """
    room = np.minimum(arm.limits.upper - arm.home, np.pi)
    spread = np.random.default_rng(0).uniform(-1, 1, (_POSES, len(room)))
    # Axes line up at zero on most arms, and the motion between them then has the least inertia.
    aligned = np.clip(0.0, arm.limits.lower, arm.limits.upper)
    poses = np.array([arm.home, aligned, *(arm.home + room * spread)])
    links = np.array([arm.inertia(q) for q in poses])
    rotors = geared * np.maximum(rated_torque(arm) / _GEARED_ACCELERATION - free_inertia(links), 0)
    if model is None:
        return links + np.diag(rotors)

    learned = model.parameters().joints
    value, deviation = np.transpose([learned[name].armature[:2] for name in arm.names])
    rotors = np.maximum(rotors, value - 2 * deviation)
    if model.urdf is None:
        return links + np.diag(rotors)
    # The URDF may overstate a link, so the model's own matrices count too.
    to_model = [arm.names.index(name) for name in model.names]
    from_model = np.ix_(np.argsort(to_model), np.argsort(to_model))
    fitted = np.array([model.mass_matrix(q[to_model])[from_model] for q in poses])
    fitted += np.diag(np.maximum(rotors - value, 0))
    return np.concatenate([links + np.diag(rotors), fitted[np.linalg.eigvalsh(fitted)[:, 0] > 0]])


def rated_torque(arm: UrdfModel) -> Array:
    """The size (joints,) of each drive in N m: its limit, unless that is out of all proportion.

    One limit for all joints is likely a placeholder. The drives are then sized by the arm's weight,
    and shrink evenly from the base to the tip, as those of real arms do.
    """
    largest, limit = arm.typical_torque.max(), arm.limits.effort
    if np.isfinite(limit).all() and np.ptp(limit) > 0:
        return np.minimum(limit, largest)
    weight = np.abs(arm.gravity(arm.poses)).max()
    largest = np.clip(2 * weight, _UNLOADED_SHARE * largest, largest)
    parents = UrdfRobot(arm.text, arm.names).parents

    def depth(joint: int | None) -> int:
        return -1 if joint is None else 1 + depth(parents[joint])

    depths = np.array([depth(joint) for joint in range(len(parents))])
    shares = 1 - (1 - _WRIST_SHARE) * depths / max(depths.max(), 1)
    return np.minimum(limit, shares * largest)


def free_inertia(inertias: Array) -> Array:
    """The least inertia (joints,) that each joint's torque meets while the others are free."""
    return 1 / np.einsum("pjj->pj", np.linalg.inv(inertias)).max(axis=0)


def _balanced_damping(inertias: Array) -> Array:
    """Kd (joints,) for a fastest mode of 1 rad/s, in which no joint could have much more.

    Two joints whose axes line up share a fast mode, and must share its damping too. So each joint
    is scaled, again and again, by the fast modes in which it takes part.
    """
    mobilities, kd = np.linalg.inv(inertias), free_inertia(inertias)
    for _ in range(_BALANCING_STEPS):
        bandwidths, shapes = np.linalg.eigh(mobilities * np.sqrt(np.outer(kd, kd)))
        # A soft maximum over poses p and modes m, weighted by the part that joint j takes.
        fastest = np.einsum("pjm,pm->j", shapes**2, bandwidths**_BALANCING_POWER)
        kd = kd / fastest ** (1 / _BALANCING_POWER)
    return kd / _fastest_mode(inertias, kd)


def _fastest_mode(inertias: Array, kd: Array) -> float:
    return float(np.linalg.eigvals(np.linalg.inv(inertias) * kd).real.max())


def inertia_gains(arm: UrdfModel, dt: float) -> PD:
    """For a simulator: Kd = 2 w I and Kp = w Kd / 2, with w = 20 rad/s.

    I is a joint's mean inertia with a payload. Where two axes line up, the motion between them has
    little inertia, and damping held for `dt` seconds would overshoot; those joints get less. The
    torque limit is the URDF's, or ten times the joint's typical torque where it has none.
    """
    carrying = arm.carrying(PAYLOAD_SHARE * arm.mass)
    inertia = np.mean([np.diag(carrying.inertia(q)) for q in arm.poses], axis=0)
    mobility = np.linalg.inv([arm.inertia(q) for q in (arm.home, *arm.poses)])
    kd = np.minimum(2 * _BANDWIDTH * inertia, 0.5 / (dt * np.einsum("pjj->pj", mobility).max(0)))
    kd /= max(1.0, dt * np.linalg.eigvals(mobility * kd).real.max())
    effort = arm.limits.effort
    limit = np.where(np.isfinite(effort), effort, 10 * carrying.typical_torque)
    return PD(_BANDWIDTH / 2 * kd, kd, limit)
