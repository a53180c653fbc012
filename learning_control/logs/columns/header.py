"""The header of a table that is in no known format, read through the table of aliases.

The joints are those of one series of positions, such as `*_angle`. Every other column is then read
as a quantity of one of these joints, or ignored. A name that fits in two ways is refused with both.
"""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Collection
from typing import NamedTuple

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
from learning_control.logs.columns.unit_names import lacks_si_factor
from learning_control.logs.wording import listing

TOOL_WORDS = {"tcp", "ee", "eef", "tool", "tip", "effector", "flange", "cartesian"}
_AXES = {"x", "y", "z", "rx", "ry", "rz", "roll", "pitch", "yaw", "qx", "qy", "qz", "qw"}
EXTRA_JOINT = re.compile("grip|finger|jaw|rail|linear|track|torso", re.IGNORECASE)
_NUMBER_WITH_SIGNS = re.compile(r"\W*\d+[.,]\d+\s*\S{0,4}")  # (0.5), 0.5- or 0.5 rad
_GREEK = {"psi", "beta", "gamma", "delta"}
_COUNTERS = {"index", "idx", "seq", "sample", "step", "frame", "row", "id", "no", "unnamed"}
_ROLES_IN_WORDS = {"plain": "", "unrelated": "error or limit of the "}
_LEAST_CORRELATION = 0.95  # with a joint's motion, for a column to be its velocity or its target

_TEXT_SHARE = 0.9  # of a column's cells; with more text than that, it is no series of numbers
_COUNTED_ROWS = 1000  # enough to show that a column has only whole numbers
_POSE_AXES = 6  # a position and an orientation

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
    options = {one: [*readings(one.name), *bare_readings(one.name)] for one in source.undecided}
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
            signal.assign(one.quantity, one.joint, one.unit, one.role, one.rank)
            signal.is_bare = not one.alias


class _Grid:
    """The columns of a table as the quantities of given joints.

    Attributes:
        fitting: For each column, those of its readings that name one of the joints.
    """

    def __init__(self, options: _Options, joints: _Joints) -> None:
        self._options = options
        self._joints = joints
        self.fitting = {
            signal: [one for one in found if self.position_of(one)]
            for signal, found in options.items()
        }
        fitting = [one for found in self.fitting.values() for one in found]
        self._numbered_patterns = {one.pattern for one in fitting if one.is_numbered}
        self._position_patterns = {one.pattern for one in fitting if one.is_position}
        self._has_omega = any(one.alias in ("omega", "ω") for one in fitting)
        self._are_joints_bare = not any(one.alias and one.is_position for one in fitting)
        likely = (self.fitting[signal] or found for signal, found in options.items())
        self._pattern_counts = Counter(one.pattern for found in likely for one in found)

    def position_of(self, one: Reading) -> Signal | None:
        """The positions of the joint that it names. The only joint need not be named."""
        if len(self._joints) == 1 and is_nameless(one.joint):
            return next(iter(self._joints.values()))
        return self._joints.get(joint_key(one.joint))

    def reading(self, signal: Signal) -> Reading | None:
        """What a column is: of its readings, the one with the commonest pattern.

        Raises:
            InputError: It could as well be another joint.
        """
        options, fitting = self._options[signal], self.fitting[signal]
        # It may be named like the positions, be a quantity of another column's joint, or both.
        as_joint = [one for one in options if one.pattern in self._position_patterns]
        of_another = [
            one for one in fitting if one not in as_joint and self.position_of(one) is not signal
        ]
        of_no_joint = [  # such as tau1 beside q0, which `selection` matches by order
            one
            for one in options
            if one.quantity != "position"
            and (one.has_word or one.pattern in self._numbered_patterns)
        ]
        found = of_another or fitting or of_no_joint
        best = max(found, key=lambda one: self._pattern_counts[one.pattern], default=None)
        if best is None or not of_another:
            return best

        # Among several bare joints, u_z is one too, even if they share a qualifier, as real_z does.
        is_bare_too = best.alias in LETTERS and self._are_joints_bare and len(self._joints) > 1
        may_be_joint = (as_joint or is_bare_too) and not self._is_evident(signal, best)
        may_be_angle = best.alias == "alpha" and not self._has_omega
        if may_be_joint or may_be_angle or best.pattern == "w":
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
        """Whether `elbow_dot` is of the elbow, and is no joint itself.

        Other columns with its pattern show that, or else its alias, or else its values.
        """
        if self._pattern_counts[one.pattern] > 1 or one.is_numbered:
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
    """Ignore a column that has no name, no numbers or a count, unless it names a quantity."""
    is_misprinted = signal.unread and _NUMBER_WITH_SIGNS.fullmatch(signal.unread[0])
    if is_misprinted or any(one.has_word for one in readings(signal.name)):
        return
    if not words(signal.name):
        signal.ignore("it has no name")
    elif len(signal.unread) > _TEXT_SHARE * len(signal.values) or np.isnan(signal.values).all():
        signal.ignore("it holds no numbers")
    elif _COUNTERS & set(words(signal.name)) and not (signal.values[:_COUNTED_ROWS] % 1 > 0).any():
        signal.ignore("it counts rows")


