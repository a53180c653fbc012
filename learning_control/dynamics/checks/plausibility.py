"""How plausible a log is, given a URDF whose geometry is right and whose masses are rough.

The closest plausible arm is fitted to the log. Its torques are

    tau = Y(q, qd, qdd; g) theta + friction + rotor inertia + a spring + a bias,

where Y is the rigid-body regressor, g is gravity in any direction, and theta is the URDF's
inertial parameters plus a payload and an error in each link. Each joint's gain may be a few
percent off as well. The cost of the fit is a negative log posterior, in nats:

    cost = N/2 sum_joints log(mean squared misfit + floor^2) + sum_groups penalty(parameters).

The penalties are Student's t, so one link that is far off costs little more than one that is a
bit off. What physics forbids (negative mass, friction or rotor inertia) costs much. The cost is
minimised by iteratively reweighted least squares, with Gauss-Newton steps for g.

A cost means nothing alone: `diagnosis` compares those of different interpretations of one log.

In shapes, n is the number of rows and J the number of joints.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.linalg import block_diag, cho_solve

from learning_control.arrays import Array
from learning_control.dynamics import typical_parameters
from learning_control.dynamics.rigid_body.inertia import BODY_PARAMETERS, GRAVITY, WEIGHT_PARAMETERS
from learning_control.dynamics.scores import rms
from learning_control.plants.urdf import UrdfRobot
from learning_control.regression.linear import factor_with_unit_prior

UPRIGHT = np.array([0.0, 0.0, -1.0])  # the direction of gravity for an arm on the floor
FRICTION_TERMS = 3  # the first of a joint's own terms

# A real arm's misfit is systematic, so a log counts for few independent samples at any rate.
_SAMPLES_A_SECOND = 4.0
_MOST_SAMPLES = 20.0
# No misfit counts as smaller than these shares, since no model of a real arm is exact.
_OWN_FLOOR = 0.01  # of the joint's effort
_ARM_FLOOR = 0.002  # of the strongest joint's
_LEAST_FLOOR = 1e-12  # keeps the logarithm finite
_FIRST_MISFIT = 0.05  # of a joint's effort; small, so that the descent starts by trusting the log

# The penalties' degrees of freedom: few where gross errors are common, many where they are not.
_HEAVY_TAIL = 2.0
_MEDIUM_TAIL = 4.0
_LIGHT_TAIL = 100.0

# The widths of the priors on the bodies.
_HEAVIER = 0.6  # of a link's mass in the URDF, which often leaves out motors and cables
_LIGHTER = 0.3  # of the same
_LINK_ERROR = 0.2  # of a typical link's parameters
_CARRIED_ERROR = 0.03  # of the same, for the weight that drives carry by a calibrated model
_PAYLOAD = 0.3  # of the arm's moving mass, about the rated load of a collaborative arm

# The widths of the priors on a joint's own terms, as shares of its effort.
_LARGE_TERM = 1.0  # friction and rotor inertia may be all of it
_SMALL_TERM = 0.2  # a cable's spring, and the shape of friction
_FORBIDDEN_TERM = 0.02  # a delay between effort and motion can look like some negative friction
_SENSOR_OFFSET = 0.02  # of its own and the strongest joint's effort; sensors drift by this much
_GAIN_ERROR = 0.07  # torque constants and the efficiencies of gears are rough

_UNDECLARED_GRAVITY = 2.0  # nats for carrying the weight unsaid, or not carrying it as was said
_ROUGH_FRICTION = 0.25  # the share of friction that a model without memory misses on real arms
_FRICTION_KNEES = (0.02, 0.2)  # of the RMS speed: Coulomb friction, sharp and soft
_LEAST_RATE = 0.02  # rad, rad/s or rad/s², so that a still joint's trembling is not magnified
_SLIGHT_GRAVITY = 0.6  # of the URDF's; with less in the effort, the drives may carry the weight
_PLACEHOLDER_MASS = 0.005  # kg a link; URDFs that are only for drawing give no more

# The descent.
_LARGEST_STEP = 0.5  # of a Gauss-Newton step, in rad for gravity and as a share for a factor
_CONVERGED = 0.1  # nats from one iteration to the next
_HOPELESS = 10.0  # iterations like the last that would still not reach a cost; they only shrink
_ITERATIONS = {"quick": 1, "usual": 20, "thorough": 40}
_RANK_TOLERANCE = 1e-3  # for rough estimates, which must not lean on what the log hardly shows


class Regressors(NamedTuple):
    """The regressors of n states of J joints.

    Attributes:
        inertial: (n, J, 10 J), without gravity.
        weight: (3, n, J, 10 J), at rest under gravity along x, y and z.
        own: (n, J, 6), each joint's own terms, with an RMS of 1 or less: friction that takes
            energy, two shapes of friction that take none, rotor inertia, a spring and a bias.
    """

    inertial: Array
    weight: Array
    own: Array


@dataclass(frozen=True)
class ClosestArm:
    """The closest plausible arm to a log. Efforts are in the log's own unit.

    Attributes:
        cost: The negative log posterior, in nats.
        penalty: The part of `cost` that is for leaving the URDF.
        misfit: (J,), the RMS of the effort that it does not explain.
        floor: (J,), the misfit below which nothing is gained.
        friction: (J,), the RMS of the friction; negative if it would drive the joint.
        rigid: (n, J), its rigid-body torques in N m.
        gravity: A unit vector in the URDF's frame; None if the drives carry the weight.
        factor: (J,), the N m for each unit of effort.
    """

    cost: float
    penalty: float
    misfit: Array
    floor: Array
    friction: Array
    rigid: Array
    gravity: Array | None
    factor: Array

    @property
    def excess(self) -> Array:
        """(J,): the nats of each joint's misfit, beside what a real arm leaves anyway."""
        usual = np.hypot(2 * self.floor, _ROUGH_FRICTION * self.friction)
        return _MOST_SAMPLES / 2 * np.log1p((self.misfit / usual) ** 2)

    @property
    def possible_gain(self) -> float:
        """About how many nats a better reading of the log could gain."""
        return float(self.excess.sum()) + self.penalty


