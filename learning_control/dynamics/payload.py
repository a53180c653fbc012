"""What the last link carries beyond its URDF.

A log fixes only sums of the links' parameters, so from one log a payload must be told from the
URDF's own errors by what each is like. The payload is a compact body of any mass. A link's error
is mostly one of its mass, which scales all ten of its parameters. Those errors are integrated out,
and so is their size, which the log shows. A second log, without the payload, measures them.
"""

import copy
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from learning_control.arrays import Array
from learning_control.dynamics.inertia import body_parameters
from learning_control.dynamics.parameters import child_links
from learning_control.dynamics.predictor import Predictor
from learning_control.dynamics.urdf_bodies import WEIGHT_PARAMETERS, UrdfBodies, typical_parameters
from learning_control.errors import InputError
from learning_control.plants.robot_model import ball_inertia
from learning_control.plants.urdf import UrdfRobot

# The share by which links' masses may be off: from a maker's measured URDF to a rough one from CAD.
_MASS_ERRORS = np.geomspace(0.03, 0.5, 9)
_OTHER_ERRORS = np.geomspace(0.003, 0.5, 9)  # of a typical link, in each parameter by itself
_PAYLOAD_REACH = 1.0  # of a typical link's length: how far from the joint a payload is expected
_STARTING_MASSES = np.array([-0.02, 0.01, 0.05, 0.25])  # as shares of the arm's
_SHAPE_ERROR = 1.0  # of a ball's inertia: how far that of a payload about its centre may differ
_LEAST_INFORMATION, _ROUNDING = 1e-3, 1e-12  # below these, a sum of parameters was not measured


class Payload(NamedTuple):
    """A body fixed to `link`. Its mass may be negative, where the link is lighter than its URDF.

    Attributes:
        mass: In kg.
        centre: (3,) in m, in the frame of `link`.
        mass_deviation: The standard deviation of `mass`.
        centre_deviation: That of `centre`, (3,).
        link: The child of the arm's last joint.
    """

    mass: float
    centre: Array
    mass_deviation: float
    centre_deviation: Array
    link: str


def last_body(robot: UrdfRobot) -> int:
    """The index, among Pinocchio's bodies, of the arm's last link before any fingers."""
    children = [joint for joint, parent in enumerate(robot.parents) if parent is None]
    if len(children) > 1:
        raise InputError("the model has several arms; fit one, with --joints, for its payload")
    while len(children) == 1:
        (last,) = children
        children = [joint for joint, parent in enumerate(robot.parents) if parent == last]
    return int(robot.from_model[last])


def with_payload(predictor: Predictor, mass: float, centre: Array) -> Predictor:
    """A copy with a point of `mass` kg at `centre` (3,) in the last link."""
    structure, added = predictor.structure, body_parameters(mass, centre)
    body = last_body(_robot(predictor))
    change = np.zeros_like(predictor.parameters.mean)
    inertias = change[structure.blocks["inertias"]]
    inertias.reshape(-1, len(added))[body] = added
    if "uncarried_weight" in structure.blocks:
        weights = change[structure.blocks["uncarried_weight"]].reshape(-1, WEIGHT_PARAMETERS)
        weights[body] = added[:WEIGHT_PARAMETERS]
    parameters = copy.deepcopy(predictor.parameters)
    parameters.mean = parameters.mean + change
    parameters.initial_mean = parameters.initial_mean + change
    if structure.gears is not None:
        load = structure.gears.load + change[structure.rigid]
        structure = replace(structure, gears=structure.gears._replace(load=load))
    evidence = predictor.evidence.shifted(inertias)
    return replace(predictor, structure=structure, parameters=parameters, evidence=evidence)


def estimate_payload(loaded: Predictor, unloaded: Predictor | None) -> Payload:
    """What the arm of `loaded` carries beyond its URDF, or beyond the arm of `unloaded`."""
    robot = _robot(loaded)
    body = last_body(robot)
    columns = slice(10 * body, 10 * body + 10)
    typical = typical_parameters(robot)[body]
    heaviest = robot.inertial_parameters()[:, 0].sum() + typical[0]
    widest = typical * heaviest / typical[0]  # the size of a payload's parameters, at the most

    # measured = by_error @ (the URDF's errors) + by_payload @ (the payload) + unit noise
    by_error, measured = _measurements(loaded)
    by_payload = by_error[:, columns]
    noise = np.eye(len(measured))
    if unloaded is not None:
        _check_same_arm(robot, _robot(unloaded))
        other_by_error, other_measured = _measurements(unloaded)
        by_error = np.vstack([by_error, other_by_error])
        measured = np.concatenate([measured, other_measured])
        by_payload = np.vstack([by_payload, np.zeros((len(other_measured), 10))])
        tool = by_error[:, columns] * widest  # whatever the arm carries in both logs
        noise = np.eye(len(measured)) + tool @ tool.T
    unknown = (by_payload * widest) @ (by_payload * widest).T
    noise = noise + _urdf_error_covariance(robot, by_error, measured, noise + unknown)

    first_guess = widest**2 * (by_payload.T @ np.linalg.solve(noise + unknown, measured))
    reach = _PAYLOAD_REACH * typical[1] / typical[0]
    prior_deviation = np.array([heaviest, reach, reach, reach])
    found, deviation = _compact_body(by_payload, measured, noise, first_guess, prior_deviation)
    link = child_links(robot)[robot.names[robot.to_model[body]]]
    return Payload(float(found[0]), found[1:], float(deviation[0]), deviation[1:], link)


