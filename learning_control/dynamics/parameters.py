"""A model's physical parameters by name, each with its deviation and its prior."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.identification.delay import LONGEST_DELAY
from learning_control.dynamics.predictor import Predictor
from learning_control.dynamics.rigid_body import UrdfBodies
from learning_control.dynamics.rigid_body.inertia import DOWN, GRAVITY, body_slice, mass_properties
from learning_control.dynamics.rigid_body.urdf import child_links
from learning_control.plants.urdf import UrdfRobot

# A parameter is determined if the log cut its prior deviation to this share. It lies well below the
# 0.7 to which a prior narrows by itself when the log gives no reason to leave it.
_DETERMINED = 0.25
_DETERMINED_TILT = 0.02  # rad, about the error of a base that was levelled by eye
# The speeds at which Coulomb and viscous friction are matched to the curve, as shares of the RMS.
_FRICTION_SPEEDS = np.linspace(0.1, 2.0, 20)
_PLAIN_TERMS = ("armature", "offset", "stiffness")  # of a joint; each is one parameter of the model
_DIFFERENCE_STEP = 1e-3  # of a deviation, for derivatives


class Estimate(NamedTuple):
    """A number or an array in SI units. All four fields have one shape.

    Attributes:
        value: What was fitted.
        deviation: Its standard deviation.
        prior: What the URDF gave, or else what was assumed before the log.
        determined: Whether the log fixed it. If not, it rests largely on the prior.
    """

    value: Any
    deviation: Any
    prior: Any
    determined: Any


@dataclass(frozen=True)
class LinkParameters:
    """The whole body that a joint moves: its child link, and all that is fixed to that.

    Attributes:
        link: The child's name. The rest is in its frame.
        mass: In kg.
        centre: (3,) in m, the centre of mass.
        inertia: (3, 3) in kg m², about that centre.
    """

    link: str
    mass: Estimate
    centre: Estimate
    inertia: Estimate


@dataclass(frozen=True)
class JointParameters:
    """A joint's own terms. For one that slides, read N and m for N m and rad.

    Attributes:
        coulomb: In N m, the intercept of the straight line that is nearest to the friction curve.
        viscous: In N m s/rad, the slope of that line.
        armature: The rotor's inertia in kg m², as the joint feels it.
        offset: The effort's bias in N m.
        stiffness: In N m/rad, of a spring that is slack at the log's mean position.
    """

    coulomb: Estimate
    viscous: Estimate
    armature: Estimate
    offset: Estimate
    stiffness: Estimate


@dataclass(frozen=True)
class ModelParameters:
    """What a model says of the robot. Inertias are physically possible.

    Attributes:
        links: By the name of the joint that moves each; empty without a URDF.
        joints: By name.
        gravity: (3,) in m/s², in the frame of the URDF's root; None without a URDF.
        delay: The time in s by which the motion follows the logged effort.
    """

    links: dict[str, LinkParameters]
    joints: dict[str, JointParameters]
    gravity: Estimate | None
    delay: Estimate

    def as_dict(self) -> dict[str, Any]:
        """The same as plain numbers, lists and dicts, for JSON or YAML."""
        return dict(_plain(asdict(self)))


def named_parameters(predictor: Predictor, names: Sequence[str]) -> ModelParameters:
    """The parameters of a model whose joints have these `names`, after any online updates."""
    structure = predictor.structure
    bodies = structure.bodies
    mean = predictor.parameters.mean
    links = {}
    gravity = None
    if isinstance(bodies, UrdfBodies):
        # Online updates, and files of version 1, are not bound to what is possible.
        mean = bodies.consistent(
            mean, predictor.parameters.covariance, structure.blocks["armature"]
        )
        links = _links(predictor, mean, bodies.robot)
        gravity = _gravity(predictor, bodies)
    joints = dict(zip(names, _joints(predictor, mean), strict=True))
    return ModelParameters(links, joints, gravity, _delay(predictor))


def _gravity(predictor: Predictor, bodies: UrdfBodies) -> Estimate:
    deviation = predictor.evidence.gravity_deviation
    if deviation is None:
        deviation = np.full(3, GRAVITY)
    return Estimate(bodies.gravity, deviation, DOWN, deviation < _DETERMINED_TILT * GRAVITY)


def _delay(predictor: Predictor) -> Estimate:
    deviation = float(predictor.evidence.delay_deviation or LONGEST_DELAY)
    return Estimate(predictor.delay, deviation, 0.0, deviation < _DETERMINED * LONGEST_DELAY)


def _links(predictor: Predictor, mean: Array, robot: UrdfRobot) -> dict[str, LinkParameters]:
    def properties(parameters: Array) -> Array:
        """The mass, the centre and the inertia's nine entries, in one vector."""
        mass, centre, inertia = mass_properties(parameters)
        return np.concatenate([[mass], centre, inertia.ravel()])

    children = child_links(robot)
    priors = robot.inertial_parameters()
    deviations = np.sqrt(predictor.parameters.covariance.diagonal())
    links = {}
    for name, body in zip(robot.names, robot.from_model, strict=True):
        block = body_slice(body)
        value = properties(mean[block])
        steps = _DIFFERENCE_STEP * deviations[block]
        jacobian = np.zeros((len(value), len(mean)))
        jacobian[:, block] = _jacobian(properties, mean[block], steps)
        found = _estimate(predictor, value, jacobian, properties(priors[body]))
        links[name] = LinkParameters(
            children[name],
            mass=_entry(found, 0),
            centre=Estimate(*(field[1:4] for field in found)),
            inertia=Estimate(*(field[4:].reshape(3, 3) for field in found)),
        )
    return links


