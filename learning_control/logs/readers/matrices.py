"""A log among named arrays: one for each quantity or for each column, or one bare matrix."""

import re
from collections.abc import Mapping

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs.limits import check_size
from learning_control.logs.options import ReadOptions
from learning_control.logs.readers.columns import NamedColumns
from learning_control.logs.readers.layout import LaidOutColumns
from learning_control.logs.readers.raw import Raw
from learning_control.logs.readers.spellings import spelling, time_spelling
from learning_control.logs.readers.topics import choose_topic
from learning_control.logs.readers.vocabulary import CARTESIAN

_NAMES = re.compile(r"(joint_?)?names?|joints|columns|header|labels", re.IGNORECASE)
_STEPS = ("dt", "ts", "timestep", "time_step", "sample_time")
_RATES = ("fs", "rate", "frequency", "sample_rate")


def from_variables(variables: Mapping[str, Array], options: ReadOptions) -> Raw:
    """Each matrix may lie either way round."""
    notes: list[str] = []
    series = {k: v for k, v in variables.items() if v.ndim and v.dtype.kind in "fiu"}
    labels = next(
        (
            [label.strip() for label in values.astype(str).ravel()]
            for name, values in variables.items()
            if values.dtype.kind in "US" and _NAMES.fullmatch(_leaf(name))
        ),
        [],
    )
    matrices = [name for name, values in series.items() if values.ndim == 2]
    bare = len(matrices) == 1 and not any(spelling(name).quantity for name in series)
    if matrices and (options.layout or bare):
        table = series[choose_topic(matrices, options.topic, notes)]
        raw = _from_table(table if len(table) >= table.shape[1] else table.T, labels, options)
    else:
        raw = _from_series(_one_robot(series, options.topic, notes), notes)
        if len(set(labels)) == len(labels) == len(raw.log.names):
            raw.log = raw.log.replace(names=labels)
    if raw.log.time is None and (step := _step(variables)):
        raw.log.time, raw.time_unit = np.arange(len(raw.log)) * step, "s" if step < 0.5 else None
    raw.notes += notes
    return raw


def _from_table(table: Array, labels: list[str], options: ReadOptions) -> Raw:
    check_size(*table.shape)
    is_labelled = len(labels) == table.shape[1] and not options.layout
    plan = NamedColumns(labels) if is_labelled else LaidOutColumns(options.layout, table.shape[1])
    return plan.read(dict(enumerate(table.T)))


def _one_robot(series: dict[str, Array], wanted: str | None, notes: list[str]) -> dict[str, Array]:
    """Of `left.q` and `right.q`, or `q_train` and `q_test`, one set with its label taken off."""
    spellings = {name: spelling(name) for name in series}
    positions = {
        one.joint or "".join(one.key) or name: one.key
        for name, one in spellings.items()
        if (one.quantity, one.role, series[name].ndim) == ("position", "measured", 2)
        and not CARTESIAN & set(one.key)
    }
    keys = set(positions.values())
    if not keys - {()} and wanted is None:
        return series
    plain = [label for label, key in positions.items() if not key]
    label = choose_topic(positions, wanted or next(iter(plain), None), notes)
    part = re.compile(rf"[._]?{re.escape(label)}[._]?")
    chosen = {name: series[name] for name, one in spellings.items() if not one.key}
    for name, values in series.items():
        if positions[label] and part.search(name):
            chosen[part.sub("_", name, count=1).strip("_")] = values
        elif time_spelling(name):
            chosen.setdefault(name, values)
    return chosen


def _from_series(series: dict[str, Array], notes: list[str]) -> Raw:
    series = _without_common_struct(series)
    clocks = {name: v for name, v in series.items() if v.ndim == 1 and time_spelling(_leaf(name))}
    signals = {name: values for name, values in series.items() if name not in clocks}
    positions = [v for name, v in signals.items() if spelling(name).quantity == "position"]
    shape = max(positions or signals.values(), key=np.size, default=np.empty(0)).shape
    rows = next((len(clock) for clock in clocks.values() if len(clock) in shape), max(shape))
    columns = {_leaf(name): clock for name, clock in clocks.items() if len(clock) == rows}
    for name, values in signals.items():
        if values.ndim == 1 and len(values) == rows:
            columns[name] = values
        elif rows in values.shape:
            check_size(rows, len(columns) + values.size // rows)
            for index, column in enumerate(values.T if len(values) == rows else values):
                columns[f"{name}_{index + 1}"] = column
    raw = NamedColumns(list(columns) or list(series)).read(dict(enumerate(columns.values())))
    for name, values in series.items():
        what = "time" if name in clocks else spelling(name).quantity
        if what and rows not in values.shape and getattr(raw.log, what) is None:
            misfit = f"{name} has {max(values.shape)} rows but the positions have {rows}"
            if what in ("time", "effort"):
                raise InputError(f"{misfit}; save them at the same instants")
            notes.append(f"{misfit}, so it was left out")
    return raw


def _without_common_struct(series: dict[str, Array]) -> dict[str, Array]:
    """`run.q1` and `run.t` as `q1` and `t`, unless the struct's name says what it holds."""
    struct = next(iter(series), "").partition(".")[0]
    is_common = series and all(name.startswith(f"{struct}.") for name in series)
    if is_common and not spelling(struct).quantity:
        return _without_common_struct({k.partition(".")[2]: v for k, v in series.items()})
    return series


def _step(variables: Mapping[str, Array]) -> float | None:
    for name, value in variables.items():
        if value.ndim == 0 and value.dtype.kind in "fiu" and value > 0:
            if _leaf(name).lower() in _STEPS:
                return float(value)
            if _leaf(name).lower() in _RATES:
                return 1 / float(value)
    return None


def _leaf(name: str) -> str:
    return name.rpartition(".")[2]
