"""The parameters of the hardware launch for one arm, each with the reason for its value."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.commissioning.delay import command_delay
from learning_control.commissioning.entries import ParameterEntry, rounded
from learning_control.commissioning.feedback import FeedbackDesign
from learning_control.commissioning.survey import Survey, velocity_noise
from learning_control.dynamics import InverseDynamics
from learning_control.dynamics.verdict import reason_not_to_run
from learning_control.errors import InputError, is_true
from learning_control.logs.log import Log
from learning_control.plants.urdf_model import UrdfModel
from learning_control.storage.atomic import PathLike
from learning_control.storage.resources import find_file

BUILT_IN_MODELS = ("nominal", "none")
# A profile's values of these are found anew. All its others are kept.
DERIVED = ("kp", "kd", "error_limit", "look_ahead", "rate", "stopped_velocity_tolerance", "timeout")
_OTHER_LISTS = ("boxes", "drive_payload")  # whose length may be that of the joints by chance

_ASSUMED_DELAY = 0.01  # s; longer than most drivers', so that the first gains are on the soft side
_ASSUMED_SERVO_LAG = 0.15  # s, as a hobby servo's
_LONGEST_LOOK_AHEAD = 0.2  # s, the most that the nodes take
_LEAST_NOISE = 0.005  # rad/s: an encoder that is silent at rest is not in motion

_COMMAND_RATES = (100.0, 1000.0)  # Hz: from smooth steps to the most that the loop keeps up
_SLOWEST_STATES = 48.0  # Hz, for feedback on torques: a driver at 50 just passes
# The least and the most, in s. A servo holds its last command, but an arm falls on a stale torque.
_TORQUE_TIMEOUTS = (0.05, 0.1)
_SERVO_TIMEOUTS = (0.05, 0.5)
_SERVO_SAG = 0.1  # rad, as a loaded hobby servo's
_WIDEST_SERVO_ERROR = 0.5  # rad; a wider limit would hardly notice a collision
_UNKNOWN_ROOM = 0.5  # rad each way for an arm of unknown range: enough for the excitation


class _LimitParameter(NamedTuple):
    field: str  # of JointLimits
    unit: str
    fallback: float  # for a joint that the URDF does not limit


_LIMITS = {
    "position_min": _LimitParameter("lower", "rad", -6.28),  # a turn each way
    "position_max": _LimitParameter("upper", "rad", 6.28),
    "velocity_limit": _LimitParameter("velocity", "rad/s", 1.0),  # a slow speed
    "torque_limit": _LimitParameter("effort", "N m", 3.0),  # times the joint's typical torque
}


def suggest_parameters(
    survey: Survey,
    given: Mapping[str, Any],
    urdf: PathLike | None,
    log: Log | None = None,
    delay: float | None = None,
) -> list[ParameterEntry]:
    """Derive every parameter that the hardware launch needs.

    Args:
        survey: What was heard of the arm.
        given: Parameters that the user or a profile states. But for `DERIVED`, they are kept.
            A learned `model` gives the rotors' inertia and the error that is left. Without one,
            an arm that takes torques needs `geared`: False for direct drives and for simulators.
        urdf: Its path or text, which an arm that takes torques needs.
        log: Commands and states of the arm in motion, for its delay and noise.
        delay: In s, if it is known.

    Returns:
        Each parameter with the reason for its value, in the order of the file.

    Raises:
        InputError: Something that is needed is neither given nor heard.
    """
    arm = UrdfModel(urdf, survey.states.names) if urdf else None
    given = _in_order(given, survey.states.names)
    design = _Design(survey, given, arm, log, delay)
    entries = [*design.connection(), *design.timing(), *design.limits()]
    entries += design.servo_guards() if design.takes_positions else design.feedback()
    found = {entry.name for entry in entries}
    stated = (name for name in given if name not in found and name not in DERIVED)
    return entries + [ParameterEntry(name, given[name], "As given.") for name in stated]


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
        self._survey = survey
        self._given = given
        self._arm = arm
        self._names = survey.states.names
        self._log = None if log is None else log.joints(self._names)
        self.takes_positions = survey.controller.interface == "position"
        self._rate = float(np.clip(rounded(survey.rate), *_COMMAND_RATES))
        heard = [velocity_noise(one) for one in (survey.states, self._log) if one]
        self._noise = np.maximum(np.max(heard, axis=0), _LEAST_NOISE)

        self._is_delay_known = delay is not None or self._log is not None
        if delay is not None:
            self._delay = delay
            self._delay_source = "as given"
        elif self._log:
            self._delay = command_delay(self._log, self.takes_positions)
            self._delay_source = f"measured from {self._log.source}"
        else:
            self._delay = _ASSUMED_DELAY
            self._delay_source = "assumed until --log measures it"

    def connection(self) -> Iterator[ParameterEntry]:
        """The joints, the topics, and what the controller takes."""
        survey, controller = self._survey, self._survey.controller
        if "urdf" in self._given:
            yield ParameterEntry("urdf", self._given["urdf"], "The arm's limits and rigid bodies.")
        order = "In the order of the arm's controller."
        if controller.is_assumed:
            order = "As given, since no controller told its own. Check that this is its order."
        yield ParameterEntry("joints", list(self._names), order)
        yield ParameterEntry(
            "state_topic", survey.state_topic, f"States came at {survey.rate:.0f} Hz."
        )
        yield ParameterEntry(
            "command_topic", controller.topic, "Where the arm's controller listens."
        )
        yield ParameterEntry("command_type", controller.command_type, "Its type of message.")
        yield ParameterEntry("command_interface", controller.interface, "What it takes.")

    def timing(self) -> Iterator[ParameterEntry]:
        """The parameters that follow from the states' rate and noise, and from the delay."""
        survey = self._survey
        yield ParameterEntry(
            "rate", self._rate, "Commands a second: one for each state, from 100 to 1000."
        )
        timeouts = _SERVO_TIMEOUTS if self.takes_positions else _TORQUE_TIMEOUTS
        # It allows for two lost states, and for twice the longest gap that was heard.
        timeout = np.clip(max(3 / survey.rate, 2 * survey.longest_gap), *timeouts)
        gap = f"The longest gap between states was {1000 * survey.longest_gap:.0f} ms."
        yield ParameterEntry(
            "timeout", rounded(timeout), f"The age in s at which a state is stale. {gap}"
        )
        look_ahead = round(min(self._delay, _LONGEST_LOOK_AHEAD), 4)
        yield ParameterEntry(
            "look_ahead", look_ahead, f"The arm's delay in s, {self._delay_source}."
        )
        yield ParameterEntry(
            "stopped_velocity_tolerance",
            rounded(3 * self._noise.max()),
            "A goal has settled below this speed in rad/s: three times the velocity's noise.",
        )

    def limits(self) -> Iterator[ParameterEntry]:
        """The limits that any arm has."""
        return map(self._limit, ("position_min", "position_max", "velocity_limit"))

    def servo_guards(self) -> Iterator[ParameterEntry]:
        """What an arm that takes positions needs besides."""
        lag = self._delay if self._is_delay_known else _ASSUMED_SERVO_LAG
        error = _SERVO_SAG + lag * self._limit("velocity_limit").value
        yield ParameterEntry(
            "error_limit",
            rounded(np.minimum(error, _WIDEST_SERVO_ERROR)),
            f"In rad: room for sag, and for servos that lag by {lag:.2g} s at the speed limit.",
        )

    def feedback(self) -> Iterator[ParameterEntry]:
        """What an arm that takes torques needs besides."""
        self._require_feedback()
        model = self._learned_model()
        geared = self._is_geared(has_model=model is not None)
        has_rate_limit = "torque_rate_limit" in self._given
        design = FeedbackDesign(
            survey=self._survey,
            arm=self._urdf,
            model=model,
            log=self._log,
            delay=self._delay,
            rate=self._rate,
            noise=self._noise,
            torque_limit=self._limit("torque_limit").value,
            torque_rate_limit=self._per_joint("torque_rate_limit") if has_rate_limit else None,
            geared=geared,
        )
        yield self._limit("torque_limit")
        yield ParameterEntry(
            "compensates_gravity",
            is_true("compensates_gravity", self._given["compensates_gravity"]),
            f"Whether the drives carry the arm's weight, as given. {design.effort_remark()}",
        )
        yield from design.entries()
        if "geared" in self._given:
            yield ParameterEntry("geared", geared, "Whether the drives have gears, as given.")

    def _limit(self, name: str) -> ParameterEntry:
        """One of `_LIMITS`: as given, else from the URDF, else its fallback."""
        field, unit, fallback = _LIMITS[name]
        if name in self._given:
            return ParameterEntry(name, self._per_joint(name), f"In {unit}, as given.")
        known = getattr(self._arm.limits, field) if self._arm else np.full(len(self._names), np.inf)
        if np.isfinite(known).all():
            return ParameterEntry(name, known.round(6), f"In {unit}, from the URDF.")
        if self._arm is None and unit == "rad":
            edge = self._survey.states.position[-1] + np.sign(fallback) * _UNKNOWN_ROOM
            reason = f"In rad: {_UNKNOWN_ROOM} from the pose that was heard, for lack of a URDF."
            return ParameterEntry(name, edge.round(2), f"{reason} Widen it to the arm's own.")
        scale = rounded(self._urdf.typical_torque) if name == "torque_limit" else 1.0
        value = np.where(np.isinf(known), fallback * scale, known).round(6)
        unlimited = ", ".join(np.array(self._names)[np.isinf(known)])
        return ParameterEntry(
            name, value, f"In {unit}, but no URDF limits {unlimited}: check those values."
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
        is_allowed = self._given.get("allow_untrusted_model", False)
        if not is_allowed and (reason := reason_not_to_run(model)):
            raise InputError(f"{file}: {reason}")
        return model

    def _is_geared(self, has_model: bool) -> bool:
        """Either guess is unsafe: a wrist shakes on gains for rotors that it lacks, or sags."""
        if "geared" in self._given:
            return is_true("geared", self._given["geared"])
        if has_model:
            return False  # the model says how much inertia the rotors surely have
        raise InputError(
            "listening cannot tell the rotors' inertia, which the gains depend on; give --geared, "
            "--direct-drive, a --model or a --profile"
        )

    def _per_joint(self, name: str) -> Array:
        if np.size(self._given[name]) not in (1, len(self._names)):
            raise InputError(f"the profile's {name} needs one value, or {len(self._names)}")
        return np.full(len(self._names), self._given[name], dtype=float)

    def _require_feedback(self) -> None:
        """Refuse an arm whose states cannot close a torque loop, or whose gravity is in doubt."""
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
