"""Writing a file so that a kill or a full disk leaves the old one whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from stat import S_IMODE
from typing import BinaryIO, TypeAlias
from uuid import uuid4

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
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Yield a file that becomes `path`, with its permissions, when the block succeeds."""
    check_writable(path)
    target = Path(path).resolve()
    hidden = target.with_name(f".{uuid4().hex}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        mode = S_IMODE(target.stat().st_mode) if target.exists() else None
        with _named_when_whole(hidden, 0o666 if mode is None else mode) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if mode is not None and mode != S_IMODE(hidden.stat().st_mode):  # narrowed by the umask
            hidden.chmod(mode)
        hidden.replace(target)
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"{path}: not written ({cause}); free some space or move it") from error
    finally:
        hidden.unlink(missing_ok=True)


def write_bytes(path: PathLike, content: bytes) -> None:
    """Replace `path` with `content`, all or nothing."""
    with replacing(path) as file:
        file.write(content)


@contextmanager
def _named_when_whole(path: Path, mode: int) -> Iterator[BinaryIO]:
    """A new file that has no name until the block ends, so that a kill leaves nothing of it."""
    try:
        nameless = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, mode)
    except (AttributeError, OSError):  # only Linux has these, and not on every file system
        nameless = None
    if nameless is None:
        path.touch(mode)
        with path.open("wb") as file:
            yield file
    else:
        with os.fdopen(nameless, "wb") as file:
            yield file
            # Python follows the link only if it is given a descriptor, which the kernel ignores.
            os.link(f"/proc/self/fd/{nameless}", path, src_dir_fd=nameless)
