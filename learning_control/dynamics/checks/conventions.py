"""The comparison of a log, or of a live arm, with the conventions that a model was fitted with.

Those are the order of its joints, the sign and unit of their effort, and whether that includes
gravity. An arm that has merely changed, as by a payload, passes: scoring that is `evaluate`'s job.

In shapes, n is the number of rows and J the number of joints.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array, numbers
from learning_control.dynamics import Rows, UrdfBodies, shows_gravity
from learning_control.dynamics.checks.effort import LEAST_ROWS, refuse
from learning_control.dynamics.checks.interpretations import (
    LEAST_UNIT_RATIO,
    MOST_SUSPECTS,
    Interpretation,
)
from learning_control.dynamics.checks.urdf_check import CHECKED_ROWS
from learning_control.dynamics.predictor import Predictor
from learning_control.dynamics.scores import rms
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.logs.preparing import Prepared

if TYPE_CHECKING:
    from learning_control.dynamics import InverseDynamics

_EXPLAINED = 0.35  # the most of an effort that an explanation may leave; real arms leave 0.25
_LOAD_RATIO = 5.0  # a payload seldom multiplies a joint's effort by more
_FLOOR = 0.01  # of the strongest joint's torque: no smaller difference counts
_LOADED = 0.2  # of the strongest joint's torque: on such a joint a payload is a small part
_SLIDING_SPEED = 0.05  # rad/s, at which friction is about what it can be at rest


def effort_contradiction(
    model: "InverseDynamics",
    position: ArrayLike,
    effort: ArrayLike,
    effort_scale: ArrayLike | None = None,
    only_sign: bool = False,
) -> str | None:
    """Why an arm's measured effort cannot mean what the model's did, or None if it can.

    The arm must carry its own weight, with its brakes open, and stand still or move slowly. One
    pose is enough, but it shows only the joints that gravity loads there beyond their friction.

    Args:
        model: The model that is to drive the arm or learn from it.
        position: (joints,) or (samples, joints), in rad or m and in the order of `model.names`.
        effort: The same shape, as the driver reports it.
        effort_scale: N m for each unit of `effort`; by default the model's, or else 1.
        only_sign: Report nothing but a reversed effort, which shows even while brakes are on.

    Returns:
        One line with the joint, the evidence and the remedy.

    Raises:
        InputError: The arrays do not have the model's joints.
    """
    joints = len(model.names)
    q, reported = np.atleast_2d(numbers(position, "position"), numbers(effort, "effort"))
    if q.shape != reported.shape or q.shape[1] != joints or not q.size:
        raise InputError(f"give position and effort for {joints} joints, in arrays of one shape")
    if not np.isfinite(reported).all():
        return "the arm's effort is NaN; use a state topic that reports it"
    scale = model.effort_scale if effort_scale is None else numbers(effort_scale, "effort_scale")
    measured = reported if scale is None else reported * scale

    rest = np.zeros_like(q)
    expected, variance = model.predict(q, rest, rest)
    forward, backward = (model.predict(q, rest + way * _SLIDING_SPEED, rest)[0] for way in (1, -1))
    # How far an arm at rest may be from the model: by its friction, and two standard deviations.
    slack = rms(forward - backward) / 2 + 2 * rms(np.sqrt(variance + model.noise_variance))

    # An effort that includes the arm's weight, where the model's did not.
    bodies = model.predictor.structure.bodies
    if not (model.includes_gravity or only_sign) and isinstance(bodies, UrdfBodies):
        weight = np.array(list(map(bodies.robot.torque, q, rest, rest)))
        joint = int(rms(weight).argmax())
        with_weight = rms(measured - expected - weight)
        without = rms(measured - expected)
        if max(with_weight[joint], slack[joint]) < _EXPLAINED * without[joint]:
            return (
                f"{model.names[joint]} reports {rms(measured)[joint]:.3g} N m, which includes the "
                "arm's weight, and the model's log did not; fit the model from this topic"
            )

    # A sign or a unit, on the joints that are loaded enough to show it, the strongest first.
    size = rms(expected)
    missed = rms(measured - expected)
    for joint in np.argsort(-size):
        if size[joint] <= max(2 * slack[joint], _FLOOR * size.max()):
            continue
        # The measured effort over the expected one by least squares, and its tolerance.
        ratio = np.mean(measured[:, joint] * expected[:, joint]) / size[joint] ** 2
        tolerance = slack[joint] / size[joint]
        # A payload that changed this joint's effort would change a stronger joint's as much.
        is_alone = missed[joint] > 2 * missed[size > size[joint]].max(initial=0.0)
        if not (is_alone or size[joint] >= _LOADED * size.max()):
            continue
        if ratio < -max(tolerance, 1 / LEAST_UNIT_RATIO):
            cause = "is reversed, or the arm is mounted another way"
        elif only_sign:
            continue
        elif ratio + tolerance < 1 / LEAST_UNIT_RATIO or not reported[:, joint].any():
            cause = "is in another unit, lacks gravity or is not measured"
        elif ratio - tolerance > _LOAD_RATIO:
            cause = "is in another unit"
        else:
            continue
        row = np.abs(expected[:, joint]).argmax()
        return (
            f"the effort of {model.names[joint]} {cause}: it is {measured[row, joint]:+.3g} where "
            f"the model expects {expected[row, joint]:+.3g} N m; check effort_scale and the order "
            "of the joints, or fit the model from this topic"
        )
    return None


class _Alternative(NamedTuple):
    """Another meaning of a log's effort, and the (n, J) torques that it leads one to expect."""

    expected: Array
    effort: Array
    cause: str
    remedy: str


