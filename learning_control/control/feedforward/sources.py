"""Sources of feedforward torque, and the blend from one to the next.

A source gives what is to be commanded: the torque that the motion needs, minus whatever the
arm's drives add to a command by themselves.
"""

import copy
from collections.abc import Callable, Sequence
from typing import Generic, Protocol, TypeVar

import numpy as np

from learning_control.arrays import Array, clip
from learning_control.control.feedforward.drives import DriveEstimate, Drives
from learning_control.dynamics import FrictionMemory, InverseDynamics
from learning_control.dynamics.checks import effort_contradiction
from learning_control.errors import InputError
from learning_control.plants.euler import Simulator
from learning_control.plants.robot_model import RobotModel

BLEND_SECONDS = 0.5  # slow enough for a change of the whole weight to keep to a torque rate limit
_SLOW_SPEED = 0.1  # rad/s: past the stiction, and too slow for any torque but weight and friction

# A model whose weight is below this multiple of the URDF's pushes the arm down, not up.
_OPPOSING_MULTIPLE = -0.2
_COMPARED_POSES = 32  # a sign needs few
# A joint is compared only if its squared weight is over this share of the heaviest joint's, and is
# not zero. A wrist's weight is so small that a cable or a tool can turn it round.
_MIN_WEIGHT_SHARE = 0.01
_NO_WEIGHT = 1e-6  # (N m)²

Source = TypeVar("Source")


class FeedforwardSource(Protocol):
    """Anything that gives feedforward. Torques are those to command, (joints,) in N m."""

    def predict(self, state: Array, with_variance: bool) -> tuple[Array, Array]:
        """The torque for a state, and its variance in (N m)².

        Args:
            state: (3, joints) of q, qd and qdd.
            with_variance: Whether the variance is wanted. If it is not, it may be given as zero.
        """

    def support(self, q: Array) -> Array:
        """The part of the torque that holds the robot up at the pose `q`."""


class NoFeedforward:
    """A `FeedforwardSource` of zeros, which leaves all the work to feedback."""

    def predict(self, state: Array, with_variance: bool) -> tuple[Array, Array]:
        return self.support(state[0]), self.support(state[0])

    def support(self, q: Array) -> Array:
        return np.zeros(len(q))


class PhysicsFeedforward:
    """A `FeedforwardSource` from a robot's or a simulator's own equations.

    Args:
        equations: Their inverse dynamics is used.
        carried: Whether the drives carry the arm's weight, so that gravity is left out.
    """

    def __init__(self, equations: RobotModel | Simulator, carried: bool = False) -> None:
        self.equations = equations
        self._carried = carried
        self._zero = np.zeros(len(equations.names))

    def predict(self, state: Array, with_variance: bool) -> tuple[Array, Array]:
        torque = self.equations.torque(state[0], state[1], state[2])
        if self._carried:
            torque = torque - self.equations.torque(state[0], self._zero, self._zero)
        return torque, self._zero

    def support(self, q: Array) -> Array:
        return self._zero if self._carried else self.equations.torque(q, self._zero, self._zero)


