"""What every reader hands on: a file's columns, in its own units, each with its meaning."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs.wording import listing

# Where a joint has several columns of one quantity, the earlier role is read.
MEASURED_ROLES = ("measured", "plain", "raw", "filtered")
DESIRED_ROLES = ("commanded", "desired")
ROLES = (*MEASURED_ROLES, *DESIRED_ROLES, "unrelated")
POSE_COLUMNS = ("x", "y", "z", "qx", "qy", "qz", "qw")


class Clock(NamedTuple):
    """The time of each row, and its unit, such as s or ms, if the file names one."""

    readings: Array
    unit: str | None


class MatrixColumn(NamedTuple):
    """Where a signal's values lie in one of the file's matrices."""

    matrix: Array
    column: int


@dataclass(eq=False)
class Signal:
    """One column of a table, one row or column of a matrix, or one joint's field in messages.

    A signal starts undecided. It is then either assigned a meaning or ignored for a reason.

    Attributes:
        name: As the file has it.
        values: (rows,) in the file's unit; or (rows, joints) for a matrix that is not yet split.
        quantity: One of a log's signals, "time" or "episode". None if undecided or ignored.
        joint: The joint that it is of. For a clock, it is the rest of the clock's name.
        unit: As the file has it; empty if it names none.
        role: One of `ROLES`.
        rank: Among columns of the same role, the lowest is read.
        reason: Why it is ignored.
        is_exact: Whether the format spells out `joint`, which is then compared letter by letter.
        is_mapped: Whether the user said what it is.
        is_bare: Whether its name has no word for a quantity, so it is only taken for a position.
        clock: The times of its rows.
        origin: The matrix that it was split from.
        unread: Its cells that hold text where a number should be.
    """

    name: str
    values: Array
    quantity: str | None = None
    joint: str = ""
    unit: str = ""
    role: str = "plain"
    rank: int = 0
    reason: str = ""
    is_exact: bool = False
    is_mapped: bool = False
    is_bare: bool = False
    clock: Clock | None = None
    origin: MatrixColumn | None = None
    unread: list[str] = field(default_factory=list)

    @property
    def is_undecided(self) -> bool:
        """Whether it has neither a meaning nor a reason to be ignored."""
        return self.quantity is None and not self.reason

    def assign(
        self, quantity: str, joint: str = "", unit: str = "", role: str = "plain", rank: int = 0
    ) -> None:
        """Say what it is."""
        self.quantity = quantity
        self.joint = joint
        self.unit = unit
        self.role = role
        self.rank = rank
        self.reason = ""

    def ignore(self, reason: str) -> None:
        """Leave it out of the log. `inspect` shows the `reason`."""
        self.quantity = None
        self.reason = reason


@dataclass
class Source:
    """The signals of one file, or of one episode in it."""

    format: str
    """What kind of file it is, for the user to see."""
    signals: list[Signal]
    is_si: bool = False
    """True for formats that prescribe SI units, whose large angles are no sign of degrees."""
    is_nameless: bool = False
    """True for a bare matrix or a table without a header."""
    episode: int | None = None
    labels: list[str] = field(default_factory=list)
    """The joints' names, where the file has them beside its matrices."""
    step: float | None = None
    """The time from row to row, where the file has that in place of a clock."""
    unused: list[str] = field(default_factory=list)
    """The names of what else the file holds, such as images."""
    notes: list[str] = field(default_factory=list)

    def of(self, quantity: str) -> list[Signal]:
        """The signals that have been assigned this quantity."""
        return [signal for signal in self.signals if signal.quantity == quantity]

    @property
    def undecided(self) -> list[Signal]:
        """The signals that have neither a meaning nor a reason to be ignored."""
        return [signal for signal in self.signals if signal.is_undecided]


def choose_topic(topics: Collection[str], wanted: str | None, notes: list[str]) -> str:
    """Choose one of a file's topics, variables or sheets.

    Args:
        topics: Their names.
        wanted: That of --topic. Without it, there must be only one, or one called joint_states.
        notes: Where to say that others were passed over.

    Raises:
        InputError: None fits, or several do.
    """
    if wanted is not None:
        fitting = [topic for topic in topics if topic.strip("/") == wanted.strip("/")]
    else:
        fitting = [topic for topic in topics if topic.endswith("joint_states")] or list(topics)
    if len(fitting) != 1:
        cause = "has several sets of joints" if wanted is None else f"has no joints in {wanted}"
        raise InputError(f"{cause}; give --topic with one of: {listing(topics, 20)}")
    if wanted is None and len(topics) > 1:
        others = [topic for topic in topics if topic != fitting[0]]
        notes.append(f"read {fitting[0]}; --topic would read {listing(others)}")
    return fitting[0]
