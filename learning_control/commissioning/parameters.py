"""The parameters of the hardware launch for one arm, each with the reason for its value."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import yaml

from learning_control.arrays import Array
from learning_control.commissioning.delay import command_delay
from learning_control.commissioning.survey import Survey, velocity_noise
from learning_control.control.gains import (
    PAYLOAD_SHARE,
    gain_margin,
    least_inertias,
    rated_torque,
    stable_gains,
)
from learning_control.dynamics.inverse_dynamics import InverseDynamics
from learning_control.errors import InputError, is_true
from learning_control.logs.log import Log
from learning_control.logs.wording import listing
from learning_control.plants.urdf import UrdfRobot
from learning_control.plants.urdf_model import UrdfModel
from learning_control.storage.atomic import PathLike
from learning_control.storage.resources import find_file
from learning_control.terminal import printable

ASSUMED_DELAY = 0.01  # s
BUILT_IN_MODELS = ("nominal", "none")
# A profile's values of these are found anew. All its others are kept.
DERIVED = ("kp", "kd", "error_limit", "look_ahead", "rate", "stopped_velocity_tolerance", "timeout")

_OTHER_LISTS = ("boxes", "drive_payload")  # whose length may be that of the joints by chance

_SLOWEST_RATE, _FASTEST_RATE = 100.0, 1000.0  # Hz, of commands
_SLOWEST_STATES = 48.0  # Hz, for feedback on torques: a driver at 50 just passes
# In s. A servo holds its last command, but an arm falls on a stale torque.
_TORQUE_TIMEOUTS, _SERVO_TIMEOUTS = (0.05, 0.1), (0.05, 0.5)
_LONGEST_LOOK_AHEAD = 0.2  # s
_ASSUMED_SERVO_LAG = 0.15  # s, as a hobby servo's
_ERROR_LIMITS = (0.1, 0.5)  # rad
_WIDEST_ERROR_LIMIT = 1.0  # rad, for a soft wrist with a payload that the URDF lacks
_NOTABLE_SAG = 0.1  # rad
# For a joint that the URDF leaves unlimited: a turn each way, rad/s, and times its typical torque.
_FREE_RANGE, _FREE_SPEED, _FREE_TORQUE = 6.28, 1.0, 3.0
_LEAST_NOISE = 0.005  # rad/s: an encoder that is silent at rest is not in motion
_NOISE_SHARE = 0.02  # of a drive's rated torque, that Kd may spend on noise
_RAMP_SECONDS = 0.04  # from no torque to the rated one, at the torque rate limit
# What a URDF lacks: a share of each mass, and of each rated torque for friction and rotors.
_MASS_ERROR, _FRICTION_SHARE = 0.15, 0.15
_BRISK_SPEED = 1.0  # rad/s
_MOSTLY_STILL = 0.5  # of a log; a joint that follows the excitation rests for about 0.3
_ALIKE = (0.5, 2.0)  # times gravity, for an effort that is in N m
_WEIGHTY = 0.1  # of its rated torque, above which a joint's gravity stands out of its friction


class Entry(NamedTuple):
    name: str
    value: Any
    reason: str


def suggest_parameters(
    survey: Survey,
    given: Mapping[str, Any],
    urdf: PathLike | None,
    log: Log | None = None,
    delay: float | None = None,
    geared: bool = True,
) -> list[Entry]:
    """Every parameter that the hardware launch needs.

    Args:
        survey: What was heard of the arm.
        given: Parameters that the user or a profile states. But for `DERIVED`, they are kept.
            A learned `model` gives the rotors' inertia and the error that is left.
        urdf: Its path or text, which an arm that takes torques needs.
        log: Commands and states of the arm in motion, for its delay and noise.
        delay: In s, if it is known.
        geared: False for direct drives and for simulators, whose rotors may have no inertia.
    """
    arm = UrdfModel(urdf, survey.states.names) if urdf else None
    given = _in_order(given, survey.states.names)
    design = _Design(survey, given, arm, log, delay)
    entries = [*design.connection(), *design.timing(), *design.limits()]
    entries += design.servo_guards() if design.takes_positions else design.feedback(geared)
    found = {entry.name for entry in entries}
    stated = (name for name in given if name not in found and name not in DERIVED)
    return entries + [Entry(name, given[name], "As given.") for name in stated]


def parameter_text(entries: Sequence[Entry], heading: str) -> str:
    """A `params_file`, in which `heading` and each entry's reason are comments."""
    lines = [*_comment(heading, ""), "/**:", "  ros__parameters:"]
    for name, value, reason in entries:
        if isinstance(value, np.ndarray):
            value = value.tolist()
        text = yaml.safe_dump([value], default_flow_style=True, width=np.inf).strip()[1:-1]
        lines += [*_comment(reason, "    "), f"    {name}: {text}"]
    return "\n".join(lines) + "\n"


