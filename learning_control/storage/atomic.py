"""Writing a file so that a kill or a full disk leaves the old one whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from learning_control.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]


def check_writable(path: PathLike) -> None:
    """Refuse an output path before long work is spent on it."""
    target = Path(path).absolute()
    if target.exists() and not target.is_file():
        raise InputError(f"{path}: is not a regular file; give the name of a file to write")
    folder = next(parent for parent in target.parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{path}: cannot write in {folder}; choose another folder")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a hidden path, with the same suffix, that becomes `path` when the block succeeds."""
    check_writable(path)
    target = Path(path).resolve()
    partial = target.with_name(f".{target.stem}.{os.getpid()}.partial{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"{path}: not written ({cause}); free some space or move it") from error
    finally:
        partial.unlink(missing_ok=True)


def write_bytes(path: PathLike, content: bytes) -> None:
    """Replace `path` with `content`, all or nothing."""
    with replacing(path) as partial:
        partial.write_bytes(content)
