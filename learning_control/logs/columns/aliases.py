"""The table of aliases, and the ways to read one column's name with it.

A name is an alias and a joint, perhaps with qualifiers and a unit. Nothing is decided here:
`q_speed` has several readings, and `header` picks one by the other columns.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations, takewhile
from typing import NamedTuple

from learning_control.logs.columns.signals import MEASURED_ROLES, ROLES
from learning_control.logs.columns.unit_names import is_unit, split_bracket, split_unit


def _table(**spellings: str) -> dict[str, str]:
    """The meaning of each word, from the words for each meaning with spaces between them."""
    return {word: meaning for meaning, words in spellings.items() for word in words.split()}


# Where a joint has two columns of one quantity, the one with the earlier alias is read.
ALIASES = _table(
    position="position positions pos qpos posn q qs angle angles ang theta thetas th θ phi "
    "encoder enc",
    velocity="velocity velocities vel qvel velo speed speeds spd dot qdot dq qd qp omega ω "
    "dtheta dth thetad v w",
    acceleration="acceleration accelerations acc qacc accel ddot dotdot qddot ddq qdd qpp "
    "ddtheta ddth thetadd alpha α",
    effort="effort efforts torque torques torq trq eff moment moments tau taus τ tq tor "
    "force forces current currents curr cur iq amps u",
    command="action actions",
)
QUALIFIERS = _table(
    measured="meas measured actual act real msr mes fb feedback sensed present",
    raw="raw current curr cur",
    filtered="filt filtered est estimated smooth smoothed",
    commanded="cmd command commanded con control ctrl applied",
    desired="des desired target ref reference goal setpoint sp set planned",
    unrelated="err error ext external ff limit max min std var pred predicted offset gravity",
)
CURRENTS = {"current", "currents", "curr", "cur", "iq", "amps"}  # in amperes, unless it says
LETTERS = {"v", "w", "alpha", "α", "u"}  # as often a joint's name as an alias
_FILLERS = {  # these do not tell one joint from another
    *("joint", "joints", "jnt", "j", "axis", "angular", "of", "in"),
    *("field", "data", "signals", "values", "state"),
}

_PLACES = {alias: place for place, alias in enumerate([*ALIASES, ""])}  # no alias comes last

_CACHED_NAMES = 8192  # twice the columns that a table may have
# In one name. Each multiplies its readings, and no real name has more.
_MOST_ALIASES = 6
_MOST_QUALIFIERS = 3
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[^\W\d_A-Za-z]+")
# Words that are run together, as in QDOTDES, jointpos or taumeas. Short ones would match by chance.
_LONG_QUALIFIER = "|".join(word for word in QUALIFIERS if len(word) > 2)
_LONG_ALIAS = "|".join(word for word in ALIASES if len(word) > 2 or "q" in word)
_RUN_TOGETHER = re.compile(f"({_LONG_QUALIFIER}|joint)?({_LONG_ALIAS})(d?dot)?({_LONG_QUALIFIER})?")


class Reading(NamedTuple):
    """One way to read a name. The examples are for `Elbow_pos_des [deg]`.

    Attributes:
        quantity: Here "position".
        alias: Here "pos". It is empty where the name is bare: a joint's alone, for its position.
        role: Here "desired"; but "plain" in the reading whose joint is `Elbow_des`.
        joint: Here "Elbow".
        unit: Here "deg".
        pattern: The name without its joint, which is here "* pos des".
    """

    quantity: str
    alias: str
    role: str
    joint: str
    unit: str
    pattern: str

    @property
    def has_word(self) -> bool:
        """Whether its alias is more than a letter."""
        return bool(self.alias) and self.alias not in LETTERS

    @property
    def is_position(self) -> bool:
        """Whether it is a measured position."""
        return self.quantity == "position" and self.role in MEASURED_ROLES

    @property
    def is_numbered(self) -> bool:
        """Whether its joint has nothing but a number."""
        return joint_number(self.joint) is not None

    @property
    def rank(self) -> int:
        """The alias's place in the table. A motor's column ranks behind all of its joint's."""
        place = _PLACES[self.alias]
        return place + len(ALIASES) if "motor" in words(self.joint) else place


class _Word(NamedTuple):
    start: int
    end: int
    text: str


@lru_cache(_CACHED_NAMES)
def readings(name: str) -> tuple[Reading, ...]:
    """Every way to read `name` with an alias. Those that leave the shortest joint come first."""
    stem, bracket = _without_bracket(name)
    found: list[Reading] = []
    for alias in [word for word in _words(stem) if word.text in ALIASES][:_MOST_ALIASES]:
        follows_joint = bool(set(words(stem[: alias.start])) - _FILLERS - set(QUALIFIERS))
        rest, unit = split_unit(stem[alias.end :], follows_joint)
        unit = bracket or unit
        if not unit and alias.text in CURRENTS:
            unit = "A"
        found += _with_qualifiers(stem[: alias.end] + rest, alias, unit)
    found.sort(key=lambda one: (one.alias in LETTERS, len(words(one.joint)), one.rank))
    return tuple(found)


