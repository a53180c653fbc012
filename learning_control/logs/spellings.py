"""What the name of a column or a variable says: which quantity, of which joint, in which unit."""

import math
import re
from typing import NamedTuple

# Where a file has two spellings for the same thing, the earlier one is taken.
_WORDS = {
    "position": "position q qpos pos posn angle ang theta th θ phi encoder enc",
    "velocity": "velocity velocities qdot dq qvel vel velo speed qd qp omega ω dtheta thetad v w",
    "acceleration": "acceleration qddot ddq qacc acc accel qdd qpp ddtheta thetadd alpha α",
    "effort": "effort tau τ torque torq trq tor eff moment force u current curr cur amps",
}
_QUANTITY_OF = {
    word: (quantity, rank)
    for quantity, words in _WORDS.items()
    for rank, word in enumerate(words.split())
}
_WEAK = {"current", "curr", "cur", "amps", "v", "w", "u", "th", "alpha", "force", "ang", "encoder"}
_CURRENTS = {"current", "curr", "cur", "amps"}
_DERIVATIVES = {"dot": 1, "d": 1, "ddot": 2, "dd": 2, "dotdot": 2}
_ORDERS = ("position", "velocity", "acceleration")
_ROLES = {
    "measured": "meas measured actual act real msr mes fb feedback sensed raw current",
    "filtered": "filt filtered est estimated smooth smoothed",
    "commanded": "cmd command commanded con control ctrl applied",
    "desired": "des desired target ref reference goal setpoint sp set planned",
    "unrelated": "err error ext external ff limit max min std var pred predicted offset gravity",
}
_ROLE_OF = {word: role for role, words in _ROLES.items() for word in words.split()}
_FILLERS = {"joint", "joints", "jnt", "j", "axis", "field", "data", "log", "of", "in", "angular"}

TIME_UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_TIME_SPELLINGS = {
    "s": "s sec secs second seconds",
    "ms": "ms msec millis millisecond milliseconds",
    "us": "us μs usec micros microsecond microseconds",
    "ns": "ns nsec nsecs nanos nanosec nanosecond nanoseconds",
}
_TIME_UNIT_OF = {word: unit for unit, words in _TIME_SPELLINGS.items() for word in words.split()}
_TIME_WORDS = ("stamp", "time", "times", "timestamp", "timestamps", "t", "tout", "ts", "datetime")
_TIME_FILLERS = {"header", "elapsed", "sim", "ros", "unix", "epoch", "rel", "vec", "vector", "date"}
DEGREE = math.pi / 180
_SCALES = {
    **dict.fromkeys(("rad", "rads", "radian", "radians", "nm"), 1.0),
    **dict.fromkeys(("deg", "degs", "degree", "degrees", "°", "dps"), DEGREE),
    **dict.fromkeys(("mrad", "mm", "mnm", "nmm"), 1e-3),
    "rpm": math.tau / 60,
    "rev": math.tau,
    "turns": math.tau,
    "cm": 1e-2,
    "ncm": 1e-2,
}
_BRACKETED_SCALES = {**_SCALES, "m": 1.0, "n": 1.0}
_FOREIGN_UNITS = {"a", "ma", "amp", "amps", "v", "%", "counts", "ticks", "steps", "pulses", "inc"}
_KNOWN = {*_QUANTITY_OF, *_DERIVATIVES, *_ROLE_OF, *_FILLERS}
_COMPOUNDABLE = {word for word in _KNOWN if len(word) > 2} | {"q", "qd", "dq"}
_TOKEN = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]|°")
_BRACKETED_UNIT = re.compile(r"[\[({]\s*([^\d\s\])}][^\])}]*)[\])}]\s*$")


class Spelling(NamedTuple):
    """The meaning of one name. `quantity` is None for a name that may be just a joint's."""

    quantity: str | None
    joint: str  # as written, or "" for a variable that holds all joints
    key: tuple[str, ...]  # equal for two spellings of one joint
    role: str
    rank: int
    scale: float | None  # to SI, where the name has a unit
    foreign_unit: str | None  # one that we cannot convert, such as A or counts


