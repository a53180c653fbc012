"""Logs among named arrays: a matrix for each quantity, a vector for each column, or one matrix.

Whole variables get their meanings first, like the columns of a table. `split_matrices` then makes
a signal of each joint in them.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs.columns.aliases import (
    Reading,
    is_nameless,
    joint_key,
    names_a_position,
    readings,
    words,
)
from learning_control.logs.columns.clocks import clock_spelling
from learning_control.logs.columns.header import TOOL_WORDS
from learning_control.logs.columns.signals import Signal, Source, choose_topic
from learning_control.logs.limits import check_size
from learning_control.logs.options import ReadOptions, as_names

_CLASSIC = {"q", "qDot", "qDDot", "tau"}
_NAMES = re.compile(r"(joint_?)?names?|joints|columns|header|labels", re.IGNORECASE)
_EPISODE = re.compile(
    r"(?:^|(?<=[./]))(?:(?:episode|ep|demo|traj|trajectory|trial|run)_?|(?=\d+/))(\d+)(?:[./]|$)",
    re.IGNORECASE,
)
_RANK_OF_SHARED = 1000  # `tau` serves `left.q` only if there is no `left.tau`
_ORDERS: tuple[Literal["C", "F"], ...] = ("C", "F")
_STEPS = ("dt", "ts", "timestep", "time_step", "sample_time")
_RATES = ("fs", "fps", "rate", "frequency", "sample_rate")

Variables = Mapping[str, Array]


def from_variables(
    kind: str, variables: Variables, options: ReadOptions, rows: int | None = None
) -> list[Source]:
    """A source for each episode. Matrices may lie either way round, unless `rows` is given."""
    sources = []
    for episode, own in _episodes(variables).items():
        source = _source(kind, own, options, rows)
        source.episode = episode
        sources.append(source)
    return sources


def _episodes(variables: Variables) -> dict[int | None, Variables]:
    """Groups such as `demo_0` are episodes, and so is the first axis of 3D positions."""
    marks = {name: found for name in variables if (found := _EPISODE.search(name))}
    if any(variables[name].ndim > 1 or names_a_position(name) for name in marks):
        groups: dict[int | None, dict[str, Array]] = {}
        shared = {name: values for name, values in variables.items() if name not in marks}
        for name in sorted(marks, key=lambda name: int(marks[name][1])):
            inner = name[marks[name].end() :] or name[: marks[name].start()].strip("./") or "array"
            groups.setdefault(int(marks[name][1]), dict(shared))[inner] = variables[name]
        return dict(groups)
    series = {name: v for name, v in variables.items() if v.ndim and v.dtype.kind in "fiu"}
    positions = [values for name, values in series.items() if names_a_position(name)]
    main = max(positions or series.values(), key=np.size, default=np.empty(0))
    if main.ndim != 3:
        return {None: variables}
    if main.shape[1] < main.shape[2]:
        raise InputError(f"holds an array of {main.shape}; save it as (episodes, rows, joints)")
    return {
        episode: {
            name: values[episode] if values.shape[:2] == main.shape[:2] else values
            for name, values in variables.items()
        }
        for episode in range(len(main))
    }


def _source(kind: str, variables: Variables, options: ReadOptions, rows: int | None) -> Source:
    source = Source(kind, [])
    if set(variables) >= _CLASSIC:
        source.format, source.is_si = f"{kind} in the classic layout", True
    numbers = {name: v for name, v in variables.items() if v.ndim and v.dtype.kind in "fiu"}
    series = {name: v for name, v in numbers.items() if v.size and v.ndim <= 2}
    matrices = [name for name, values in series.items() if values.ndim == 2]
    labels = _labels(variables)
    is_bare = len(matrices) == 1 and not any(map(readings, series))
    if is_bare and options.columns and len(labels) not in series[matrices[0]].shape:
        is_bare = False  # --columns can only mean the variable
    if rows is None and (list(series) == ["array"] or (matrices and (options.layout or is_bare))):
        name = choose_topic(matrices or series, options.topic, source.notes)
        table = np.atleast_2d(series[name])
        series = {name: table}
        table = table if len(table) >= table.shape[1] else table.T
        check_size(*table.shape)
        source.is_nameless = len(labels) != table.shape[1]
        names = [f"column {i + 1}" for i in range(table.shape[1])] if source.is_nameless else labels
        source.signals = [Signal(n, c.astype(float)) for n, c in zip(names, table.T, strict=True)]
    else:
        names = _without_common_struct(list(series))
        source.signals = [
            Signal(name, np.asarray(values, dtype=float))
            for name, values in zip(names, series.values(), strict=True)
        ]
        source.labels = labels
        _turn_upright(source, rows)
    for signal in source.signals:
        if _leaf(signal.name) == "episode_ends":  # as in the replay buffers of imitation learning
            lengths = np.diff(signal.values, prepend=0).astype(int)
            check_size(int(np.abs(lengths).sum()))
            signal.values = np.arange(len(lengths), dtype=float).repeat(lengths)
            signal.mean("episode")
    source.step = _step(variables)
    source.unused = [name for name in numbers if name not in series]
    return source


def _turn_upright(source: Source, rows: int | None) -> None:
    """Lay each matrix with a sample in each row: along a clock, or else along its longer side."""
    lengths = {rows} if rows else set()
    lengths |= {
        len(s.values) for s in source.signals if s.values.ndim == 1 and clock_spelling(s.name)
    }
    for signal in source.signals:
        shape = signal.values.shape
        if (
            len(shape) == 2
            and shape[0] not in lengths
            and (shape[1] in lengths or shape[1] > shape[0])
        ):
            signal.values = signal.values.T


def split_matrices(source: Source, wanted: str | None) -> None:
    """If the positions are a matrix, give each joint's column of each matrix a signal.

    Of several sets, such as `left.q` and `right.q`, the `wanted` one is read.
    """
    matrices = [signal for signal in source.signals if signal.values.ndim == 2]
    read = {signal: found[0] for signal in matrices if (found := readings(signal.name))}
    chosen = _chosen_set(source, read, wanted)
    for signal in (signal for signal in matrices if signal.is_undecided):
        if (one := read.get(signal)) is None:
            signal.ignore("its name has no word for a quantity")
        elif _set_of(one) == chosen or (chosen is None and not _is_of_the_tool(one)):
            signal.mean(one.quantity, "", one.unit, one.role, one.rank)
        elif not _set_of(one) and not one.is_position:
            signal.mean(one.quantity, "", one.unit, one.role, one.rank + _RANK_OF_SHARED)
        else:
            signal.ignore("it is not of the same set as the positions")
    widths = {signal.values.shape[1] for signal in matrices if signal.quantity == "position"}
    for signal in matrices:
        if signal.quantity and widths and signal.values.shape[1] not in widths:
            signal.ignore(f"it has {signal.values.shape[1]} columns, unlike the positions")
    source.signals = [column for s in source.signals for column in _columns(s, source.labels)]


def _chosen_set(
    source: Source, read: dict[Signal, Reading], wanted: str | None
) -> tuple[str, ...] | None:
    """What the name of the positions has beside its alias; None if they are in another file."""
    for signal in source.of("position"):  # by --columns
        return _set_of(read[signal]) if signal in read else ()
    positions = [r for r in read.values() if r.quantity == "position" and not _is_of_the_tool(r)]
    sets = {r.joint: _set_of(r) for r in [r for r in positions if r.is_position] or positions}
    if wanted is None and () in sets.values():
        return ()
    return sets[choose_topic(sets, wanted, source.notes)] if sets else None


def _set_of(reading: Reading) -> tuple[str, ...]:
    key = () if is_nameless(reading.joint) else joint_key(reading.joint)
    return tuple(word for word in key if word != "motor")


def _is_of_the_tool(reading: Reading) -> bool:
    return bool(TOOL_WORDS.intersection(words(reading.joint)))


def _columns(signal: Signal, labels: list[str]) -> list[Signal]:
    if signal.values.ndim == 1 or signal.quantity is None:
        return [signal]
    check_size(*signal.values.shape)
    is_labelled = len(set(labels)) == len(labels) == signal.values.shape[1]
    return [
        replace(
            signal,
            name=f"{signal.name}[{index}]",
            values=values,
            joint=labels[index] if is_labelled else str(index + 1),
            is_exact=is_labelled,
            origin=(signal.values, index),
        )
        for index, values in enumerate(signal.values.T)
    ]


def unflatten(source: Source, names: str | Sequence[str] | None) -> None:
    """Give matrices that were saved as one column their shape, by their clock or by `names`.

    The values may go sample by sample or joint by joint: whichever makes the smoother motion.
    """
    positions, clocks = source.of("position"), source.of("time")
    if len(positions) != 1 or positions[0].clock is not None or not (clocks or names):
        return
    flat = positions[0].values
    joints = len(flat) // len(clocks[0].values) if clocks else len(as_names(names or ()))
    if joints < 2 or len(flat) % joints or (clocks and len(flat) % len(clocks[0].values)):
        return
    order = min(_ORDERS, key=lambda one: _steps(flat.reshape((-1, joints), order=one)).sum())
    if 2 * _steps(flat.reshape((-1, joints), order=order)).max(initial=0) >= _steps(flat).max():
        return  # it never leaps from joint to joint, so it is one joint at another rate
    for signal in source.signals:
        if signal.quantity and len(signal.values) == len(flat):
            signal.values = signal.values.reshape((-1, joints), order=order)
    source.signals = [column for signal in source.signals for column in _columns(signal, [])]
    source.notes.append(f"each column of {len(flat):,} values was read as {joints} joints")


def _steps(values: Array) -> Array:
    return np.nan_to_num(np.abs(np.diff(values, axis=0)))


def _labels(variables: Variables) -> list[str]:
    """The names of the joints, or of a bare matrix's columns."""
    for name, values in variables.items():
        if values.dtype.kind in "US" and _NAMES.fullmatch(_leaf(name)):
            return [label.strip() for label in values.astype(str).ravel()]
    return []


def _without_common_struct(names: list[str]) -> list[str]:
    """`run.q1` and `run.t` as `q1` and `t`, unless the struct's name says what it holds."""
    struct = re.match(r"[^./]+[./]", names[0]) if names else None
    if struct and all(name.startswith(struct[0]) for name in names) and not readings(struct[0]):
        return _without_common_struct([name.removeprefix(struct[0]) for name in names])
    return names


def _step(variables: Variables) -> float | None:
    for name, value in variables.items():
        if value.ndim == 0 and value.dtype.kind in "fiu" and value > 0:
            if _leaf(name).lower() in _STEPS:
                return float(value)
            if _leaf(name).lower() in _RATES:
                return 1 / float(value)
    return None


def _leaf(name: str) -> str:
    return re.split("[./]", name)[-1]
