"""The ways in which a log can mean something else than a URDF or a model takes it to mean.

Each is a change to the log's rows that undoes one such fault. `diagnosis` and `conventions` try
them, and refuse a log only if one explains it far better than the rows as they are. Here J is the
number of joints.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics import Rows
from learning_control.logs.log import Log
from learning_control.logs.wording import listing
from learning_control.plants.urdf import UrdfRobot

# A factor of effort between the inverse of this and this may be a payload or a rough URDF.
LEAST_UNIT_RATIO = 3.0
MOST_SUSPECTS = 7  # joints to try changes on; the pairs of more would take seconds
_QUARTER_TURNS = (90, -90, 180)  # degrees by which the zeros of two conventions commonly differ


@dataclass(frozen=True)
class Interpretation:
    """A log's rows under one interpretation. Column j always stands for joint j of `names`.

    Attributes:
        names: The joints of the URDF or the model.
        rows: The states, and the effort in the log's unit.
        factor: (J,), the N m for each unit of that effort.
        columns: (J,), which of the log's joints each column came from.
        in_degrees: Whether the log's angles were taken as degrees.
        findings: The other changes that were made, each as a cause and its remedy.
    """

    names: tuple[str, ...]
    rows: Rows
    factor: Array
    columns: Array
    in_degrees: bool = False
    findings: tuple[tuple[str, str], ...] = ()

    @classmethod
    def as_logged(cls, names: Sequence[str], rows: Rows) -> "Interpretation":
        """The interpretation that changes nothing."""
        return cls(tuple(names), rows, np.ones(len(names)), np.arange(len(names)))

    def scaled(self, factor: Array | float) -> "Interpretation":
        """With each joint's effort multiplied by `factor`."""
        return replace(self, factor=self.factor * factor)

    def from_degrees(self, prismatic: Array) -> "Interpretation":
        """With the motion of all joints but the `prismatic` ones converted from degrees."""
        radians = np.diag(np.where(prismatic, 1.0, np.pi / 180))
        return replace(self, rows=self._mapped(radians), in_degrees=True)

    def reorderings(self, suspects: Sequence[int]) -> Iterator["Interpretation"]:
        """Any two `suspects` swapped; and the orders that drivers and exporters are fond of."""
        same = np.arange(len(self.names))
        by_name = np.argsort(self.names)  # as ros2_control's broadcaster may sort them
        orders = [_swapped(same, *pair) for pair in combinations(suspects, 2)]
        orders += [np.argsort(by_name), same[::-1]]
        orders += [np.roll(same, 1), np.roll(same, -1)]  # as when a gripper comes first or last
        for order in np.unique(orders, axis=0):
            if (order != same).any():
                picks = np.eye(len(same))[order]
                rows = self._mapped(picks, picks)
                yield replace(
                    self, rows=rows, factor=self.factor[order], columns=self.columns[order]
                )

    def swapped_efforts(self, suspects: Sequence[int]) -> Iterator["Interpretation"]:
        """The efforts of any two `suspects` swapped, but not their motion."""
        same = np.eye(len(self.names))
        for first, second in combinations(suspects, 2):
            yield self._with(
                self._mapped(same, _swapped(same, first, second)),
                f"the efforts of {self.names[first]} and {self.names[second]} seem swapped",
                "give each its own column with --columns",
            )

    def reversed_axes(self, suspects: Sequence[int]) -> Iterator["Interpretation"]:
        """One of `suspects` counted the other way, in both its motion and its effort."""
        for joint in suspects:
            name = self.names[joint]
            mirror = np.eye(len(self.names))
            mirror[joint, joint] = -1.0
            yield self._with(
                self._mapped(mirror, mirror),
                f"{name} seems to move the other way than in the URDF",
                f"reverse the <axis> of {name} in the URDF, or leave out --urdf",
            )

    def other_zeros(self, suspects: Sequence[int], robot: UrdfRobot) -> Iterator["Interpretation"]:
        """One of `suspects` counted from another angle, or from the link before its parent."""
        for joint in suspects:
            name = self.names[joint]
            parent = robot.parents[joint]
            if parent is None or robot.prismatic[joint]:  # a first joint's zero only turns the base
                continue
            for degrees in _QUARTER_TURNS:
                states = self.rows.states.copy()
                states[:, joint] += np.radians(degrees)
                yield self._with(
                    Rows(states, self.rows.torque),
                    f"the zero of {name} seems to lie at about {degrees}° of the URDF's",
                    f"turn the <origin> of {name} in the URDF, or leave out --urdf",
                )
            yield from self._uncoupled(joint, parent)

    def explanation(self, log: Log) -> tuple[str, str]:
        """How this differs from `log` as it was read, and the options that would settle it."""
        findings = [*self._order_finding(), *self.findings, *self._factor_finding(log)]
        if self.in_degrees:
            findings.insert(0, ("its angles seem to be in degrees", "give --degrees"))
        causes, remedies = zip(*findings, strict=True)
        return ", and ".join(causes), ", and ".join(remedies)

    def _uncoupled(self, joint: int, parent: int) -> Iterator["Interpretation"]:
        """A parallelogram or a belt makes a motor's angle the sum or difference of two joints'."""
        name, other = self.names[joint], self.names[parent]
        for sign, word, remedy in ((-1.0, "plus", "subtract"), (1.0, "minus", "add")):
            motion = np.eye(len(self.names))
            motion[joint, parent] = sign
            # The effort may be the joints', or the motors', which does the same work.
            for effort in (None, np.linalg.inv(motion).T):
                also = "" if effort is None else ", with the motors' efforts"
                yield self._with(
                    self._mapped(motion, effort),
                    f"the position of {name} seems to be its own {word} that of {other}{also}",
                    f"log the joints as the --urdf defines them ({remedy} {other})",
                )

    def _mapped(self, motion: Array, effort: Array | None = None) -> Rows:
        """The rows with a (J, J) matrix applied to q, qd and qdd, and another to the effort."""
        states, torque = self.rows
        states = (states.reshape(len(states), 3, -1) @ motion.T).reshape(states.shape)
        return Rows(states, torque if effort is None else torque @ effort.T)

    def _with(self, rows: Rows, cause: str, remedy: str) -> "Interpretation":
        return replace(self, rows=rows, findings=(*self.findings, (cause, remedy)))

    def _order_finding(self) -> Iterator[tuple[str, str]]:
        """The cause and the remedy of its order of joints, unless that is the log's."""
        names = np.array(self.names)
        moved = names[self.columns != np.arange(len(names))].tolist()
        if moved:
            true_names = ",".join(names[np.argsort(self.columns)])
            yield f"{listing(moved)} seem to be in another order", f"give --names {true_names}"

    def _factor_finding(self, log: Log) -> Iterator[tuple[str, str]]:
        """The cause and the remedy of its factors, unless they are all 1."""
        names = np.array(self.names)
        is_reversed = self.factor < 0
        has_unit = np.abs(self.factor) != 1.0
        causes = []
        if is_reversed.any():
            causes.append(f"the effort of {listing(names[is_reversed].tolist())} seems reversed")
        if has_unit.any():
            size = _in_words(np.abs(self.factor[has_unit]))
            causes.append(f"the effort of {listing(names[has_unit].tolist())} seems {size} for N m")
        if not causes:
            return
        in_log_order = np.argsort(self.columns)
        given = 1.0 if log.effort_scale is None else log.effort_scale
        factors = [f"{one:.4g}" for one in self.factor[in_log_order] * given]
        option = f"--effort-scale {factors[0]}"
        if len(set(factors)) > 1:
            option = f"--effort-scale {','.join(factors)} for {listing(names[in_log_order])}"
        if has_unit.any():
            option = f"the drives' own N m per unit, roughly {option}"
        yield ", and ".join(causes), f"give {option}"


def is_another_unit(factor: float) -> bool:
    """Whether effort that needs `factor` is too far from N m for a load to be the cause."""
    return not 1 / LEAST_UNIT_RATIO < abs(factor) < LEAST_UNIT_RATIO


def _in_words(factors: Array) -> str:
    """As in "9.5 to 183 times too small", for effort that needs these `factors`."""
    is_small = np.median(factors) > 1
    ratios = factors if is_small else 1 / factors
    sizes = dict.fromkeys(f"{ratio:.3g}" for ratio in (ratios.min(), ratios.max()))
    return f"{' to '.join(sizes)} times too {'small' if is_small else 'large'}"


def _swapped(items: Array, first: int, second: int) -> Array:
    swapped = items.copy()
    swapped[[first, second]] = items[[second, first]]
    return swapped