def words_of(name: str) -> list[str]:
    return [word.casefold() for word in _TOKEN.findall(name)]


def time_spelling(name: str) -> tuple[int, str | None] | None:
    """(rank, unit) if `name` is a clock's; a header's stamp ranks first."""
    words = [word for word in words_of(name.replace("µs", "us")) if word not in _FILLERS]
    if "header" in words:
        words = words[words.index("header") :]
    unit = _TIME_UNIT_OF.get(words[-1]) if words else None
    rest = [word for word in (words[:-1] if unit else words) if word not in _TIME_FILLERS]
    if not rest:
        return (len(_TIME_WORDS), unit) if unit and words[-1] != "s" else None
    return (_TIME_WORDS.index(rest[-1]), unit) if set(rest) <= set(_TIME_WORDS) else None


def spelling(name: str) -> Spelling:
    """Read names such as q1, tau_2, qDDot, q1DotDes, actual_qd_0 and "Elbow angle [deg]"."""
    bracket = _BRACKETED_UNIT.search(name)
    stem = (name[: bracket.start()] if bracket else name).strip()
    scale, foreign = _unit(bracket[1]) if bracket else (None, None)
    words = _words(stem)
    for index, word in enumerate(words[1:], 1):
        if word.text in _SCALES:  # pos1_deg, vel1_rad_s
            scale, stem, words = _SCALES[word.text], stem[: word.start], words[:index]
            break
    named = [word for word in words if word.text in _QUANTITY_OF]
    quantity, rank, role = None, 0, "measured"
    if named:
        main = max(named, key=lambda word: (word.text not in _WEAK, word.start))
        quantity, rank = _QUANTITY_OF[main.text]
        words.remove(main)
        if main.text in _CURRENTS and foreign is None:
            foreign = "A"
    kept = []
    for word in words:
        if word.text in _DERIVATIVES and quantity in _ORDERS:
            order = _ORDERS.index(quantity) + _DERIVATIVES[word.text]
            # Beside dq or tau, a lone d means desired; beside q it may, so it ranks last.
            if order > 2 or (word.text == "d" and quantity != "position"):
                role = "desired"
            else:
                quantity, rank = _ORDERS[order], rank + 100 * (word.text == "d")
        elif word.text == "d" and quantity == "effort":
            role = "desired"
        elif word.text in _ROLE_OF:
            role = _ROLE_OF[word.text] if role == "measured" else role
        else:
            kept.append(word)
    key = tuple(word.text.lstrip("0") or "0" for word in kept if word.text not in _FILLERS)
    joint = stem[kept[0].start : kept[-1].end] if key else ""
    return Spelling(quantity, joint, key, role, rank, scale, foreign)


class _Word(NamedTuple):
    text: str
    start: int
    end: int


def _words(name: str) -> list[_Word]:
    """Split at signs, digits and capitals, and between known words that run together: QDOTDES."""
    words = []
    for token in _TOKEN.finditer(name):
        text, start = token[0].lower(), token.start()
        for part in _split(text) or [text]:
            words.append(_Word(part, start, start + len(part)))
            start += len(part)
    return words


def _split(text: str, depth: int = 3) -> list[str]:
    """`text` as at most `depth` known words, or nothing."""
    if text in _KNOWN:
        return [text]
    if text[:-1] in _QUANTITY_OF and text.endswith("s") and len(text) > 3:
        return [text[:-1]]
    for cut in range(min(len(text) - 1, 12), 0, -1) if depth > 1 else ():
        if text[:cut] in _COMPOUNDABLE and (rest := _split(text[cut:], depth - 1)):
            return [text[:cut], *rest]
    return []


def _unit(text: str) -> tuple[float | None, str | None]:
    """(scale to SI, None) of a unit such as "deg/s" or "N·m", or (None, the unit)."""
    head = re.sub(r"[\s.·*_-]", "", text.casefold().partition("/")[0])
    head = re.sub(r"s\^?[⁻]?[12¹²]$", "", head)
    if head in _BRACKETED_SCALES:
        return _BRACKETED_SCALES[head], None
    return None, text if head in _FOREIGN_UNITS else None
