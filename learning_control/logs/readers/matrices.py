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
from learning_control.logs.columns.clocks import parse_clock_name
from learning_control.logs.columns.header import TOOL_WORDS
from learning_control.logs.columns.signals import MatrixColumn, Signal, Source, choose_topic
from learning_control.logs.limits import check_size
from learning_control.logs.options import ReadOptions, as_names

_CLASSIC = {"q", "qDot", "qDDot", "tau"}  # the variables of the classic experiments' files
_NAMES = re.compile(r"(joint_?)?names?|joints|columns|header|labels", re.IGNORECASE)
# A part of a path that numbers an episode, as in data/demo_3/q, run2.q or 0/q.
_EPISODE = re.compile(
    r"(?:^|(?<=[./]))(?:(?:episode|ep|demo|traj|trajectory|trial|run)_?|(?=\d+/))(\d+)(?:[./]|$)",
    re.IGNORECASE,
)
_RANK_OF_SHARED = 1000  # `tau` serves `left.q` only if there is no `left.tau`
_ORDERS: tuple[Literal["C", "F"], ...] = ("C", "F")
# Scalars that stand in for a clock.
_STEPS = ("dt", "ts", "timestep", "time_step", "sample_time")
_RATES = ("fs", "fps", "rate", "frequency", "sample_rate")

Variables = Mapping[str, Array]


def from_variables(
    kind: str, variables: Variables, options: ReadOptions, rows: int | None = None
) -> list[Source]:
    """Make a source for each episode among a file's variables.

    Args:
        kind: The name of the file's format.
        variables: Its arrays by name.
        options: The user's.
        rows: The number of samples, if it is known. Otherwise matrices may lie either way round.
    """
    sources = []
    episodes = _episodes_by_name(variables) or _episodes_by_axis(variables)
    for episode, own in (episodes or {None: dict(variables)}).items():
        source = _source(kind, own, options, rows)
        source.episode = episode
        sources.append(source)
    return sources


def _episodes_by_name(variables: Variables) -> dict[int | None, dict[str, Array]]:
    """The variables of each group such as `demo_0`, with those outside any group."""
    marks = {name: found for name in variables if (found := _EPISODE.search(name))}
    if not any(variables[name].ndim > 1 or names_a_position(name) for name in marks):
        return {}
    shared = {name: values for name, values in variables.items() if name not in marks}
    episodes: dict[int | None, dict[str, Array]] = {}
    for name, mark in sorted(marks.items(), key=lambda item: int(item[1][1])):
        inner_name = name[mark.end() :] or name[: mark.start()].strip("./") or "array"
        episodes.setdefault(int(mark[1]), dict(shared))[inner_name] = variables[name]
    return episodes


def _episodes_by_axis(variables: Variables) -> dict[int | None, dict[str, Array]]:
    """The variables of each episode, if the positions are (episodes, rows, joints)."""
    series = _numeric(variables)
    positions = [values for name, values in series.items() if names_a_position(name)]
    main = max(positions or series.values(), key=np.size, default=np.empty(0))
    if main.ndim != 3:
        return {}
    if main.shape[1] < main.shape[2]:
        raise InputError(f"holds an array of {main.shape}; save it as (episodes, rows, joints)")
    stacked = [name for name, values in variables.items() if values.shape[:2] == main.shape[:2]]
    return {
        episode: {**variables, **{name: variables[name][episode] for name in stacked}}
        for episode in range(len(main))
    }


def _numeric(variables: Variables) -> dict[str, Array]:
    """The variables that are arrays of numbers, and no scalars."""
    return {name: one for name, one in variables.items() if one.ndim and one.dtype.kind in "fiu"}


def _source(kind: str, variables: Variables, options: ReadOptions, rows: int | None) -> Source:
    """One episode, with a signal for each variable, or for each column of its one table."""
    source = Source(kind, [], step=_step(variables))
    if set(variables) >= _CLASSIC:
        source.format = f"{kind} in the classic layout"
        source.is_si = True
    numeric = _numeric(variables)
    series = {name: values for name, values in numeric.items() if values.size and values.ndim <= 2}
    labels = _labels(variables)
    if rows is None and _is_one_table(series, labels, options):
        matrices = [name for name, values in series.items() if values.ndim == 2]
        used = [choose_topic(matrices or series, options.topic, source.notes)]
        _add_table(source, np.atleast_2d(series[used[0]]), labels)
    else:
        used = list(series)
        for name, values in zip(_without_common_struct(used), series.values(), strict=True):
            source.signals.append(Signal(name, np.asarray(values, dtype=float)))
        source.labels = labels
        _turn_upright(source, rows)
    for signal in source.signals:
        if _leaf(signal.name) == "episode_ends":  # as in the replay buffers of imitation learning
            lengths = np.diff(signal.values, prepend=0).astype(int)
            check_size(int(np.abs(lengths).sum()))
            signal.values = np.arange(len(lengths), dtype=float).repeat(lengths)
            signal.assign("episode")
    source.unused = [name for name in numeric if name not in used]
    return source