def _robot(predictor: Predictor) -> UrdfRobot:
    bodies = predictor.structure.bodies
    if not isinstance(bodies, UrdfBodies):
        raise InputError("a payload needs a model with a URDF's rigid bodies; fit it with --urdf")
    return bodies.robot


def _check_same_arm(robot: UrdfRobot, other: UrdfRobot) -> None:
    is_same = list(robot.model.names) == list(other.model.names)
    if not (is_same and np.allclose(robot.inertial_parameters(), other.inertial_parameters())):
        raise InputError("the two models differ in their joints or URDF; fit both with the same")


def _measurements(predictor: Predictor) -> tuple[Array, Array]:
    """R (k, 10 J) and r (k,), such that r = R (inertias - the URDF's) + unit noise."""
    learned = predictor.parameters
    drift = (learned.mean - learned.initial_mean)[predictor.structure.blocks["inertias"]]
    _, _, precision, gradient = predictor.evidence.shifted(drift)
    if precision is None or gradient is None:
        raise InputError("a model of format version 1 cannot tell its payload; fit it again")
    scale = typical_parameters(_robot(predictor)).ravel()
    strengths, directions = np.linalg.eigh(precision * np.outer(scale, scale))
    is_measured = strengths > max(_LEAST_INFORMATION, _ROUNDING * strengths.max())
    roots, directions = np.sqrt(strengths[is_measured]), directions.T[is_measured]
    return roots[:, None] * directions / scale, directions @ (gradient * scale) / roots


def _urdf_error_covariance(
    robot: UrdfRobot, by_error: Array, measured: Array, other_covariance: Array
) -> Array:
    """What the URDF's errors add to the measurements' covariance, averaged over their sizes."""
    of_masses = by_error @ block_diag(*robot.inertial_parameters()).T
    of_others = by_error * typical_parameters(robot).ravel()
    parts = np.array([of_masses @ of_masses.T, of_others @ of_others.T])
    variances = np.array(list(product(_MASS_ERRORS, _OTHER_ERRORS))) ** 2
    log_likelihoods = np.empty(len(variances))
    for index, pair in enumerate(variances):
        covariance = other_covariance + np.tensordot(pair, parts, 1)
        misfit = measured @ np.linalg.solve(covariance, measured)
        log_likelihoods[index] = -0.5 * (misfit + np.linalg.slogdet(covariance)[1])
    weights = np.exp(log_likelihoods - log_likelihoods.max())
    return np.tensordot(weights @ variances / weights.sum(), parts, 1)


def _compact_body(
    by_payload: Array, measured: Array, noise: Array, guess: Array, prior_deviation: Array
) -> tuple[Array, Array]:
    """The most probable mass and centre (4,), and their deviations, from a `guess` (10,).

    The body's inertia about its own centre is about that of a ball, and its doubt is more noise.
    """
    from scipy.optimize import least_squares  # slow to import, and not needed to predict

    own_inertia = by_payload[:, WEIGHT_PARAMETERS:] * _SHAPE_ERROR * ball_inertia(abs(guess[0]))
    variances, axes = np.linalg.eigh(noise + own_inertia @ own_inertia.T)
    whitener = (axes / np.sqrt(variances.clip(1.0))).T

    def errors(body: Array) -> Array:
        ball = np.sign(body[0]) * ball_inertia(abs(body[0])) * np.eye(3)
        misfit = by_payload @ body_parameters(body[0], body[1:], ball) - measured
        return np.append(whitener @ misfit, body / prior_deviation)

    # The guess has the first moment well and the mass poorly, and the centre is their ratio.
    masses = [guess[0], *(prior_deviation[0] * _STARTING_MASSES)]
    fits = [least_squares(errors, [mass, *(guess[1:4] / mass)]) for mass in masses if mass]
    best = min(fits, key=lambda fit: fit.cost)
    return best.x, np.sqrt(np.linalg.inv(best.jac.T @ best.jac).diagonal())
