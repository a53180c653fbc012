"""The rule for which files a command may replace.

A model, a primitive or a report may give way to another of its own kind, since making it again is
what the user asked for. Any other file needs --overwrite, and an input is never replaced.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from learning_control.errors import InputError
from learning_control.storage.atomic import PathLike, check_writable
from learning_control.storage.formats import stored_kind

_REPORT_SUFFIXES = (".html", ".png", ".gif")


@dataclass(frozen=True)
class OutputGuard:
    """Keeps one run of a command from destroying its inputs, or any file of the user's.

    Attributes:
        overwrite: Whether the user gave --overwrite.
        inputs: The files and folders that the command reads. None stands for one not given.
        inputs_are: How a refusal describes one of them.
    """

    overwrite: bool = False
    inputs: Sequence[PathLike | None] = ()
    inputs_are: str = "also an input"

    def check(self, path: PathLike, is_own_kind: Callable[[Path], bool] | None = None) -> None:
        """Refuse an output if writing it would lose something.

        Args:
            path: The file that is about to be written.
            is_own_kind: Tells whether an existing file is of the same kind, and so may be replaced.

        Raises:
            InputError: It is an input, cannot be written, or exists and needs --overwrite.
        """
        target = Path(path)
        if target.is_file() and any(_is_part_of(target, given) for given in self.inputs if given):
            raise InputError(f"{path}: is {self.inputs_are}; write to another file")
        check_writable(path)
        if not target.exists() or self.overwrite:
            return
        if is_own_kind is None or not is_own_kind(target):
            raise InputError(f"{path}: exists already; choose another name, or give --overwrite")


def _is_part_of(target: Path, given: PathLike) -> bool:
    """Whether reading `given` may read `target`: under any of its names, or inside a folder."""
    source = Path(given).expanduser()
    if source.name == "metadata.yaml":  # stands for its bag
        source = source.parent
    if source.is_dir():
        return source.resolve() in target.resolve().parents and _holds_data(target)
    return source.exists() and source.samefile(target)


def _holds_data(file: Path) -> bool:
    """False for our own results, which may be kept in a folder of logs and made again."""
    return file.suffix not in _REPORT_SUFFIXES and stored_kind(file) is None
