"""The search for a reading of a log that a URDF explains far better than the log as it is."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.checks.misreadings import (
    LEAST_UNIT_RATIO,
    MOST_SUSPECTS,
    Reading,
    is_another_unit,
)
from learning_control.dynamics.checks.plausibility import (
    DOWN,
    FRICTION_TERMS,
    ClosestArm,
    Motion,
    PlausibleArms,
    rms,
)
from learning_control.dynamics.rows import Rows
from learning_control.plants.urdf import UrdfRobot

# The gains, in nats, by which a reading must beat the one before it. They were set above the gains
# that such readings have on clean logs, simulated and real.
_GAIN_FOR_EFFORT = 6.0  # all efforts reversed, or all angles in degrees
_GAIN_FOR_ONE_SIGN = 9.0
_GAIN_FOR_UNIT = 3.0  # effort that is far too small, which little but the URDF's masses can show
_GAIN_AGAINST_LINK, _LINK_RATIO = 4.5, 6.5  # up to this factor, one link may be that far off
_GAIN_AGAINST_PAYLOAD, _PAYLOAD_RATIO = 20.0, 50.0  # up to this factor, a load may be the cause
_GAIN_FOR_ORDER = 8.0
_GAIN_FOR_AXES = 14.0
_PER_RIVAL = 2.0  # times the logarithm of the number of readings tried, as one may win by chance

_NOTABLE_SHARE = 0.03  # of the strongest joint's effort; with less, a joint's unit cannot show
_LEAST_GUESS = 2.0  # a rough factor nearer to 1 is not worth refining
_MOST_CHANGES = 6  # by then the log is refused in any case

# To save time, other geometries are tried only if the closest arm leaves this many nats to gain,
# and the many rare ones only if one joint or the masses leave much.
_LEAST_AT_STAKE, _NOTABLE_EXCESS = 6.0, 13.0
_MANY_JOINTS = 8  # with more, single joints are tried only if one of them is explained badly
_QUICK_ROWS, _FINALISTS = 40, 3  # all readings get a quick fit, and only the best a whole one
_QUICK_ERROR = 5.0  # nats by which a quick fit may misjudge a reading


class Explained(NamedTuple):
    """A reading, its regressors, and the closest plausible arm to it."""

    reading: Reading
    motion: Motion
    arm: ClosestArm


class Diagnosis:
    """Explains one log by a URDF. The arguments are those of `PlausibleArms`."""

    def __init__(self, robot: UrdfRobot, includes_gravity: bool | None, seconds: float) -> None:
        self._robot = robot
        self._arms = PlausibleArms(robot, includes_gravity, seconds)
        self.has_masses = self._arms.has_masses

    def as_logged(self, rows: Rows) -> Explained:
        """The closest plausible arm to `rows` as they are."""
        return self._explained(Reading.as_logged(self._robot.names, rows))

    def better_than(self, first: Explained) -> Explained | None:
        """A far better reading, found one change at a time; None if there is none."""
        best = first
        for _ in range(_MOST_CHANGES):
            rivals = [(one.arm.cost + gain, one) for gain, one in self._rivals(best)]
            cost, winner = min(rivals, key=lambda rival: rival[0])
            if cost >= best.arm.cost or cost >= self._least_cost(best):
                break
            best = winner
        return None if best is first else best

    def nominal_torque(self, explained: Explained) -> Array:
        """(n, J): the URDF's own torques in N m, mounted as the closest arm is."""
        return self._arms.nominal_torque(explained.motion, explained.arm.gravity)

    def _explained(self, reading: Reading, motion: Motion | None = None) -> Explained:
        motion = motion or self._arms.motion(reading.rows.states)
        return Explained(
            reading, motion, self._arms.closest(motion, reading.rows.torque, reading.factor)
        )

    def _least_cost(self, explained: Explained) -> float:
        """Its cost from many starts, so that no log is refused for a poor local minimum."""
        reading, motion, _ = explained
        return self._arms.closest(
            motion, reading.rows.torque, reading.factor, search="thorough"
        ).cost

    def _rivals(self, best: Explained) -> Iterator[tuple[float, Explained]]:
        """Readings that are one change away from `best`, each with the gain that it needs."""
        joints = len(best.reading.names)
        yield from self._whole_arm(best)
        if joints > _MANY_JOINTS and best.arm.excess.max() < _LEAST_AT_STAKE:
            return
        if joints > 1:
            quick = self._arms.motion(best.reading.rows.thinned(_QUICK_ROWS).states)
            yield from self._single_signs(best, quick)
            if self.has_masses:
                yield from self._single_units(best, quick)
        yield from self._other_geometries(best)

    def _whole_arm(self, best: Explained) -> Iterator[tuple[float, Explained]]:
        """All efforts reversed or in another unit, or all angles in degrees."""
        reading, motion, _ = best
        yield _GAIN_FOR_EFFORT, self._explained(reading.scaled(-1.0), motion)
        if not reading.in_degrees and np.abs(np.hsplit(reading.rows.states, 3)[0]).max() > np.pi:
            yield _GAIN_FOR_EFFORT, self._explained(reading.from_degrees(self._robot.prismatic))
        if self.has_masses:
            everywhere = np.ones(len(reading.names), dtype=bool)
            for guess in self._arms.common_factors(motion, reading.rows.torque * reading.factor):
                for rival in self._in_another_unit(best, everywhere, guess):
                    yield _gain_for(rival.arm.factor[0] / reading.factor[0]), rival

    def _single_signs(self, best: Explained, quick: Motion) -> Iterator[tuple[float, Explained]]:
        """One joint's effort reversed."""
        reading, joints = best.reading, np.arange(len(best.reading.names))
        readings = [
            reading.scaled(np.where(joints == one, -1.0, 1.0)) for one in _suspects(best.arm)
        ]
        costs = [self._quick_cost(one, quick) for one in readings]
        for index in _finalists(costs, self._quick_cost(reading, quick)):
            yield _GAIN_FOR_ONE_SIGN, self._explained(readings[index], best.motion)

    def _single_units(self, best: Explained, quick: Motion) -> Iterator[tuple[float, Explained]]:
        """One joint's effort in another unit, guessed from what the other joints say of it."""
        reading, joints = best.reading, np.arange(len(best.reading.names))
        effort = reading.rows.thinned(_QUICK_ROWS).torque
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

    def _in_another_unit(self, best: Explained, joints: Array, guess: float) -> Iterator[Explained]:
        """The reading with a factor fitted to `joints`, unless it ends near 1."""
        reading, motion, _ = best
        if _may_be_another_unit(guess):
            start = reading.factor * np.where(joints, guess, 1.0)
            arm = self._arms.closest(motion, reading.rows.torque, start, refine=joints)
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

    def _other_geometries(self, best: Explained) -> Iterator[tuple[float, Explained]]:
        """Joints in another order, or with other axes."""
        reading, suspects = best.reading, _suspects(best.arm)
        if best.arm.at_stake < _LEAST_AT_STAKE:
            return
        orders = list(reading.reorderings(suspects))
        axes = list(reading.reversed_axes(suspects))
        if max(best.arm.excess.max(), best.arm.penalty / 2) > _NOTABLE_EXCESS:
            axes += reading.swapped_efforts(suspects)
            axes += reading.other_zeros(suspects, self._robot)
        to_beat = self._quick_cost(reading)
        for gain, readings in ((_GAIN_FOR_ORDER, orders), (_GAIN_FOR_AXES, axes)):
            costs = list(map(self._quick_cost, readings))
            for index in _finalists(costs, to_beat):
                yield gain + _PER_RIVAL * np.log(len(readings)), self._explained(readings[index])

    def _quick_cost(self, reading: Reading, motion: Motion | None = None) -> float:
        """A rough cost from a few rows, to pick the readings that are worth a whole fit."""
        states, effort = reading.rows.thinned(_QUICK_ROWS)
        motion = motion or self._arms.motion(states)
        return self._arms.closest(motion, effort, reading.factor, search="quick").cost


def _gain_for(factor: float) -> float:
    """The gain that it takes to multiply effort by `factor`."""
    if 1 / _PAYLOAD_RATIO < abs(factor) < 1:
        return _GAIN_AGAINST_PAYLOAD
    if factor < 0:
        return _GAIN_FOR_ONE_SIGN
    return _GAIN_AGAINST_LINK if 1 < factor < _LINK_RATIO else _GAIN_FOR_UNIT


def _finalists(quick_costs: Sequence[float], to_beat: float) -> list[int]:
    """The indices of the few best readings, without those that are clearly worse than `to_beat`."""
    best = np.argsort(quick_costs)[:_FINALISTS]
    return [int(index) for index in best if quick_costs[index] < to_beat + _QUICK_ERROR]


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