def _in_order(given: Mapping[str, Any], names: Sequence[str]) -> Mapping[str, Any]:
    """`given`, with its values for each joint in the order of `names`, if that is not its own."""
    own = list(given.get("joints", ()))
    if sorted(own) != sorted(names):
        return given
    order = [own.index(name) for name in names]
    return {
        name: [value[index] for index in order] if _is_per_joint(name, value, len(own)) else value
        for name, value in given.items()
    }


def _is_per_joint(name: str, value: Any, joints: int) -> bool:
    return isinstance(value, list) and len(value) == joints and name not in _OTHER_LISTS


def _comment(text: str, indent: str) -> list[str]:
    return [f"{indent}# {line}" for line in textwrap.wrap(printable(text), 96 - len(indent))]


class _Design:
    """The facts of one arm, and a method for each group of its parameters."""

    def __init__(
        self,
        survey: Survey,
        given: Mapping[str, Any],
        arm: UrdfModel | None,
        log: Log | None,
        delay: float | None,
    ) -> None:
        self._survey, self._given, self._arm, self._names = survey, given, arm, survey.states.names
        self.takes_positions = survey.controller.interface == "position"
        self._log = log and log.joints(self._names)
        self._rate = float(np.clip(_rounded(survey.rate), _SLOWEST_RATE, _FASTEST_RATE))
        heard = [velocity_noise(one) for one in (survey.states, self._log) if one]
        self._noise = np.maximum(np.max(heard, axis=0), _LEAST_NOISE)
        self._is_timed = delay is not None or self._log is not None
        if delay is not None:
            self._delay, self._delay_source = delay, "as given"
        elif self._log:
            self._delay = command_delay(self._log, self.takes_positions)
            self._delay_source = f"measured from {self._log.source}"
        else:
            self._delay, self._delay_source = ASSUMED_DELAY, "assumed until --log measures it"

    def connection(self) -> Iterator[Entry]:
        survey, controller = self._survey, self._survey.controller
        if "urdf" in self._given:
            yield Entry("urdf", self._given["urdf"], "The arm's limits and rigid bodies.")
        order = "In the order of the arm's controller."
        if controller.is_assumed:
            order = "As given, since no controller told its own. Check that this is its order."
        yield Entry("joints", list(self._names), order)
        yield Entry("state_topic", survey.state_topic, f"States came at {survey.rate:.0f} Hz.")
        yield Entry("command_topic", controller.topic, "Where the arm's controller listens.")
        yield Entry("command_type", controller.command_type, "Its type of message.")
        yield Entry("command_interface", controller.interface, "What it takes.")

    def timing(self) -> Iterator[Entry]:
        survey = self._survey
        yield Entry("rate", self._rate, "Commands a second: one for each state, from 100 to 1000.")
        timeouts = _SERVO_TIMEOUTS if self.takes_positions else _TORQUE_TIMEOUTS
        timeout = np.clip(max(3 / survey.rate, 2 * survey.longest_gap), *timeouts)
        gap = f"The longest gap between states was {1000 * survey.longest_gap:.0f} ms."
        yield Entry("timeout", _rounded(timeout), f"The age in s at which a state is stale. {gap}")
        look_ahead = round(min(self._delay, _LONGEST_LOOK_AHEAD), 4)
        yield Entry("look_ahead", look_ahead, f"The arm's delay in s, {self._delay_source}.")
        yield Entry(
            "stopped_velocity_tolerance",
            _rounded(3 * self._noise.max()),
            "A goal has settled below this speed in rad/s: three times the velocity's noise.",
        )

    def limits(self) -> Iterator[Entry]:
        fallbacks: dict[str, tuple[str, Array | float]] = {
            "position_min": ("rad", -_FREE_RANGE),
            "position_max": ("rad", _FREE_RANGE),
            "velocity_limit": ("rad/s", _FREE_SPEED),
        }
        if not self.takes_positions:
            fallbacks["torque_limit"] = "N m", _FREE_TORQUE * _rounded(self._urdf.typical_torque)
        self._limits: dict[str, Array] = {}
        for row, (name, (unit, fallback)) in enumerate(fallbacks.items()):
            known = self._arm.limits[row] if self._arm else np.full(len(self._names), np.inf)
            value, source = np.where(np.isinf(known), fallback, known), "from the URDF"
            if name in self._given:
                value, source = self._per_joint(name), "as given"
            elif np.isinf(known).any():
                unknown = ", ".join(np.array(self._names)[np.isinf(known)])
                source = f"but nothing limits {unknown}: check those values"
            self._limits[name] = value
            yield Entry(name, value.round(6), f"In {unit}, {source}.")

    def servo_guards(self) -> Iterator[Entry]:
        lag = self._delay if self._is_timed else _ASSUMED_SERVO_LAG
        error = _ERROR_LIMITS[0] + lag * self._limits["velocity_limit"]
        yield Entry(
            "error_limit",
            _rounded(np.minimum(error, _ERROR_LIMITS[1])),
            f"In rad: room for sag, and for servos that lag by {lag:.2g} s at the speed limit.",
        )

    def feedback(self, geared: bool) -> Iterator[Entry]:
        self._require_feedback()
        arm, survey, model = self._urdf, self._survey, self._learned_model()
        yield Entry(
            "compensates_gravity",
            is_true("compensates_gravity", self._given["compensates_gravity"]),
            f"Whether the drives carry the arm's weight, as given. {self._effort_remark()}",
        )
        rated = np.minimum(rated_torque(arm), self._limits["torque_limit"])
        highest_kd = _NOISE_SHARE * rated / self._noise
        # Noise steps Kd's torque with each state, by √2 σ. The limit is to cut few of those steps.
        noise_rate = 2 * np.sqrt(2) * self._noise * self._rate
        if "torque_rate_limit" in self._given:
            highest_kd = np.minimum(highest_kd, self._per_joint("torque_rate_limit") / noise_rate)

        # On average a state is half its period old, and a command is held for half of its own.
        loop_delay = self._delay + 0.5 / survey.rate + 0.5 / self._rate
        inertias = least_inertias(arm, model, geared)
        gains = stable_gains(inertias, loop_delay, highest_kd)
        source = "the URDF and the learned model" if model else "the URDF"
        rotors = " Its rotors are taken to be the lightest that geared drives have."
        yield Entry(
            "kp",
            _rounded(gains.kp),
            f"In N m/rad, from the inertia of {source} and {1000 * loop_delay:.1f} ms around the "
            f"loop.{rotors if geared and not model else ''} The arm would oscillate at "
            f"{gain_margin(inertias, gains, loop_delay):.1f} times these gains."
            + self._sticking_remark(),
        )
        noise = f"{self._noise.max():.2g} rad/s"
        yield Entry("kd", _rounded(gains.kd), f"In N m s/rad, for a velocity's noise of {noise}.")
        if "torque_rate_limit" not in self._given:
            yield Entry(
                "torque_rate_limit",
                _rounded(np.maximum(rated / _RAMP_SECONDS, 2 * noise_rate * gains.kd)),
                "In N m/s, with room for noise and friction. Lower it if the driver has a limit.",
            )
        error, (least, most) = 2 * self._torque_error(model, rated) / gains.kp, _ERROR_LIMITS
        yield Entry(
            "error_limit",
            _rounded(np.clip(error, least, most if model else _WIDEST_ERROR_LIMIT)),
            "In rad: twice what the model's likely error in torque does at this Kp."
            + ("" if model else self._sag_remark(gains.kp)),
        )

    @property
    def _urdf(self) -> UrdfModel:
        if self._arm is None:
            raise InputError("gains for an arm that takes torques need its inertia; give --urdf")
        return self._arm

    def _learned_model(self) -> InverseDynamics | None:
        file = self._given.get("model", "nominal")
        if file in BUILT_IN_MODELS:
            return None
        model = InverseDynamics.load(find_file(file))
        if sorted(model.names) != sorted(self._names):
            raise InputError(
                f"{file}: has the joints {', '.join(model.names)}; give a model of "
                f"{', '.join(self._names)}"
            )
        return model

    def _per_joint(self, name: str) -> Array:
        if np.size(self._given[name]) not in (1, len(self._names)):
            raise InputError(f"the profile's {name} needs one value, or {len(self._names)}")
        return np.full(len(self._names), self._given[name], dtype=float)

    def _require_feedback(self) -> None:
        survey = self._survey
        if survey.rate < _SLOWEST_STATES:
            raise InputError(
                f"{survey.state_topic} comes at {survey.rate:.0f} Hz, and feedback on torques "
                "needs 50; give the driver's fast topic with --state-topic"
            )
        if survey.states.velocity is None:
            raise InputError(f"{survey.state_topic} has no velocities; have the driver send them")
        if "compensates_gravity" not in self._given:
            raise InputError(
                "listening cannot tell whether the drives carry the arm's weight; give "
                "--compensates-gravity, --no-compensates-gravity or a --profile"
            )

    def _torque_error(self, model: InverseDynamics | None, rated: Array) -> Array:
        """What feedback may have to supply, (joints,) in N m. A payload may come or go."""
        arm = self._urdf
        payload = arm.carrying(PAYLOAD_SHARE * arm.mass).typical_torque - arm.typical_torque
        if model:
            order = [model.names.index(name) for name in self._names]
            return np.abs(payload) + 3 * np.sqrt(model.noise_variance[order])
        joints = UrdfRobot(arm.text, arm.names)
        friction = _FRICTION_SHARE * rated + joints.friction + joints.damping * _BRISK_SPEED
        return np.abs(payload) + _MASS_ERROR * arm.typical_torque + friction

    def _sticking_remark(self) -> str:
        """Soft gains let friction hold a joint, and such a log shows little of its inertia."""
        if self._log is None or self._log.velocity is None:
            return ""
        is_stuck = np.mean(np.abs(self._log.velocity) < 3 * self._noise, axis=0) > _MOSTLY_STILL
        if not is_stuck.any():
            return ""
        return (
            f" Most of the log has {listing(np.array(self._names)[is_stuck].tolist())} at rest: "
            "record and fit again with this file, for a better model and stiffer gains."
        )

    def _effort_over_gravity(self) -> float | None:
        """Their ratio at the pose that was heard; None if either is too small to tell."""
        arm, states = self._urdf, self._survey.states
        gravity = arm.gravity(states.position[-1])
        loaded = np.abs(gravity) > _WEIGHTY * rated_torque(arm)
        if states.effort is None or not states.effort.any() or not loaded.any():
            return None
        effort, gravity = states.effort.mean(axis=0)[loaded], gravity[loaded]
        return float(effort @ gravity / (gravity @ gravity))

    def _sag_remark(self, kp: Array) -> str:
        """Feedback must carry the part of the effort that the URDF does not explain."""
        states, ratio = self._survey.states, self._effort_over_gravity()
        if states.effort is None or ratio is None or not _ALIKE[0] < ratio < _ALIKE[1]:
            return ""
        sag = np.abs(states.effort.mean(axis=0) - self._urdf.gravity(states.position[-1])) / kp
        if sag.max() < _NOTABLE_SAG:
            return ""
        return (
            f" By its effort, {self._names[sag.argmax()]} may sag by {sag.max():.1g} rad when it "
            "is enabled: take its load off, or add that to the URDF."
        )

    def _effort_remark(self) -> str:
        """How the effort that was heard compares with the URDF's gravity, and what follows."""
        if (effort := self._survey.states.effort) is None or not effort.any():
            return "The arm reports no effort, which `fit` needs."
        if (ratio := self._effort_over_gravity()) is None:
            return "At this pose, gravity is too small to check the effort against."
        remark = f"The effort was {ratio:.2g} times the URDF's gravity"
        if _ALIKE[0] < ratio < _ALIKE[1]:
            return f"{remark}, so it is in N m."
        if ratio < -0.02:
            return f"{remark}, so it is reversed: `fit` will need a negative --effort-scale."
        return (
            f"{remark}. Either it leaves out the weight, or brakes hold the arm, or it is a "
            "current, for which `fit` will need --effort-scale."
        )


def _rounded(value: Any) -> Any:
    """To three figures: a float, or an array like `value`."""
    rounded = np.array([float(f"{number:.3g}") for number in np.ravel(value)])
    return rounded if np.ndim(value) else float(rounded[0])