class ModelCheck:
    """Compares the sign, unit and order of each joint of a log with a model's predictions.

    Args:
        predictor: The model's.
        names: Its joints.
        includes_gravity: Whether its own log did.
    """

    def __init__(self, predictor: Predictor, names: Sequence[str], includes_gravity: bool) -> None:
        self._predictor = predictor
        self._names = tuple(names)
        self._includes_gravity = includes_gravity

    def needs_scale(self, prepared: Prepared, effort_scale: Array) -> bool:
        """Whether a log's effort is nearer to the model's with `effort_scale` (J,) than without."""
        states, effort = Rows.of([prepared], CHECKED_ROWS)
        expected = self._predictor.predict(states)[0]
        scaled, plain = (np.linalg.norm(effort * k - expected) for k in (effort_scale, 1.0))
        return bool(scaled <= plain)

    def run(self, log: Log, prepared: Prepared) -> None:
        """Refuse a log that another convention explains far better.

        Args:
            log: With the model's joints, in its order.
            prepared: What `prepare` made of it.

        Raises:
            InputError: With the joint, the evidence and the remedy.
        """
        rows = Rows.of([prepared], CHECKED_ROWS)
        if len(rows.states) < LEAST_ROWS:
            return
        expected, variance = self._predictor.predict(rows.states)
        deviation = rms(np.sqrt(variance + self._predictor.noise))
        floor = np.hypot(deviation, _FLOOR * rms(expected).max())
        missed = rms(rows.torque - expected)
        # What the model is unsure of, it cannot hold against a log.
        if (missed < 2 * floor).all():
            return

        def misfit(rival: _Alternative) -> Array:
            return np.hypot(rms(rival.effort - rival.expected), floor)

        before = np.hypot(missed, floor)

        def is_far_better(rival: _Alternative) -> bool:
            after = misfit(rival)
            mends_a_joint = (after < _EXPLAINED * before).any()
            fits = np.linalg.norm(after) < _EXPLAINED * np.linalg.norm(rms(rival.expected))
            gains_on_the_whole = np.prod(after / before) < _EXPLAINED
            return bool(mends_a_joint and fits and gains_on_the_whole)

        rivals = list(filter(is_far_better, self._rivals(log, rows, expected, floor)))
        if rivals:
            best = min(rivals, key=lambda rival: np.log(misfit(rival)).sum())
            joint = int(np.argmax(before / misfit(best)))
            after = rms(best.effort - best.expected)[joint]
            evidence = (
                f"the model misses {self._names[joint]} by {missed[joint]:.3g} N m as logged, "
                f"and by {after:.2g} N m so"
            )
            refuse(log, f"{best.cause}: {evidence}", best.remedy)

    def _rivals(
        self, log: Log, rows: Rows, expected: Array, floor: Array
    ) -> Iterator[_Alternative]:
        """Other meanings of `rows`, for which the model has `expected` (n, J) within `floor`."""
        joints = len(self._names)
        at_rest = np.hstack([rows.states[:, :joints], np.zeros((len(rows.states), 2 * joints))])
        weight = self._predictor.predict(at_rest)[0]
        yield from self._other_gravity(rows, expected, weight)

        logged = Interpretation.as_logged(self._names, rows)
        factor = _factors(rows.torque, expected, weight, floor)
        if (factor != 1.0).any():
            yield _Alternative(
                expected, rows.torque * factor, *logged.scaled(factor).explanation(log)
            )
        suspects = np.argsort(-rms(rows.torque - expected) / floor)[:MOST_SUSPECTS].tolist()
        meanings = [*logged.reorderings(suspects), *logged.swapped_efforts(suspects)]
        if np.abs(at_rest).max() > np.pi:
            meanings.append(logged.from_degrees(np.zeros(joints, dtype=bool)))
        for meaning in meanings:
            states, effort = meaning.rows
            yield _Alternative(
                self._predictor.predict(states)[0], effort, *meaning.explanation(log)
            )

    def _other_gravity(self, rows: Rows, expected: Array, weight: Array) -> Iterator[_Alternative]:
        """The meanings in which the log has another gravity than the model's `weight` (n, J)."""
        remedy = "use a model that was fitted to logs like it"
        bodies = self._predictor.structure.bodies
        if self._includes_gravity:
            cause = "its effort seems to lack the gravity that the model's log had"
            yield _Alternative(expected, rows.torque + weight, cause, remedy)
            cause = "the arm seems to be mounted upside down, compared with the model's"
            yield _Alternative(expected - 2 * weight, rows.torque, cause, remedy)
        elif isinstance(bodies, UrdfBodies) and shows_gravity(bodies.robot, rows):
            q, _, _ = np.hsplit(rows.states, 3)
            rest = np.zeros_like(q)
            weight = np.array(list(map(bodies.robot.torque, q, rest, rest)))
            cause = "its effort seems to include gravity, which the model's log did not"
            yield _Alternative(expected + weight, rows.torque, cause, remedy)


