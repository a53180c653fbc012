"""The files that a path stands for, and the reader that each of them gets.

A reader is imported only when a file needs it, since importing them all takes longer than reading
a large matrix file does.
"""

import os
from pathlib import Path

from learning_control.errors import InputError
from learning_control.logs.columns.signals import Source
from learning_control.logs.limits import check_file_size
from learning_control.logs.options import ReadOptions
from learning_control.logs.readers.matrices import from_variables
from learning_control.logs.readers.matrix_files import load_hdf5, load_mat, load_npy, load_npz
from learning_control.logs.wording import number_order
from learning_control.storage.atomic import PathLike
from learning_control.storage.formats import stored_kind

# For each suffix, the name of the format and the function that loads its variables.
_MATRIX_FILES = {
    ".mat": ("MATLAB file", load_mat),
    ".npz": ("NumPy archive", load_npz),
    ".npy": ("NumPy array", load_npy),
    ".h5": ("HDF5 file", load_hdf5),
    ".hdf5": ("HDF5 file", load_hdf5),
}
# For each suffix, the module whose `open` decompresses it.
_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zstd": "zstandard"}
_BAG_SUFFIXES = (".db3", ".mcap", ".bag")
BINARY_SUFFIXES = (*_MATRIX_FILES, *_BAG_SUFFIXES, *_COMPRESSIONS, ".xlsx", ".parquet")
_SUFFIXES_IN_A_FOLDER = (*BINARY_SUFFIXES, ".csv", ".tsv", ".txt", ".dat")
_LEROBOT_INFO = Path("meta", "info.json")


def files_in(path: PathLike) -> list[str]:
    """`path`, or the files in it if it is a folder of logs and not itself one."""
    folder = Path(path).expanduser()
    if not folder.is_dir() or _bag_files(folder) or _lerobot_root(folder):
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
    """Read a file, a bag or a dataset into a source for each of its episodes."""
    size = path.stat().st_size  # a path that does not exist fails here
    if files := _bag_files(path):
        from learning_control.logs.readers.bags import read_bag

        return [read_bag(files, options.topic)]
    if root := _lerobot_root(path):
        from learning_control.logs.readers.parquet import read_parquet

        return read_parquet(path, options, root / _LEROBOT_INFO)
    if not path.is_file():
        raise InputError("is a pipe or a device; save it as a file first")
    check_file_size(size)
    if path.suffix.lower() not in _COMPRESSIONS:
        return _read_plain_file(path, options)
    from learning_control.logs.readers.containers import decompressed

    with decompressed(path, _COMPRESSIONS[path.suffix.lower()]) as plain:
        return _read_plain_file(plain, options)


def _read_plain_file(path: Path, options: ReadOptions) -> list[Source]:
    suffix = path.suffix.lower()
    if suffix in _MATRIX_FILES:
        kind, load = _MATRIX_FILES[suffix]
        return from_variables(kind, load(path), options)
    from learning_control.logs.readers import containers, parquet, tables

    if suffix == ".parquet":
        return parquet.read_parquet(path, options)
    if suffix == ".xlsx":
        with containers.sheet_as_csv(path, options.topic) as sheet:
            return tables.read_table(sheet, options)
    return tables.read_table(path, options)


def _bag_files(path: Path) -> list[Path]:
    """The storage files of the bag at `path`, in order; none if it is no bag.

    They are found by their names, which outlive a crash or a renaming that metadata.yaml does not.
    """
    if path.is_file() and path.name != "metadata.yaml":
        return [path] if path.name.removesuffix(".zstd").endswith(_BAG_SUFFIXES) else []
    folder = path if path.is_dir() else path.parent
    for suffix in _BAG_SUFFIXES:
        # Playing a compressed bag leaves unpacked twins beside its files.
        files = {file.stem: file for file in folder.glob(f"[!.]*{suffix}.zstd")}
        files |= {file.name: file for file in folder.glob(f"[!.]*{suffix}")}
        if files:
            return [files[name] for name in sorted(files, key=number_order)]
    return []


def _lerobot_root(path: Path) -> Path | None:
    """The LeRobot dataset that `path` is, or whose info.json or table of data it is."""
    if path.is_dir():
        folders = [path]
    elif path.name == _LEROBOT_INFO.name or path.suffix == ".parquet":
        folders = list(path.absolute().parents)[:3]  # a table lies in data/chunk-000/
    else:
        return None
    return next((folder for folder in folders if (folder / _LEROBOT_INFO).is_file()), None)
