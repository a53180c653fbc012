"""Parquet tables, and LeRobot datasets, which are made of them."""

import json
import re
from pathlib import Path
from typing import Any

from learning_control.arrays import Array
from learning_control.errors import InputError, require
from learning_control.logs.columns.signals import Signal, Source
from learning_control.logs.limits import check_size
from learning_control.logs.options import ReadOptions
from learning_control.logs.readers.tables import from_columns
from learning_control.logs.wording import number_order

_FEATURES = {
    "observation.state": "position",
    "observation.velocity": "velocity",
    "observation.effort": "effort",
    "action": "command",
}
# A robot's features are named as in `elbow_flex.pos`.
_SUFFIXES = {"pos": "position", "vel": "velocity", "effort": "effort", "torque": "effort"}


def read_parquet(path: Path, options: ReadOptions, info: Path | None = None) -> list[Source]:
    """Read one table, or a LeRobot dataset of version 2 or 3.

    Args:
        path: The table, or the dataset's folder.
        options: The user's.
        info: The file meta/info.json of the dataset that `path` belongs to, if there is one.
    """
    files = [path]
    if info is not None and path.suffix != ".parquet":
        root = info.parents[1]
        files = sorted(root.glob("data/**/*.parquet"), key=lambda file: number_order(str(file)))
        if not files:
            raise InputError("has no .parquet file in data/; download the dataset's data too")
    columns, others = _numbers(files)
    if "observation.state" in columns:
        features = json.loads(info.read_bytes())["features"] if info else {}
        sources = [_lerobot(columns, features)]
    else:
        signals = [Signal(name, values) for name, values in columns.items()]
        sources = from_columns("Parquet table", signals, options)
    sources[0].unused += others
    return sources


def _numbers(files: list[Path]) -> tuple[dict[str, Array], list[str]]:
    """The columns of numbers or of lists of them, and the names of the others."""
    arrow = require("pyarrow", "reading a Parquet file")
    parquet = require("pyarrow.parquet", "reading a Parquet file")
    kinds = arrow.types

    def is_number(kind: Any) -> bool:
        return bool(kinds.is_floating(kind) or kinds.is_integer(kind) or kinds.is_timestamp(kind))

    schema = parquet.read_schema(files[0])
    names = [one.name for one in schema if is_number(getattr(one.type, "value_type", one.type))]
    check_size(sum(parquet.read_metadata(file).num_rows for file in files), len(names))
    table = arrow.concat_tables([parquet.ParquetFile(file).read(names) for file in files])
    columns = {}
    for name in names:
        column = table[name].combine_chunks()
        if kinds.is_timestamp(column.type):
            dates = column.to_numpy(zero_copy_only=False).astype("datetime64[ns]")
            columns[name] = dates.astype(float) / 1e9
        elif is_number(column.type):
            columns[name] = column.to_numpy(zero_copy_only=False).astype(float)
        elif len(column) and len(column.value_lengths().unique()) == 1:  # lists of one length
            items = column.flatten().to_numpy(zero_copy_only=False)
            values = items.astype(float).reshape(len(column), -1)
            columns[name] = values[:, 0] if values.shape[1] == 1 else values
    return columns, [name for name in schema.names if name not in columns]


def _lerobot(columns: dict[str, Array], features: dict[str, Any]) -> Source:
    """A dataset's `columns` as signals. `features` is that field of its info.json."""
    source = Source("LeRobot dataset", [])
    for feature, values in columns.items():
        if feature == "timestamp":
            source.signals.append(Signal(feature, values, "time", unit="s"))
        elif feature == "episode_index":
            source.signals.append(Signal(feature, values, "episode"))
        elif feature in _FEATURES:
            matrix = values.reshape(len(values), -1)
            names = _names(features.get(feature, {}), matrix.shape[1])
            source.signals += [
                _joint_signal(feature, index, name, matrix[:, index])
                for index, name in enumerate(names)
            ]
        elif feature not in ("index", "frame_index", "task_index"):
            source.signals.append(
                Signal(feature, values, reason="it is no field of a joint's motion")
            )
    return source


def _names(feature: dict[str, Any], count: int) -> list[str | None]:
    """The names of a feature's `count` columns; None for each if it does not list them."""
    names = feature.get("names")
    if isinstance(names, dict):  # {"motors": [...]}
        names = next(iter(names.values()), None)
    return list(names) if isinstance(names, list) and len(names) == count else [None] * count


def _joint_signal(feature: str, index: int, name: str | None, values: Array) -> Signal:
    """One column of a feature. A suffix of its name may say that it is no position."""
    signal = Signal(f"{feature}[{name or index}]", values, is_exact=name is not None)
    found = re.fullmatch(rf"(.+)\.({'|'.join(_SUFFIXES)})", name or "")
    if found is None:
        signal.assign(_FEATURES[feature], name or str(index + 1))
    elif feature == "observation.state":
        signal.assign(_SUFFIXES[found[2]], found[1])
    elif feature == "action" and _SUFFIXES[found[2]] != "position":
        signal.assign(_SUFFIXES[found[2]], found[1], role="commanded")
    else:
        signal.assign(_FEATURES[feature], found[1])
    return signal
