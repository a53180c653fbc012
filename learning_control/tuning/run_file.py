"""The file that a running search keeps up to date, and which no other search may share."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from learning_control.errors import InputError
from learning_control.storage.atomic import PathLike, check_writable, write_bytes


class RunFile:
    """Remembers what `path` held when this search last saw it, so it never replaces another's."""

    def __init__(self, path: PathLike) -> None:
        check_writable(path)
        self.path, self._place = path, Path(path).absolute()  # a function may change the folder
        self._rescue = self._place.with_stem(f"{self._place.stem}-{uuid4().hex[:6]}")
        self._seen = self._content()

    def write(self, content: bytes) -> None:
        """Replace the file. If another search has written it, save beside it and refuse."""
        if self._content() not in (None, self._seen):
            write_bytes(self._rescue, content)
            raise InputError(
                f"{self.path}: another search has written it, so this one is saved in "
                f"{self._rescue.name}; give each search a file of its own"
            )
        write_bytes(self._place, content)
        self._seen = content

    @contextmanager
    def reserved(self) -> Iterator[None]:
        """Refuse any other search that begins on this file, before it has evaluated anything.

        The system drops the lock when the process ends. Windows and some network file systems have
        no such lock, and there one of the searches is refused when it writes.
        """
        if sys.platform == "win32":
            yield
            return
        import fcntl

        # The run itself is replaced at each write, so it cannot carry the lock.
        target = self._place.resolve()
        lock = target.with_name(f".{target.name}.lock")
        lock.parent.mkdir(parents=True, exist_ok=True)
        with lock.open("w") as file:
            try:
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError) as error:
                raise InputError(
                    f"{self.path}: another search is running on it; wait for that one, or "
                    "choose another file"
                ) from error
            except OSError as error:
                if error.errno != errno.ENOLCK:
                    raise
            try:
                yield
            finally:
                lock.unlink(missing_ok=True)

    def _content(self) -> bytes | None:
        return self._place.read_bytes() if self._place.exists() else None
