"""The recording of an arm: a CSV file that grows as messages come, and the commands in its rows."""

import math
import os
import shutil
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from learning_control.errors import InputError
from learning_control.logs.limits import check_joint_count, check_size
from learning_control.logs.log import joint_names
from learning_control.logs.readers.files import BINARY_SUFFIXES
from learning_control.logs.writing import column_name, row_line
from learning_control.storage.atomic import PathLike, replacing
from learning_control.storage.overwriting import OutputGuard

_FIELDS = ("position", "velocity", "effort")
LONGEST_PERIOD = 0.1  # s; a command that stood for longer was being held
_NEAR = 0.5  # rad from the state, within which a command is a position and not a torque


class Sample(NamedTuple):
    """One JointState.

    Attributes:
        stamp: That of its header, in s.
        received: When it came, in s.
        names: Its joints.
        fields: Position, velocity and effort; and the command, in a recording that has those. A
            field that is not as long as `names` counts as empty.
    """

    stamp: float
    received: float
    names: Sequence[str]
    fields: Sequence[Sequence[float]]


def check_target(path: PathLike, overwrite: bool) -> None:
    """Refuse a path before anything is recorded."""
    if Path(path).suffix.lower() in BINARY_SUFFIXES:
        raise InputError(f"{path}: a recording is a CSV table; end its name with .csv")
    OutputGuard(overwrite).check(path)


class Recording:
    """A CSV file that can be read whenever its writer dies.

    Each row is the stamp, three or four cells for each joint, and the time of receipt. Since that
    comes last, a row that is cut off anywhere else is too short, and the reader drops it.

    Args:
        path: The file, which appears with the first sample.
        overwrite: Whether it may replace one that is there. The rows then go to a file beside
            that one, until `replace_old` is called.
        with_commands: Whether each joint has a cell for its command.

    Attributes:
        path: Where the rows go.
        rows: The number written so far.
    """

    def __init__(
        self, path: PathLike, overwrite: bool = False, with_commands: bool = False
    ) -> None:
        check_target(path, overwrite)
        self.path = Path(path)
        self.rows = 0
        self._overwrite = overwrite
        self._old: Path | None = None  # the file that this one is to replace
        self._fields = (*_FIELDS, "command") if with_commands else _FIELDS
        self._columns: dict[str, int] = {}  # each joint's first
        self._file: BinaryIO | None = None

    @property
    def names(self) -> list[str]:
        """The joints seen so far."""
        return list(self._columns)

    def append(self, samples: Sequence[Sample]) -> None:
        """Hand these rows to the system, after which a kill cannot lose them.

        Raises:
            InputError: The disk is full, or the file is as large as can be read. Its rows are kept.
        """
        samples = [
            one if one.names else one._replace(names=joint_names(len(one.fields[0])))
            for one in samples
            if len(one.fields[0])
        ]
        if not samples:
            return
        named = dict.fromkeys(name for one in samples for name in one.names)
        new = [name for name in named if name not in self._columns]
        joints = len(self._columns) + len(new)
        try:
            check_joint_count(joints)
            check_size(self.rows + len(samples), len(self._fields) * joints + 2)
        except InputError as error:
            raise self._stopped("it has reached the largest size that can be read") from error
        if new or self._file is None:
            self._file = self._widened(new)
        self._write(self._file, "".join(map(self._line, samples)).encode())

    def sync(self) -> None:
        """Have the rows outlast a power cut too."""
        if self._file:
            try:
                os.fsync(self._file.fileno())
            except OSError as error:
                raise self._stopped(f"{error.strerror}; check the disk") from error

    def close(self) -> None:
        """Sync and close the file."""
        if self._file:
            with self._file:
                self.sync()
            self._file = None

    def replace_old(self) -> None:
        """Put the closed file in the place of the one that it was to overwrite, if there is one."""
        if self._old is None:
            return
        try:
            with suppress(FileNotFoundError):
                shutil.copymode(self._old, self.path)
            self.path = self.path.replace(self._old)
        except OSError as error:
            raise self._stopped(f"{self._old} cannot be replaced ({error.strerror})") from error
        self._old = None

    def _line(self, sample: Sample) -> str:
        blanks = [math.nan] * (len(self._fields) * len(self._columns))
        cells = [sample.stamp, *blanks, sample.received]
        for offset, values in enumerate(sample.fields):
            if len(values) == len(sample.names):
                for name, value in zip(sample.names, values, strict=True):
                    cells[self._columns[name] + offset] = float(value)
        return row_line(cells)

    def _widened(self, new: list[str]) -> BinaryIO:
        """Write the file anew, all or nothing, with columns for joints not seen before."""
        if self._file is None:
            check_target(self.path, self._overwrite)
            if self.path.exists():
                self._old = self.path.resolve()
                self.path = Path(f"{self._old}.{time.strftime('%Y%m%d_%H%M%S')}.partial")
        names = [*self._columns, *new]
        of_joints = [column_name(field, name) for name in names for field in self._fields]
        header = ["stamp", *of_joints, "received"]
        padding = b",nan" * (len(self._fields) * len(new))
        with replacing(self.path) as file:
            file.write(",".join(header).encode() + b"\n")
            if self._file:
                with self.path.open("rb") as old:
                    old.readline()  # its header
                    for line in old:
                        cells, _, received = line.rpartition(b",")
                        file.write(cells + padding + b"," + received)
        self.close()
        self._columns = {name: 1 + len(self._fields) * index for index, name in enumerate(names)}
        return self.path.open("ab", buffering=0)

    def _write(self, file: BinaryIO, lines: bytes) -> None:
        """Append `lines`. If the disk fills, only whole ones stay."""
        start = file.tell()
        written = 0
        try:
            while written < len(lines):
                written += file.write(lines[written:])
        except OSError as error:
            whole = lines.rfind(b"\n", 0, written) + 1
            file.truncate(start + whole)
            self.rows += lines.count(b"\n", 0, whole)
            raise self._stopped(f"{error.strerror}; free some space") from error
        self.rows += lines.count(b"\n")

    def _stopped(self, cause: str) -> InputError:
        return InputError(f"{self.path}: stopped after {self.rows:,} rows, which are kept: {cause}")


