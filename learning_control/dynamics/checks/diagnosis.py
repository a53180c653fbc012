"""The search for a reading of a log that a URDF explains far better than the log as it is."""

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
    DOWN,
    FRICTION_TERMS,
    ClosestArm,
    PlausibleArms,
    Regressors,
    rms,
)
from learning_control.plants.urdf import UrdfRobot

# The gains, in nats, by which a reading must beat the one before it. They were set above the gains
# that such readings have on clean logs, simulated and real.
_GAIN_FOR_EFFORT = 6.0  # all efforts reversed, or all angles in degrees
_GAIN_FOR_ONE_SIGN = 9.0
_GAIN_FOR_SEVERAL = 14.0  # a sign or a factor for each joint, which is much freedom
_GAIN_FOR_UNIT = 3.0  # effort that is far too small, which little but the URDF's masses can show
_GAIN_AGAINST_LINK, _LINK_RATIO = 4.5, 6.5  # up to this factor, one link may be that far off
_GAIN_AGAINST_PAYLOAD, _PAYLOAD_RATIO = 20.0, 50.0  # up to this factor, a load may be the cause
_GAIN_FOR_ORDER = 8.0
_GAIN_FOR_AXES = 14.0
_PER_RIVAL = 2.0  # times the logarithm of the number of readings tried, as one may win by chance

_NOTABLE_SHARE = 0.03  # of the strongest joint's effort; with less, a joint's unit cannot show
_LEAST_GUESS = 2.0  # a rough factor nearer to 1 is not worth refining
_MOST_CHANGES = 6  # by then the log is refused in any case

# To save time, a change is tried only if the closest arm leaves about its gain at stake, and the
# many rare ones only if one joint or the masses leave much.
_STAKE_ERROR, _NOTABLE_EXCESS = 3.0, 13.0
_MANY_JOINTS, _LEAST_EXCESS = 8, 6.0  # with more joints, one must be explained this badly
# All readings get one step on a few rows, and only the best a whole fit. On simulated faults,
# that step never showed less than the gain needed where the whole fit did.
_QUICK_ROWS, _FINALISTS = 20, 3