class _Prior(NamedTuple):
    """Parameters about zero. Each field is (parameters,); those of one `group` share a penalty."""

    width_above: Array
    width_below: Array
    tail_above: Array
    tail_below: Array
    group: Array

    @classmethod
    def of(cls, above: Array, tail: float, below: Array | None = None) -> "_Prior":
        """From widths (groups, members) above zero, and `below` it if they differ there."""
        tails = np.full(above.size, tail)
        group = np.arange(len(above)).repeat(above.shape[1])
        if below is None:
            below = above
        return cls(above.ravel(), below.ravel(), tails, tails, group)

    @classmethod
    def joined(cls, parts: list["_Prior"]) -> "_Prior":
        """The prior of all their parameters in turn, in which each part keeps groups of its own."""
        renumbered = []
        groups = 0
        for part in parts:
            renumbered.append(part._replace(group=part.group + groups))
            groups += part.group.max() + 1
        return cls(*(np.concatenate(field) for field in zip(*renumbered, strict=True)))

    def penalty(self, values: Array) -> tuple[float, Array]:
        """The penalty of `values`, and the widths of the Gaussian prior that has the same slope.

        penalty = Σ_groups (ν + 1) / 2 log(1 + |values / widths|² / ν), for the tail ν
        """
        width = np.where(values >= 0, self.width_above, self.width_below)
        tail = np.where(values >= 0, self.tail_above, self.tail_below)
        squares = np.bincount(self.group, (values / width) ** 2)[self.group]
        members = np.bincount(self.group)[self.group]
        penalties = (tail + 1) / 2 * np.log1p(squares / tail) / members
        return float(penalties.sum()), width * np.sqrt((tail + squares) / (tail + 1))


