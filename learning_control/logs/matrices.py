"""MATLAB and NumPy files: a variable for each quantity or each column, or one bare matrix."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from learning_control.logs.columns import from_columns
from learning_control.logs.layout import from_layout
from learning_control.logs.options import ReadOptions
from learning_control.logs.raw import Raw


def read_numpy(path: Path, options: ReadOptions) -> Raw:
    with np.load(path, allow_pickle=False) as archive:
        return _from_variables(dict(archive), options)


def read_matlab(path: Path, options: ReadOptions) -> Raw:
    from scipy.io import loadmat

    return _from_variables(loadmat(path, simplify_cells=True), options)


def _from_variables(variables: Mapping[str, Any], options: ReadOptions) -> Raw:
    arrays = {
        k: v for k, v in variables.items() if isinstance(v, np.ndarray) and v.dtype.kind in "fiu"
    }
    if len(arrays) == 1 and options.layout:
        return from_layout(next(iter(arrays.values())), options.layout)
    rows = Counter(max(v.shape) for v in arrays.values()).most_common(1)[0][0]
    columns = {}
    for name, values in arrays.items():
        if values.ndim == 1:
            columns[name] = values
        else:
            for index, column in enumerate(values.T if len(values) == rows else values):
                columns[f"{name}_{index + 1}"] = column
    return from_columns(columns)
