"""A model's physical parameters by name, each with its deviation and its prior."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.delay import LONGEST_DELAY
from learning_control.dynamics.inertia import mass_properties, nearest_physical
from learning_control.dynamics.predictor import Predictor
from learning_control.dynamics.urdf_bodies import DOWN, GRAVITY, UrdfBodies
from learning_control.plants.urdf import UrdfRobot

# A parameter is determined if the log cut its prior deviation to this share. It lies well below the
# 0.7 to which a prior narrows by itself when the log gives no reason to leave it.
_DETERMINED = 0.25
_DETERMINED_TILT = 0.02  # rad
# The speeds at which Coulomb and viscous friction are matched to the curve, as shares of the RMS.
_FRICTION_SPEEDS = np.linspace(0.1, 2.0, 20)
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
    """The whole body that a joint moves: its child `link`, and all that is fixed to that.

    `mass` is in kg, `centre` (3,) in m and `inertia` (3, 3) in kg m² about the centre, all in the
    frame of `link`.
    """

    link: str
    mass: Estimate
    centre: Estimate
    inertia: Estimate


@dataclass(frozen=True)
class JointParameters:
    """A joint's own terms. For one that slides, read N and m for N m and rad.

    `coulomb` in N m and `viscous` in N m s/rad give the straight line nearest to the friction
    curve. `armature` is the rotor's inertia in kg m², and `offset` the effort's bias in N m.
    """

    coulomb: Estimate
    viscous: Estimate
    armature: Estimate
    offset: Estimate


@dataclass(frozen=True)
class Parameters:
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


def named_parameters(predictor: Predictor, names: Sequence[str]) -> Parameters:
    """The parameters of the model with these joints, as they are after any online updates."""
    structure, learned, evidence = predictor.structure, predictor.parameters, predictor.evidence
    bodies, mean = structure.bodies, learned.mean
    links, gravity = {}, None
    if isinstance(bodies, UrdfBodies):
        # Online updates, and files of version 1, are not bound to what is possible.
        mean = nearest_physical(mean, learned.covariance, len(names), structure.blocks["armature"])
        links = _links(predictor, mean, bodies.robot)
        deviation = evidence.gravity_deviation
        deviation = np.full(3, GRAVITY) if deviation is None else deviation
        gravity = Estimate(bodies.gravity, deviation, DOWN, deviation < _DETERMINED_TILT * GRAVITY)
    delay_deviation = float(evidence.delay_deviation or LONGEST_DELAY)
    is_determined = delay_deviation < _DETERMINED * LONGEST_DELAY
    delay = Estimate(predictor.delay, delay_deviation, 0.0, is_determined)
    joints = dict(zip(names, _joints(predictor, mean), strict=True))
    return Parameters(links, joints, gravity, delay)


def friction_features(predictor: Predictor, velocity: Array) -> Array:
    """F (n, J, parameters), such that F @ parameters is friction in steady motion at `velocity`.

    `velocity` is (n, J). The gears' load is its mean over the log.
    """
    structure = predictor.structure
    states = np.tile(structure.terms.centre, (len(velocity), 1))
    np.hsplit(states, 3)[1][:] = velocity
    dahl = rigid = None
    if structure.memory is not None:
        dahl = np.sign(velocity)[..., None].repeat(len(structure.memory.widths), axis=-1)
    if structure.gears is not None:
        # The features of bodies that put the log's mean load on every gear.
        parameters = structure.gears.load
        rigid = np.outer(structure.gears.mean_load, parameters / (parameters @ parameters))
        rigid = np.tile(rigid, (len(velocity), 1, 1))
    return structure.features(states, dahl, rigid) * structure.is_friction


def child_links(robot: UrdfRobot) -> dict[str, str]:
    """The name of each joint's child link."""
    joints = ElementTree.fromstring(robot.text).findall("joint")
    return {j.attrib["name"]: child.attrib["link"] for j in joints for child in j.findall("child")}


def _links(predictor: Predictor, mean: Array, robot: UrdfRobot) -> dict[str, LinkParameters]:
    def properties(parameters: Array) -> Array:
        mass, centre, inertia = mass_properties(parameters)
        return np.concatenate([[mass], centre, inertia.ravel()])

    children, priors, links = child_links(robot), robot.inertial_parameters(), {}
    for name, body in zip(robot.names, robot.from_model, strict=True):
        block = slice(10 * body, 10 * body + 10)
        steps = _DIFFERENCE_STEP * np.sqrt(predictor.parameters.covariance.diagonal()[block])
        jacobian = np.zeros((13, len(mean)))
        jacobian[:, block] = _jacobian(properties, mean[block], steps)
        found = _estimate(predictor, properties(mean[block]), jacobian, properties(priors[body]))
        links[name] = LinkParameters(
            children[name],
            Estimate(*(field[0].item() for field in found)),
            Estimate(*(field[1:4] for field in found)),
            Estimate(*(field[4:].reshape(3, 3) for field in found)),
        )
    return links


def _joints(predictor: Predictor, mean: Array) -> list[JointParameters]:
    from scipy.optimize import nnls  # slow to import, and not needed to predict

    structure = predictor.structure
    joints, unit = structure.terms.joints, np.eye(len(mean))
    speeds = np.outer(_FRICTION_SPEEDS, structure.terms.size[joints : 2 * joints])
    curves = friction_features(predictor, speeds)
    described = None if structure.bodies is None else structure.bodies.friction
    priors = np.zeros((joints, 4))
    priors[:, :2] = 0.0 if described is None else described.T
    found = []
    for joint in range(joints):
        line = np.column_stack([np.ones(len(speeds)), speeds[:, joint]])
        others = np.array([unit[structure.blocks[name]][joint] for name in ("armature", "offset")])
        jacobian = np.vstack([np.linalg.pinv(line) @ curves[:, joint], others])
        armature, offset = others @ mean
        value = np.array([*nnls(line, curves[:, joint] @ mean)[0], max(armature, 0.0), offset])
        estimates = zip(*_estimate(predictor, value, jacobian, priors[joint]), strict=True)
        found.append(JointParameters(*(Estimate(*(x.item() for x in one)) for one in estimates)))
    return found


def _estimate(predictor: Predictor, value: Array, jacobian: Array, prior: Array) -> Estimate:
    """For a `value` (k,) that changes with the model's parameters by `jacobian` (k, parameters)."""
    learned = predictor.parameters
    deviation = np.sqrt(learned.variance(jacobian))
    prior_deviation = np.sqrt(jacobian**2 @ learned.drift)
    return Estimate(value, deviation, prior, deviation < _DETERMINED * prior_deviation)


def _jacobian(function: Callable[[Array], Array], point: Array, steps: Array) -> Array:
    changes = [function(point + step) - function(point - step) for step in np.diag(steps)]
    return np.transpose(changes) / (2 * steps)


def _plain(value: Any) -> Any:
    if isinstance(value, Estimate):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return np.asarray(value).tolist()
