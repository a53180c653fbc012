"""The search for an interpretation of a log that a URDF explains far better than the log itself.

It is greedy. Each round tries the interpretations that are one change away from the best so far,
and takes one only if it lowers the cost of `plausibility` by the gain that such a change needs.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics import Rows
from learning_control.dynamics.checks.interpretations import (
    LEAST_UNIT_RATIO,
    MOST_SUSPECTS,
    Interpretation,
    is_another_unit,
)
from learning_control.dynamics.checks.plausibility import (
    FRICTION_TERMS,
    UPRIGHT,
    ClosestArm,
    PlausibleArms,
    Regressors,
)
from learning_control.dynamics.scores import rms
from learning_control.plants.urdf import UrdfRobot

# The gains, in nats, by which an interpretation must beat the one before it. They were set above
# the gains that such changes have on clean logs, simulated and real.
_GAIN_FOR_EFFORT = 6.0  # all efforts reversed, or all angles in degrees
_GAIN_FOR_ONE_SIGN = 9.0
_GAIN_FOR_SEVERAL = 14.0  # a sign or a factor for each joint, which is much freedom
_GAIN_FOR_UNIT = 3.0  # effort that is far too small, which little but the URDF's masses can show
_GAIN_AGAINST_LINK = 4.5  # effort that is too small by up to `_LINK_RATIO`
_GAIN_AGAINST_PAYLOAD = 20.0  # effort that is too large by up to `_PAYLOAD_RATIO`
_GAIN_FOR_ORDER = 8.0
_GAIN_FOR_AXES = 14.0
_GAIN_PER_RIVAL = 2.0  # times the logarithm of the number tried, as one may win by chance

_LINK_RATIO = 6.5  # by which one link's mass may be off in a rough URDF
_PAYLOAD_RATIO = 50.0  # by which a load may multiply a light joint's effort
_NOTABLE_SHARE = 0.03  # of the strongest joint's effort; with less, a joint's unit cannot show
_LEAST_GUESS = 2.0  # a rough factor nearer to 1 is not worth refining
_MOST_CHANGES = 6  # by then the log is refused in any case

# To save time, a change is tried only if the closest arm leaves about its gain to be had.
_POSSIBLE_GAIN_ERROR = 3.0  # nats by which that estimate may be low
_NOTABLE_EXCESS = 13.0  # nats that one joint or the masses must leave, for the many rare changes
_MANY_JOINTS = 8
_LEAST_EXCESS = 6.0  # nats that one of more joints than that must leave, for any of its changes
# All interpretations get one step on a few rows, and only the best get a whole fit. On simulated
# faults, that step never showed less than the gain needed where the whole fit did.
_QUICK_ROWS = 20
_FINALISTS = 3


class Explained(NamedTuple):
    """An interpretation of a log, the regressors of its rows, and the closest plausible arm."""

    interpretation: Interpretation
    regressors: Regressors
    arm: ClosestArm


class _Rival(NamedTuple):
    """A change to the best interpretation so far, and the gain in nats that it needs."""

    needed_gain: float
    explained: Explained

    @property
    def cost(self) -> float:
        return self.explained.arm.cost + self.needed_gain


class Diagnosis:
    """Explains one log by a URDF. The arguments are those of `PlausibleArms`."""

    def __init__(self, robot: UrdfRobot, includes_gravity: bool | None, seconds: float) -> None:
        self._robot = robot
        self._arms = PlausibleArms(robot, includes_gravity, seconds)
        self.has_masses = self._arms.has_masses

    def as_logged(self, rows: Rows) -> Explained:
        """The closest plausible arm to `rows` as they are."""
        return self._explained(Interpretation.as_logged(self._robot.names, rows))

    def better_than(self, first: Explained) -> Explained | None:
        """A far better interpretation, found one change at a time; None if there is none."""
        best = first
        for _ in range(_MOST_CHANGES):
            winner = min(self._rivals(best), key=lambda one: one.cost + _tilt(one.explained.arm))
            if winner.cost >= best.arm.cost or winner.cost >= self._least_cost(best):
                break
            best = winner.explained
        return None if best is first else best

    def nominal_torque(self, explained: Explained) -> Array:
        """(n, J): the URDF's own torques in N m, mounted as the closest arm is."""
        return self._arms.nominal_torque(explained.regressors, explained.arm.gravity)

    def _explained(
        self, meaning: Interpretation, regressors: Regressors | None = None, to_beat: float = np.inf
    ) -> Explained:
        """Fit the closest arm. The `regressors` may be given if the motion is not changed."""
        regressors = regressors or self._arms.regressors(meaning.rows.states)
        arm = self._arms.closest(regressors, meaning.rows.torque, meaning.factor, to_beat=to_beat)
        return Explained(meaning, regressors, arm)

    def _least_cost(self, explained: Explained) -> float:
        """Its cost from many starts, so that no log is refused for a poor local minimum."""
        meaning, regressors, _ = explained
        arm = self._arms.closest(regressors, meaning.rows.torque, meaning.factor, search="thorough")
        return arm.cost

    def _rivals(self, best: Explained) -> Iterator[_Rival]:
        """The interpretations that are one change away from `best`."""
        meaning, _, arm = best
        joints = len(meaning.names)
        suspects = _suspects(arm)
        yield from self._whole_arm(best)
        if joints > _MANY_JOINTS and arm.excess.max() < _LEAST_EXCESS:
            return
        if joints > 1:
            signs = [np.where(np.arange(joints) == joint, -1.0, 1.0) for joint in suspects]
            yield from self._finalists(best, list(map(meaning.scaled, signs)), _GAIN_FOR_ONE_SIGN)
            if self.has_masses:
                yield from self._single_units(best)
                yield from self._several_joints(best)
        orders = list(meaning.reorderings(suspects))
        axes = list(meaning.reversed_axes(suspects))
        if max(arm.excess.max(), arm.penalty / 2) > _NOTABLE_EXCESS:
            axes += meaning.swapped_efforts(suspects)
            axes += meaning.other_zeros(suspects, self._robot)
        for gain, candidates in ((_GAIN_FOR_ORDER, orders), (_GAIN_FOR_AXES, axes)):
            by_chance = _GAIN_PER_RIVAL * np.log(max(len(candidates), 1))
            yield from self._finalists(best, candidates, gain + by_chance)

    def _finalists(
        self, best: Explained, candidates: list[Interpretation], gain: float
    ) -> Iterator[_Rival]:
        """Those few `candidates` that may beat `best` by `gain`, to judge by a quick fit."""
        if best.arm.possible_gain < gain - _POSSIBLE_GAIN_ERROR:
            return
        same_rows = best.interpretation.rows
        of_same_rows = self._arms.regressors(same_rows.thinned(_QUICK_ROWS).states)

        def quick_cost(meaning: Interpretation) -> float:
            states, effort = meaning.rows.thinned(_QUICK_ROWS)
            regressors = (
                of_same_rows if meaning.rows is same_rows else self._arms.regressors(states)
            )
            return self._arms.closest(regressors, effort, meaning.factor, search="quick").cost

        to_beat = quick_cost(best.interpretation) - gain
        costs = list(map(quick_cost, candidates))
        for index in np.argsort(costs)[:_FINALISTS]:
            if costs[index] < to_beat:
                meaning = candidates[index]
                known = best.regressors if meaning.rows is same_rows else None
                yield _Rival(gain, self._explained(meaning, known, best.arm.cost - gain))

    def _whole_arm(self, best: Explained) -> Iterator[_Rival]:
        """All efforts reversed or in another unit, or all angles in degrees."""
        meaning, regressors, arm = best
        yield _Rival(_GAIN_FOR_EFFORT, self._explained(meaning.scaled(-1.0), regressors, arm.cost))
        if not meaning.in_degrees:
            position, _, _ = np.hsplit(meaning.rows.states, 3)
            gain = _GAIN_FOR_EFFORT if np.abs(position).max() > np.pi else _GAIN_FOR_AXES
            yield from self._finalists(best, [meaning.from_degrees(self._robot.prismatic)], gain)
        if self.has_masses:
            all_joints = np.ones(len(meaning.names), dtype=bool)
            for guess in self._arms.common_factors(
                regressors, meaning.rows.torque * meaning.factor
            ):
                if rival := self._in_another_unit(best, all_joints, guess):
                    yield _Rival(_gain_for(rival.arm.factor[0] / meaning.factor[0]), rival)

    def _single_units(self, best: Explained) -> Iterator[_Rival]:
        """One joint's effort in another unit, guessed from what the other joints say of it."""
        meaning = best.interpretation
        states, effort = meaning.rows.thinned(2 * _QUICK_ROWS)
        quick = self._arms.regressors(states)
        torque = effort * meaning.factor
        nominal = self._arms.nominal_torque(quick, UPRIGHT)
        least = _NOTABLE_SHARE * rms(torque).max()
        for joint in _suspects(best.arm):
            others = self._arms.closest(quick, effort, meaning.factor, ignore=joint, search="quick")
            expected = others.rigid[:, joint]
            logged = torque[:, joint]
            guesses = []
            if max(rms(expected), rms(logged)) > least:
                guesses.append(_factor_between(logged, expected, quick.own[:, joint]))
            # Where gravity loads this joint alone, the others say nothing of it.
            is_small = rms(nominal[:, joint]) > max(least, _LEAST_GUESS * rms(logged))
            if is_small:
                guesses.append(abs(_factor_between(logged, nominal[:, joint], quick.own[:, joint])))
            only_this = np.arange(len(meaning.names)) == joint
            for guess in guesses:
                if rival := self._in_another_unit(best, only_this, guess):
                    gain = _gain_for(rival.arm.factor[joint] / meaning.factor[joint])
                    yield _Rival(gain if is_small else max(gain, _GAIN_FOR_EFFORT), rival)

    def _several_joints(self, best: Explained) -> Iterator[_Rival]:
        """Several efforts reversed, or each in amperes of its own drive.

        One change at a time cannot find these: reversed joints may pass for a ceiling together.
        So each joint is compared with the URDF's torque, for an arm that stands on the floor.
        """
        meaning, regressors, arm = best
        if arm.possible_gain < _GAIN_FOR_SEVERAL - _POSSIBLE_GAIN_ERROR:
            return
        torque = meaning.rows.torque * meaning.factor
        nominal = self._arms.nominal_torque(regressors, UPRIGHT)
        size = rms(nominal)
        factors = np.ones(len(size))
        for joint in range(len(size)):
            own_terms = regressors.own[:, joint]
            factors[joint] = _factor_between(torque[:, joint], nominal[:, joint], own_terms)
        is_notable = size > _NOTABLE_SHARE * size.max()
        signs = np.where(is_notable, np.sign(factors), 1.0)
        changes = []
        if np.count_nonzero(signs < 0) > 1:
            changes.append(signs)
        if abs(factors[size.argmax()]) > LEAST_UNIT_RATIO:
            changes.append(np.where(is_notable, factors, np.median(factors[is_notable])))
        to_beat = arm.cost - _GAIN_FOR_SEVERAL
        for change in changes:
            yield _Rival(
                _GAIN_FOR_SEVERAL, self._explained(meaning.scaled(change), regressors, to_beat)
            )

    def _in_another_unit(self, best: Explained, joints: Array, guess: float) -> Explained | None:
        """`best` with a factor fitted to the mask `joints`; None if that starts or ends near 1."""
        if 1 / _LEAST_GUESS < abs(guess) < _LEAST_GUESS:
            return None
        meaning, regressors, _ = best
        start = meaning.factor * np.where(joints, guess, 1.0)
        effort = meaning.rows.torque
        arm = self._arms.closest(regressors, effort, start, refine=joints, to_beat=best.arm.cost)
        rival = Explained(replace(meaning, factor=arm.factor), regressors, arm)
        factor = abs(arm.factor / meaning.factor)[joints][0]
        if is_another_unit(factor) and self._sizes_agree(best, rival, joints, factor):
            return rival
        return None

    def _sizes_agree(self, best: Explained, rival: Explained, joints: Array, factor: float) -> bool:
        """Whether the plain sizes of the effort and of the URDF's torques call for `factor`.

        A tiny factor makes all masses tiny, which frees the fit from the URDF and can win unfairly.
        """
        meaning, regressors, _ = best
        logged = np.linalg.norm((meaning.rows.torque * meaning.factor)[:, joints])
        needed = [
            float(np.linalg.norm(self._arms.nominal_torque(regressors, gravity)[:, joints]))
            for gravity in (rival.arm.gravity, best.arm.gravity, UPRIGHT)
        ]
        if factor > 1:  # a wrist's URDF says little, if it lacks the tool
            return bool(logged < max(needed) or not joints.all())
        was_too_large = logged > LEAST_UNIT_RATIO * max(needed)
        is_not_too_small = LEAST_UNIT_RATIO * factor * logged > needed[0]
        return bool(was_too_large and is_not_too_small)