class PlausibleArms:
    """The arms that a URDF may stand for.

    Args:
        robot: The URDF, with the log's joints in the log's order.
        includes_gravity: What the user said of the log's effort, if anything.
        seconds: The length of the log.

    Attributes:
        has_masses: False if the URDF's masses are missing, or are mere placeholders.
        nominal: (10 J,), the URDF's inertial parameters.
        changes: (10 J, k), the ways in which they may be wrong; `link_priors` says how much.
        carried_prior: How wrong a weight may be that the drives carry.
        samples: How many independent samples the log counts for.
    """

    def __init__(self, robot: UrdfRobot, includes_gravity: bool | None, seconds: float) -> None:
        self.samples = min(_SAMPLES_A_SECOND * seconds, _MOST_SAMPLES)
        self.includes_gravity = includes_gravity
        self._weightless = robot.under_gravity(np.zeros(3))
        self._along_axes = [robot.under_gravity(GRAVITY * axis) for axis in np.eye(3)]

        # Each is (links, 10), with the mass first.
        nominal = robot.inertial_parameters()
        typical = typical_parameters(robot)
        self.nominal = nominal.ravel()
        self.has_masses = bool(nominal[:, 0].mean() > _PLACEHOLDER_MASS)
        if not self.has_masses:
            typical = typical / typical[:, 0].mean()  # links of about 1 kg

        links = len(nominal)
        is_tip = np.array([link not in list(robot.model.parents) for link in range(1, links + 1)])
        payload = _PAYLOAD * typical[is_tip] / typical[is_tip, :1] * typical[:, 0].sum()
        carried = _CARRIED_ERROR * typical[:, :WEIGHT_PARAMETERS]
        carried[is_tip] = payload[:, :WEIGHT_PARAMETERS]
        self.carried_prior = _Prior.of(carried, _HEAVY_TAIL)

        # theta = nominal + changes @ values. The four blocks of columns have the four priors below.
        unit_changes = np.eye(nominal.size).reshape(nominal.size, links, BODY_PARAMETERS)
        self.changes = np.hstack(
            [
                block_diag(*nominal[:, :, None]),  # each link scaled as a whole
                unit_changes.reshape(nominal.size, -1),  # each parameter of each link
                unit_changes[:, is_tip, 0],  # the mass of a payload at each tip
                unit_changes[:, is_tip, 1:].reshape(nominal.size, -1),  # its other parameters
            ]
        )
        ones = np.ones((links, 1))
        scales = _Prior.of(_HEAVIER * ones, _HEAVY_TAIL, below=_LIGHTER * ones)
        self.link_priors = [
            scales._replace(tail_below=np.full(links, _LIGHT_TAIL)),  # no mass is below zero
            _Prior.of(_LINK_ERROR * typical, _MEDIUM_TAIL),
            _Prior.of(payload[:, :1], _HEAVY_TAIL, below=_FORBIDDEN_TERM * payload[:, :1]),
            _Prior.of(payload[:, 1:] / 2, _HEAVY_TAIL),
        ]

    def regressors(self, states: Array) -> Regressors:
        """The regressors of `states` (n, 3 J), which are q, qd and qdd."""
        q, qd, qdd = np.hsplit(states, 3)
        rest = np.zeros_like(q)
        inertial = list(map(self._weightless.regressor, q, qd, qdd))
        weight = [list(map(robot.regressor, q, rest, rest)) for robot in self._along_axes]
        return Regressors(np.array(inertial), np.array(weight), _own_terms(q, qd, qdd))

    def nominal_torque(self, regressors: Regressors, gravity: Array | None) -> Array:
        """(n, J): the URDF's own torques in N m, with gravity along a unit vector or without."""
        torque = regressors.inertial @ self.nominal
        if gravity is None:
            return torque
        return torque + np.tensordot(gravity, regressors.weight @ self.nominal, 1)

    def common_factors(self, regressors: Regressors, effort: Array) -> list[float]:
        """Rough N m per unit of all `effort` (n, J): that which inertia shows, and gravity."""
        parts = np.dstack([*(regressors.weight @ self.nominal), regressors.inertial @ self.nominal])
        *gravity, inertia = _beside_friction(parts, effort, regressors.own, slice(None))
        weight = np.linalg.norm(gravity)
        return [float(1.0 / share) for share in (inertia, weight, -weight) if share]

    def closest(
        self,
        regressors: Regressors,
        effort: Array,
        factor: Array | None = None,
        *,
        refine: Array | None = None,
        ignore: int | None = None,
        search: Literal["quick", "usual", "thorough"] = "usual",
        to_beat: float = np.inf,
    ) -> ClosestArm:
        """The arm of least cost, over every way to mount it.

        Args:
            regressors: What `regressors` returned.
            effort: (n, J), as logged.
            factor: (J,), the N m for each unit of effort; by default 1.
            refine: (J,) booleans: the joints whose factors are fitted too, by one common ratio.
            ignore: A joint whose effort is left out.
            search: How many mountings to start from, and for how long to iterate.
            to_beat: A descent that is far too slow to reach this cost is given up.
        """
        factor = np.ones(effort.shape[1]) if factor is None else factor
        counted = np.arange(len(factor)) != ignore
        fits = (
            _Fit(self, regressors, effort, factor, gravity, refine, counted)
            for gravity in self._mountings(regressors, effort * factor, counted, search)
        )
        arms = (fit.run(_ITERATIONS[search], to_beat) for fit in fits)
        return min(arms, key=lambda arm: arm.cost)

    def _mountings(
        self, regressors: Regressors, torque: Array, counted: Array, search: str
    ) -> list[Array | None]:
        """The directions of gravity to start from, where None is for drives that carry it."""
        carried: list[Array | None] = [] if self.includes_gravity else [None]
        all_axes = [*np.eye(3), *-np.eye(3)]
        if not self.has_masses:
            return [UPRIGHT] if search == "quick" else [*all_axes, *carried]

        # Gravity, in units of g, as least squares finds it with the URDF's own masses.
        weight = np.moveaxis(regressors.weight @ self.nominal, 0, -1)
        beyond_inertia = torque - regressors.inertial @ self.nominal
        estimate = _beside_friction(weight, beyond_inertia, regressors.own, counted)
        size = np.linalg.norm(estimate)
        is_turned = estimate @ UPRIGHT < np.cos(_LARGEST_STEP) * size
        starts: list[Array | None] = [estimate / size if is_turned else UPRIGHT]
        if search == "thorough":
            return [*starts, *all_axes, *carried]
        if is_turned and search == "usual":
            starts.append(UPRIGHT)
        if size < _SLIGHT_GRAVITY:
            starts += carried
        return starts


