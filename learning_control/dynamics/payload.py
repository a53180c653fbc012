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
from learning_control.dynamics.predictor import Predictor
from learning_control.dynamics.rigid_body.inertia import (
    BODY_PARAMETERS,
    WEIGHT_PARAMETERS,
    body_parameters,
    body_slice,
)
from learning_control.dynamics.rigid_body.urdf import UrdfBodies, child_links, typical_parameters
from learning_control.errors import InputError
from learning_control.plants.robot_model import ball_inertia
from learning_control.plants.urdf import UrdfRobot

# The share by which links' masses may be off: from a maker's measured URDF to a rough one from CAD.
_MASS_ERRORS = np.geomspace(0.03, 0.5, 9)
_OTHER_ERRORS = np.geomspace(0.003, 0.5, 9)  # of a typical link, in each parameter by itself
# Where the search for the mass starts, as shares of the arm's: a lighter link, and small to heavy
# payloads. It has several minima, since the centre is the first moment over the mass.
_STARTING_MASSES = np.array([-0.02, 0.01, 0.05, 0.25])
# A sum of parameters was not measured if its precision, in units of a typical link, is below the
# first of these, or below the second as a share of the largest.
_LEAST_PRECISION = 1e-3
_ROUNDING = 1e-12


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


def with_payload(predictor: Predictor, mass: float, centre: Array) -> Predictor:
    """A copy of `predictor` with a point of `mass` kg at `centre` (3,) in the last link, in m."""
    structure = predictor.structure
    body = _last_body(_robot(predictor))
    added = body_parameters(mass, centre)
    change = np.zeros_like(predictor.parameters.mean)
    inertia_change = change[structure.blocks["inertias"]]
    inertia_change[body_slice(body)] = added
    if "uncarried_weight" in structure.blocks:
        weights = change[structure.blocks["uncarried_weight"]].reshape(-1, WEIGHT_PARAMETERS)
        weights[body] = added[:WEIGHT_PARAMETERS]

    parameters = copy.deepcopy(predictor.parameters)
    parameters.mean = parameters.mean + change
    parameters.initial_mean = parameters.initial_mean + change
    if structure.gears is not None:
        load = structure.gears.load + change[structure.rigid]
        structure = replace(structure, gears=structure.gears._replace(load=load))
    evidence = predictor.evidence.shifted(inertia_change)
    return replace(predictor, structure=structure, parameters=parameters, evidence=evidence)


def estimate_payload(loaded: Predictor, unloaded: Predictor | None) -> Payload:
    """What the arm of `loaded` carries beyond its URDF, or beyond the arm of `unloaded`.

    Each model's log is reduced to a few measurements with unit noise:

        measured = by_error @ (the URDF's errors) + by_payload @ (the payload's parameters) + noise

    Raises:
        InputError: A model has no URDF or several arms, or the two differ in their URDF.
    """
    robot = _robot(loaded)
    body = _last_body(robot)
    typical = typical_parameters(robot)[body]
    typical_mass, typical_moment = typical[:2]
    # The payload's prior: it may weigh as much as the arm, and lie a link's length from the joint.
    most_mass = robot.inertial_parameters()[:, 0].sum() + typical_mass
    reach = typical_moment / typical_mass
    prior_width = typical * most_mass / typical_mass

    by_error, measured = _measurements(loaded)
    by_payload = by_error[:, body_slice(body)]
    noise = np.eye(len(measured))
    if unloaded is not None:
        _check_same_arm(robot, _robot(unloaded))
        other_by_error, other_measured = _measurements(unloaded)
        by_error = np.vstack([by_error, other_by_error])
        measured = np.concatenate([measured, other_measured])
        by_payload = np.vstack([by_payload, np.zeros((len(other_measured), BODY_PARAMETERS))])
        by_tool = by_error[:, body_slice(body)] * prior_width  # what the arm carries in both logs
        noise = np.eye(len(measured)) + by_tool @ by_tool.T
    payload_covariance = (by_payload * prior_width) @ (by_payload * prior_width).T
    noise = noise + _urdf_error_covariance(robot, by_error, measured, noise + payload_covariance)

    # A first guess takes the payload's ten parameters to be free.
    guess = prior_width**2 * (by_payload.T @ np.linalg.solve(noise + payload_covariance, measured))
    prior_deviation = np.array([most_mass, reach, reach, reach])
    found, deviation = _compact_body(by_payload, measured, noise, guess, prior_deviation)
    last_joint = robot.names[robot.to_model[body]]
    return Payload(
        mass=float(found[0]),
        centre=found[1:],
        mass_deviation=float(deviation[0]),
        centre_deviation=deviation[1:],
        link=child_links(robot)[last_joint],
    )


def _last_body(robot: UrdfRobot) -> int:
    """The index, among Pinocchio's bodies, of the arm's last link before any fingers."""
    children = [joint for joint, parent in enumerate(robot.parents) if parent is None]
    if len(children) > 1:
        raise InputError("the model has several arms; fit one, with --joints, for its payload")
    while len(children) == 1:
        (last,) = children
        children = [joint for joint, parent in enumerate(robot.parents) if parent == last]
    return int(robot.from_model[last])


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
    learned_online = (learned.mean - learned.initial_mean)[predictor.structure.blocks["inertias"]]
    evidence = predictor.evidence.shifted(learned_online)
    precision = evidence.inertia_precision
    gradient = evidence.inertia_gradient
    if precision is None or gradient is None:
        raise InputError("a model of format version 1 cannot tell its payload; fit it again")
    scale = typical_parameters(_robot(predictor)).ravel()
    strengths, directions = np.linalg.eigh(precision * np.outer(scale, scale))
    is_measured = strengths > max(_LEAST_PRECISION, _ROUNDING * strengths.max())
    roots = np.sqrt(strengths[is_measured])
    directions = directions.T[is_measured]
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

    The body's inertia about its own centre is taken to be a ball's. It may be off by as much
    again, which counts as more noise.
    """
    from scipy.optimize import least_squares  # slow to import, and not needed to predict

    own_inertia = by_payload[:, WEIGHT_PARAMETERS:] * ball_inertia(abs(guess[0]))
    variances, axes = np.linalg.eigh(noise + own_inertia @ own_inertia.T)
    whitener = (axes / np.sqrt(variances.clip(1.0))).T

    def errors(body: Array) -> Array:
        ball = np.sign(body[0]) * ball_inertia(abs(body[0])) * np.eye(3)
        misfit = by_payload @ body_parameters(body[0], body[1:], ball) - measured
        return np.append(whitener @ misfit, body / prior_deviation)

    # The guess has the first moment well and the mass poorly, and the centre is their ratio.
    masses = [guess[0], *(prior_deviation[0] * _STARTING_MASSES)]
    first_moment = guess[1:WEIGHT_PARAMETERS]
    fits = [least_squares(errors, [mass, *(first_moment / mass)]) for mass in masses if mass]
    best = min(fits, key=lambda fit: fit.cost)
    return best.x, np.sqrt(np.linalg.inv(best.jac.T @ best.jac).diagonal())