def bare_readings(name: str) -> list[Reading]:
    """Every way to read `name` as a joint's alone. The last takes all of it as the joint."""
    stem, bracket = split_bracket(name)
    if bracket:
        return list(_with_qualifiers(stem, None, bracket))
    # The first letter and the digits after it are the joint's, and never a unit.
    head = stem[:1] + "".join(takewhile(str.isdecimal, stem[1:]))
    rest, unit = split_unit(stem[len(head) :])
    return list(_with_qualifiers(head + rest, None, unit))


def names_a_position(name: str) -> bool:
    """Whether some reading of `name` has an alias of the position."""
    return any(reading.quantity == "position" for reading in readings(name))


def words(text: str) -> list[str]:
    """The words of `text` in lower case. It is split at signs, digits and capitals."""
    return [word.text for word in _words(text)]


@lru_cache(_CACHED_NAMES)
def joint_key(joint: str) -> tuple[str, ...]:
    """Equal for the spellings of one joint: ("1",) for `1`, `J01`, `motor1` and `Joint 1`."""
    telling = [word for word in words(joint) if word not in _FILLERS] or words(joint)
    match [word for word in telling if word != "motor"]:
        case [number] if number.isdecimal():
            return (str(int(number)),)
    return tuple(telling)


def joint_number(joint: str) -> int | None:
    """The number of a joint that has nothing but a number."""
    key = joint_key(joint)
    return int(key[0]) if len(key) == 1 and key[0].isdecimal() else None


def is_nameless(joint: str) -> bool:
    """Whether it says no more than "the joint", as in `torque`, `joint_pos` or `motor_current`."""
    return set(words(joint)) <= _FILLERS | {"motor"}


def _without_bracket(name: str) -> tuple[str, str]:
    """(stem, unit). A bracket holds the unit, except as in `q1 (desired)` and `pos[elbow]`."""
    stem, bracket = split_bracket(name)
    has_joint = not set(words(stem)) <= {*ALIASES, *QUALIFIERS, *_FILLERS}
    is_joint = not has_joint and (not is_unit(bracket) or bracket in ("a", "n", "s", "v"))
    is_qualifier = bracket.lower() in QUALIFIERS and not is_unit(bracket)
    if bracket and (is_joint or is_qualifier):
        return f"{stem} {bracket}", ""
    return stem, bracket


def _with_qualifiers(text: str, alias: _Word | None, unit: str) -> Iterator[Reading]:
    """A word such as `ref` may qualify the column, or be a part of the joint: each choice.

    So may the q of `q1_dot`, which only says whose velocity that is.
    """
    quantity = ALIASES[alias.text] if alias else "position"
    may_follow_q = alias and quantity != "position" and alias.text not in CURRENTS | LETTERS
    optional = []
    for word in _words(text):
        is_q = may_follow_q and ALIASES.get(word.text) == "position"
        if word != alias and (word.text in QUALIFIERS or is_q):
            optional.append(word)
    optional = optional[:_MOST_QUALIFIERS]
    for count in range(len(optional), -1, -1):
        for taken in combinations(optional, count):
            joint, pattern = _without(text, sorted([*taken, alias] if alias else taken))
            roles = [QUALIFIERS[word.text] for word in taken if word.text in QUALIFIERS]
            role = max(roles, key=ROLES.index, default="plain")
            yield Reading(quantity, alias.text if alias else "", role, joint, unit, pattern)


def _without(text: str, label: list[_Word]) -> tuple[str, str]:
    """(joint, pattern): what is left of `text` without the words of `label`, and where it was."""
    pieces, pattern = [], []
    start = 0
    end_of_text = _Word(len(text), len(text), "")
    for word in [*label, end_of_text]:
        if piece := re.sub(r"^[\W_]+|[\W_]+$", "", text[start : word.start]):
            pieces.append(piece)
            pattern.append("*")
        pattern.append(word.text)
        start = word.end
    telling = [piece for piece in pieces if not _FILLERS.issuperset(words(piece))]
    joint = "_".join(telling or pieces)  # joint_pos_elbow is of the elbow
    joint = re.sub(r"\[(\d+)\]?", r"_\1", joint)  # arm[0] is arm_0
    return joint, " ".join(pattern).strip()


@lru_cache(_CACHED_NAMES)
def _words(name: str) -> tuple[_Word, ...]:
    """The words of `name`, each with its place in it."""
    found: list[_Word] = []
    for match in _WORD.finditer(name):
        start = match.start()
        for part in _split_run_together(match[0].lower()):
            word = _Word(start, start + len(part), part)
            if found and found[-1].end == start and found[-1].text + part in ALIASES:
                first = found.pop()  # qDot and qDDot are one word each
                word = _Word(first.start, word.end, first.text + part)
            found.append(word)
            start = word.end
    return tuple(found)


def _split_run_together(text: str) -> list[str]:
    """["tau", "meas"] for "taumeas". A word that is no such compound stays whole."""
    if text in ALIASES or text in QUALIFIERS:
        return [text]
    compound = _RUN_TOGETHER.fullmatch(text)
    return [part for part in compound.groups() if part] if compound else [text]
