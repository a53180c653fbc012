"""Compressed files and spreadsheets, as the plain files that the readers take."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from learning_control.errors import InputError, require
from learning_control.logs.columns.signals import choose_topic
from learning_control.logs.limits import check_file_size
from learning_control.logs.readers.dialect import is_number

_BLOCK_BYTES = 2**22  # unpacked at a time, between checks of the size


@contextmanager
def decompressed(path: Path, module: str, is_limited: bool = True) -> Iterator[Path]:
    """Unpack a file into a temporary one, whose name lacks the last suffix.

    Args:
        path: The compressed file.
        module: The one whose `open` reads it, such as "gzip".
        is_limited: Whether to refuse it as soon as it passes the largest size of a file.
    """
    library = require(module, f"reading a {path.suffix} file")
    with TemporaryDirectory() as folder:
        plain = Path(folder, path.stem)
        with path.open("rb") as file, plain.open("wb") as target:
            try:
                with library.open(file, "rb") as packed:
                    while block := packed.read(_BLOCK_BYTES):
                        target.write(block)
                        if is_limited:
                            check_file_size(target.tell())
            except InputError:
                raise
            except Exception as error:  # each library has classes of its own
                raise InputError(f"cannot be unpacked ({error}); copy it again") from error
        yield plain


@contextmanager
def sheet_as_csv(path: Path, wanted: str | None) -> Iterator[Path]:
    """A temporary CSV file of the `wanted` sheet, or else of the only one that holds a table."""
    require("openpyxl", "reading a spreadsheet")
    import pandas as pd

    sheets = pd.read_excel(path, sheet_name=None, header=None, engine="openpyxl")
    filled = {name: sheet for name, sheet in sheets.items() if not sheet.empty}
    if not filled:
        raise InputError("is empty; export the log again")
    tables = [] if wanted else [name for name, sheet in filled.items() if _is_table(sheet)]
    with TemporaryDirectory() as folder:
        plain = Path(folder, "sheet.csv")
        filled[choose_topic(tables or filled, wanted, [])].to_csv(plain, header=False, index=False)
        yield plain


def _is_table(sheet: Any) -> bool:
    """Whether any cell of a DataFrame holds only a number. In a sheet of notes, none does."""
    return any(is_number(str(cell)) for cell in sheet.to_numpy().flat)