class Explained(NamedTuple):
    """A reading, its regressors, and the closest plausible arm to it."""

    reading: Interpretation
    motion: Regressors
    arm: ClosestArm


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
        """A far better reading, found one change at a time; None if there is none."""
        best = first
        for _ in range(_MOST_CHANGES):
            rivals = [(one.arm.cost + gain, one) for gain, one in self._rivals(best)]
            cost, winner = min(rivals, key=lambda rival: rival[0] + _tilt(rival[1].arm))
            if cost >= best.arm.cost or cost >= self._least_cost(best):
                break
            best = winner
        return None if best is first else best

    def nominal_torque(self, explained: Explained) -> Array:
        """(n, J): the URDF's own torques in N m, mounted as the closest arm is."""
        return self._arms.nominal_torque(explained.motion, explained.arm.gravity)

    def _explained(
        self, reading: Interpretation, motion: Regressors | None = None, to_beat: float = np.inf
    ) -> Explained:
        motion = motion or self._arms.motion(reading.rows.states)
        arm = self._arms.closest(motion, reading.rows.torque, reading.factor, to_beat=to_beat)
        return Explained(reading, motion, arm)

    def _least_cost(self, explained: Explained) -> float:
        """Its cost from many starts, so that no log is refused for a poor local minimum."""
        reading, motion, _ = explained
        return self._arms.closest(
            motion, reading.rows.torque, reading.factor, search="thorough"
        ).cost

    def _rivals(self, best: Explained) -> Iterator[tuple[float, Explained]]:
        """Readings that are one change away from `best`, each with the gain that it needs."""
        reading, arm = best.reading, best.arm
        joints, suspects = len(reading.names), _suspects(arm)
        yield from self._whole_arm(best)
        if joints > _MANY_JOINTS and arm.excess.max() < _LEAST_EXCESS:
            return
        if joints > 1:
            signs = [reading.scaled(np.where(np.arange(joints) == j, -1.0, 1.0)) for j in suspects]
            yield from self._finalists(best, signs, _GAIN_FOR_ONE_SIGN)
            if self.has_masses:
                yield from self._single_units(best)
                yield from self._several_joints(best)
        orders, axes = list(reading.reorderings(suspects)), list(reading.reversed_axes(suspects))
        if max(arm.excess.max(), arm.penalty / 2) > _NOTABLE_EXCESS:
            axes += reading.swapped_efforts(suspects)
            axes += reading.other_zeros(suspects, self._robot)
        for gain, readings in ((_GAIN_FOR_ORDER, orders), (_GAIN_FOR_AXES, axes)):
            by_chance = _PER_RIVAL * np.log(max(len(readings), 1))
            yield from self._finalists(best, readings, gain + by_chance)

    def _finalists(
        self, best: Explained, readings: list[Interpretation], gain: float
    ) -> Iterator[tuple[float, Explained]]:
        """Those few of `readings` that may beat `best` by `gain`, to judge by a quick fit."""
        if best.arm.at_stake < gain - _STAKE_ERROR:
            return
        own = self._arms.motion(best.reading.rows.thinned(_QUICK_ROWS).states)

        def quick_cost(reading: Interpretation) -> float:
            states, effort = reading.rows.thinned(_QUICK_ROWS)
            motion = own if reading.rows is best.reading.rows else self._arms.motion(states)
            return self._arms.closest(motion, effort, reading.factor, search="quick").cost

        to_beat, costs = quick_cost(best.reading) - gain, list(map(quick_cost, readings))
        for index in np.argsort(costs)[:_FINALISTS]:
            if costs[index] < to_beat:
                reading = readings[index]
                motion = best.motion if reading.rows is best.reading.rows else None
                yield gain, self._explained(reading, motion, best.arm.cost - gain)

    def _whole_arm(self, best: Explained) -> Iterator[tuple[float, Explained]]:
        """All efforts reversed or in another unit, or all angles in degrees."""
        reading, motion, _ = best
        yield _GAIN_FOR_EFFORT, self._explained(reading.scaled(-1.0), motion, best.arm.cost)
        if not reading.in_degrees:
            in_radians = reading.from_degrees(self._robot.prismatic)
            is_wide = np.abs(np.hsplit(reading.rows.states, 3)[0]).max() > np.pi
            gain = _GAIN_FOR_EFFORT if is_wide else _GAIN_FOR_AXES
            yield from self._finalists(best, [in_radians], gain)
        if self.has_masses:
            everywhere = np.ones(len(reading.names), dtype=bool)
            for guess in self._arms.common_factors(motion, reading.rows.torque * reading.factor):
                for rival in self._in_another_unit(best, everywhere, guess):
                    yield _gain_for(rival.arm.factor[0] / reading.factor[0]), rival

    def _single_units(self, best: Explained) -> Iterator[tuple[float, Explained]]:
        """One joint's effort in another unit, guessed from what the other joints say of it."""
        reading, joints = best.reading, np.arange(len(best.reading.names))
        states, effort = reading.rows.thinned(2 * _QUICK_ROWS)
        quick = self._arms.motion(states)
        torque = effort * reading.factor
        nominal = self._arms.nominal_torque(quick, DOWN)
        least = _NOTABLE_SHARE * rms(torque).max()
        for joint in _suspects(best.arm):
            others = self._arms.closest(quick, effort, reading.factor, ignore=joint, search="quick")
            expected, own = others.rigid[:, joint], torque[:, joint]
            guesses = []
            if max(rms(expected), rms(own)) > least:
                guesses.append(_factor_between(own, expected, quick.own[:, joint]))
            # Where gravity loads this joint alone, the others say nothing of it.
            is_small = rms(nominal[:, joint]) > max(least, _LEAST_GUESS * rms(own))
            if is_small:
                guesses.append(abs(_factor_between(own, nominal[:, joint], quick.own[:, joint])))
            for guess in guesses:
                for rival in self._in_another_unit(best, joints == joint, guess):
                    gain = _gain_for(rival.arm.factor[joint] / reading.factor[joint])
                    yield gain if is_small else max(gain, _GAIN_FOR_EFFORT), rival

    def _several_joints(self, best: Explained) -> Iterator[tuple[float, Explained]]:
        """Several efforts reversed, or each in amperes of its own drive.

        One change at a time cannot find these: reversed joints may pass for a ceiling together.
        So each joint is compared with the URDF's torque, for an arm that stands on the floor.
        """
        reading, motion, arm = best
        if arm.at_stake < _GAIN_FOR_SEVERAL - _STAKE_ERROR:
            return
        torque = reading.rows.torque * reading.factor
        nominal = self._arms.nominal_torque(motion, DOWN)
        size = rms(nominal)
        factors = np.array(
            list(map(_factor_between, torque.T, nominal.T, motion.own.swapaxes(0, 1)))
        )
        is_notable = size > _NOTABLE_SHARE * size.max()
        signs = np.where(is_notable, np.sign(factors), 1.0)
        changes = [signs] if (signs < 0).sum() > 1 else []
        if abs(factors[size.argmax()]) > LEAST_UNIT_RATIO:
            changes.append(np.where(is_notable, factors, np.median(factors[is_notable])))
        for change in changes:
            rival = self._explained(reading.scaled(change), motion, arm.cost - _GAIN_FOR_SEVERAL)
            yield _GAIN_FOR_SEVERAL, rival

    def _in_another_unit(self, best: Explained, joints: Array, guess: float) -> Iterator[Explained]:
        """The reading with a factor fitted to `joints`, unless it ends near 1."""
        reading, motion, _ = best
        if _may_be_another_unit(guess):
            start = reading.factor * np.where(joints, guess, 1.0)
            effort, to_beat = reading.rows.torque, best.arm.cost
            arm = self._arms.closest(motion, effort, start, refine=joints, to_beat=to_beat)
            rival = Explained(replace(reading, factor=arm.factor), motion, arm)
            factor = abs(arm.factor / reading.factor)[joints][0]
            if is_another_unit(factor) and self._sizes_agree(best, rival, joints, factor):
                yield rival

    def _sizes_agree(self, best: Explained, rival: Explained, joints: Array, factor: float) -> bool:
        """Whether the plain sizes of the effort and of the URDF's torques call for `factor`.

        A tiny factor makes all masses tiny, which frees the fit from the URDF and can win unfairly.
        """
        logged = np.linalg.norm((best.reading.rows.torque * best.reading.factor)[:, joints])
        needed = [
            float(np.linalg.norm(self._arms.nominal_torque(best.motion, gravity)[:, joints]))
            for gravity in (rival.arm.gravity, best.arm.gravity, DOWN)
        ]
        if factor > 1:  # a wrist's URDF says little, if it lacks the tool
            return bool(logged < max(needed) or not joints.all())
        was_too_large = logged > LEAST_UNIT_RATIO * max(needed)
        return bool(was_too_large and LEAST_UNIT_RATIO * factor * logged > needed[0])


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


def _may_be_another_unit(guess: float) -> bool:
    """Whether fitting could take a rough factor to that of another unit."""
    return not 1 / _LEAST_GUESS < abs(guess) < _LEAST_GUESS


def _factor_between(effort: Array, torque: Array, own_terms: Array) -> float:
    """What takes `effort` (n,), without its friction, to `torque` (n,); 1 if nothing does."""
    design = np.column_stack([torque, own_terms[:, :FRICTION_TERMS]])
    share = np.linalg.lstsq(design, effort, rcond=None)[0][0]
    return float(1.0 / share) if abs(share) > 1e-9 else 1.0


def _tilt(arm: ClosestArm) -> float:
    """From 0 upright to 1 on the ceiling. Of two mirrored readings, the upright is likelier."""
    return 0.0 if arm.gravity is None else float(1.0 + arm.gravity[2]) / 2
