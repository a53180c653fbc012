"""The header of a table that is in no known format, read through the table of aliases.

The joints are those of one series of positions, such as `*_angle`. Every other column is then read
as a quantity of one of these joints, or ignored. A name that fits in two ways is refused with both.
"""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Collection

import numpy as np

from learning_control.errors import InputError
from learning_control.logs.columns.aliases import (
    LETTERS,
    Reading,
    bare_readings,
    is_nameless,
    joint_key,
    readings,
    words,
)
from learning_control.logs.columns.signals import Signal, Source
from learning_control.logs.columns.unit_names import is_foreign
from learning_control.logs.wording import listing

TOOL_WORDS = {"tcp", "ee", "eef", "tool", "tip", "effector", "flange", "cartesian"}
_AXES = {"x", "y", "z", "rx", "ry", "rz", "roll", "pitch", "yaw", "qx", "qy", "qz", "qw"}
EXTRA_JOINT = re.compile("grip|finger|jaw|rail|linear|track|torso", re.IGNORECASE)
_NUMBER_WITH_SIGNS = re.compile(r"\W*\d+[.,]\d+\s*\S{0,4}")  # (0.5), 0.5- or 0.5 rad
_GREEK = {"psi", "beta", "gamma", "delta"}
_COUNTERS = {"index", "idx", "seq", "sample", "step", "frame", "row", "id", "no", "unnamed"}
_ROLES_IN_WORDS = {"plain": "", "unrelated": "error or limit of the "}
_LEAST_CORRELATION = 0.95  # with a joint's motion, for a column to be its velocity or its target

_Options = dict[Signal, list[Reading]]  # the readings of each column
_Series = dict[Signal, Reading]  # columns whose names have one pattern
_Joints = dict[tuple[str, ...], Signal]  # the column of positions for each `joint_key`


def read_header(source: Source, wanted: Collection[str], has_time: bool) -> None:
    """Give each undecided signal a meaning, or a reason to be ignored.

    Args:
        source: Its positions may be known already, from its format or from the user.
        wanted: Joints to keep, whatever they look like.
        has_time: Without time, a table of nothing but unknown names is hardly a motion.
    """
    for signal in source.undecided:
        _ignore_if_no_motion(signal)
    options = {s: [*readings(s.name), *bare_readings(s.name)] for s in source.undecided}
    known = {joint_key(signal.joint): signal for signal in source.of("position")}
    grid = _Grid(options, known or _joints(options, wanted, has_time))
    for signal, found in options.items():
        one = grid.reading(signal)
        if one is None and found[0].alias:
            signal.ignore("it is not named like the joints")
        elif one is None:
            signal.ignore("its name has no word for a quantity")
        elif known and one.is_position:
            signal.ignore("other columns are the positions")
        else:
            signal.mean(one.quantity, one.joint, one.unit, one.role, one.rank)
            signal.is_bare = not one.alias


