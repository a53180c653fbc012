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
    readings: Array
    unit: str | None
    """Such as s or ms, if the file names it."""


@dataclass(eq=False)
class Signal:
    """One column of a table, one row or column of a matrix, or one joint's field in messages."""

    name: str
    """As the file has it."""
    values: Array
    quantity: str | None = None
    """One of a log's, or "time" or "episode". None while it is undecided, and once ignored."""
    joint: str = ""
    unit: str = ""
    """As the file has it; empty if it names none."""
    role: str = "plain"
    rank: int = 0
    """Among columns of the same role, the lowest is read."""
    reason: str = ""
    """Why it is ignored."""
    is_exact: bool = False
    """Whether the format spells out `joint`, which is then kept and compared letter by letter."""
    is_mapped: bool = False
    """Whether the user said what it is."""
    is_bare: bool = False
    """Whether its name has no word for a quantity, so that it is only taken to be a position."""
    clock: Clock | None = None
    origin: tuple[Array, int] | None = None
    """The matrix that it is a column of, and which."""
    unread: list[str] = field(default_factory=list)
    """Its cells that hold text where a number should be."""

    @property
    def is_undecided(self) -> bool:
        return self.quantity is None and not self.reason

    def mean(
        self, quantity: str, joint: str = "", unit: str = "", role: str = "plain", rank: int = 0
    ) -> None:
        """Say what it is."""
        self.quantity, self.joint, self.unit = quantity, joint, unit
        self.role, self.rank, self.reason = role, rank, ""

    def ignore(self, reason: str) -> None:
        self.quantity, self.reason = None, reason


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
        return [signal for signal in self.signals if signal.quantity == quantity]

    @property
    def undecided(self) -> list[Signal]:
        return [signal for signal in self.signals if signal.is_undecided]


def choose_topic(topics: Collection[str], wanted: str | None, notes: list[str]) -> str:
    """`wanted`, else the only topic, else the only one that is called joint_states."""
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
