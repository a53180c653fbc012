"""The safe output, which holds a stopped arm where it is.

    tau = support(q) + load + Kp (anchor - q) - Kd qd - β M(q) qd

The support is the model's gravity at the measured pose, and the load is what the model lacked
when the arm stopped. The last term damps the slow swings of the whole arm.

The feedback is watched, because it may be what caused the stop: a joint that oscillates gets gains
that suit it, and one that runs away gets a constant torque.
That is the one output that cannot keep an arm moving, even if it goes to the wrong joint.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from learning_control.arrays import Array
from learning_control.control.laws import Gains
from learning_control.control.safety.damping import ModalDamping
from learning_control.control.safety.guards import top_speed
from learning_control.control.safety.oscillation import LEAST_SPEED, OscillationDetector, calm_gains
from learning_control.control.safety.support import Support
from learning_control.plants.limits import JointLimits

# A joint is still once it has stayed within a few steps of a coarse encoder for this long.
_STILL_RADIUS, _STILL_SECONDS = 0.002, 0.1  # rad, s
# Until the measured effort shows that our commands act, the spring pulls with at most this share
# of the torque limit: another controller may be moving the arm.
_UNCONFIRMED_SHARE = 1 / 3
_FAR = 0.1  # rad from the anchor, at which a still joint tests whether it needs its spring
_RELAXING_SECONDS = 0.1  # the time constant with which the spring is let go
# A joint has run away when its travel above the speed limit would take this long at that limit.
# A shove does not get it that far. Once one has, a fifth of it is enough for the others.
_RUNAWAY_SECONDS, _SECOND_RUNAWAY_SHARE = 2.0, 0.2
_OVERSPEED_DECAY = 0.2  # of those seconds, in each second below the limit
_MOST_RETUNINGS = 5  # so that shaking the arm by hand cannot take its stiffness away
_CREEP = 0.5  # rad/s; a faster joint's damper is braking, not carrying a load
_SPEED_FILTER_SECONDS = 0.02
_TURNING_SECONDS = 0.06  # a swinging joint is slow for less than this as it turns
_REVERSING_SECONDS = 0.04  # a small part of the slowest swing that is to be damped
_PUMPING_SECONDS = 0.008  # longer than noise can turn a command round
_MODAL_DAMPING = 8.0  # β in 1/s, with which the slowest swing of a UR5 ends within a second
_UNCHANGED_SECONDS = 0.02  # a joint whose encoder stands this long has only noise for a velocity
_SETTLING_SECONDS = 0.4  # of motion, after which a joint counts as slow to stop


def firm_gains(launch: Gains, torque_limit: Array) -> Gains:
    """The gains of the launch; where one is next to nothing, one made from the torque limit."""
    kp = np.where(launch.kp > 0.001 * torque_limit, launch.kp, torque_limit)
    return Gains(kp, np.where(launch.kd > 0.001 * kp, launch.kd, 0.1 * kp))


def holding_gains(present: Gains, firm: Gains, torque_limit: Array) -> Gains:
    """The gains that a hold starts with: the `present` ones, if neither too high nor too weak.

    None is above the `firm` one, since raising a gain may be what caused a fault. A gain that is
    set near zero, as for moving the arm by hand, is not meant for holding.
    """
    firm_kp, firm_kd = firm
    softest = np.minimum(0.1 * firm_kp, torque_limit)
    kp = np.where(present.kp > 0.1 * softest, np.clip(present.kp, softest, firm_kp), firm_kp)
    kept_ratio = firm_kd * np.sqrt(kp / firm_kp)  # keeps the launch's damping ratio
    kd = np.where(present.kd > 0.01 * firm_kd, present.kd, kept_ratio)
    return Gains(kp, np.clip(kd, 0.5 * kept_ratio, firm_kd))


class JointHold:
    """The spring and damper of one joint, and the watch over them. Torques are in N m.

    Args:
        q: Where to hold it, in rad.
        gains, firm: Kp and Kd to start with, and those for when it is slow to stop.
        limits: Of its torque, of that torque's rate, and of its speed.

    Attributes:
        overspeed: Its recent travel above the speed limit, in seconds at that limit.
    """

    def __init__(
        self, q: float, gains: Sequence[float], firm: Sequence[float], limits: Sequence[float]
    ) -> None:
        (self.kp, self.kd), self.anchor, self._firm = gains, q, firm
        self._moving_for = self._slow_for = self._pumping_for = 0.0
        self._wanted = self._mean_speed = 0.0
        self._torque_limit, self._torque_rate, speed = limits
        self._top_speed, self._most_feedback = top_speed(speed), math.inf
        self._oscillations = OscillationDetector()
        self._still_at, self._still_for = q, 0.0
        self._last_q, self._unchanged_for = q, 0.0
        self._effort_offset: float | None = None
        self._dragged = False
        self._tested_at = math.inf  # where the spring was last found to carry a load
        self._test: tuple[float, float] | None = None  # position and anchor, as the test began
        self.overspeed, self._retunings = 0.0, 0

    @property
    def is_still(self) -> bool:
        return self._still_for > _STILL_SECONDS

    def feedback(
        self,
        q: float,
        qd: float,
        effort: float,
        sent: float,
        load: float,
        braking: float,
        *,
        dt: float,
    ) -> float:
        """The torque of this tick.

        `effort` is the measured torque and `sent` the last command, both less the arm's weight,
        of which `load` is the part that the model lacked. `braking` is its share of β M qd.
        """
        self._watch_motion(q, qd, dt)
        if oscillation := self._oscillations.update(q, qd, sent, dt):
            self._retune(*calm_gains(oscillation, self.kp), q)
        elif self._is_pumping(qd, sent, dt):
            self._retune(self.kp / 4, self.kd / 2, q)
        elif self._moving_for > _SETTLING_SECONDS:
            self._stop_creeping(q, qd, braking)
        self._follow_if_dragged(q, effort - sent, load)
        if abs(self.anchor - q) > _FAR and math.copysign(1.0, self.anchor - q) * qd > _CREEP:
            self._relax_spring(q, dt)  # a joint that was thrown far need not be thrown back
        if self._test or (self.is_still and (self._dragged or abs(self.anchor - q) > _FAR)):
            self._test_spring(q, dt)
        wanted = self.kp * (self.anchor - q)
        # Noise would shake loose a joint that only its stiction holds.
        if self._unchanged_for < _UNCHANGED_SECONDS or abs(qd) > LEAST_SPEED:
            wanted -= self.kd * qd + braking
        self._wanted = min(max(wanted, -self._most_feedback), self._most_feedback)
        return self._wanted

    def release_spring(self, q: float) -> float:
        """Anchor at `q`. Return the spring's torque if it was carrying a steady load, else 0."""
        carried = self.kp * (self.anchor - q) if self._slow_for > _TURNING_SECONDS else 0.0
        self.move_anchor(q)
        return carried

    def move_anchor(self, q: float) -> None:
        self.anchor = self._still_at = q
        self._dragged, self._test = False, None

    def _watch_motion(self, q: float, qd: float, dt: float) -> None:
        if abs(q - self._still_at) > _STILL_RADIUS:
            self._still_at, self._still_for = q, 0.0
        self._still_for += dt
        self._unchanged_for = self._unchanged_for + dt if q == self._last_q else 0.0
        self._last_q = q
        self._mean_speed += min(1.0, dt / _SPEED_FILTER_SECONDS) * (qd - self._mean_speed)
        self._slow_for = self._slow_for + dt if abs(self._mean_speed) < LEAST_SPEED else 0.0
        self._moving_for = 0.0 if self.is_still else self._moving_for + dt
        if abs(qd) > self._top_speed:
            self.overspeed += dt * abs(qd) / self._top_speed
        elif self.overspeed > 0:
            self.overspeed -= dt * _OVERSPEED_DECAY

    def _is_pumping(self, qd: float, sent: float, dt: float) -> bool:
        """Whether the limit on the torque's rate has just turned a brake into a push."""
        before = self._pumping_for
        pumps = self._oscillations.is_swinging and self._wanted * qd < 0 < sent * qd
        self._pumping_for = before + dt if pumps else 0.0
        return before < _PUMPING_SECONDS <= self._pumping_for

    def _retune(self, kp: float, kd: float, q: float) -> None:
        if self._retunings < _MOST_RETUNINGS:
            self.kp, self.kd = self._firm = kp, kd
        # More than the limit on its rate can quickly reverse, and a torque lags enough to pump.
        self._most_feedback = _REVERSING_SECONDS * self._torque_rate
        self.move_anchor(q)
        self._oscillations.reset()
        self._retunings += 1

    def _stop_creeping(self, q: float, qd: float, braking: float) -> None:
        """The joint is slow to stop, so use the firm gains, and stop it where it is.

        A creeping joint's spring and damper together just carry its load. The spring takes both.
        """
        carried = self.kp * (self.anchor - q)
        if abs(qd) < _CREEP:
            carried -= self.kd * qd + braking
        self.kp, self.kd = self._firm
        self.anchor, self._moving_for = q + carried / self.kp, 0.0

    def _follow_if_dragged(self, q: float, effort_offset: float, load: float) -> None:
        """Pull the anchor along, so that the spring never stores more than it may give back."""
        spring = self.kp * (self.anchor - q)
        unconfirmed = _UNCONFIRMED_SHARE * self._torque_limit
        if self._effort_offset is None or abs(spring) < 0.1 * unconfirmed:
            self._effort_offset = effort_offset
        is_obeyed = abs(effort_offset - self._effort_offset) < 0.3 * abs(spring)
        most = min(self._most_feedback, self._torque_limit if is_obeyed else unconfirmed)
        if spring * load < 0:  # it may always undo a load that proves wrong
            most += abs(load)
        if abs(spring) > most:
            self.anchor, self._dragged = q + math.copysign(most, spring) / self.kp, True

    def _test_spring(self, q: float, dt: float) -> None:
        """Let the spring go, and take it back if the joint gives way.

        A joint that does not is held by something else: a brake, a stop or another controller.
        """
        if self._test is None:
            if abs(q - self._tested_at) < _FAR:
                return
            self._test = q, self.anchor
        start, anchor = self._test
        if (q - start) * math.copysign(1.0, start - anchor) > _STILL_RADIUS:
            self.anchor, self._tested_at, self._test = anchor, start, None
        elif abs(self.anchor - q) < _STILL_RADIUS:
            self.move_anchor(q)
        else:
            self._relax_spring(q, dt)

    def _relax_spring(self, q: float, dt: float) -> None:
        self.anchor += min(1.0, dt / _RELAXING_SECONDS) * (q - self.anchor)


