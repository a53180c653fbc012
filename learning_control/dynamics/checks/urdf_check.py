"""The comparison of a log with a URDF: the sign, unit, range and order of each joint.

`plausibility` scores how well an arm like the URDF explains a log. `interpretations` lists what
else the log could mean, and `diagnosis` searches that list for a far better score. This module
turns the result into a refusal with its evidence, or into a note.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics import Rows
from learning_control.dynamics.checks.diagnosis import Diagnosis, Explained
from learning_control.dynamics.checks.effort import LEAST_ROWS, refuse, refuse_dead
from learning_control.dynamics.checks.interpretations import Interpretation
from learning_control.dynamics.scores import rms
from learning_control.logs.log import Log
from learning_control.logs.preparing import Prepared
from learning_control.logs.wording import listing
from learning_control.plants.urdf import UrdfRobot
from learning_control.regression import spread_rows

CHECKED_ROWS = 120  # of each log, to compare interpretations on; each costs time in every fit
_CHECKED_EFFORTS = 1000  # rows times joints, so that a hand of 24 joints does not take long
_LEAST_SECONDS = 1.0  # in less, friction, inertia and gravity all look alike
_MOST_SEARCHED_LOGS = 3  # of many episodes, those explained worst; a fault puts a log among them

_BEARS_WEIGHT = 0.05  # of the strongest joint's torque; a gripper's fingers bear less

# Effort is refused beyond both, since either the limits or the masses may be made up.
_BEYOND_LIMIT = 3.0  # times the joint's <limit>
_BEYOND_MASSES = 50.0  # times the largest torque that the masses need
_NOTED_OVERSHOOT = 0.05  # rad or m beyond a limit; less is the give of a joint stop
_REFUSED_OVERSHOOT = 0.25  # of the joint's range; less may be a limit that was set with caution
_RANGE_ROWS = 2000  # of a long log, which are enough for the percentiles of a joint's range
_UNEXPLAINED = 0.5  # of a joint's effort; real arms leave about half as much


def check_against_urdf(
    robot: UrdfRobot,
    logs: Sequence[Log],
    prepared: Sequence[Prepared],
    includes_gravity: bool | None = None,
) -> list[str]:
    """Refuse a log that contradicts a URDF.

    Args:
        robot: The URDF, with the logs' joints in the logs' order.
        logs: In SI units.
        prepared: What `prepare` made of each.
        includes_gravity: What the user said of their effort, if anything.

    Returns:
        A sentence for each thing that is unusual but no contradiction, such as a joint that is just
        past its limit.

    Raises:
        InputError: With the joint, the evidence and the remedy.
    """
    checks = [
        UrdfCheck(robot, log, one, includes_gravity)
        for log, one in zip(logs, prepared, strict=True)
    ]
    for check in sorted(checks, key=lambda check: -check.suspicion)[:_MOST_SEARCHED_LOGS]:
        check.check_readings()
    return [
        f"{log.source}: {note}"
        for log, check in zip(logs, checks, strict=True)
        for note in (*check.check_range(), *check.remarks())
    ]


class UrdfCheck:
    """Compares the sign, scale, range and order of each joint of one log with a URDF.

    Args:
        robot: The URDF, with the log's joints in the log's order.
        log: In SI units.
        prepared: What `prepare` made of it.
        includes_gravity: What the user said of its effort, if anything.
    """

    def __init__(
        self, robot: UrdfRobot, log: Log, prepared: Prepared, includes_gravity: bool | None = None
    ) -> None:
        self._robot = robot
        self._log = log
        self._stretches = prepared.stretches
        seconds = _duration(prepared)
        rows = Rows.of([prepared], min(CHECKED_ROWS, _CHECKED_EFFORTS // len(robot.names)))
        self._is_long_enough = len(rows.states) >= LEAST_ROWS and seconds >= _LEAST_SECONDS
        self._diagnosis = Diagnosis(robot, includes_gravity, seconds)
        self._first = self._diagnosis.as_logged(rows)

    @property
    def cost(self) -> float:
        """How implausible the log is, in nats. Compare it with the cost under another URDF."""
        return self._first.arm.cost

    @property
    def suspicion(self) -> float:
        """How much of the log stays unexplained, in nats; 0 if it is too short to tell."""
        return self._first.arm.possible_gain if self._is_long_enough else 0.0

    def check_readings(self) -> None:
        """Refuse the log if another sign, unit, order or axis explains it far better."""
        if not self._is_long_enough:
            return
        self._check_still_joints()
        if better := self._diagnosis.better_than(self._first):
            cause, remedy = better.interpretation.explanation(self._log)
            refuse(self._log, f"{cause}: {self._evidence(better)}", remedy)
        self._check_size()

    def remarks(self) -> Iterator[str]:
        """What is unusual about the log, but no contradiction."""
        if not self._is_long_enough:
            yield "it is too short for its effort to be checked against the URDF"
            return
        if not self._diagnosis.has_masses:
            yield "the URDF has no masses, so the unit of effort was not checked"
        effort = rms(self._first.interpretation.rows.torque)
        effort = np.maximum(effort, _BEARS_WEIGHT * effort.max())
        is_unexplained = self._first.arm.misfit > _UNEXPLAINED * effort
        if is_unexplained.any():
            unexplained = listing(np.array(self._robot.names)[is_unexplained].tolist())
            yield f"no arm like the URDF explains the effort of {unexplained}; check for contact"

    def _check_still_joints(self) -> None:
        """A joint that stands still may report nothing, unless it holds a weight."""
        log = self._log
        needed = rms(self._diagnosis.nominal_torque(self._first))
        is_silent = ~self._first.interpretation.rows.torque.any(axis=0)
        is_dead = is_silent & (needed > _BEARS_WEIGHT * needed.max())
        if is_dead.any():
            evidence = f"it is 0 where the URDF needs {needed[is_dead][0]:.3g} N m RMS"
            refuse_dead(log, np.array(log.names)[is_dead].tolist(), evidence)

    def _check_size(self) -> None:
        """Counts around an offset fit no factor, but are far beyond both limits and masses."""
        logged = rms(self._first.interpretation.rows.torque)
        needed = rms(self._diagnosis.nominal_torque(self._first)).max()
        limit = self._robot.hard_limits.effort
        joint = int(np.argmax(logged / limit))
        is_beyond = logged[joint] > max(_BEYOND_LIMIT * limit[joint], _BEYOND_MASSES * needed)
        if is_beyond and self._diagnosis.has_masses:
            refuse(
                self._log,
                f"the effort of {self._log.names[joint]} is {logged[joint]:.4g} RMS, where the "
                f"URDF allows {limit[joint]:.3g} and needs at most {needed:.3g} N m",
                "take off any offset, and give N m per unit with --effort-scale",
            )

    def check_range(self) -> Iterator[str]:
        """Refuse motion far beyond the URDF's limits, and tell of motion a little beyond."""
        log = self._log
        lower, upper = self._robot.hard_limits.lower, self._robot.hard_limits.upper
        for joint in np.flatnonzero(np.isfinite(lower) & np.isfinite(upper)):
            name = log.names[joint]
            least, most = lower[joint], upper[joint]
            slides = self._robot.prismatic[joint]
            stretches = [stretch.position[:, joint] for stretch in self._stretches]
            if not slides:
                stretches = [_nearest_turn(angle, (least + most) / 2) for angle in stretches]
            position = np.concatenate(stretches)
            low, high = np.quantile(position[spread_rows(len(position), _RANGE_ROWS)], [0.01, 0.99])
            overshoot = max(least - low, high - most)
            finding = (
                f"{name} moves from {low:.3g} to {high:.3g}, but the URDF's limits are "
                f"{least:.3g} to {most:.3g} {'m' if slides else 'rad'}"
            )
            if overshoot > max(_REFUSED_OVERSHOOT * (most - least), _NOTED_OVERSHOOT):
                unit = "convert it to metres" if slides else "give --degrees if it is in degrees"
                refuse(log, finding, f"{unit}, --names if it is another joint, or mend the <limit>")
            if overshoot > _NOTED_OVERSHOOT:
                yield finding

    def _evidence(self, better: Explained) -> str:
        """The plainest numbers that set the two interpretations apart."""
        first = self._first
        meaning = better.interpretation
        logged = meaning.rows.torque
        needed = self._diagnosis.nominal_torque(better)
        has_unit = np.abs(meaning.factor) != 1.0
        if has_unit.any():
            joint = int(np.argmax(np.where(has_unit, rms(needed), 0.0)))
            return (
                f"{meaning.names[joint]} has {rms(logged)[joint]:.3g} RMS where the URDF needs "
                f"{rms(needed)[joint]:.3g} N m"
            )
        if (meaning.factor < 0).any():
            joint = int(np.argmax(np.where(meaning.factor < 0, rms(logged), 0.0)))
            return _against_the_motion(meaning, joint, needed[:, joint], better.arm.friction[joint])
        if meaning.in_degrees:
            position, _, _ = np.hsplit(first.interpretation.rows.states, 3)
            reach = np.abs(position).max(axis=0)
            return (
                f"{meaning.names[reach.argmax()]} reaches {reach.max():.3g}, and the URDF explains "
                "the effort far better so"
            )
        before, after = first.arm.misfit[meaning.columns], better.arm.misfit
        joint = int(np.argmax(before / np.hypot(after, better.arm.floor)))
        return (
            f"the closest arm to the URDF misses the effort of {meaning.names[joint]} by "
            f"{before[joint]:.2g} N m as logged, and by {after[joint]:.2g} N m so"
        )


def _duration(prepared: Prepared) -> float:
    """Seconds of unbroken motion; infinite for samples without a clock, which stand apart."""
    times = [stretch.time for stretch in prepared.stretches if stretch.time is not None]
    return float(sum(map(np.ptp, times))) or np.inf


def _against_the_motion(meaning: Interpretation, joint: int, needed: Array, friction: float) -> str:
    """The evidence that a joint's effort is reversed, where it `needed` (n,) N m."""
    name = meaning.names[joint]
    logged = meaning.rows.torque[:, joint]
    row = np.argmax(np.abs(needed))
    if logged[row] * needed[row] >= 0:
        return f"as logged, friction would drive {name} with {abs(friction):.2g} N m"
    return (
        f"{name} has {logged[row]:+.3g} where the URDF needs {needed[row]:+.3g} N m, and no way "
        "to mount the arm explains that, given its inertia and friction"
    )


def _nearest_turn(angle: Array, middle: float) -> Array:
    """`angle` moved by whole turns toward `middle`: some drivers count from 0 to 2π."""
    return angle - 2 * np.pi * np.round((np.median(angle) - middle) / (2 * np.pi))
