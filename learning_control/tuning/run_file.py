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
    """Remembers what the file held when this search last saw it, so it never replaces another's.

    Args:
        path: It need not exist yet.

    Raises:
        InputError: If it cannot be written.
    """

    def __init__(self, path: PathLike) -> None:
        check_writable(path)
        self._name = path  # as the user gave it, for messages
        self._path = Path(path).absolute()  # the user's function may change the working folder
        self._spare_path = self._path.with_stem(f"{self._path.stem}-{uuid4().hex[:6]}")
        self._known_content = self._content()

    def write(self, content: bytes) -> None:
        """Replace the file's content, atomically.

        Raises:
            InputError: If another search has written it. The content is then saved beside it.
        """
        if self._content() not in (None, self._known_content):
            write_bytes(self._spare_path, content)
            raise InputError(
                f"{self._name}: another search has written it, so this one is saved in "
                f"{self._spare_path.name}; give each search a file of its own"
            )
        write_bytes(self._path, content)
        self._known_content = content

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
        target = self._path.resolve()
        lock = target.with_name(f".{target.name}.lock")
        lock.parent.mkdir(parents=True, exist_ok=True)
        with lock.open("w") as file:
            try:
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError) as error:
                raise InputError(
                    f"{self._name}: another search is running on it; wait for that one, or "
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
        return self._path.read_bytes() if self._path.exists() else None
