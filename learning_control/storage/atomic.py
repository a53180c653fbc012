"""Atomic writing of files, so that a kill or a full disk leaves the old file whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from stat import S_IMODE
from typing import BinaryIO, TypeAlias

from learning_control.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]

_NEW_FILE_MODE = 0o666  # as `open` gives a new file, before the umask narrows it


def check_writable(path: PathLike) -> None:
    """Refuse an output path before long work is spent on it.

    Raises:
        InputError: It is a folder or a device, or its folder cannot be written in.
    """
    target = Path(path).absolute()
    if target.exists() and not target.is_file():
        raise InputError(f"{path}: is not a regular file; give the name of a file to write")
    folder = next(parent for parent in target.parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{path}: cannot write in {folder}; choose another folder")


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Write a file beside `path`, and rename it to `path` if the block succeeds.

    Missing folders are made. An old file passes on its permissions, and a link is followed.

    Yields:
        The new file, open for writing bytes.

    Raises:
        InputError: It cannot be written. An old file is then as it was.
    """
    check_writable(path)
    target = Path(path).resolve()
    partial = target.with_name(f".{os.urandom(16).hex()}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        old_mode = S_IMODE(target.stat().st_mode) if target.exists() else None
        with _named_when_whole(partial, _NEW_FILE_MODE if old_mode is None else old_mode) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if old_mode is not None and old_mode != S_IMODE(partial.stat().st_mode):
            partial.chmod(old_mode)  # the umask had narrowed it
        partial.replace(target)
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"{path}: not written ({cause}); free some space or move it") from error
    finally:
        partial.unlink(missing_ok=True)


def write_bytes(path: PathLike, content: bytes) -> None:
    """Replace `path` with `content`, all or nothing, as `replacing` does."""
    with replacing(path) as file:
        file.write(content)


@contextmanager
def _named_when_whole(path: Path, mode: int) -> Iterator[BinaryIO]:
    """A new file that has no name until the block ends, so that a kill leaves nothing of it."""
    try:
        nameless = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, mode)
    except (AttributeError, OSError):  # only Linux has O_TMPFILE, and not on every file system
        nameless = None
    if nameless is None:
        path.touch(mode)
        with path.open("wb") as file:
            yield file
    else:
        with os.fdopen(nameless, "wb") as file:
            yield file
            # `src_dir_fd` makes Python call linkat, which follows the link in /proc. The kernel
            # ignores that descriptor, since the path is absolute.
            os.link(f"/proc/self/fd/{nameless}", path, src_dir_fd=nameless)