class _Fit:
    """One descent to the closest arm, from one mounting. The arguments are those of `closest`.

    Its parameters are, in order: the links' changes, the errors in a weight that the drives carry
    (only if they do), each joint's own terms, and each joint's gain error.
    """

    def __init__(
        self,
        arms: PlausibleArms,
        regressors: Regressors,
        effort: Array,
        factor: Array,
        gravity: Array | None,
        refine: Array | None,
        counted: Array,
    ) -> None:
        self._arms = arms
        self._regressors = regressors
        self._effort = effort
        self._counted = counted
        self._refine = np.zeros(len(factor)) if refine is None else refine

        size = rms(effort)
        self._floor = np.hypot(_OWN_FLOOR * size, _ARM_FLOOR * size.max()).clip(_LEAST_FLOOR)
        size = np.maximum(size, self._floor)
        body_priors = list(arms.link_priors)
        if gravity is None:
            body_priors.append(arms.carried_prior)
        self._body_parameters = sum(len(prior.group) for prior in body_priors)
        self._prior = _Prior.joined([*body_priors, *_joint_priors(size, self._floor)])

        # Friction, its shapes, rotor inertia, spring and bias, in the order of `_joint_priors`.
        signed = regressors.own * np.sign(factor)[:, None]  # reversed effort has reversed friction
        blocks = np.split(signed, [1, FRICTION_TERMS, -2, -1], axis=2)
        self._own = np.dstack([_block_diagonal(block) for block in blocks])

        # What each iteration updates.
        self._factor = factor
        self._gravity = gravity
        self._values = np.zeros(len(self._prior.group))
        self._width = self._prior.width_above
        self._rigid = arms.nominal_torque(regressors, gravity)
        self._misfit = _FIRST_MISFIT * size

    def run(self, iterations: int, to_beat: float) -> ClosestArm:
        """Descend until the cost settles, or plainly will not fall below `to_beat`."""
        cost = penalty = np.inf
        for _ in range(iterations):
            self._solve_linearised()
            penalty, self._width = self._prior.penalty(self._values)
            log_misfit = np.log(np.hypot(self._misfit, self._floor))[self._counted].sum()
            last_cost = cost
            cost = float(penalty + self._arms.samples * log_misfit)
            progress = abs(last_cost - cost)
            if progress < _CONVERGED or cost - _HOPELESS * progress > to_beat:
                break
        is_carried = self._gravity is None
        was_said_to_be_carried = self._arms.includes_gravity is False
        if is_carried != was_said_to_be_carried:
            cost += _UNDECLARED_GRAVITY
        return ClosestArm(
            cost=cost,
            penalty=penalty,
            misfit=self._misfit,
            floor=self._floor,
            friction=self._values[self._body_parameters :][: len(self._factor)],
            rigid=self._rigid,
            gravity=self._gravity,
            factor=self._factor,
        )

    def _solve_linearised(self) -> None:
        """Solve effort = (1 + gain error) / factor * rigid torque + own terms for the parameters.

        The products in it are linearised about the last solution.
        """
        rows, joints = self._effort.shape
        nominal, bodies = self._rigid_terms()
        axes, turns = self._turns()
        # Beside the parameters, it solves for steps: two turns of gravity, and one of the factor.
        steps = np.dstack([turns, self._rigid * self._refine])
        gain_error = self._values[-joints:].clip(-_LARGEST_STEP, _LARGEST_STEP)
        to_effort = ((1.0 + gain_error) / self._factor)[:, None]
        gains = _block_diagonal((self._rigid / self._factor)[..., None])

        design = np.dstack([bodies * to_effort, self._own, gains, steps * to_effort])
        target = self._effort - nominal * to_effort.T + gains @ gain_error
        deviation = np.hypot(self._misfit, self._floor) * np.sqrt(rows / self._arms.samples)
        weight = np.where(self._counted, 1 / deviation, 0.0)
        widths = np.append(self._width, np.full(steps.shape[2], _LARGEST_STEP))
        solution = _ridge(design * weight[:, None], target * weight, widths)

        self._values, step = np.split(solution, [len(self._values)])
        self._misfit = rms(target - design @ solution)
        self._rigid = nominal + bodies @ self._values[: self._body_parameters]
        step = step.clip(-_LARGEST_STEP, _LARGEST_STEP)
        self._factor = self._factor / (1.0 + step[-1] * self._refine)
        if self._gravity is not None:
            turned = self._gravity + step[:-1] @ axes
            self._gravity = turned / np.linalg.norm(turned)

    def _rigid_terms(self) -> tuple[Array, Array]:
        """The URDF's torques (n, J), and what each of the bodies' parameters adds to them."""
        inertial, weight, _ = self._regressors
        regressor = inertial
        if self._gravity is not None:
            regressor = inertial + np.tensordot(self._gravity, weight, 1)
        bodies = np.tensordot(regressor, self._arms.changes, 1)
        if self._gravity is None:
            feels_gravity = np.arange(inertial.shape[2]) % BODY_PARAMETERS < WEIGHT_PARAMETERS
            bodies = np.dstack([bodies, -weight[2][..., feels_gravity]])
        return regressor @ self._arms.nominal, bodies

    def _turns(self) -> tuple[Array, Array]:
        """Two directions (2, 3) across gravity, and the torques (n, J, 2) of a turn toward each."""
        if self._gravity is None:
            return np.empty((0, 3)), np.empty((*self._effort.shape, 0))
        _, _, basis = np.linalg.svd(self._gravity[None])
        axes = basis[1:]  # the first is along gravity
        changes = self._arms.changes
        theta = self._arms.nominal + changes @ self._values[: changes.shape[1]]
        return axes, np.moveaxis(self._regressors.weight @ theta, 0, -1) @ axes.T


