"""The columns of a table that is in no known format, read through the table of aliases.

A header is a grid of joints and of patterns such as `actual_q_{joint}`. Where a name has several
readings, the one that fits that grid is taken. If two fit, the file is refused with both.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator

import numpy as np

from learning_control.errors import InputError
from learning_control.logs.readers.aliases import (
    LETTERS,
    QUALIFIERS,
    WORDS,
    Reading,
    bare_readings,
    joint_core,
    joint_key,
    joint_number,
    names_a_position,
    readings,
    words,
)
from learning_control.logs.readers.signals import MEASURED_ROLES, Signal, Source
from learning_control.logs.readers.unit_names import scale_to_si
from learning_control.logs.wording import listing

Readings = dict[Signal, Reading]

TOOL_WORDS = {"tcp", "ee", "eef", "tool", "tip", "effector", "flange", "cartesian"}
_AXES = {"x", "y", "z", "rx", "ry", "rz", "roll", "pitch", "yaw", "qx", "qy", "qz", "qw"}
_DOTS = {"dot", "ddot", "dotdot", "vel", "velocity", "acc", "acceleration"}
_GRIPPER = re.compile("grip|finger|jaw", re.IGNORECASE)
_EXTRA_AXIS = re.compile("rail|linear|track|torso", re.IGNORECASE)
_COUNTERS = {"index", "idx", "seq", "sample", "step", "frame", "row", "id", "no", "unnamed"}


def read_header(source: Source, wanted: Collection[str] = (), has_rate: bool = False) -> None:
    """Give each undecided signal a meaning, or a reason to be ignored.

    The joints in `wanted` are kept whatever they look like. A table of joints' names alone is read
    only if it has a time, or the user gave one (`has_rate`).
    """
    known = [signal.joint for signal in source.of("position")]  # by the format, or the user
    options = _options(source.undecided, known)
    read = _best_fitting(options, known)
    bare = {s: bare_readings(s.name) for s in source.undecided if s not in read and _is_motion(s)}
    if not known:
        read |= _bare_joints(read, bare, has_rate or bool(source.of("time")), wanted)
        for signal, reason in _non_joints(read, wanted):
            signal.ignore(reason)
    for signal in source.undecided:
        reading = read.get(signal)
        if reading is None:
            signal.ignore("its name has no word for a quantity")
        elif known and reading.quantity == "position" and reading.role in MEASURED_ROLES:
            signal.ignore("other columns are the positions")
        else:
            signal.mean(reading.quantity, reading.joint, reading.unit, reading.role)
            signal.rank = reading.rank


def _two_readings(name: str, first: str, second: str, example: str) -> InputError:
    return InputError(f"{name} could be {first}, or {second}; say which, as in --columns {example}")


def _options(signals: list[Signal], known: list[str]) -> dict[Signal, list[Reading]]:
    """The readings of each name. A letter such as u names a quantity only of a known joint."""
    every = {signal: readings(signal.name) for signal in signals}
    firm = [one for found in every.values() for one in found if one.word not in LETTERS]
    joints = {
        *map(joint_core, known),
        *(joint_core(r.joint) for r in firm if r.quantity == "position"),
    }
    numbered = {joint_core(s.name) for s in signals if joint_number(s.name) is not None}
    described = [words(one.joint) for one in firm]
    has_omega = any(one.word in ("omega", "ω") for one in firm)
    options = {}
    for signal, found in every.items():
        is_a_joint = words(signal.name) in described  # as alpha is, beside alpha_dot
        kept = [
            one
            for one in found
            if one.word not in LETTERS
            or (not is_a_joint and joint_core(one.joint) in joints | numbered)
        ]
        if kept:
            options[signal] = kept
            first = kept[0]
            if (first.word == "w" and len(joints) < 2) or (first.word == "alpha" and not has_omega):
                angles = [s.name for s in signals if names_a_position(s.name)] + [signal.name]
                example = f"position={','.join(angles)} or {first.quantity}={signal.name}"
                raise _two_readings(signal.name, "another angle", f"the {first.quantity}", example)
    return options


def _best_fitting(options: dict[Signal, list[Reading]], known: list[str]) -> Readings:
    """For each name, the reading whose pattern and whose joint other names have too."""
    patterns: Counter[object] = Counter()
    joints = Counter(map(joint_key, known))
    for found in options.values():
        patterns.update({one.pattern for one in found if not _is_qualifier(one.joint)})
        joints.update({joint_key(one.joint) for one in found})

    def fit(one: Reading) -> tuple[int, ...]:
        alike = patterns[one.pattern] + _is_qualifier(one.joint)
        same_joint = joints[joint_key(one.joint)]
        if one.word in _DOTS and joint_core(one.joint) != joint_key(one.joint):
            same_joint += joints[joint_core(one.joint)]  # elbow_q_dot is of the joint of elbow_q
        is_measured = one.role == "measured"
        return alike > 1, same_joint, is_measured, alike, -one.group, len(one.qualifiers)

    read = {}
    for signal, found in options.items():
        best, *others = sorted(found, key=fit, reverse=True)
        read[signal] = best
        for other in others:
            # `elbow_ref` fits as a joint, but it is also the only joint with a reference.
            is_lone = len(other.qualifiers) > len(best.qualifiers) and other.word == best.word
            is_lone &= fit(other)[1] > fit(best)[1] or _is_qualifier(best.joint)
            is_tied = fit(other) == fit(best) and other.quantity != best.quantity
            if (is_lone or is_tied) and "position" in (best.quantity, other.quantity):
                example = f"position=NAME,NAME or skip={signal.name}"
                raise _two_readings(signal.name, _in_words(best), _in_words(other), example)
    return read


def _in_words(reading: Reading) -> str:
    kind = " ".join([*reading.qualifiers, reading.quantity])
    return f"the {kind} of a joint {reading.joint}" if reading.joint else f"the {kind}"


def _is_qualifier(joint: str) -> bool:
    return bool(joint) and all(word in QUALIFIERS for word in words(joint))


def _is_motion(signal: Signal) -> bool:
    """Whether a column without an alias could be a position. If not, it is ignored."""
    if not words(signal.name):
        signal.ignore("it has no name")
    elif len(signal.unread) > 0.9 * len(signal.values) or np.isnan(signal.values).all():
        signal.ignore("it holds no numbers")
    elif _COUNTERS & set(words(signal.name)) and not (signal.values[:1000] % 1 > 0).any():
        signal.ignore("it counts rows")
    return signal.is_undecided


def _bare_joints(
    read: Readings, options: dict[Signal, list[Reading]], has_time: bool, wanted: Collection[str]
) -> Readings:
    """The columns that are named after a joint alone, and hold its position."""
    arm = {s: one for s, one in read.items() if not _is_of_the_tool(one.joint)}
    positions = {s: one for s, one in arm.items() if one.quantity == "position"}
    taken = {joint_key(one.joint) for one in positions.values() if one.role in MEASURED_ROLES}
    described = {joint_key(one.joint) for one in arm.values()} - taken
    if len(arm) == len(positions) and not taken and (not positions or described & _keys(options)):
        # Nothing else is in the table, so each name is a joint.
        bare = _best_fitting(options, [])
        joints = [one.joint for one in bare.values()]
        pose = [joint for joint in joints if joint.lower() in _AXES]
        numbered = [joint for joint in joints if joint_number(joint) is not None]
        rest = [joint for joint in joints if joint not in pose and not _GRIPPER.search(joint)]
        if len(pose) >= 6 and len(rest) >= 2 and len(numbered) < 3 and not wanted:
            example = f"position={','.join(rest)}"
            raise _two_readings(listing(pose), "joints", "the tool's pose", example)
        return bare if has_time or len(pose) + len(numbered) == len(joints) else {}
    has_numbers = any(joint_number(one.joint) is not None for one in positions.values())
    bare = {
        signal: one
        for signal, found in options.items()
        for one in found
        if one.joint in wanted
        or joint_key(one.joint) in described
        or (joint_number(one.joint) is not None and not has_numbers)
    }
    _check_for_a_grid(read, {s: options[s] for s in options if s not in bare}, bare)
    return bare


def _keys(options: dict[Signal, list[Reading]]) -> set[tuple[str, ...]]:
    return {joint_key(one.joint) for found in options.values() for one in found}


def _check_for_a_grid(read: Readings, unread: Collection[Signal], bare: Readings) -> None:
    """In `time,arm_q,elbow` no two names are alike, so `arm_q` may be a joint like `elbow`."""
    firm = [one for one in (read | bare).values() if one.word not in LETTERS]
    positions = {signal: one for signal, one in read.items() if one.quantity == "position"}
    patterns = Counter(one.pattern for one in positions.values())
    joints = Counter(joint_core(one.joint) for one in firm)
    for one in positions.values():
        if patterns[one.pattern] > 1 or joints[joint_core(one.joint)] > 1:
            return
        is_spelt_out = one.word in WORDS or one.word == "angle"
        if joint_number(one.joint) is not None or (is_spelt_out and len(unread) < 2):
            return
        if is_spelt_out and not one.joint:
            return
    if positions and len(bare) < 3 and (unread or len(firm) > len(positions)):
        name = next(iter(positions)).name
        example = f"position={name} or 'position=*'"
        raise _two_readings(name, "the only position", "a joint like the other columns", example)


def _non_joints(read: Readings, wanted: Collection[str]) -> Iterator[tuple[Signal, str]]:
    """The positions that are not those of joints, with the reason."""
    positions = {s: one for s, one in read.items() if one.quantity == "position"}
    keys = {joint_key(one.joint) for one in positions.values()}
    described = {joint_key(one.joint) for one in read.values() if one.quantity != "position"}
    tool = [one for one in positions.values() if _is_of_the_tool(one.joint)]
    copies = set()  # PositionComputed1 and PositionComputed2, beside Position1 and Position2
    for word in {word for key in keys for word in key if word.isalpha()}:
        marked = {key for key in keys if word in key}
        if len(marked) > 1 and {tuple(w for w in key if w != word) for key in marked} <= keys:
            copies |= marked
    arm = [r for r in positions.values() if r not in tool and joint_key(r.joint) not in copies]
    numbered = [one for one in arm if joint_number(one.joint) is not None]
    is_series = len(numbered) >= (2 if any(one.word for one in numbered) else 3)
    named = [one for one in arm if "".join(words(one.joint)[-1:]) not in _AXES] or arm
    forms = Counter((one.word, one.sides) for one in (numbered if is_series else named))
    usual_form, count = max(forms.items(), key=lambda item: item[1], default=(None, 0))
    for signal, one in positions.items():
        key = joint_key(one.joint)
        if one.joint in wanted or _GRIPPER.search(one.joint) or one in numbered:
            continue
        is_unlike = count > 1 and (one.word, one.sides) != usual_form
        if key in copies:
            yield signal, "it is one of a second set of positions for the same joints"
        elif one in tool and arm and (len(tool) > 1 or is_unlike):
            yield signal, "it is the tool's position, not a joint's"
        elif key in described or _EXTRA_AXIS.search(one.joint) or one.role not in MEASURED_ROLES:
            continue
        elif is_unlike or (is_series and not one.word):
            yield signal, "it is not named like the joints"
        elif not one.word and _has_foreign_unit(one) and not all(map(_has_foreign_unit, arm)):
            yield signal, f"{one.unit} is no unit of position"


def _has_foreign_unit(position: Reading) -> bool:
    return bool(position.unit) and not scale_to_si(position.unit, "position")


def _is_of_the_tool(joint: str) -> bool:
    """tcp_x and ee_2 are, but a joint may be called tool or tool_flip."""
    parts = words(joint)
    if not TOOL_WORDS & set(parts):
        return False
    return parts[-1] in _AXES or not {"tool", "tip", "flange"} & set(parts)
