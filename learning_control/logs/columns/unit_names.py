"""The units that files name, and their factors to SI."""

import math
import re

DEGREE = math.pi / 180
TICKS_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}
TIME_UNITS = {
    spelling: unit
    for unit, spellings in {
        "s": "s sec secs second seconds",
        "ms": "ms msec millis millisecond milliseconds",
        "us": "us usec micros microsecond microseconds",
        "ns": "ns nsec nsecs nanos nanosec nanosecond nanoseconds",
    }.items()
    for spelling in spellings.split()
}
_OF_POSITION = {
    **dict.fromkeys(("rad", "rads", "radian", "radians", "m"), 1.0),
    # A degree sign that Windows saved in its own code page decodes as U+FFFD.
    **dict.fromkeys(("deg", "degs", "degree", "degrees", "°", "\ufffd"), DEGREE),
    **dict.fromkeys(("rev", "revs", "turns"), math.tau),
    **dict.fromkeys(("mrad", "mm"), 1e-3),
    "cm": 1e-2,
}
_OF_TIME = {
    **{spelling: 1 / TICKS_PER_SECOND[unit] for spelling, unit in TIME_UNITS.items()},
    **dict.fromkeys(("min", "mins", "minutes"), 60.0),
    **dict.fromkeys(("h", "hours"), 3600.0),
}
_OF_RATE = {**_OF_POSITION, "rpm": math.tau / 60, "dps": DEGREE}
_OF_EFFORT = {
    **dict.fromkeys(("nm", "n", "newtonmetres", "newtonmeters"), 1.0),
    **dict.fromkeys(("mnm", "nmm"), 1e-3),
    "ncm": 1e-2,
}
_COUNTED = ("counts", "ticks", "steps", "pulses", "ma", "percent", "pct")
_WITHOUT_FACTOR = {*_COUNTED, "a", "amp", "amps", "v", "%", "inc", "raw"}

# A unit behind an optional factor, as in "0.01 Nm".
_FACTOR = re.compile(r"(?:(\d*[.,]?\d+(?:e-?\d+)?)\s*[*x×]?)?(.*)", re.DOTALL)
# The end of a rate's unit: "/s", "_per_sec", "ps", "/s^2", "s⁻¹" and so on.
_PER_SECOND = r"(?:[_/ ]?(?:per[_ ]?|p)?s(?:ec(?:ond)?)?(?:\^?[-⁻]?[12¹²]|q|/s|\ufffd)?)"
# Brackets at the end of a name, which hold more than an index.
_BRACKETED = re.compile(r"\s*[\[({]\s*((?!\d+\s*[\])}])[^\[\](){}]{1,24}?)\s*[\])}]\s*$")
# A unit as one word of a name, as in q1_deg or velRadPerSec. The longest spelling is tried first.
_WORDS = sorted({*_OF_RATE, *_OF_EFFORT, *_COUNTED} - {"m", "n"}, key=len, reverse=True)
_AS_A_WORD = re.compile(
    r"(?:(?<=[\W_\d])|(?<=[a-z])(?=[A-Z])|^(?=[A-Z])|(?=°))"  # where a word begins
    r"(?!(?i:rev|step|turn)s?[\W_]?\d)"  # CAD programs call joints Rev1, Rev2, ...
    rf"(?i:(?:{'|'.join(_WORDS)})(?:{_PER_SECOND}(?![a-z\d]))?)(?![a-z])"
)
# A unit as the last letter of a name, perhaps behind the joint's number.
_AS_A_LETTER = re.compile(r"(\d*|_\d+(?=_[AN]))[_ ](m|m_s2?|A|N)")


def scale_to_si(unit: str, quantity: str) -> float | None:
    """The factor that takes a quantity to SI units.

    Args:
        unit: Such as "deg/s", "N·m" or "0.01 Nm".
        quantity: One of a log's signals, or "time".

    Returns:
        The factor; None if only the user can know it, as for amperes or an encoder's counts.
    """
    written_factor, text = _FACTOR.findall(unit.lower().strip())[0]
    if quantity == "effort":
        scale = _OF_EFFORT.get(re.sub(r"[\s.·⋅*_\ufffd-]", "", text))
    elif quantity in ("velocity", "acceleration"):
        without_seconds = re.sub(f"{_PER_SECOND}$", "", text).strip(" ·*.")
        scale = _OF_RATE.get(text.strip()) or _OF_RATE.get(without_seconds)
    elif quantity == "time":
        scale = _OF_TIME.get(text.strip())
    else:
        scale = _OF_POSITION.get(text.strip())
    factor = float(written_factor.replace(",", ".") or 1)
    if scale is None or factor == 0:
        return None
    return scale * factor


def ticks_per_second(unit: str) -> float:
    """For a unit of time that `scale_to_si` knows. Dividing by it is exact for ms, us and ns."""
    return TICKS_PER_SECOND.get(unit) or 1 / (scale_to_si(unit, "time") or 1.0)


def lacks_si_factor(unit: str, quantity: str) -> bool:
    """Whether a unit is given, and only the user can convert it."""
    return bool(unit) and not scale_to_si(unit, quantity)


def is_unit(text: str) -> bool:
    """Whether `text` is a unit that we know of, with a factor to SI or without."""
    _, plain = _FACTOR.findall(text.lower().strip())[0]
    if plain.strip() in _WITHOUT_FACTOR or plain.strip() in TIME_UNITS:
        return True
    return any(scale_to_si(text, quantity) for quantity in ("velocity", "effort"))


def split_bracket(name: str) -> tuple[str, str]:
    """("q1", "deg") for "q1 [deg]". An index, as in q[0], stays in the name."""
    found = _BRACKETED.search(name)
    return (name[: found.start()], found[1]) if found else (name, "")


def split_unit(text: str, follows_joint: bool = False) -> tuple[str, str]:
    """("_1", "deg_s") for "_deg_s_1", which is the end of a name.

    A single letter is a unit only once the joint is named, as in `rail_pos_m` and `current1_A`.
    """
    if found := _AS_A_WORD.search(text):
        return text[: found.start()].rstrip("_ ") + text[found.end() :], found[0]
    letter = _AS_A_LETTER.fullmatch(text)
    if letter and (letter[1] or follows_joint):
        return letter[1], letter[2]
    return text, ""
