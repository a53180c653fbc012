"""The safe output, which holds a stopped arm where it is.

    tau = support(q) + load + Kp (anchor - q) - Kd qd - β M(q) qd

The support is the model's gravity at the measured pose, and the load is what the model lacked
when the arm stopped. The last term damps the slow swings of the whole arm.

The feedback is watched, because it may be what caused the stop: a joint that oscillates gets gains
that suit it, and one that runs away gets a constant torque. That is the one output that cannot
keep an arm moving, even if it goes to the wrong joint.

A hold starts with the gains that were in use. Its *firm* gains are those of the launch, which it
never exceeds, and which a joint gets if it is slow to stop.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.control.laws import Gains
from learning_control.control.safety.damping import ModalDamping
from learning_control.control.safety.guards import top_speed
from learning_control.control.safety.oscillation import (
    MOVING_SPEED,
    OscillationDetector,
    stabilising_gains,
)
from learning_control.control.safety.stiction import StictionDetector
from learning_control.control.safety.support import Support
from learning_control.plants.limits import JointLimits

_MODAL_DAMPING = 8.0  # β in 1/s, with which the slowest swing of a UR5 ends within a second

# The choice of gains. A gain that is set near zero, as for moving the arm by hand, is not meant for
# holding. At the launch that is a Kp under this share of the torque limit per rad, or a Kd under
# this share of Kp.
_UNSET_LAUNCH_SHARE = 0.001
_FALLBACK_KD_RATIO = 0.1  # Kd / Kp in s, for a launch that has no Kd
_SOFTEST_KP_SHARE = 0.1  # of the firm Kp: softer, and the arm would sag far
_UNSET_KP_SHARE = 0.1  # of that softest Kp
_UNSET_KD_SHARE = 0.01  # of the firm Kd
_MIN_DAMPING_SHARE = 0.5  # of the firm gains' damping ratio

# A joint is still once it has stayed within a few steps of a coarse encoder for this long.
_STILL_RADIUS = 0.002  # rad
_STILL_SECONDS = 0.1
_SPEED_FILTER_SECONDS = 0.02  # enough to take the noise out of a velocity
_TURNING_SECONDS = 0.06  # a swinging joint is slow for less than this as it turns
_SETTLING_SECONDS = 0.4  # of motion, after which a joint counts as slow to stop
_CREEP_SPEED = 0.5  # rad/s; a faster joint's damper is braking, not carrying a load

# Until the measured effort shows that our commands act, the spring pulls with at most this share
# of the torque limit: another controller may be moving the arm.
_UNCONFIRMED_SHARE = 1 / 3
_SLACK_SHARE = 0.1  # of that torque; below it, the effort shows its offset and not our spring
_OBEYED_TOLERANCE = 0.3  # of the spring's torque, within which the effort must follow it
_FAR = 0.1  # rad from the anchor, at which a still joint tests whether it needs its spring
_RELAXING_SECONDS = 0.1  # the time constant with which the spring is let go

_MAX_RETUNINGS = 5  # so that shaking the arm by hand cannot take its stiffness away
_PUMPING_SECONDS = 0.008  # longer than noise can turn a command round
_PUMPING_BANDWIDTH_SHARE = 0.5  # what is left of the bandwidth of a joint that was pumped
_REVERSING_SECONDS = 0.04  # a small part of the slowest swing that is to be damped

# A joint has run away when its travel above the speed limit would take this long at that limit.
# A shove does not get it that far. Once one has, this share of it is enough for the others.
_RUNAWAY_SECONDS = 2.0
_SECOND_RUNAWAY_SHARE = 0.2
_OVERSPEED_DECAY = 0.2  # of those seconds, in each second below the limit
_GLITCH_SECONDS = 0.1  # after a jump in the reading, for the support to be reported at the new one


def firm_gains(launch: Gains, torque_limit: Array) -> Gains:
    """The gains of the `launch`. A joint that has next to no Kp gets its `torque_limit` per rad."""
    kp = np.where(launch.kp > _UNSET_LAUNCH_SHARE * torque_limit, launch.kp, torque_limit)
    kd = np.where(launch.kd > _UNSET_LAUNCH_SHARE * kp, launch.kd, _FALLBACK_KD_RATIO * kp)
    return Gains(kp, kd)


def holding_gains(present: Gains, firm: Gains, torque_limit: Array) -> Gains:
    """The gains that a hold starts with: the present ones, if neither too high nor too weak.

    Args:
        present: Those in use for tracking.
        firm: No gain is above these, since raising one may be what caused a fault.
        torque_limit: (joints,) in N m.
    """
    softest_kp = np.minimum(_SOFTEST_KP_SHARE * firm.kp, torque_limit)
    has_kp = present.kp > _UNSET_KP_SHARE * softest_kp
    kp = np.where(has_kp, np.clip(present.kp, softest_kp, firm.kp), firm.kp)

    matching_kd = firm.kd * np.sqrt(kp / firm.kp)  # keeps the firm gains' damping ratio
    has_kd = present.kd > _UNSET_KD_SHARE * firm.kd
    kd = np.where(has_kd, present.kd, matching_kd)
    return Gains(kp, np.clip(kd, _MIN_DAMPING_SHARE * matching_kd, firm.kd))


class _SpringTest(NamedTuple):
    """Where a joint and its anchor were, in rad, when its spring began to be let go."""

    position: float
    anchor: float


class JointHold:
    """The spring and damper of one joint, and the watch over them. Torques are in N m.

    Args:
        q: Where to hold it, in rad.
        gains: Kp and Kd to start with.
        firm: Kp and Kd for when it is slow to stop.
        torque_limit: In N m.
        torque_rate: The fastest change of its command, in N m/s.
        speed_limit: In rad/s.

    Attributes:
        anchor: Where the spring is relaxed, in rad.
        overspeed: Its recent travel above the speed limit, in seconds at that limit.
    """

    def __init__(
        self,
        q: float,
        gains: tuple[float, float],
        firm: tuple[float, float],
        torque_limit: float,
        torque_rate: float,
        speed_limit: float,
    ) -> None:
        self.anchor = q
        self.kp, self.kd = gains
        self.overspeed = 0.0
        self._firm = firm
        self._torque_limit = torque_limit
        self._torque_rate = torque_rate
        self._top_speed = top_speed(speed_limit)

        # How it has moved of late. Each `_for` is a time in s.
        self._still_at = q
        self._mean_speed = 0.0
        self._still_for = 0.0
        self._slow_for = 0.0
        self._moving_for = 0.0

        # Whether its feedback is stable.
        self._oscillations = OscillationDetector()
        self._last_feedback = 0.0
        self._feedback_limit = math.inf
        self._pumping_for = 0.0
        self._retunings = 0

        # Whether something else moves it or holds it.
        self._effort_offset: float | None = None
        self._was_dragged = False
        self._test: _SpringTest | None = None
        self._tested_at = math.inf  # where the spring was last found to carry a load

    @property
    def is_still(self) -> bool:
        """Whether it has come to rest."""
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
        is_stuck: bool,
        dt: float,
    ) -> float:
        """The torque of this tick, to be added to the arm's weight.

        Args:
            q: The measured position in rad.
            qd: The measured velocity in rad/s.
            effort: The measured torque, less the arm's weight.
            sent: The last command, less the arm's weight.
            load: The part of that weight that the model lacked.
            braking: This joint's part of β M qd.
            is_stuck: Whether its velocity is only noise, which is then not damped.
            dt: The time in s since the last call.
        """
        self._watch_motion(q, qd, dt)
        if oscillation := self._oscillations.update(q, qd, sent, dt):
            self._retune(*stabilising_gains(oscillation, self.kp), q)
        elif self._is_pumping(qd, sent, dt):
            share = _PUMPING_BANDWIDTH_SHARE
            self._retune(share**2 * self.kp, share * self.kd, q)
        elif self._moving_for > _SETTLING_SECONDS:
            self._stop_creeping(q, qd, braking)

        self._follow_if_dragged(q, effort - sent, load)
        stretch = self.anchor - q
        if abs(stretch) > _FAR and math.copysign(1.0, stretch) * qd > _CREEP_SPEED:
            self._relax_spring(q, dt)  # a joint that was thrown far need not be thrown back
        if self._test or (self.is_still and (self._was_dragged or abs(self.anchor - q) > _FAR)):
            self._test_spring(q, dt)

        torque = self.kp * (self.anchor - q)
        if not is_stuck:
            torque -= self.kd * qd + braking
        self._last_feedback = min(max(torque, -self._feedback_limit), self._feedback_limit)
        return self._last_feedback

    def release_spring(self, q: float) -> float:
        """Anchor at `q`. Return the spring's torque if it was carrying a steady load, else 0."""
        carried = self.kp * (self.anchor - q) if self._slow_for > _TURNING_SECONDS else 0.0
        self.move_anchor(q)
        return carried

    def move_anchor(self, q: float) -> None:
        """Hold the joint at `q` from now on."""
        self.anchor = q
        self._still_at = q
        self._was_dragged = False
        self._test = None

    def _watch_motion(self, q: float, qd: float, dt: float) -> None:
        if abs(q - self._still_at) > _STILL_RADIUS:
            self._still_at = q
            self._still_for = 0.0
        self._still_for += dt
        self._mean_speed += min(1.0, dt / _SPEED_FILTER_SECONDS) * (qd - self._mean_speed)
        self._slow_for = self._slow_for + dt if abs(self._mean_speed) < MOVING_SPEED else 0.0
        self._moving_for = 0.0 if self.is_still else self._moving_for + dt
        if abs(qd) > self._top_speed:
            self.overspeed += dt * abs(qd) / self._top_speed
        elif self.overspeed > 0:
            self.overspeed -= dt * _OVERSPEED_DECAY

    def _is_pumping(self, qd: float, sent: float, dt: float) -> bool:
        """Whether the limit on the torque's rate has just turned a brake into a push."""
        before = self._pumping_for
        pumps = self._oscillations.is_swinging and self._last_feedback * qd < 0 < sent * qd
        self._pumping_for = before + dt if pumps else 0.0
        return before < _PUMPING_SECONDS <= self._pumping_for

    def _retune(self, kp: float, kd: float, q: float) -> None:
        if self._retunings < _MAX_RETUNINGS:
            self.kp, self.kd = kp, kd
            self._firm = kp, kd
        # A torque that its rate limit cannot reverse quickly lags enough to pump the swing.
        self._feedback_limit = _REVERSING_SECONDS * self._torque_rate
        self.move_anchor(q)
        self._oscillations.reset()
        self._retunings += 1

    def _stop_creeping(self, q: float, qd: float, braking: float) -> None:
        """The joint is slow to stop, so use the firm gains, and stop it where it is.

        A creeping joint's spring and damper together just carry its load. The spring takes both.
        """
        carried = self.kp * (self.anchor - q)
        if abs(qd) < _CREEP_SPEED:
            carried -= self.kd * qd + braking
        self.kp, self.kd = self._firm
        self.anchor = q + carried / self.kp
        self._moving_for = 0.0

    def _follow_if_dragged(self, q: float, effort_offset: float, load: float) -> None:
        """Pull the anchor along, so that the spring never stores more than it may give back.

        The `effort_offset`, measured minus commanded, stays the same if the drive obeys us.
        """
        spring = self.kp * (self.anchor - q)
        unconfirmed_limit = _UNCONFIRMED_SHARE * self._torque_limit
        if self._effort_offset is None or abs(spring) < _SLACK_SHARE * unconfirmed_limit:
            self._effort_offset = effort_offset
        is_obeyed = abs(effort_offset - self._effort_offset) < _OBEYED_TOLERANCE * abs(spring)
        limit = min(self._feedback_limit, self._torque_limit if is_obeyed else unconfirmed_limit)
        if spring * load < 0:  # it may always undo a load that proves wrong
            limit += abs(load)
        if abs(spring) > limit:
            self.anchor = q + math.copysign(limit, spring) / self.kp
            self._was_dragged = True

    def _test_spring(self, q: float, dt: float) -> None:
        """Let the spring go, and take it back if the joint gives way.

        A joint that does not is held by something else: a brake, a stop or another controller.
        """
        if self._test is None:
            if abs(q - self._tested_at) < _FAR:
                return
            self._test = _SpringTest(q, self.anchor)
        start, anchor = self._test
        given_way = (q - start) * math.copysign(1.0, start - anchor)
        if given_way > _STILL_RADIUS:
            self.anchor = anchor
            self._tested_at = start
            self._test = None
        elif abs(self.anchor - q) < _STILL_RADIUS:
            self.move_anchor(q)
        else:
            self._relax_spring(q, dt)

    def _relax_spring(self, q: float, dt: float) -> None:
        self.anchor += min(1.0, dt / _RELAXING_SECONDS) * (q - self.anchor)


