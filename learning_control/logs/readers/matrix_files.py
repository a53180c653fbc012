"""The variables of MATLAB, NumPy and HDF5 files. Loading them runs no code."""

import math
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError, require
from learning_control.logs.limits import MAX_JOINTS, check_size


def load_npy(path: Path) -> dict[str, Array]:
    """The one array of a .npy file as "array", or its fields if it is structured."""
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    _check_shapes([array.shape])
    return dict(_flattened("" if array.dtype.names else "array", np.array(array)))


def load_npz(path: Path) -> dict[str, Array]:
    """The arrays of a .npz file, but for any of Python objects, which loading would execute."""
    with zipfile.ZipFile(path) as archive:
        members = [member for member in archive.namelist() if member.endswith(".npy")]
        sizes = {member: size for member in members if (size := _npy_size(archive, member))}
    if not sizes:
        raise InputError("is an archive without NumPy arrays; unpack it, or save the sheet as CSV")
    _check_shapes(list(sizes.values()))
    with np.load(path, allow_pickle=False) as arrays:
        return dict(_flattened("", {name.removesuffix(".npy"): arrays[name] for name in sizes}))


def load_mat(path: Path) -> dict[str, Array]:
    """The variables of a MATLAB file. Version 7.3 is HDF5, which SciPy cannot read."""
    from scipy.io import matlab

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about variables of kinds that no log is made of
        try:
            with path.open("rb") as file:
                if matlab.matfile_version(file)[0] < 2:
                    _check_shapes([shape for _, shape, _ in matlab.whosmat(file)])
                    return dict(_flattened("", matlab.loadmat(file, simplify_cells=True)))
        except (matlab.MatReadError, OSError) as error:
            raise ValueError(error) from error
        reader = require("pymatreader", "reading a MATLAB v7.3 file")
        _check_shapes(_hdf5_shapes(path))
        return dict(_flattened("", reader.read_mat(path)))


def load_hdf5(path: Path) -> dict[str, Array]:
    """Datasets and attributes by their paths. Images are not loaded, and come as empty arrays."""
    h5py = require("h5py", "reading an HDF5 file")
    try:
        with h5py.File(path, "r") as file:
            items = {"": file}
            file.visititems(items.__setitem__)
            datasets = {
                name: item for name, item in items.items() if isinstance(item, h5py.Dataset)
            }
            wanted = {name: item for name, item in datasets.items() if not _is_image(item)}
            _check_shapes([item.shape for item in wanted.values()])
            found = {name: np.empty(0) for name in datasets if name not in wanted}
            found |= {_with_unit(name, item): item[()] for name, item in wanted.items()}
            for name, item in items.items():
                found |= {f"{name}/{key}".lstrip("/"): value for key, value in item.attrs.items()}
    except OSError as error:
        raise ValueError(error) from error
    return dict(_flattened("", found))


def _with_unit(name: str, dataset: Any) -> str:
    """As in "q [deg]", where an attribute names the unit."""
    unit = dataset.attrs.get("units", dataset.attrs.get("unit"))
    return f"{name} [{_text(unit)}]" if isinstance(unit, str | bytes) and unit else name


def _text(value: str | bytes) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _is_image(dataset: Any) -> bool:
    """Whether an HDF5 dataset is empty, or has the type or the shape of pictures."""
    shape = dataset.shape
    if shape is None or len(shape) > 3:
        return True
    return len(shape) > 1 and (dataset.dtype == np.uint8 or sorted(shape)[-2] > MAX_JOINTS)


def _npy_size(archive: zipfile.ZipFile, member: str) -> tuple[int, ...] | None:
    """A member's shape, and last its floats per item, from its header; None if it has objects."""
    with archive.open(member) as file:
        if np.lib.format.read_magic(file) == (1, 0):
            shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        else:
            shape, _, dtype = np.lib.format.read_array_header_2_0(file)
    return None if dtype.hasobject else (*shape, math.ceil(dtype.itemsize / 8))


def _hdf5_shapes(path: Path) -> list[tuple[int, ...]]:
    shapes: list[tuple[int, ...]] = []
    with require("h5py", "reading a MATLAB v7.3 file").File(path) as file:
        file.visititems(lambda _, item: shapes.append(getattr(item, "shape", ())))
    return shapes


def _check_shapes(shapes: list[tuple[int, ...]]) -> None:
    """Refuse arrays of these shapes if they are past the limits, before any is loaded."""
    rows = max((size for shape in shapes for size in shape), default=1)
    check_size(rows, values=sum(map(math.prod, shapes)))


def _flattened(name: str, value: Any) -> Iterator[tuple[str, Array]]:
    """Arrays of numbers or of text, with the fields of structs named as in `log.q`.

    The items of a cell array or of an array of structs are named as in `demos.episode_0`.
    """
    if isinstance(value, np.ndarray) and value.dtype.names:
        value = {field: value[field] for field in value.dtype.names}
    if isinstance(value, Mapping):
        for field, item in value.items():
            if not field.startswith(("__", "#")):
                yield from _flattened(f"{name}.{field}" if name else field, item)
    elif isinstance(value, list) or getattr(value, "dtype", None) == np.dtype(object):
        items = list(np.ravel(value)) if isinstance(value, np.ndarray) else value
        if items and all(isinstance(item, str | bytes) for item in items):
            yield name, np.array([_text(item) for item in items])
        elif all(isinstance(item, Mapping) or np.ndim(item) == 2 for item in items):
            for number, item in enumerate(items):
                yield from _flattened(f"{name}.episode_{number}", item)
    elif isinstance(value, np.ndarray | np.number | int | float):
        array = np.squeeze(value)
        if array.dtype.kind in "fiuUS":
            yield name, array