def _joint_priors(size: Array, floor: Array) -> list[_Prior]:
    """For the terms of `Regressors.own` and then the gain errors, from each joint's RMS effort."""
    size = size[:, None]
    forbidden = _FORBIDDEN_TERM * size + floor[:, None]
    friction = rotor_inertia = _Prior.of(_LARGE_TERM * size, _MEDIUM_TAIL, below=forbidden)
    friction_shapes = _Prior.of(_SMALL_TERM * size * np.ones(FRICTION_TERMS - 1), _MEDIUM_TAIL)
    spring = _Prior.of(_SMALL_TERM * size, _HEAVY_TAIL)
    bias = _Prior.of(_SENSOR_OFFSET * np.hypot(size, size.max()), _HEAVY_TAIL)
    gain_error = _Prior.of(np.full_like(size, _GAIN_ERROR), _LIGHT_TAIL)
    return [friction, friction_shapes, rotor_inertia, spring, bias, gain_error]


def _own_terms(q: Array, qd: Array, qdd: Array) -> Array:
    """The terms (n, J, 6) of `Regressors.own`."""

    def scaled(values: Array) -> Array:
        return values / np.maximum(rms(values), _LEAST_RATE)

    speed = scaled(qd)
    sharp, soft = (np.tanh(speed / knee) for knee in _FRICTION_KNEES)
    # With their power taken out, the other shapes leave the sign of friction to the first alone.
    power = np.mean(sharp * speed, axis=0) + 1e-12
    shapes = [one - sharp * np.mean(one * speed, axis=0) / power for one in (soft, speed)]
    return np.dstack([sharp, *shapes, scaled(qdd), scaled(q - q.mean(axis=0)), np.ones_like(q)])