class LearnedFeedforward:
    """A `FeedforwardSource` from a learned model, with gravity and friction applied exactly once.

    All that it takes and gives is in the robot's joint order.

    Args:
        model: What was learned.
        names: The robot's joints.
        drives: What the robot's drives add to a command.
        robot: Its URDF's model, which is needed where gravity is in neither `model` nor `drives`.
        drift_limit: (joints,) in N m. Online updates change no torque by more than this.
        residual_stride: The residual, which is small and smooth but costly, is found anew for one
            prediction in this many.
        dt: The time in s between predictions, over which friction's memory follows the velocity.
            Without it, each state stands alone.

    Attributes:
        effort_scale: (joints,) N m for each unit of the effort that the arm reported in the log.

    Raises:
        InputError: If the model is another robot's, or if nothing would supply gravity.
    """

    def __init__(
        self,
        model: InverseDynamics,
        names: Sequence[str],
        drives: Drives,
        robot: RobotModel | None = None,
        drift_limit: Array | None = None,
        residual_stride: int = 1,
        dt: float | None = None,
    ) -> None:
        check_joints(model.names, names)
        joints = len(names)
        self.model = model
        self._predictor = model.predictor
        self._zero = np.zeros(joints)

        self._to_model = np.array([names.index(name) for name in model.names])
        self._from_model = np.argsort(self._to_model)
        self._is_in_order = tuple(names) == model.names
        self._drift_limit = None if drift_limit is None else drift_limit[self._to_model]
        self.effort_scale = np.ones(joints)
        if model.effort_scale is not None:
            self.effort_scale = model.effort_scale[self._from_model]

        self._residual = np.zeros(joints)
        self._residual_stride = residual_stride
        self._predictions = 0
        self._dt = dt or 0.0
        memory = model.predictor.structure.memory
        self._memory = FrictionMemory(memory.widths, joints) if memory and dt else None

        self._drives = DriveEstimate(model, drives, self._to_model)
        self._added_gravity = None
        if not drives.carry_weight and not model.includes_gravity:
            if robot is None:
                raise InputError(
                    "the model was learned without gravity and the arm does not compensate it; "
                    "give the urdf, from which it can be added"
                )
            self._added_gravity = robot.gravity

    def predict(self, state: Array, with_variance: bool) -> tuple[Array, Array]:
        """The torque to command at a `state` (3, joints), and if wanted its variance."""
        predictor = self._predictor
        ordered = state if self._is_in_order else state[:, self._to_model]
        inputs = ordered.ravel()
        dahl = None
        if self._memory is not None:
            # On a real arm the position is the measured one, whose tremor must not steer friction.
            dahl = self._memory.move(self._dt * ordered[1])
        features = predictor.structure.features(inputs, dahl)

        variance = self._zero
        if with_variance:
            residual, variance = predictor.residual_and_variance(inputs, features, dahl)
            variance = variance[self._from_model]
        if self._predictions % self._residual_stride == 0:
            self._residual = residual if with_variance else predictor.residual.mean(inputs)
        self._predictions += 1

        torque = features.dot(predictor.parameters.mean) + self._residual
        if self._drift_limit is not None and (drift := self._drift(features)) is not None:
            allowed = clip(drift, -self._drift_limit, self._drift_limit)
            torque += allowed - drift
        return self._to_command(torque, state[0], inputs, features), variance

    def support(self, q: Array) -> Array:
        """The torque that holds the arm at `q`, as fitted: a hold depends on no online update."""
        state = np.concatenate((q[self._to_model], self._zero, self._zero))
        features = self._predictor.structure.features(state)
        torque = features.dot(self._predictor.parameters.initial_mean)
        torque += self._predictor.residual.mean(state)
        return self._to_command(torque, q, state, features)

    def weight(self, q: Array) -> tuple[Array, Array]:
        """The model's gravity torque at `q`, and its standard deviation, each (joints,) in N m.

        It is the mean of slow motion each way, in which friction cancels.
        """
        slow = np.full(len(q), _SLOW_SPEED)
        forward, variance = self.model.predict(q[self._to_model], slow, self._zero)
        backward, _ = self.model.predict(q[self._to_model], -slow, self._zero)
        return (forward + backward)[self._from_model] / 2, np.sqrt(variance)[self._from_model]

    def with_model(self, loaded: InverseDynamics) -> "LearnedFeedforward":
        """A copy for this model `loaded` with a payload. It shares what is known of the drives."""
        twin = copy.copy(self)
        twin.model = loaded
        twin._predictor = loaded.predictor
        twin._memory = copy.deepcopy(self._memory)
        return twin

    def is_same_fit(self, other: "LearnedFeedforward") -> bool:
        """Whether the two differ at most by `with_model`."""
        return self._drives is other._drives

    def learn(self, sample: Array) -> None:
        """Update the model with a `sample` (4, joints) of q, qd, qdd and the measured torque."""
        self.model.update(*sample[:, self._to_model])

    def innovation(self, sample: Array) -> float:
        """The model's largest error on any joint at such a `sample`, in standard deviations."""
        q, qd, qdd, measured = sample[:, self._to_model]
        torque, variance = self.model.predict(q, qd, qdd)
        return float(np.max(np.abs(measured - torque) / np.sqrt(variance + self._predictor.noise)))

    def measure_drives(self, q: Array, qd: Array, added: Array) -> None:
        """Learn what the drives add to a command.

        Args:
            q: The position, (joints,) in rad.
            qd: The velocity, (joints,) in rad/s.
            added: The measured torque minus the command, (joints,) in N m.
        """
        order = self._to_model
        self._drives.update(q[order], qd[order], added[order])

    def forget_drives(self) -> None:
        """The drives may have been set up anew, so trust what was measured of them less.

        Something else may have moved the arm, so friction's memory goes too.
        """
        self._drives.reset_covariance()
        if self._memory is not None:
            self._memory.reset()

    @property
    def cancelled_friction(self) -> Array:
        """The share (joints,) of friction that is left to the drives."""
        return self._drives.friction_share[self._from_model]

    def opposed_joint(self, robot: RobotModel) -> str:
        """A joint that this model pushes down where the URDF's `robot` holds it up; else ""."""
        if not self.model.includes_gravity:
            return ""
        joints = len(self._zero)
        terms = self._predictor.structure.terms
        spread = np.random.default_rng(0).uniform(-1, 1, (_COMPARED_POSES, joints))
        poses = terms.centre[:joints] + terms.size[:joints] * spread  # where the log was
        learned = self.model.gravity(poses)[:, self._from_model]
        expected = robot.gravity(poses[:, self._from_model])

        squared_weight = np.sum(expected**2, axis=0)
        is_loaded = squared_weight > max(_MIN_WEIGHT_SHARE * squared_weight.max(), _NO_WEIGHT)
        # The least-squares multiple of the URDF's weight that the model gives, for each joint.
        multiple = np.sum(learned * expected, axis=0) / np.maximum(squared_weight, _NO_WEIGHT)
        opposed = np.flatnonzero(is_loaded & (multiple < _OPPOSING_MULTIPLE))
        if len(opposed) == 0:
            return ""
        return robot.names[opposed[squared_weight[opposed].argmax()]]

    def effort_contradiction(self, q: Array, torque: Array, only_sign: bool) -> str:
        """Why a slow arm's measured torque cannot mean what the log's did; "" if it can.

        Args:
            q: The pose, (joints,) in rad.
            torque: The reported effort, scaled to N m.
            only_sign: Judge only its direction, as while brakes may carry a part of the weight.
        """
        order = self._to_model
        scale = 1.0  # it is in N m already
        return effort_contradiction(self.model, q[order], torque[order], scale, only_sign) or ""

    def _drift(self, features: Array) -> Array | None:
        """What online updates have added to the torque, if there were any."""
        parameters = self._predictor.parameters
        if parameters.mean is parameters.initial_mean:
            return None
        return features.dot(parameters.mean - parameters.initial_mean)

    def _to_command(self, torque: Array, q: Array, state: Array, features: Array) -> Array:
        """From the model's whole torque, in its order, to what we must send, in the robot's."""
        command = self._drives.subtract(torque, q, state, features)
        if not self._is_in_order:
            command = command[self._from_model]
        return command + self._added_gravity(q) if self._added_gravity else command