class Hold:
    """Holds the arm at `pose` (joints,), with `load` (joints,) in N m on top of the support.

    It starts with `gains`, and takes the `firm` ones for a joint that those do not stop.
    `inertia` gives the mass matrix (joints, joints) at a pose, if a model is known.
    """

    _GLITCH_SECONDS = 0.1  # enough for the support to have been reported at the new reading

    def __init__(
        self,
        pose: Array,
        support: Support,
        load: Array,
        gains: Gains,
        firm: Gains,
        limits: JointLimits,
        torque_rate: Array,
        inertia: Callable[[Array], Array] | None = None,
    ) -> None:
        self._support, self.load = support, load
        self._damping = ModalDamping(_MODAL_DAMPING, inertia)
        bounds = np.transpose([limits.effort, torque_rate, limits.velocity])
        columns = pose, np.transpose(gains), np.transpose(firm), bounds
        self._joints = list(map(JointHold, *(column.tolist() for column in columns)))
        self._pose = pose
        self._weight = support.at(pose) + load
        self._frozen_for = 0.0
        self._given_up: dict[int, float] = {}  # the constant torque of each joint that ran away

    @property
    def gains(self) -> Gains:
        return Gains(*np.transpose([(joint.kp, joint.kd) for joint in self._joints]))

    def runaways(self, names: Sequence[str]) -> list[str]:
        """Those of `names` whose feedback has been given up."""
        return [names[j] for j in sorted(self._given_up)]

    def torque(self, state: Array, sent: Array | None, dt: float) -> Array:
        """The command for a `state` (3, joints) of q, qd and effort, `dt` s after `sent`."""
        self._pose, support = state[0], self._support.at(state[0])
        if self._frozen_for > 0:
            self._frozen_for -= dt
            self.load = self._weight - support
        self._weight = weight = support + self.load
        beyond_weight = state[2] - weight, (weight if sent is None else sent) - weight
        kd = np.array([joint.kd for joint in self._joints])
        braking = self._damping.braking(state[0], state[1], kd)
        rows = np.array([state[0], state[1], *beyond_weight, self.load, braking]).T.tolist()
        pairs = zip(self._joints, rows, strict=True)
        feedback = np.array([joint.feedback(*row, dt=dt) for joint, row in pairs])
        most = _RUNAWAY_SECONDS * (_SECOND_RUNAWAY_SHARE if self._given_up else 1.0)
        for j, joint in enumerate(self._joints):
            if joint.overspeed > most:
                self._given_up.setdefault(j, weight[j])
        return self._without_runaways(weight + feedback)

    def steady_torque(self) -> Array:
        """The constant torque that best holds the arm where it is, for when feedback must end."""
        joints = zip(self._joints, self._pose.tolist(), strict=True)
        carried = np.array([joint.release_spring(q) for joint, q in joints])
        self.load, self._weight = self.load + carried, self._weight + carried
        return self._without_runaways(self._weight.copy())

    def move_to(self, pose: Array) -> None:
        """Hold the arm at `pose` from now on: it may have moved while no states came."""
        self._pose = pose
        for joint, q in zip(self._joints, pose.tolist(), strict=True):
            joint.move_anchor(q)

    def adopt(self, torque: Array, pose: Array) -> None:
        """Another node has brought the arm to rest at `pose`, where `torque` holds it."""
        self.move_to(pose)
        self._weight, self.load = torque, torque - self._support.at(pose)

    def ignore_jump(self, pose: Array) -> None:
        """The reading has jumped to `pose`. The arm has not, so it gets the same torque."""
        self.steady_torque()
        self.move_to(pose)
        self._frozen_for = self._GLITCH_SECONDS

    def lower_gains(self, gains: Gains) -> None:
        """What the springs carried becomes load, so that the arm does not move."""
        lower = np.minimum(gains, self.gains)
        if (lower != self.gains).any():
            self.steady_torque()
        for joint, (kp, kd) in zip(self._joints, lower.T.tolist(), strict=True):
            joint.kp, joint.kd = kp, kd

    def _without_runaways(self, torque: Array) -> Array:
        for j, constant in self._given_up.items():
            torque[j] = constant
        return torque
