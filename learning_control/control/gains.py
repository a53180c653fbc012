"""PD gains from an arm's inertia. One gain for all joints will not do: a shoulder's shakes a wrist.

With Kp = r Kd on every joint and a delay T, the error dynamics M qdd = -Kd (qd + r q)(t - T)
decouple into modes. Each has a bandwidth λ, an eigenvalue of M⁻¹ Kd, and the open loop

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

PAYLOAD_SHARE = 0.1  # a typical payload, as a share of the arm's moving mass

# The products λ T and r T. Together they leave a gain margin of 2.4, and a phase margin of 36°.
_BANDWIDTH_TIMES_DELAY = 0.6
_RATIO_TIMES_DELAY = 0.2
# The most for λ and r at any delay. Faster loops meet the gears' flexing, which no model here has.
_MAX_BANDWIDTH = 80.0  # rad/s
_MAX_RATIO = 20.0  # rad/s
# As r T reaches 1, the lead of (s + r) no longer outweighs the delay, and no gain is stable.
_UNSTABLE_RATIO_TIMES_DELAY = 0.99
# In rad/s², at full torque. Rotors hold geared joints to a few times less, a Panda's to under 150.
_GEARED_ACCELERATION = 500.0
_WRIST_SHARE = 0.4  # the size of the last drive against the first, as on an xArm
_WEIGHT_RESERVE = 2.0  # the size of the first drive against the arm's largest gravity torque
_UNLOADED_SHARE = 0.1  # of the typical torque, for an arm that gravity does not load, as a SCARA
_RANDOM_POSES = 200  # enough for the margin to stay above 2 at any other pose of a Panda
_BALANCING_STEPS = 20
_BALANCING_POWER = 16  # of the soft maximum: high enough for the fastest modes to decide it

_SIMULATOR_BANDWIDTH = 20.0  # rad/s
_DAMPING_PER_TICK = 0.5  # the most of a joint's speed that its damper may take away in one tick
_SIMULATOR_TORQUE_RESERVE = 10  # times the typical torque, for a joint that has no limit


def stable_gains(inertias: Array, delay: float, highest_kd: Array | float = np.inf) -> Gains:
    """Gains that keep a gain margin of 2.4 at each of the given mass matrices.

    Args:
        inertias: (poses, joints, joints) in kg m², as from `least_inertias`.
        delay: T in s, from a measurement to the middle of its torque's effect.
        highest_kd: (joints,) in N m s/rad, such as the velocity's noise allows.

    Returns:
        Kp and Kd, in the same ratio on all joints.
    """
    bandwidth = min(_BANDWIDTH_TIMES_DELAY / delay, _MAX_BANDWIDTH)
    ratio = min(_RATIO_TIMES_DELAY / delay, _MAX_RATIO)
    kd = np.minimum(bandwidth * _balanced_damping(inertias), highest_kd)
    return Gains(ratio * kd, kd)


def gain_margin(inertias: Array, gains: Gains, delay: float) -> float:
    """The factor by which all gains may grow before the arm oscillates.

    It is exact where Kp / Kd is the same on all joints, and otherwise takes the highest ratio.

    Args:
        inertias: (poses, joints, joints) in kg m², as from `least_inertias`.
        gains: Those to judge.
        delay: T in s, from a measurement to the middle of its torque's effect.

    Returns:
        The least margin over the poses. Below 1, the arm is unstable.
    """
    from scipy.optimize import brentq

    ratio = float(np.max(gains.kp / gains.kd))
    if ratio * delay >= _UNSTABLE_RATIO_TIMES_DELAY:
        return 0.0

    def phase_reserve(frequency: float) -> float:
        """Zero where L has a phase of -180°: the lead of (s + r) equals the lag of the delay."""
        return math.atan2(frequency, ratio) - frequency * delay

    # It lies above zero, which is a root too, and below where the delay alone lags by 90°.
    crossover = brentq(phase_reserve, 1e-3 * ratio, math.pi / 2 / delay)
    critical_bandwidth = crossover**2 / math.hypot(crossover, ratio)  # the λ at which |L| is 1
    return float(critical_bandwidth / _fastest_mode(inertias, gains.kd))


def least_inertias(
    arm: UrdfModel, model: InverseDynamics | None = None, geared: bool = True
) -> Array:
    """The mass matrices that gains must be stable for: with rotors, but with no payload.

    A URDF leaves out the rotors, which are most of a wrist's inertia.

    Args:
        arm: The URDF's model.
        model: What was learned of the arm. A rotor then counts as its learned inertia less two
            standard deviations, if that is more than it would be given otherwise. It never counts
            as more than the learned inertia plus two.
        geared: Whether each joint gets the least rotor that is plausible for a geared drive.

    Returns:
        (poses, joints, joints) in kg m², at poses over the arm's whole range.
    """
    poses = _poses_over_range(arm)
    links = np.array([arm.inertia(q) for q in poses])
    rotors = np.zeros(len(arm.names))
    if geared:
        rotors = np.maximum(rated_torque(arm) / _GEARED_ACCELERATION - free_inertia(links), 0)
    if model is None:
        return links + np.diag(rotors)

    learned = model.parameters().joints
    armature, deviation = np.transpose([learned[name].armature[:2] for name in arm.names])
    rotors = np.clip(rotors, armature - 2 * deviation, np.maximum(armature + 2 * deviation, 0))
    from_urdf = links + np.diag(rotors)
    if model.urdf is None:
        return from_urdf

    # The URDF may overstate a link, so the model's own matrices count too.
    to_model = [arm.names.index(name) for name in model.names]
    from_model = np.ix_(np.argsort(to_model), np.argsort(to_model))
    fitted = np.array([model.mass_matrix(q[to_model])[from_model] for q in poses])
    fitted += np.diag(np.maximum(rotors - armature, 0))
    is_positive_definite = np.linalg.eigvalsh(fitted)[:, 0] > 0
    return np.concatenate([from_urdf, fitted[is_positive_definite]])


def _poses_over_range(arm: UrdfModel) -> Array:
    room = np.minimum(arm.limits.upper - arm.home, np.pi)
    spread = np.random.default_rng(0).uniform(-1, 1, (_RANDOM_POSES, len(room)))
    # Axes line up at zero on most arms, and the motion between them then has the least inertia.
    aligned = np.clip(0.0, arm.limits.lower, arm.limits.upper)
    return np.array([arm.home, aligned, *(arm.home + room * spread)])


def rated_torque(arm: UrdfModel) -> Array:
    """The size (joints,) of each drive in N m: its limit, unless that is out of all proportion.

    One limit for all joints is likely a placeholder. The drives are then sized by the arm's weight,
    and shrink evenly from the base to the tip, as those of real arms do.
    """
    largest = arm.typical_torque.max()
    limit = arm.limits.effort
    if np.isfinite(limit).all() and np.ptp(limit) > 0:
        return np.minimum(limit, largest)
    weight = np.abs(arm.gravity(arm.poses)).max()
    largest = np.clip(_WEIGHT_RESERVE * weight, _UNLOADED_SHARE * largest, largest)
    parents = UrdfRobot(arm.text, arm.names).parents

    def depth(joint: int | None) -> int:
        return -1 if joint is None else 1 + depth(parents[joint])

    depths = np.array([depth(joint) for joint in range(len(parents))])
    shares = 1 - (1 - _WRIST_SHARE) * depths / max(depths.max(), 1)
    return np.minimum(limit, shares * largest)


def free_inertia(inertias: Array) -> Array:
    """The least inertia (joints,) in kg m² that a joint's torque meets while the others are free.

    For joint j, that is the least of 1 / (M⁻¹)_jj over the `inertias` (poses, joints, joints).
    """
    return 1 / np.linalg.inv(inertias).diagonal(axis1=1, axis2=2).max(axis=0)


def _balanced_damping(inertias: Array) -> Array:
    """Kd (joints,) for a fastest mode of 1 rad/s, in which no joint could have much more.

    Two joints whose axes line up share a fast mode, and must share its damping too. So each joint
    is scaled, again and again, by the fast modes in which it takes part.
    """
    mobilities = np.linalg.inv(inertias)
    kd = free_inertia(inertias)
    for _ in range(_BALANCING_STEPS):
        # Kd^½ M⁻¹ Kd^½ is symmetric, and has the eigenvalues of M⁻¹ Kd.
        bandwidths, shapes = np.linalg.eigh(mobilities * np.sqrt(np.outer(kd, kd)))
        # A soft maximum over poses p and modes m, weighted by the part that joint j takes.
        fastest = np.einsum("pjm,pm->j", shapes**2, bandwidths**_BALANCING_POWER)
        kd = kd / fastest ** (1 / _BALANCING_POWER)
    return kd / _fastest_mode(inertias, kd)


def _fastest_mode(inertias: Array, kd: Array) -> float:
    """The largest λ in rad/s: the largest eigenvalue of M⁻¹ Kd at any of the poses."""
    return float(np.linalg.eigvals(np.linalg.inv(inertias) * kd).real.max())


def inertia_gains(arm: UrdfModel, dt: float) -> PD:
    """A critically damped PD law for a simulated arm, which has no delay and no noise.

        Kd = 2 w I,    Kp = w Kd / 2,    with w = 20 rad/s

    I is a joint's mean inertia with a payload. Where two axes line up, the motion between them has
    little inertia, and damping that is held for a tick would overshoot. Those joints get less.

    Args:
        arm: The URDF's model.
        dt: The tick in s.

    Returns:
        The law. Its torque limit is the URDF's, or else ten times the joint's typical torque.
    """
    loaded = arm.carrying(PAYLOAD_SHARE * arm.mass)
    mean_inertia = np.mean([np.diag(loaded.inertia(q)) for q in arm.poses], axis=0)
    bare = np.array([arm.inertia(q) for q in (arm.home, *arm.poses)])
    stable_kd = _DAMPING_PER_TICK * free_inertia(bare) / dt
    kd = np.minimum(2 * _SIMULATOR_BANDWIDTH * mean_inertia, stable_kd)
    kd /= max(1.0, dt * _fastest_mode(bare, kd))

    effort = arm.limits.effort
    limit = np.where(np.isfinite(effort), effort, _SIMULATOR_TORQUE_RESERVE * loaded.typical_torque)
    return PD(_SIMULATOR_BANDWIDTH / 2 * kd, kd, limit)