class _Grid:
    """The columns of a table as the quantities of given joints."""

    def __init__(self, options: _Options, joints: _Joints) -> None:
        self._options, self._joints = options, joints
        self.fitting = {s: list(filter(self.position_of, found)) for s, found in options.items()}
        fitting = [one for found in self.fitting.values() for one in found]
        self._of_joints = {one.pattern for one in fitting if one.is_numbered}
        self._of_positions = {one.pattern for one in fitting if one.is_position}
        self._has_omega = any(one.alias in ("omega", "ω") for one in fitting)
        likely = (self.fitting[signal] or found for signal, found in options.items())
        self._patterns = Counter(one.pattern for found in likely for one in found)

    def position_of(self, one: Reading) -> Signal | None:
        """The positions of the joint that it names. The only joint need not be named."""
        if len(self._joints) == 1 and is_nameless(one.joint):
            return next(iter(self._joints.values()))
        return self._joints.get(joint_key(one.joint))

    def reading(self, signal: Signal) -> Reading | None:
        """What a column is: of its readings, the one with the commonest pattern."""
        options, fitting = self._options[signal], self.fitting[signal]
        # It may be named like the positions, be a quantity of another column's joint, or both.
        as_joint = [one for one in options if one.pattern in self._of_positions]
        of_another = [r for r in fitting if r not in as_joint and self.position_of(r) is not signal]
        of_no_joint = [  # such as tau1 beside q0, which `selection` matches by order
            one
            for one in options
            if one.quantity != "position" and (one.has_word or one.pattern in self._of_joints)
        ]
        found = of_another or fitting or of_no_joint
        best = max(found, key=lambda one: self._patterns[one.pattern], default=None)
        if best is None or not of_another:
            return best
        may_be_angle = best.alias == "alpha" and not self._has_omega
        if may_be_angle or best.pattern == "w" or (as_joint and not self._is_evident(signal, best)):
            meaning = _ROLES_IN_WORDS.get(best.role, f"{best.role} ") + best.quantity
            names = [one.name for one in self._joints.values() if one is not signal]
            joint = best.joint or names[0]
            raise _two_readings(
                f"{signal.name} could be another angle, or the {meaning} of {joint}",
                f"position={','.join([*names, signal.name])}",
                f"skip={signal.name}",
            )
        return best

    def _is_evident(self, signal: Signal, one: Reading) -> bool:
        """Whether `elbow_dot` is of the elbow and no joint: by its like, its word or its values."""
        if self._patterns[one.pattern] > 1 or one.is_numbered:
            return True
        if one.quantity in ("effort", "acceleration"):
            return one.has_word
        position = self.position_of(one)
        if position is None or not len(position.values) == len(signal.values) > 2:
            return False
        motion = np.gradient(position.values) if one.quantity == "velocity" else position.values
        known = np.isfinite(motion + signal.values)
        return bool(np.corrcoef(motion[known], signal.values[known])[0, 1] > _LEAST_CORRELATION)


def _ignore_if_no_motion(signal: Signal) -> None:
    is_misprinted = signal.unread and _NUMBER_WITH_SIGNS.fullmatch(signal.unread[0])
    if is_misprinted or any(one.has_word for one in readings(signal.name)):
        return
    if not words(signal.name):
        signal.ignore("it has no name")
    elif len(signal.unread) > 0.9 * len(signal.values) or np.isnan(signal.values).all():
        signal.ignore("it holds no numbers")
    elif _COUNTERS & set(words(signal.name)) and not (signal.values[:1000] % 1 > 0).any():
        signal.ignore("it counts rows")


def _joints(options: _Options, wanted: Collection[str], has_time: bool) -> _Joints:
    """The joints of the best series, and those that belong beside it."""
    tool = _of_the_tool(options)
    arm = {signal: found for signal, found in options.items() if signal not in tool}
    candidates = _series(arm, has_time) or _series(tool, has_time)
    main = max(candidates, key=lambda series: _merit(series, options), default={})
    joints = {joint_key(one.joint): signal for signal, one in main.items()}
    unexplained = [s for s, fitting in _Grid(options, joints).fitting.items() if not fitting]
    described = _described(arm)
    is_bare = not any(one.alias for one in main.values())
    for signal in unexplained:
        for one in (one for one in options[signal] if one.is_position and one.joint):
            is_alike = one.alias or (main and is_bare and not options[signal][0].has_word)
            belongs = (
                joint_key(one.joint) in described
                or (is_alike and EXTRA_JOINT.search(one.joint))
                or (one.alias and len(main) == 1)  # cart_position beside pole_angle
            )
            if one.joint in wanted or (belongs and signal in arm and not _is_axis(one)):
                joints[joint_key(one.joint)] = signal
                break
    if not wanted:
        _refuse_other_joints(main, [s for s in unexplained if s not in joints.values()], options)
    return _without_copies(joints)


def _series(options: _Options, has_time: bool) -> list[_Series]:
    """The series that could be the positions. Numbered joints leave out the others in theirs.

    A name without an alias counts if it is a number, if other columns are of that joint, or if no
    column has an alias.
    """
    described = _described(options) | {("theta",), ("phi",)}
    are_all_bare = not any(found[0].has_word for found in options.values())
    by_pattern: dict[tuple[str, bool], _Series] = defaultdict(dict)
    for signal, found in options.items():
        for one in (one for one in found if one.quantity == "position"):
            is_joint = one.is_numbered or joint_key(one.joint) in described
            is_joint |= are_all_bare and (has_time or one.joint.lower() in _AXES)
            if one.alias or (one.joint and is_joint):
                is_odd = not one.alias and is_foreign(one.unit, "position")  # a temperature
                by_pattern[one.pattern, is_odd][signal] = one
    series = []
    for (pattern, _), members in by_pattern.items():
        numbered = {signal: one for signal, one in members.items() if one.is_numbered}
        if len(members) == 1 and pattern != "*" and not next(iter(members.values())).alias:
            continue  # hip_ref alone is no evidence of a joint hip
        series.append(numbered if len(numbered) >= (3 if pattern == "*" else 2) else members)
    return series