def _factors(effort: Array, expected: Array, weight: Array, floor: Array) -> Array:
    """(J,): the factor that each joint's effort needs; 1 unless a sign or unit clearly differs.

    `effort`, the model's `expected` torque and its part `weight` are (n, J). Below `floor` (J,),
    the model expects nothing that a log could contradict.
    """
    size = rms(expected)
    missed = rms(effort - expected)
    ratio = np.mean(effort * expected, axis=0) / np.maximum(size, floor) ** 2
    is_clear = (size > 2 * floor) & (rms(effort - ratio * expected) < _EXPLAINED * rms(effort))
    has_unit = is_clear & ((np.abs(ratio) < 1 / LEAST_UNIT_RATIO) | (np.abs(ratio) > _LOAD_RATIO))
    is_reversed = is_clear & (ratio < 0)
    for joint in np.flatnonzero(is_reversed):
        # Another mounting reverses gravity too, but never inertia and friction.
        parts = np.column_stack([weight[:, joint], (expected - weight)[:, joint]])
        _, of_motion = np.linalg.lstsq(parts, effort[:, joint], rcond=None)[0]
        is_reversed[joint] = of_motion <= 0
    has_unit &= is_reversed | (ratio > 0)
    if not has_unit[size.argmax()]:
        # A payload that changed one joint's effort would change the stronger joints' as much.
        has_unit &= missed > 2 * missed[~has_unit & ~is_reversed].max(initial=0.0)
    factor = np.where(is_reversed, -1.0, 1.0)
    factor[has_unit] = 1.0 / ratio[has_unit]
    if is_clear.sum() > 1 and (factor != 1.0)[is_clear].all():  # then the unclear joints are alike
        factor[~is_clear] = factor[size.argmax()]
    return factor
