"""What the name of a column or a variable says: which quantity, of which joint, in which unit."""

import re
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import unquote

from learning_control.logs.log import QUANTITIES
from learning_control.logs.readers import vocabulary as words

_ORDERS = QUANTITIES[:3]
_RANK = {word: rank for rank, word in enumerate(words.QUANTITY)}
_KNOWN = {*words.QUANTITY, *words.DERIVATIVES, *words.ROLE, *words.FILLERS}
_PREFIXES = {word for word in _KNOWN if len(word) > 2} | {"q", "qd", "dq"}
_TOKEN = re.compile(r"(?<![A-Za-z])m?Nm|mA\b|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[^\W\d_]|°")
_BRACKETED = re.compile(r"[\[({]\s*([^\d\s\])}][^\])}]{0,20})[\])}]\s*$")
_OURS = re.compile(rf"(?P<quantity>{'|'.join(QUANTITIES)}):(?P<joint>\S+)", re.IGNORECASE)
_PLOTJUGGLER = re.compile(rf"(?P<joint>.+)/(?P<quantity>{'|'.join(QUANTITIES)})", re.IGNORECASE)


@dataclass
class Spelling:
    quantity: str | None = None
    """None for a name that may be just a joint's."""
    joint: str = ""
    """As written; empty where the joint is only numbered, or for a matrix of all joints."""
    key: tuple[str, ...] = ()
    """Equal for all spellings of one joint."""
    role: str = "measured"
    rank: int = 0
    """Lower is more surely what it seems."""
    scale: float | None = None
    foreign_unit: str | None = None


class _Word(NamedTuple):
    text: str
    start: int
    end: int


def spelling(name: str) -> Spelling:
    """Read names such as q1, tau_2, qDDot, q1DotDes, actual_qd_0 and "Elbow angle [deg]"."""
    if exact := _OURS.fullmatch(name) or _PLOTJUGGLER.fullmatch(name):
        joint = unquote(exact["joint"]) if exact.re is _OURS else exact["joint"]
        return Spelling(exact["quantity"].lower(), joint, (f"={joint}",))
    found = Spelling()
    parts = _without_unit(name, found)
    named = [word for word in parts if word.text in words.QUANTITY]
    if named:
        main = max(named, key=lambda word: (word.text not in words.WEAK, word.start))
        found.quantity, found.rank = words.QUANTITY[main.text], _RANK[main.text]
        if main.text in words.CURRENTS and found.scale is None:
            found.foreign_unit = found.foreign_unit or "A"
        parts[parts.index(main)] = main._replace(text="")
    parts = [word._replace(text="") if _qualifies(word.text, found) else word for word in parts]
    found.rank += 50 * any(word.text == "motor" for word in parts)
    telling = [word for word in parts if word.text and word.text not in words.FILLERS]
    found.key = tuple(word.text.lstrip("0") or "0" for word in telling)
    found.joint = _joint(name, parts, telling)
    return found


def is_exact(name: str) -> bool:
    """Whether `name` is spelt as in our own CSV or PlotJuggler's, whose units are SI."""
    return bool(_OURS.fullmatch(name) or _PLOTJUGGLER.fullmatch(name))


def time_spelling(name: str) -> tuple[int, str | None] | None:
    """(rank, unit) if `name` is a clock's. A header's stamp ranks first."""
    parts = [word.text for word in _words(re.sub("[µμ\ufffd]s", "us", name))]
    unit = words.TIME_UNIT.get(parts[-1]) if parts else None
    rest = [word for word in (parts[:-1] if unit else parts) if word not in words.CLOCK_FILLERS]
    if not rest:
        return (len(words.CLOCKS), unit) if unit and parts != ["s"] else None
    if not set(rest) <= set(words.CLOCKS):
        return None
    return 0 if "header" in parts else words.CLOCKS.index(rest[-1]), unit


def unit_of(text: str) -> tuple[float | None, str | None]:
    """(scale to SI, None) for "deg/s" or "N·m"; (None, text) for a unit that has no such scale."""
    head = re.sub(r"[\s.·*_\[\]()\ufffd-]", "", text.lower().partition("/")[0]) or text[:1]
    head = re.sub(r"s\^?⁻?[12¹²]$", "", head)
    return words.BRACKETED_SCALE.get(head), text if head in words.FOREIGN_UNITS else None


def _without_unit(name: str, found: Spelling) -> list[_Word]:
    if bracket := _BRACKETED.search(name):
        found.scale, found.foreign_unit = unit_of(bracket[1])
        stem = _words(name[: bracket.start()])
        is_unit = not any(word.text in _KNOWN for word in _words(bracket[1]))
        if not found.scale and is_unit and any(word.text.isdecimal() for word in stem):
            found.foreign_unit = bracket[1]  # the joint has its number, so this is not its name
        if found.scale or found.foreign_unit:
            return stem
    parts = _words(name)
    for index, word in enumerate(parts[1:], 1):  # pos1_deg, vel1_rad_s
        if word.text in words.SCALE or word.text in words.COUNTED_UNITS:
            found.scale, found.foreign_unit = unit_of(word.text)
            after = re.match(r"([_/ ]?(per[_ ])?s(ec)?(\^?2|²|q)?(?![a-z]))?", name[word.end :])
            end = word.end + (after.end() if after else 0)
            return parts[:index] + [later for later in parts if later.start >= end]
    return parts


def _qualifies(word: str, found: Spelling) -> bool:
    """Apply a word such as dot or desired to `found`, or say that it is none."""
    if word == "d" and found.quantity in QUANTITIES[1:]:
        found.role = "desired"
    elif word in words.DERIVATIVES and found.quantity in _ORDERS:
        order = _ORDERS.index(found.quantity) + words.DERIVATIVES[word]
        found.quantity = _ORDERS[min(order, 2)]
        found.role = "unrelated" if order > 2 else found.role
        found.rank += 100 * (word == "d")  # q_d may be the desired position too
    elif word in words.ROLE:
        found.role = words.ROLE[word] if found.role == "measured" else found.role
    else:
        return False
    return True


def _joint(name: str, parts: list[_Word], telling: list[_Word]) -> str:
    """The telling words as written, with a neighbour such as "joint" that belongs to the name."""
    if not telling:
        return ""
    first, last = parts.index(telling[0]), parts.index(telling[-1])
    first -= first > 0 and parts[first - 1].text in ("joint", "j", "axis", "motor")
    last += last + 1 < len(parts) and parts[last + 1].text in ("joint", "motor")
    joint = name[parts[first].start : parts[last].end]
    only_numbered = len(telling) == 1 and telling[0].text.isdecimal()
    return "" if only_numbered and not re.fullmatch(r"joint_?\d+", joint) else joint


def _words(name: str) -> list[_Word]:
    """Split at signs, digits and capitals, and between known words that run together: QDOTDES."""
    found = []
    for token in _TOKEN.finditer(name):
        text, start = token[0].lower(), token.start()
        for part in _split(text) or [text]:
            found.append(_Word(part, start, start + len(part)))
            start += len(part)
    return found


def _split(text: str, most: int = 3) -> list[str]:
    """`text` as at most `most` known words, or nothing."""
    if text in _KNOWN:
        return [text]
    if len(text) > 3 and text.endswith("s") and text[:-1] in words.QUANTITY:
        return [text[:-1]]
    for cut in range(min(len(text) - 1, 12), 0, -1) if most > 1 else ():
        if text[:cut] in _PREFIXES and (rest := _split(text[cut:], most - 1)):
            return [text[:cut], *rest]
    return []