def _is_one_table(series: Variables, labels: list[str], options: ReadOptions) -> bool:
    """Whether one matrix holds the whole log, as a table does, and not just one quantity."""
    matrices = [values for values in series.values() if values.ndim == 2]
    if list(series) == ["array"] or (matrices and options.layout):
        return True
    if len(matrices) != 1 or any(map(readings, series)):
        return False
    # Unless its columns have names, --columns can only mean the variable itself.
    return not options.columns or len(labels) in matrices[0].shape


def _add_table(source: Source, table: Array, labels: list[str]) -> None:
    """Give `source` a signal for each column of `table`, which has more rows than columns."""
    if len(table) < table.shape[1]:
        table = table.T
    rows, width = table.shape
    check_size(rows, width)
    source.is_nameless = len(labels) != width
    names = [f"column {index + 1}" for index in range(width)] if source.is_nameless else labels
    for name, column in zip(names, table.T, strict=True):
        source.signals.append(Signal(name, column.astype(float)))


def _turn_upright(source: Source, rows: int | None) -> None:
    """Lay each matrix with a sample in each row: along a clock, or else along its longer side."""
    lengths = {rows} if rows else set()
    for signal in source.signals:
        if signal.values.ndim == 1 and parse_clock_name(signal.name):
            lengths.add(len(signal.values))
    for signal in source.signals:
        if signal.values.ndim == 2:
            height, width = signal.values.shape
            if height not in lengths and (width in lengths or width > height):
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
            signal.assign(one.quantity, "", one.unit, one.role, one.rank)
        elif not _set_of(one) and not one.is_position:
            signal.assign(one.quantity, "", one.unit, one.role, one.rank + _RANK_OF_SHARED)
        else:
            signal.ignore("it is not of the same set as the positions")
    widths = {signal.values.shape[1] for signal in matrices if signal.quantity == "position"}
    for signal in matrices:
        if signal.quantity and widths and signal.values.shape[1] not in widths:
            signal.ignore(f"it has {signal.values.shape[1]} columns, unlike the positions")
    source.signals = [column for one in source.signals for column in _columns(one, source.labels)]


def _chosen_set(
    source: Source, read: dict[Signal, Reading], wanted: str | None
) -> tuple[str, ...] | None:
    """What the name of the positions has beside its alias; None if they are in another file."""
    for signal in source.of("position"):  # by --columns
        return _set_of(read[signal]) if signal in read else ()
    of_the_arm = [one for one in read.values() if not _is_of_the_tool(one)]
    positions = [one for one in of_the_arm if one.quantity == "position"]
    measured = [one for one in positions if one.is_position]
    sets = {one.joint: _set_of(one) for one in measured or positions}
    if wanted is None and () in sets.values():
        return ()
    return sets[choose_topic(sets, wanted, source.notes)] if sets else None


def _set_of(reading: Reading) -> tuple[str, ...]:
    """The words that tell a matrix's set from others: ("left",) for `left.q`, and () for `q`."""
    key = () if is_nameless(reading.joint) else joint_key(reading.joint)
    return tuple(word for word in key if word != "motor")


def _is_of_the_tool(reading: Reading) -> bool:
    return bool(TOOL_WORDS.intersection(words(reading.joint)))


def _columns(signal: Signal, labels: list[str]) -> list[Signal]:
    """A signal for each joint of a matrix that has a meaning. Any other signal stays as it is."""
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
            origin=MatrixColumn(signal.values, index),
        )
        for index, values in enumerate(signal.values.T)
    ]


def unflatten(source: Source, names: str | Sequence[str] | None) -> None:
    """Give matrices that were saved as one column their shape, by their clock or by `names`.

    The values may go sample by sample or joint by joint: whichever makes the smoother motion.
    """
    positions = source.of("position")
    clocks = source.of("time")
    if len(positions) != 1 or positions[0].clock is not None or not (clocks or names):
        return
    flat = positions[0].values
    joints = len(flat) // len(clocks[0].values) if clocks else len(as_names(names or ()))
    if joints < 2 or len(flat) % joints or (clocks and len(flat) % len(clocks[0].values)):
        return
    steps = {order: _steps(flat.reshape((-1, joints), order=order)) for order in _ORDERS}
    order = min(_ORDERS, key=lambda one: steps[one].sum())
    if steps[order].max(initial=0) >= _steps(flat).max() / 2:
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
    """The time from row to row, if a scalar such as `dt` or `fps` gives it."""
    for name, value in variables.items():
        if value.ndim == 0 and value.dtype.kind in "fiu" and value > 0:
            if _leaf(name).lower() in _STEPS:
                return float(value)
            if _leaf(name).lower() in _RATES:
                return 1 / float(value)
    return None


def _leaf(name: str) -> str:
    """The last part of a variable's path."""
    return re.split("[./]", name)[-1]
