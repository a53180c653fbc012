"""One recording of a robot's joints."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array, numbers
from learning_control.errors import InputError, choose

QUANTITIES = ("position", "velocity", "acceleration", "effort")
SIGNALS = (*QUANTITIES, "command")


class Column(NamedTuple):
    """What one column of a file became.

    Attributes:
        name: As the file has it.
        quantity: One of a log's signals, "time" or "episode"; None if it was ignored.
        joint: The joint that it is of.
        unit: The unit that it was read in.
        reason: Why it was ignored.
    """

    name: str
    quantity: str | None
    joint: str = ""
    unit: str = ""
    reason: str = ""


def joint_names(count: int) -> tuple[str, ...]:
    """The names of joints that were given none: joint1, joint2, ..."""
    return tuple(f"joint{index + 1}" for index in range(count))


class Log:
    """The rows of one recording, in order of time and in SI units.

    All but `position` may be None, and each argument is also an attribute. A value that a message
    or a row lacked is NaN. A single joint's arrays may be given as (samples,).

    Args:
        position: (samples, joints) in rad, or in m for a prismatic joint.
        velocity: The same shape, in rad/s or m/s.
        acceleration: The same shape, in rad/s² or m/s².
        effort: The same shape, in N m or N.
        time: (samples,) in s.
        names: One for each joint. By default they are joint1, joint2, ...
        command: The positions that the joints were told to take, like `position`.

    Raises:
        InputError: The shapes or the names do not agree.
    """

    source = "the log"
    """How messages name it: the file that it was read from."""
    format = ""
    """What kind of file that is."""
    episode: int | None = None
    """Its number in a file that holds several."""
    columns: tuple[Column, ...] = ()
    """What each of the file's columns became."""
    first_number: int | None = None
    """For joints that the file only numbers, the number of its first: 0 for q0, q1, ..."""
    notes: tuple[str, ...] = ()
    """What the reader decided or left out, for the user to see."""
    doubts: tuple[str, ...] = ()
    """Signs that it is not in SI units, each with the option that settles it."""
    effort_scale: Array | None = None
    """(joints,): the N m for each unit of the file's effort, if the reader was told to apply it."""

    def __init__(
        self,
        position: ArrayLike,
        velocity: ArrayLike | None = None,
        acceleration: ArrayLike | None = None,
        effort: ArrayLike | None = None,
        time: ArrayLike | None = None,
        names: Sequence[str] | None = None,
        command: ArrayLike | None = None,
    ) -> None:
        self.position = _columns(position, "position")
        self.velocity = self._like_position(velocity, "velocity")
        self.acceleration = self._like_position(acceleration, "acceleration")
        self.effort = self._like_position(effort, "effort")
        self.command = self._like_position(command, "command")
        self.time = None if time is None else numbers(time, "time").ravel()
        samples, joints = self.position.shape
        self.names = joint_names(joints) if names is None else tuple(names)
        if self.time is not None and len(self.time) != samples:
            raise InputError(f"time has {len(self.time)} rows but position has {samples}")
        if len(set(self.names)) != joints or len(self.names) != joints:
            raise InputError(f"{joints} joints need {joints} different names, not {self.names}")

    def __len__(self) -> int:
        return len(self.position)

    def __repr__(self) -> str:
        return f"<Log: {len(self)} rows of {', '.join(self.signals)} for {self.names}>"

    def _repr_html_(self) -> str:
        """For a notebook: the range of each signal."""
        from learning_control.notebook import html_summary  # reading a log does not need it

        title = f"{self.source}: {len(self)} rows"
        if self.time is not None and len(self):
            title += f" over {np.ptp(self.time):.3g} s"
        signals = self.signals if len(self) else {}
        rows = [[name] for name in self.names]
        for values in signals.values():
            for row, column in zip(rows, values.T, strict=True):
                row.append(f"{np.fmin.reduce(column):.3g} to {np.fmax.reduce(column):.3g}")
        return html_summary([title, *self.notes], ["joint", *signals], rows)

    @property
    def quantities(self) -> dict[str, Array]:
        """Those of position, velocity, acceleration and effort that it has."""
        return {name: values for name in QUANTITIES if (values := getattr(self, name)) is not None}

    @property
    def signals(self) -> dict[str, Array]:
        """Its quantities, and its command if it has one."""
        return self.quantities | ({} if self.command is None else {"command": self.command})

    @property
    def is_named(self) -> bool:
        """False for joints that are only numbered, and so can only be matched by their order."""
        return self.names != joint_names(len(self.names))

    @staticmethod
    def joined(logs: Sequence["Log"]) -> "Log":
        """Put logs with the same joints and quantities one after the other.

        Times stay as they are. Commands are kept only if every log has them.
        """
        first = logs[0]
        if len(logs) == 1:
            return first
        fields = list(first.quantities)
        if first.time is not None:
            fields.append("time")
        if all(log.command is not None for log in logs):
            fields.append("command")
        arrays = {name: np.concatenate([getattr(log, name) for log in logs]) for name in fields}
        return first.replace(**{"command": None, **arrays})

    def replace(self, **changes: Any) -> "Log":
        """A log with some fields changed, as in `log.replace(effort=None)`; arrays are shared."""
        fields: dict[str, Any] = {**self.signals, "time": self.time, "names": self.names}
        log = Log(**fields | changes)
        for name in ("source", "format", "episode", "columns", "notes", "doubts", "effort_scale"):
            setattr(log, name, getattr(self, name))
        if log.names == self.names:
            log.first_number = self.first_number
        return log

    def rows(self, which: slice | Array) -> "Log":
        """A log of the rows that a slice, a mask or an array of indices picks."""
        picked = {name: values[which] for name, values in self.signals.items()}
        return self.replace(time=None if self.time is None else self.time[which], **picked)

    def joints(self, names: Sequence[str]) -> "Log":
        """A log of these joints, in this order. An unknown name raises an InputError."""
        if tuple(names) == self.names:
            return self
        order = [self.names.index(choose(name, self.names, "joint")) for name in names]
        picked = {name: values[:, order] for name, values in self.signals.items()}
        log = self.replace(names=names, **picked)
        if self.effort_scale is not None:
            log.effort_scale = self.effort_scale[order]
        return log

    def _like_position(self, values: ArrayLike | None, what: str) -> Array | None:
        if values is None:
            return None
        array = _columns(values, what)
        if array.shape != self.position.shape:
            raise InputError(f"{what} is {array.shape} but position is {self.position.shape}")
        return array


def _columns(values: ArrayLike, what: str) -> Array:
    array = numbers(values, what)
    if array.ndim not in (1, 2):
        raise InputError(f"{what} must be (samples, joints), not {array.shape}")
    return array[:, None] if array.ndim == 1 else array