def _joints(predictor: Predictor, mean: Array) -> list[JointParameters]:
    from scipy.optimize import nnls  # slow to import, and not needed to predict

    structure = predictor.structure
    joints = structure.terms.joints
    speeds = np.outer(_FRICTION_SPEEDS, structure.terms.rms_speed)
    curves = structure.steady_friction_features(speeds)
    prior_friction = np.zeros((2, joints))
    if isinstance(structure.bodies, UrdfBodies):
        prior_friction = structure.bodies.friction
    unit = np.eye(len(mean))

    found = []
    for joint in range(joints):
        line = np.column_stack([np.ones(len(speeds)), speeds[:, joint]])
        (coulomb, viscous), _ = nnls(line, curves[:, joint] @ mean)
        # Each row picks one of the model's parameters.
        picks = np.array([unit[structure.blocks[name]][joint] for name in _PLAIN_TERMS])
        armature, offset, stiffness = picks @ mean
        value = np.array([coulomb, viscous, max(armature, 0.0), offset, stiffness])
        jacobian = np.vstack([np.linalg.pinv(line) @ curves[:, joint], picks])
        prior = np.append(prior_friction[:, joint], np.zeros(len(picks)))
        estimate = _estimate(predictor, value, jacobian, prior)
        found.append(JointParameters(*(_entry(estimate, index) for index in range(len(value)))))
    return found


def _estimate(predictor: Predictor, value: Array, jacobian: Array, prior: Array) -> Estimate:
    """For a `value` (k,) that changes with the model's parameters by `jacobian` (k, P)."""
    learned = predictor.parameters
    deviation = np.sqrt(learned.variance(jacobian))
    prior_deviation = np.sqrt(jacobian**2 @ learned.drift)
    # A value that the log has moved far beyond its prior does not rest on that prior.
    prior_error = np.maximum(prior_deviation, np.abs(value - prior))
    return Estimate(value, deviation, prior, deviation < _DETERMINED * prior_error)


def _entry(estimate: Estimate, index: int) -> Estimate:
    """One entry of an estimate of a vector, in plain numbers."""
    return Estimate(*(field[index].item() for field in estimate))


def _jacobian(function: Callable[[Array], Array], point: Array, steps: Array) -> Array:
    changes = [function(point + step) - function(point - step) for step in np.diag(steps)]
    return np.transpose(changes) / (2 * steps)


def _plain(value: Any) -> Any:
    if isinstance(value, Estimate):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return np.asarray(value).tolist()