def _joints(options: _Options, wanted: Collection[str], has_time: bool) -> _Joints:
    """The joints of the best series, and those that belong beside it."""
    tool = _of_the_tool(options)
    arm = {signal: found for signal, found in options.items() if signal not in tool}
    candidates = _series(arm, has_time) or _series(tool, has_time)
    main = max(candidates, key=lambda series: _merit(series, options), default={})
    joints = _joints_of(main)

    unexplained = [one for one, fitting in _Grid(options, joints).fitting.items() if not fitting]
    described = _described(arm)
    for signal in unexplained:
        for one in options[signal]:
            if not (one.is_position and one.joint):
                continue
            belongs = joint_key(one.joint) in described or _is_extra(one, options[signal], main)
            if one.joint in wanted or (belongs and signal in arm and not _is_axis(one)):
                joints[joint_key(one.joint)] = signal
                break
    if not wanted:
        left_over = [signal for signal in unexplained if signal not in joints.values()]
        _refuse_other_joints(main, left_over, options)
    return _without_copies(joints)


def _joints_of(series: _Series) -> _Joints:
    return {joint_key(one.joint): signal for signal, one in series.items()}


def _is_extra(position: Reading, of_its_column: list[Reading], main: _Series) -> bool:
    """Whether a position outside the `main` series is that of a gripper, a rail or the like."""
    is_named_so = EXTRA_JOINT.search(position.joint) is not None
    if position.alias:
        return is_named_so or len(main) == 1  # cart_position beside pole_angle
    is_main_bare = bool(main) and not any(one.alias for one in main.values())
    return is_named_so and is_main_bare and not of_its_column[0].has_word


def _series(options: _Options, has_time: bool) -> list[_Series]:
    """The series that could be the positions. Numbered joints leave out the others in theirs.

    A name without an alias counts if it is a number, if other columns are of that joint, or if no
    column has an alias.
    """
    described = _described(options) | {("theta",), ("phi",)}
    are_all_bare = not any(found[0].has_word for found in options.values())
    by_pattern: dict[tuple[str, bool], _Series] = defaultdict(dict)
    for signal, found in options.items():
        for one in found:
            if one.quantity != "position":
                continue
            is_joint = (
                one.is_numbered
                or joint_key(one.joint) in described
                or (are_all_bare and (has_time or one.joint.lower() in _AXES))
            )
            if one.alias or (one.joint and is_joint):
                # Bare names in another unit, such as temperatures, make a series of their own.
                has_other_unit = not one.alias and lacks_si_factor(one.unit, "position")
                by_pattern[one.pattern, has_other_unit][signal] = one
    series = []
    for (pattern, _), members in by_pattern.items():
        if len(members) == 1 and pattern != "*" and not next(iter(members.values())).alias:
            continue  # hip_ref alone is no evidence of a joint hip
        numbered = {signal: one for signal, one in members.items() if one.is_numbered}
        fewest_numbered = 3 if pattern == "*" else 2  # bare numbers are the weaker evidence
        series.append(numbered if len(numbered) >= fewest_numbered else members)
    return series


class _Merit(NamedTuple):
    """How likely a series is to be the positions. The fields count in this order."""

    is_numbered: bool
    is_no_point: bool
    columns_explained: int
    fewness_of_joints: int
    shortness_of_names: int