class Command(NamedTuple):
    """One message to the arm: when it came, in s, and its value for each joint."""

    received: float
    values: dict[str, float]


class CommandHistory:
    """Gives each state the command of its time of receipt. Both must come in order of time.

    A torque is the last one before the state, since the next is already an answer to that state.
    A position is interpolated between those two. Otherwise it would be out of date by up to a
    whole period, which a servo model would take for a shorter lag.
    """

    def __init__(self) -> None:
        self._commands: deque[Command] = deque()

    def add(self, received: float, names: Sequence[str], values: Sequence[float]) -> None:
        """Take a command with a value for each of `names`, that came at `received` s."""
        self._commands.append(Command(received, dict(zip(names, values, strict=True))))

    def reaches(self, received: float) -> bool:
        """Whether a command has come since that time."""
        return bool(self._commands) and self._commands[-1].received > received

    def added_to(self, state: Sample) -> Sample:
        """`state` with a fourth field: its joints' commands, and NaN where they had none."""
        commands = self._commands
        while len(commands) > 1 and commands[1].received <= state.received:
            commands.popleft()
        values: dict[str, float] = {}
        if commands and commands[0].received <= state.received:
            values = self._at(state)
        field = [values.get(name, math.nan) for name in state.names]
        return state._replace(fields=(*state.fields, field))

    def _at(self, state: Sample) -> dict[str, float]:
        """The command at the time of `state`, which is at or after the oldest one that is kept."""
        before = self._commands[0]
        after = self._commands[1] if len(self._commands) > 1 else before
        period = after.received - before.received
        pose = zip(state.names, state.fields[0], strict=False)
        is_position = all(abs(before.values.get(name, q) - q) < _NEAR for name, q in pose)
        if not (is_position and 0 < period <= LONGEST_PERIOD):
            return before.values
        share = (state.received - before.received) / period
        return {
            name: value + share * (after.values.get(name, value) - value)
            for name, value in before.values.items()
        }
