"""The table of aliases: the words that name a quantity, and the readings of one column's name.

A name is a word from the table, a joint, and perhaps a qualifier and a unit. Nothing is decided
here. `q_speed` has two readings, and `headers` settles that from the other columns.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from learning_control.logs.readers.signals import ROLES
from learning_control.logs.readers.unit_names import (
    is_unit,
    scale_to_si,
    split_bracket,
    split_unit_word,
)


def _table(**spellings: str) -> dict[str, str]:
    return {word: meaning for meaning, words in spellings.items() for word in words.split()}


# Four groups, from words that can mean nothing else to letters that often name a joint.
WORDS = _table(
    position="position positions pos qpos posn",
    velocity="velocity velocities vel qvel velo speed speeds spd dot",
    acceleration="acceleration accelerations acc qacc accel ddot dotdot",
    effort="effort efforts torque torques torq trq eff moment moments",
    command="action actions",
)
SYMBOLS = _table(
    position="q qs angle angles ang theta thetas th θ phi encoder enc",
    velocity="qdot dq qd qp omega ω dtheta dth thetad",
    acceleration="qddot ddq qdd qpp ddtheta ddth thetadd",
    effort="tau taus τ tq tor",
)
CURRENTS = _table(effort="current currents curr cur iq amps")
LETTERS = _table(velocity="v w", acceleration="alpha α", effort="u")
_GROUPS = (WORDS, SYMBOLS, {**CURRENTS, **_table(effort="force forces")}, LETTERS)
ALIASES = {word: quantity for group in _GROUPS for word, quantity in group.items()}

QUALIFIERS = _table(
    measured="meas measured actual act real msr mes fb feedback sensed",
    raw="raw current curr",
    filtered="filt filtered est estimated smooth smoothed",
    commanded="cmd command commanded con control ctrl applied",
    desired="des desired target ref reference goal setpoint sp set planned",
    unrelated="err error ext external ff limit max min std var pred predicted offset gravity",
)
# These do not tell one joint from another.
_FILLERS = {
    *("joint", "joints", "jnt", "j", "axis", "angular", "of", "in"),
    *("field", "data", "signals", "values", "state"),
}
_BESIDE_A_NUMBER = {"motor", *(word for word in SYMBOLS if SYMBOLS[word] == "position")}

_CACHED_NAMES = 4096
_MOST_QUALIFIERS = 3  # in one name; each doubles its readings
_TOKEN = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[^\W\d_A-Za-z]+")
_RUN_TOGETHER = re.compile(  # QDOTDES, jointpos, taumeas
    "({0}|joint)?({1})(d?dot)?({0})?".format(
        "|".join(word for word in QUALIFIERS if len(word) > 2),
        "|".join(word for word in (*WORDS, *SYMBOLS) if len(word) > 2 or word in ("q", "qd", "dq")),
    )
)
_ONE_LETTER_UNIT = re.compile(r"([\W_\d]*)[_ ](m(?:_s)?|a|n)", re.IGNORECASE)


class Reading(NamedTuple):
    """One way to read a name. The examples are for `Elbow_pos_des [deg]`."""

    quantity: str
    word: str
    """The alias, "pos"; empty where the name is taken as a joint's alone."""
    sides: tuple[bool, bool]
    """Whether the joint stands before the alias, and whether after it."""
    qualifiers: tuple[str, ...]
    """("des",), or () in the reading whose joint is `Elbow_des`."""
    joint: str
    unit: str

    @property
    def pattern(self) -> tuple[object, ...]:
        """Equal for the names that differ only in their joint."""
        return self.word, self.sides, self.qualifiers, joint_number(self.joint) is None

    @property
    def role(self) -> str:
        roles = [QUALIFIERS.get(word, "desired") for word in self.qualifiers]
        return max(roles, key=ROLES.index, default="plain")

    @property
    def group(self) -> int:
        """Which of the table's four groups has the alias, from 0; 4 if there is none."""
        return next((i for i, group in enumerate(_GROUPS) if self.word in group), len(_GROUPS))

    @property
    def rank(self) -> int:
        """The alias's place in the table. A motor's column ranks behind its joint's."""
        place = [*ALIASES, ""].index(self.word)
        return place + len(ALIASES) * ("motor" in words(self.joint))


class _Token(NamedTuple):
    text: str
    start: int
    end: int


def readings(name: str) -> list[Reading]:
    """Every way to read `name` with one of its aliases, the likeliest first."""
    stem, bracket = split_bracket(name)
    found = [
        reading
        for token in _tokens(stem)
        if token.text in ALIASES
        for reading in _around(token.text, stem[: token.start], stem[token.end :], bracket)
    ]
    return sorted(found, key=lambda reading: reading.group)