def _merit(series: _Series, options: _Options) -> tuple[int, ...]:
    """Numbered joints come first, and a point last; then what explains the most with the least."""
    grid = _Grid(options, {joint_key(one.joint): signal for signal, one in series.items()})
    firsts = [found[0] for found in grid.fitting.values() if found]
    members, are_several = series.values(), len(series) > 1
    return (
        are_several and all(one.is_numbered and one.is_position for one in members),
        are_several and not all(map(_is_axis, members)),
        sum(one.pattern not in LETTERS for one in firsts),
        -len(series),
        -sum(len(one.joint) for one in members),
    )


def _refuse_other_joints(main: _Series, unexplained: list[Signal], options: _Options) -> None:
    """Refuse a header in which other columns could as well be the joints."""
    pose = [signal.name for signal, one in main.items() if one.joint.lower() in _AXES]
    named = [s.name for s in main if s.name not in pose and not EXTRA_JOINT.search(s.name)]
    if len(pose) >= 6 and len(named) >= 2:
        cause = f"{listing(pose)} could be joints, or the tool's pose"
        raise _two_readings(cause, f"position={','.join(named)}")
    if len(main) == 1:
        ((signal, one),) = main.items()
        others = [s.name for s in unexplained if not (one.alias and options[s][0].has_word)]
        is_described = len(options) - len(unexplained) > 1
        is_plain = one.is_numbered or one.pattern in ("position", "pos", "angle")
        has_peer = one.pattern in ("theta", "phi") and _GREEK.intersection(others)
        if others and (has_peer or not (one.alias and (is_described or is_plain))):
            cause = f"{signal.name} could be the only position, or a joint like {listing(others)}"
            both = f"{signal.name},{others[0]}"
            raise _two_readings(cause, f"position={both}", f"position={signal.name}")


def _without_copies(joints: _Joints) -> _Joints:
    """Without a second set of the same joints, such as `Computed1` and `Computed2`."""
    copies: dict[str, _Joints] = defaultdict(dict)  # by the word that marks them
    for key, signal in joints.items():
        for word in filter(str.isalpha, key):
            if tuple(other for other in key if other != word) in joints:
                copies[word][key] = signal
    marked = {key for one in copies.values() for key in one}
    originals = [key for key in joints if key not in marked and not EXTRA_JOINT.search(str(key))]
    whole = {key for one in copies.values() if len(one) >= max(len(originals), 2) for key in one}
    return {key: signal for key, signal in joints.items() if key not in whole}


def _described(options: _Options) -> set[tuple[str, ...]]:
    """The joints that have a rate, an effort or a command under a word of the table."""
    every = (one for found in options.values() for one in found)
    return {joint_key(one.joint) for one in every if one.has_word and not one.is_position}


def _of_the_tool(options: _Options) -> _Options:
    """Columns such as `tcp_1` or `tool_x` with their like. One alone may be a joint."""
    groups: dict[str, _Options] = defaultdict(dict)
    for signal, found in options.items():
        for word in TOOL_WORDS.intersection(words(signal.name)):
            if _is_axis(found[0]) or word not in ("tool", "tip", "flange"):
                groups[" ".join(words(found[0].joint)[:-1])][signal] = found
    tool: _Options = {}
    for group in groups.values():
        if len({found[0].joint for found in group.values()}) > 1:
            tool |= group
    return tool


def _is_axis(one: Reading) -> bool:
    return bool(_AXES.intersection(words(one.joint)[-1:]))


def _two_readings(cause: str, *examples: str) -> InputError:
    options = " or ".join(map(shlex.quote, examples))
    return InputError(f"{cause}; say which, as in --columns {options}")