def _gain_for(factor: float) -> float:
    """The gain that it takes to multiply effort by `factor`."""
    if 1 / _PAYLOAD_RATIO < abs(factor) < 1:
        return _GAIN_AGAINST_PAYLOAD
    if factor < 0:
        return _GAIN_FOR_ONE_SIGN
    return _GAIN_AGAINST_LINK if 1 < factor < _LINK_RATIO else _GAIN_FOR_UNIT


def _suspects(arm: ClosestArm) -> list[int]:
    """The joints that are explained worst, in their order."""
    return sorted(np.argsort(-arm.excess)[:MOST_SUSPECTS].tolist())


def _factor_between(effort: Array, torque: Array, own_terms: Array) -> float:
    """What takes `effort` (n,), without its friction, to `torque` (n,); 1 if nothing does."""
    design = np.column_stack([torque, own_terms[:, :FRICTION_TERMS]])
    share = np.linalg.lstsq(design, effort, rcond=None)[0][0]
    return float(1.0 / share) if abs(share) > 1e-9 else 1.0


def _tilt(arm: ClosestArm) -> float:
    """From 0 upright to 1 on the ceiling. Of two mirrored arms, the upright is likelier."""
    return 0.0 if arm.gravity is None else float(1.0 + arm.gravity[2]) / 2