def bare_readings(name: str) -> list[Reading]:
    """Every way to read `name` as a joint's alone, which stands for its position."""
    stem, unit = split_bracket(name)
    if not unit:
        rest, unit = split_unit_word(stem[1:])
        stem = stem[:1] + rest
    return list(_with_qualifiers("position", "", stem, "", unit))


def names_a_position(name: str) -> bool:
    return any(reading.quantity == "position" for reading in readings(name))


def words(text: str) -> list[str]:
    """In lower case, split at signs, digits and capitals."""
    return [token.text for token in _tokens(text)]


@lru_cache(_CACHED_NAMES)
def joint_key(joint: str) -> tuple[str, ...]:
    """Equal for the spellings of one joint: ("1",) for `1`, `J1`, `q01` and `Joint 1`."""
    core = joint_core(joint)
    if len(core) == 1 and core[0].isdecimal():
        return core
    return tuple(word for word in words(joint) if word not in _FILLERS) or tuple(words(joint))


@lru_cache(_CACHED_NAMES)
def joint_core(joint: str) -> tuple[str, ...]:
    """A looser key, by which `elbow_angle_dot` finds the joint of `elbow_angle`."""
    core = (word for word in words(joint) if word not in _FILLERS | _BESIDE_A_NUMBER)
    return tuple(word.lstrip("0") or "0" for word in core)


def joint_number(joint: str) -> int | None:
    """The number of a joint that has nothing but a number."""
    key = joint_key(joint)
    return int(key[0]) if len(key) == 1 and key[0].isdecimal() else None


def _around(word: str, before: str, after: str, bracket: str) -> Iterator[Reading]:
    """The readings of a name in which `word` is the alias."""
    quantity = ALIASES[word]
    after, unit = split_unit_word(after)
    has_joint = bool(set(joint_core(f"{before} {after}")) - set(QUALIFIERS))
    if is_unit(bracket) and (has_joint or bracket not in ("a", "n", "s", "v")):
        unit = bracket
    elif bracket.lower() in QUALIFIERS or not has_joint:  # q1 (desired), pos[elbow]
        after += f" {bracket}"
    else:
        unit = bracket or unit
    letter = _ONE_LETTER_UNIT.fullmatch(after)  # rail_pos_m, where m may also be the joint's
    if letter and not unit and joint_core(before + letter[1]):
        is_amperes = word in CURRENTS and letter[2] in "aA"
        if is_amperes or scale_to_si(letter[2], quantity):
            yield from _with_qualifiers(quantity, word, before, letter[1], letter[2])
    unit = unit or ("A" if word in CURRENTS else "")
    yield from _with_qualifiers(quantity, word, before, after, unit)


def _with_qualifiers(
    quantity: str, word: str, before: str, after: str, unit: str
) -> Iterator[Reading]:
    """A word such as `ref` may qualify the column or be part of the joint's name: each choice."""
    text = f"{before}\0{after}"  # \0 stands for the alias, and \1 below for a qualifier
    tokens = _tokens(text)
    marks = [token for token in tokens if token.text in QUALIFIERS][:_MOST_QUALIFIERS]
    if re.fullmatch(r"[\W_]*d[\W_\d]*", after, re.IGNORECASE):  # q_d1, but not q_d_axis
        marks.append(next(token for token in tokens if token.start > len(before)))
    for count in range(len(marks), -1, -1):
        for taken in combinations(marks, count):
            rest = text
            for token in reversed(taken):
                rest = f"{rest[: token.start]}\1{rest[token.end :]}"
            left, right = (not _FILLERS.issuperset(words(side)) for side in rest.split("\0", 1))
            qualifiers = tuple(token.text for token in taken)
            joint = _joined(re.split("[\0\1]", rest))
            yield Reading(quantity, word, (left, right), qualifiers, joint, unit)


def _joined(pieces: list[str]) -> str:
    """The joint as it is written, without pieces such as the `joint_` of `joint_pos_elbow`."""
    pieces = [re.sub(r"^[\W_]+|[\W_]+$", "", piece) for piece in pieces]
    telling = [piece for piece in pieces if not _FILLERS.issuperset(words(piece))]
    return re.sub(r"\[(\d+)\]?", r"_\1", "_".join(filter(None, telling or pieces)))


def _tokens(name: str) -> list[_Token]:
    found: list[_Token] = []
    for match in _TOKEN.finditer(name):
        text, start = match[0].lower(), match.start()
        compound = None if text in ALIASES or text in QUALIFIERS else _RUN_TOGETHER.fullmatch(text)
        for part in filter(None, compound.groups() if compound else [text]):
            found.append(_Token(part, start, start + len(part)))
            start += len(part)
            if len(found) > 1 and found[-2].end == found[-1].start:
                whole = found[-2].text + part
                if whole in ALIASES:  # qDot, qDDot
                    found[-2:] = [_Token(whole, found[-2].start, start)]
    return found
