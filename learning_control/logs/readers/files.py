"""Which files a path stands for, and which reader each of them gets."""

import os
from collections.abc import Callable
from pathlib import Path

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs.columns.signals import Source
from learning_control.logs.limits import check_file_size
from learning_control.logs.options import ReadOptions
from learning_control.logs.readers import matrix_files
from learning_control.logs.readers.bags import BAG_SUFFIXES, bag_files, read_bag
from learning_control.logs.readers.containers import (
    COMPRESSIONS,
    SPREADSHEET,
    decompressed,
    sheet_as_csv,
)
from learning_control.logs.readers.matrices import from_variables
from learning_control.logs.readers.parquet import lerobot_root, read_parquet
from learning_control.logs.readers.tables import read_table
from learning_control.logs.wording import number_order
from learning_control.storage.atomic import PathLike
from learning_control.storage.formats import stored_kind

_MATRIX_FILES: dict[str, tuple[str, Callable[[Path], dict[str, Array]]]] = {
    ".mat": ("MATLAB file", matrix_files.load_mat),
    ".npz": ("NumPy archive", matrix_files.load_npz),
    ".npy": ("NumPy array", matrix_files.load_npy),
    ".h5": ("HDF5 file", matrix_files.load_hdf5),
    ".hdf5": ("HDF5 file", matrix_files.load_hdf5),
}
BINARY_SUFFIXES = (*_MATRIX_FILES, *BAG_SUFFIXES, *COMPRESSIONS, SPREADSHEET, ".parquet")
_SUFFIXES_IN_A_FOLDER = (*BINARY_SUFFIXES, ".csv", ".tsv", ".txt", ".dat")


def files_in(path: PathLike) -> list[str]:
    """`path`, or the files in it if it is a folder of logs and not itself one."""
    folder = Path(path).expanduser()
    if not folder.is_dir() or bag_files(folder) or lerobot_root(folder):
        return [os.fspath(path)]
    names = [
        file.name
        for file in folder.glob("[!.]*")
        if file.suffix.lower() in _SUFFIXES_IN_A_FOLDER
        and not file.stem.lower().startswith(("readme", "license"))
        and stored_kind(file) is None
    ]
    if not names:
        raise InputError(f"{path}: is no bag and holds no logs; give a log's path")
    return [str(Path(path, name)) for name in sorted(names, key=number_order)]


def read_file(path: Path, options: ReadOptions) -> list[Source]:
    """A source for each episode in a file, a bag or a dataset."""
    size = path.stat().st_size
    if files := bag_files(path):
        return [read_bag(files, options.topic)]
    if lerobot_root(path):
        return read_parquet(path, options)
    if not path.is_file():
        raise InputError("is a pipe or a device; save it as a file first")
    check_file_size(size)
    with decompressed(path) as plain:
        suffix = plain.suffix.lower()
        if suffix in _MATRIX_FILES:
            kind, load = _MATRIX_FILES[suffix]
            return from_variables(kind, load(plain), options)
        if suffix == ".parquet":
            return read_parquet(plain, options)
        if suffix == SPREADSHEET:
            with sheet_as_csv(plain, options.topic) as sheet:
                return read_table(sheet, options)
        return read_table(plain, options)
