"""Versioned files: a JSON header and plain arrays in one .npz archive. Loading runs no code."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.storage.atomic import PathLike, write_bytes

MAX_UNPACKED_BYTES = 2**30  # far more than any model, so a larger file is none of ours
_FORMAT_PREFIX = "learning_control "
# What reading a damaged file may raise, or building an object from the arrays in it.
_SIGNS_OF_DAMAGE = (
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    MemoryError,
    RuntimeError,
    TypeError,
    ValueError,
    zipfile.BadZipFile,
    zlib.error,
)


@dataclass(frozen=True)
class FileFormat:
    """One kind of stored file, which writes, recognises and opens files of that kind.

    Attributes:
        kind: Its name in the header and in messages, such as "model".
        version: The version that this release writes. Files of a newer one are refused.
    """

    kind: str
    version: int

    @property
    def name(self) -> str:
        """The header's `format`, such as "learning_control model"."""
        return _FORMAT_PREFIX + self.kind

    def header(self, **fields: Any) -> dict[str, Any]:
        """A header with the format's name and version, followed by `fields`."""
        return {"format": self.name, "version": self.version, **fields}

    def check(self, header: Mapping[str, Any]) -> None:
        """Refuse the header of another kind of file, or of a newer version."""
        if header["format"] != self.name:
            raise InputError(f"holds a {header['format']!r}; give a {self.kind} file")
        if header["version"] > self.version:
            raise InputError(
                f"has format version {header['version']}, newer than this release reads "
                f"({self.version}); upgrade learning_control"
            )

    def describes(self, path: PathLike) -> bool:
        """Whether `path` is an archive of this kind, in any version."""
        return stored_kind(path) == self.name

    @contextmanager
    def reading(self, path: PathLike) -> Iterator[None]:
        """Turn whatever a missing or damaged file raises into one line that names it."""
        try:
            yield
        except InputError as error:
            raise type(error)(f"{path}: {error}") from error
        except OSError as error:
            raise InputError(f"{path}: {error.strerror or error}; check the path") from error
        except _SIGNS_OF_DAMAGE as error:
            raise InputError(
                f"{path}: is cut off, damaged or not a {self.kind} file "
                f"({type(error).__name__}: {error}); copy or make it again"
            ) from error

    def save(self, path: PathLike, fields: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        """Write a file of this kind atomically.

        Args:
            path: Its exact name, to which no suffix is added.
            fields: Values for the JSON header.
            arrays: Numeric arrays by name.
        """
        members: dict[str, Any] = {"header": json.dumps(self.header(**fields)), **arrays}
        archive = io.BytesIO()  # on a full disk, NumPy 1.26 would print a traceback of its own
        np.savez(archive, **members)
        write_bytes(path, archive.getvalue())

    @contextmanager
    def open(
        self, path: PathLike, header_only: bool = False
    ) -> Iterator[tuple[dict[str, Any], dict[str, Array]]]:
        """Read a file of this kind.

        Build the object inside the `with` block. Whatever a damaged file makes that raise is then
        reported as damage.

        Args:
            path: A file from `save`.
            header_only: Whether to leave the arrays unread.

        Yields:
            The header, and the arrays by name.

        Raises:
            InputError: The file is missing, damaged, too large, of another kind or too new.
        """
        with self.reading(path):
            with zipfile.ZipFile(path) as archive:
                unpacked_bytes = sum(member.file_size for member in archive.infolist())
            if unpacked_bytes > MAX_UNPACKED_BYTES:
                raise InputError(f"unpacks to more than 1 GiB, the limit for a {self.kind}")
            with np.load(path, allow_pickle=False) as members:
                header = json.loads(str(members["header"]))
                self.check(header)
                names = [] if header_only else members.files
                arrays = {name: members[name] for name in names if name != "header"}
            yield header, arrays


def stored_kind(path: PathLike) -> str | None:
    """The format's name in an archive of ours, such as "learning_control model"; else None."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open("header.npy") as member:
            name = json.loads(str(np.lib.format.read_array(member)))["format"]
        return name if name.startswith(_FORMAT_PREFIX) else None
    except (OSError, *_SIGNS_OF_DAMAGE):
        return None