def _block_diagonal(terms: Array) -> Array:
    """(n, J, J k) from (n, J, k): each joint's terms act on that joint alone."""
    rows, joints, _ = terms.shape
    return (terms[:, :, None, :] * np.eye(joints)[:, :, None]).reshape(rows, joints, -1)


def _beside_friction(parts: Array, effort: Array, own: Array, joints: Array | slice) -> Array:
    """(k,): least squares of `effort` (n, J) on `parts` (n, J, k) and each joint's friction."""
    signals = np.dstack([parts, effort])[:, joints].transpose(1, 0, 2)
    friction = own[:, joints, :FRICTION_TERMS].transpose(1, 0, 2)
    signals = signals - friction @ (np.linalg.pinv(friction, _RANK_TOLERANCE) @ signals)
    flat = signals.reshape(-1, signals.shape[2])
    return np.linalg.lstsq(flat[:, :-1], flat[:, -1], rcond=_RANK_TOLERANCE)[0]


def _ridge(design: Array, target: Array, widths: Array) -> Array:
    """The x that minimises |design x - target|² + |x / widths|²."""
    scaled = design.reshape(target.size, -1) * widths
    factor = factor_with_unit_prior(scaled.T @ scaled)
    return widths * cho_solve((factor, True), target.ravel() @ scaled, check_finite=False)