class Hold:
    """Holds the whole arm. Vectors are (joints,).

    Args:
        pose: Where to hold it, in rad.
        support: The model's gravity.
        load: What the model lacks, in N m.
        gains: Those to start with.
        firm: Those for a joint that the first do not stop.
        limits: Those of torque and speed.
        torque_rate: The fastest change of a command, in N m/s.
        inertia: The mass matrix (joints, joints) at a pose, if a model is known.

    Attributes:
        load: As given, plus whatever the springs have handed over to it since.
    """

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
        self.load = load
        self._support = support
        self._damping = ModalDamping(_MODAL_DAMPING, inertia)
        self._stiction = StictionDetector(pose)
        self._joints = [
            JointHold(
                float(pose[j]),
                gains=(float(gains.kp[j]), float(gains.kd[j])),
                firm=(float(firm.kp[j]), float(firm.kd[j])),
                torque_limit=float(limits.effort[j]),
                torque_rate=float(torque_rate[j]),
                speed_limit=float(limits.velocity[j]),
            )
            for j in range(len(pose))
        ]
        self._pose = pose
        self._weight = support.at(pose) + load
        self._weight_frozen_for = 0.0
        self._runaway_torques: dict[int, float] = {}  # by the joint's index

    @property
    def gains(self) -> Gains:
        """Those that the joints have now."""
        kp = np.array([joint.kp for joint in self._joints])
        kd = np.array([joint.kd for joint in self._joints])
        return Gains(kp, kd)

    def runaways(self, names: Sequence[str]) -> list[str]:
        """Those of the joints' `names` whose feedback has been given up."""
        return [names[j] for j in sorted(self._runaway_torques)]

    def torque(self, state: Array, sent: Array | None, dt: float) -> Array:
        """The command of this tick, in N m.

        Args:
            state: (3, joints): the measured position, velocity and effort.
            sent: The last command, if there was one.
            dt: The time in s since then.
        """
        q, qd, effort = state[0], state[1], state[2]
        self._pose = q
        support = self._support.at(q)
        if self._weight_frozen_for > 0:
            self._weight_frozen_for -= dt
            self.load = self._weight - support
        weight = support + self.load
        self._weight = weight
        if sent is None:
            sent = weight

        kd = np.array([joint.kd for joint in self._joints])
        braking = self._damping.braking(q, qd, kd)
        # One row of plain floats for each joint, in the order of the arguments of `feedback`.
        rows = np.array([q, qd, effort - weight, sent - weight, self.load, braking]).T.tolist()
        stuck = self._stiction.update(q, qd, dt).tolist()
        feedback = [
            joint.feedback(*row, is_stuck=is_stuck, dt=dt)
            for joint, row, is_stuck in zip(self._joints, rows, stuck, strict=True)
        ]
        self._find_runaways()
        return self._without_runaways(weight + np.array(feedback))

    def steady_torque(self) -> Array:
        """The constant torque that best holds the arm where it is, for when feedback must end.

        What the springs carried becomes load.
        """
        joints = zip(self._joints, self._pose.tolist(), strict=True)
        carried = np.array([joint.release_spring(q) for joint, q in joints])
        self.load = self.load + carried
        self._weight = self._weight + carried
        return self._without_runaways(self._weight.copy())

    def move_to(self, pose: Array) -> None:
        """Hold the arm at `pose` from now on: it may have moved while no states came."""
        self._pose = pose
        for joint, q in zip(self._joints, pose.tolist(), strict=True):
            joint.move_anchor(q)

    def adopt(self, torque: Array, pose: Array) -> None:
        """Another node has brought the arm to rest at `pose`, where `torque` holds it."""
        self.move_to(pose)
        self._weight = torque
        self.load = torque - self._support.at(pose)

    def ignore_jump(self, pose: Array) -> None:
        """The reading has jumped to `pose`. The arm has not, so it gets the same torque."""
        self.steady_torque()
        self.move_to(pose)
        self._weight_frozen_for = _GLITCH_SECONDS

    def lower_gains(self, gains: Gains) -> None:
        """Take those of `gains` that are lower than the present ones, without moving the arm."""
        lowered = np.minimum(gains, self.gains)
        if (lowered != self.gains).any():
            self.steady_torque()
        for joint, (kp, kd) in zip(self._joints, lowered.T.tolist(), strict=True):
            joint.kp, joint.kd = kp, kd

    def _find_runaways(self) -> None:
        threshold = _RUNAWAY_SECONDS
        if self._runaway_torques:
            threshold *= _SECOND_RUNAWAY_SHARE
        for j, joint in enumerate(self._joints):
            if joint.overspeed > threshold:
                self._runaway_torques.setdefault(j, self._weight[j])

    def _without_runaways(self, torque: Array) -> Array:
        for j, constant in self._runaway_torques.items():
            torque[j] = constant
        return torque