def _merit(series: _Series, options: _Options) -> _Merit:
    grid = _Grid(options, _joints_of(series))
    explained = [found[0] for found in grid.fitting.values() if found]
    members = series.values()
    are_several = len(series) > 1
    return _Merit(
        is_numbered=are_several and all(one.is_numbered and one.is_position for one in members),
        is_no_point=are_several and not all(map(_is_axis, members)),
        columns_explained=len([one for one in explained if one.pattern not in LETTERS]),
        fewness_of_joints=-len(series),
        shortness_of_names=-sum(len(one.joint) for one in members),
    )


def _refuse_other_joints(main: _Series, unexplained: list[Signal], options: _Options) -> None:
    """Refuse a header in which other columns could as well be the joints."""
    pose = [signal.name for signal, one in main.items() if one.joint.lower() in _AXES]
    named = [one.name for one in main if one.name not in pose and not EXTRA_JOINT.search(one.name)]
    if len(pose) >= _POSE_AXES and len(named) >= 2:
        cause = f"{listing(pose)} could be joints, or the tool's pose"
        raise _two_readings(cause, f"position={','.join(named)}")
    if len(main) != 1:
        return
    ((signal, only),) = main.items()
    others = [one.name for one in unexplained if not (only.alias and options[one][0].has_word)]
    has_other_quantities = len(options) - len(unexplained) > 1
    is_plain = only.is_numbered or only.pattern in ("position", "pos", "angle")
    is_convincing = only.alias and (has_other_quantities or is_plain)
    has_greek_peer = only.pattern in ("theta", "phi") and _GREEK.intersection(others)
    if others and (has_greek_peer or not is_convincing):
        cause = f"{signal.name} could be the only position, or a joint like {listing(others)}"
        raise _two_readings(cause, f"position={signal.name},{others[0]}", f"position={signal.name}")


def _without_copies(joints: _Joints) -> _Joints:
    """`joints` without a second set of the same ones, such as `Computed1` and `Computed2`."""
    # A copy's name is that of another joint with one more word. For each such word, this has each
    # copy's original.
    copies: dict[str, dict[tuple[str, ...], tuple[str, ...]]] = defaultdict(dict)
    for key in joints:
        for word in filter(str.isalpha, key):
            original = tuple(other for other in key if other != word)
            if original in joints:
                copies[word][key] = original
    marked = {key for group in copies.values() for key in group}
    unmarked = [key for key in joints if key not in marked and not EXTRA_JOINT.search(str(key))]
    dropped: set[tuple[str, ...]] = set()
    for group in copies.values():
        if len(set(group.values())) >= max(len(unmarked), 2):  # it copies all joints, and several
            dropped.update(group)
    return {key: signal for key, signal in joints.items() if key not in dropped}


def _described(options: _Options) -> set[tuple[str, ...]]:
    """The joints that have a rate, an effort or a command under a word of the table."""
    every = (one for found in options.values() for one in found)
    return {joint_key(one.joint) for one in every if one.has_word and not one.is_position}


def _of_the_tool(options: _Options) -> _Options:
    """The columns of the tool's pose, such as `tcp_1` or `tool_x`. One alone may be a joint."""
    groups: dict[str, _Options] = defaultdict(dict)  # by the name without its last word
    for signal, found in options.items():
        for word in TOOL_WORDS.intersection(words(signal.name)):
            if _is_axis(found[0]) or word not in ("tool", "tip", "flange"):  # joints have these too
                groups[" ".join(words(found[0].joint)[:-1])][signal] = found
    tool: _Options = {}
    for group in groups.values():
        if len({found[0].joint for found in group.values()}) > 1:
            tool |= group
    return tool


def _is_axis(one: Reading) -> bool:
    """Whether its joint ends in the name of a Cartesian axis."""
    return bool(_AXES.intersection(words(one.joint)[-1:]))


def _two_readings(cause: str, *examples: str) -> InputError:
    """The refusal of an ambiguous header, with `examples` of --columns that would settle it."""
    options = " or ".join(map(shlex.quote, examples))
    return InputError(f"{cause}; say which, as in --columns {options}")
