"""The gains and guards of an arm that takes torques."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from learning_control.arrays import Array
from learning_control.commissioning.entries import ParameterEntry, rounded
from learning_control.commissioning.survey import Survey
from learning_control.control.gains import (
    PAYLOAD_SHARE,
    gain_margin,
    least_inertias,
    rated_torque,
    stable_gains,
)
from learning_control.dynamics import InverseDynamics
from learning_control.logs.log import Log
from learning_control.logs.wording import listing
from learning_control.plants.urdf import UrdfRobot
from learning_control.plants.urdf_model import UrdfModel

_NOISE_SHARE = 0.02  # of a drive's rated torque, that Kd may spend on noise
_RAMP_SECONDS = 0.04  # from no torque to the rated one, at the torque rate limit
# The least and the most for `error_limit`, in rad.
_LEARNED_ERROR_LIMITS = (0.1, 0.5)
_FIRST_ERROR_LIMITS = (0.1, 1.0)  # on the URDF alone, a soft wrist may have to carry a payload
# What a URDF may lack.
_MASS_ERROR = 0.15  # of each mass
_FRICTION_SHARE = 0.15  # of each rated torque, for friction and rotors
_DEVIATIONS = 3  # standard deviations, which noise seldom exceeds

_BRISK_SPEED = 1.0  # rad/s, at which the URDF's viscous friction is counted
_NOTABLE_SAG = 0.1  # rad; as much as the smallest error limit
_MOSTLY_STILL = 0.5  # of a log; a joint that follows the excitation rests for about 0.3
_WEIGHTY = 0.1  # of its rated torque, above which a joint's gravity stands out of its friction
_NEAR_GRAVITY = (0.5, 2.0)  # times gravity, for an effort that is in N m
_REVERSED = -0.02  # times gravity; a current in A is above a fiftieth of the torque


@dataclass(frozen=True)
class FeedbackDesign:
    """Derives the gains from all that is known of an arm. Arrays are (joints,), in its order.

    Attributes:
        survey: What was heard of it.
        arm: Its URDF.
        model: Its learned dynamics, if there are any yet.
        log: Its motion, if any was recorded.
        delay: In s, from a state to the effect of the command that answers it.
        rate: Commands a second.
        noise: The standard deviation of the velocity, in rad/s.
        torque_limit: In N m.
        torque_rate_limit: In N m/s, if the driver or the user has one.
        geared: Whether its rotors are sure to have some inertia.
    """

    survey: Survey
    arm: UrdfModel
    model: InverseDynamics | None
    log: Log | None
    delay: float
    rate: float
    noise: Array
    torque_limit: Array
    torque_rate_limit: Array | None
    geared: bool

    def entries(self) -> Iterator[ParameterEntry]:
        """`kp`, `kd`, `error_limit` and, unless there is one already, `torque_rate_limit`."""
        rated = np.minimum(rated_torque(self.arm), self.torque_limit)
        highest_kd = _NOISE_SHARE * rated / self.noise
        # Noise steps Kd's torque with each state, by √2 σ. The limit is to cut few of those steps.
        noise_rate = 2 * np.sqrt(2) * self.noise * self.rate
        if self.torque_rate_limit is not None:
            highest_kd = np.minimum(highest_kd, self.torque_rate_limit / noise_rate)

        # On average a state is half its period old, and a command is held for half of its own.
        loop_delay = self.delay + 0.5 / self.survey.rate + 0.5 / self.rate
        inertias = least_inertias(self.arm, self.model, self.geared)
        gains = stable_gains(inertias, loop_delay, highest_kd)
        yield ParameterEntry(
            "kp",
            rounded(gains.kp),
            f"In N m/rad, for {1000 * loop_delay:.1f} ms around the loop and the inertia of "
            f"{self._inertia_source()}. Such an arm would oscillate at "
            f"{gain_margin(inertias, gains, loop_delay):.1f} times these gains. "
            + self._sticking_remark(),
        )
        noise = f"{self.noise.max():.2g} rad/s"
        yield ParameterEntry(
            "kd", rounded(gains.kd), f"In N m s/rad, for a velocity's noise of {noise}."
        )
        if self.torque_rate_limit is None:
            yield ParameterEntry(
                "torque_rate_limit",
                rounded(np.maximum(rated / _RAMP_SECONDS, 2 * noise_rate * gains.kd)),
                "In N m/s, with room for noise and friction. Lower it if the driver has a limit.",
            )
        bounds = _LEARNED_ERROR_LIMITS if self.model else _FIRST_ERROR_LIMITS
        yield ParameterEntry(
            "error_limit",
            rounded(np.clip(2 * self._torque_error(rated) / gains.kp, *bounds)),
            "In rad: twice what the model's likely error in torque does at this Kp. "
            + self._sag_remark(gains.kp),
        )

    def effort_remark(self) -> str:
        """How the effort that was heard compares with the URDF's gravity, and what follows."""
        if (effort := self.survey.states.effort) is None or not effort.any():
            return "The arm reports no effort, which `fit` needs."
        if (ratio := self._effort_over_gravity()) is None:
            return "At this pose, gravity is too small to check the effort against."
        remark = f"The effort was {ratio:.2g} times the URDF's gravity"
        if _NEAR_GRAVITY[0] < ratio < _NEAR_GRAVITY[1]:
            return f"{remark}, so it is in N m."
        if ratio < _REVERSED:
            return f"{remark}, so it is reversed: `fit` will need a negative --effort-scale."
        return (
            f"{remark}. Either it leaves out the weight, or brakes hold the arm, or it is a "
            "current, for which `fit` will need --effort-scale."
        )

    def _torque_error(self, rated: Array) -> Array:
        """What feedback may have to supply, (joints,) in N m. A payload may come or go."""
        arm, model = self.arm, self.model
        loaded = arm.carrying(PAYLOAD_SHARE * arm.mass)
        payload = np.abs(loaded.typical_torque - arm.typical_torque)
        if model:
            order = [model.names.index(name) for name in arm.names]
            return payload + _DEVIATIONS * np.sqrt(model.noise_variance[order])
        joints = UrdfRobot(arm.text, arm.names)
        friction = _FRICTION_SHARE * rated + joints.friction + joints.damping * _BRISK_SPEED
        return payload + _MASS_ERROR * arm.typical_torque + friction

    def _effort_over_gravity(self) -> float | None:
        """Their ratio at the pose that was heard; None if either is too small to tell."""
        states = self.survey.states
        gravity = self.arm.gravity(states.position[-1])
        loaded = np.abs(gravity) > _WEIGHTY * rated_torque(self.arm)
        if states.effort is None or not loaded.any():
            return None
        effort = states.effort.mean(axis=0)[loaded]
        gravity = gravity[loaded]
        return float(effort @ gravity / (gravity @ gravity))

    def _inertia_source(self) -> str:
        if self.model:
            return "the URDF and the learned model"
        if self.geared:
            return "the URDF, with the lightest rotors that geared drives have"
        return "the URDF, with no rotors"

    def _sticking_remark(self) -> str:
        """Soft gains let friction hold a joint, and such a log shows little of its inertia."""
        if self.log is None or self.log.velocity is None:
            return ""
        still = np.mean(np.abs(self.log.velocity) < _DEVIATIONS * self.noise, axis=0)
        stuck = [self.arm.names[joint] for joint in np.flatnonzero(still > _MOSTLY_STILL)]
        if not stuck:
            return ""
        return (
            f"Most of the log has {listing(stuck)} at rest: record and fit again with this file, "
            "for a better model and stiffer gains."
        )

    def _sag_remark(self, kp: Array) -> str:
        """Without a learned model, feedback carries what the URDF does not explain."""
        states = self.survey.states
        ratio = self._effort_over_gravity() or 0.0
        if self.model or states.effort is None or not _NEAR_GRAVITY[0] < ratio < _NEAR_GRAVITY[1]:
            return ""
        sag = np.abs(states.effort.mean(axis=0) - self.arm.gravity(states.position[-1])) / kp
        if sag.max() < _NOTABLE_SAG:
            return ""
        return (
            f"By its effort, {self.arm.names[sag.argmax()]} may sag by {sag.max():.1g} rad when "
            "it is enabled: take its load off, or add that to the URDF."
        )