def check_joints(model_names: Sequence[str], names: Sequence[str]) -> None:
    """Raise InputError unless a model's joints are the robot's `names`, in any order."""
    if sorted(model_names) != sorted(names):
        raise InputError(
            f"the model is for joints {', '.join(model_names)}, but this robot has "
            f"{', '.join(names)}; give this robot's model"
        )


class Fade(Generic[Source]):
    """Fades from one source to the next. A swap during a fade waits, so two run at most.

    Attributes:
        name: That of the source in use, or being faded in.
        source: That source.
    """

    def __init__(self, name: str, source: Source) -> None:
        self.name = name
        self.source = source
        self._old = source
        self._progress = 1.0
        self._waiting: tuple[str, Source] | None = None

    @property
    def is_settled(self) -> bool:
        """Whether no fade runs or waits."""
        return self._progress >= 1.0 and self._waiting is None

    def swap(self, name: str, source: Source) -> None:
        """Fade to this source next, in place of any other that waits."""
        self._waiting = name, source

    def advance(self, dt: float) -> None:
        """Let `dt` seconds of the fade pass."""
        if self._progress >= 1.0:
            self._old = self.source
            if self._waiting is None:
                return
            self.name, self.source = self._waiting
            self._waiting = None
            self._progress = 0.0
        self._progress = min(1.0, self._progress + dt / BLEND_SECONDS)

    def mix(self, output: Callable[[Source], Array]) -> Array:
        """The `output` of the source, and during a fade some of the last source's."""
        new = output(self.source)
        return new if self._progress >= 1.0 else self._mix(output(self._old), new)

    def _mix(self, old: Array, new: Array) -> Array:
        weight = self._progress**2 * (3 - 2 * self._progress)  # smoothstep: no kink at either end
        return (1 - weight) * old + weight * new


class Blend(Fade[FeedforwardSource]):
    """A `FeedforwardSource` that fades from one to the next."""

    def predict(self, state: Array, with_variance: bool) -> tuple[Array, Array]:
        torque, variance = self.source.predict(state, with_variance)
        if self._progress >= 1.0:
            return torque, variance
        old_torque, old_variance = self._old.predict(state, with_variance)
        return self._mix(old_torque, torque), self._mix(old_variance, variance)

    def support(self, q: Array) -> Array:
        return self.mix(lambda source: source.support(q))
