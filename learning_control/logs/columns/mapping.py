"""What the user says the columns are: by place with --layout, or by name with --columns."""

import re
from collections import Counter
from typing import NamedTuple

from learning_control.errors import InputError
from learning_control.logs.columns.aliases import ALIASES, bare_readings, readings
from learning_control.logs.columns.clocks import parse_clock_name
from learning_control.logs.columns.signals import Signal, Source
from learning_control.logs.columns.unit_names import split_bracket
from learning_control.logs.log import SIGNALS
from learning_control.logs.wording import listing

LAYOUT_EXAMPLE = "--layout time,position:6,velocity:6,effort:6"
COLUMNS_EXAMPLE = "--columns 'position=enc*,effort=load*'"
_MEANINGS = ("time", *SIGNALS, "episode", "skip")


def apply_layout(source: Source, layout: str) -> None:
    """Count the columns from the left. Those past the layout's end are ignored."""
    meanings = _meanings(layout, len(source.signals))
    counts = {count for what, count in Counter(meanings).items() if what in SIGNALS}
    if "position" not in meanings or len(counts) != 1 or meanings.count("time") > 1:
        raise InputError(
            f"--layout {layout} needs positions, as many of each other quantity and at most "
            f"one time, as in {LAYOUT_EXAMPLE}"
        )
    for index, signal in enumerate(source.signals):
        if index >= len(meanings) or meanings[index] == "skip":
            signal.ignore("--layout skips it")
        else:
            number = meanings[: index + 1].count(meanings[index])
            signal.assign(meanings[index], str(number) if meanings[index] in SIGNALS else "")


def _meanings(layout: str, width: int) -> list[str]:
    """What each column holds. Quantities without counts share the columns that are left."""
    blocks = [_block(item) for item in layout.split(",")]
    uncounted = [what for what, count in blocks if count is None]
    if len(set(uncounted)) < len(uncounted):  # q,tau,q,tau names each column
        blocks = [(what, count or 1) for what, count in blocks]
        uncounted = []
    columns_left = width - sum(count or 0 for _, count in blocks)
    share, spare = divmod(columns_left, max(len(uncounted), 1))
    if share < 0:
        raise InputError(f"has {width} columns, fewer than --layout {layout} describes")
    if uncounted and (spare or share < 1):
        raise InputError(
            f"has {width} columns, which --layout {layout} does not share out evenly; "
            f"give counts, as in {LAYOUT_EXAMPLE}"
        )
    return [what for what, count in blocks for _ in range(count or share)]


def _block(item: str) -> tuple[str, int | None]:
    """("position", 6) for "q:6". A quantity without a count has None, and all else has 1."""
    match = re.fullmatch(r"\s*([^\d:*\s]+)\s*(?:[:*]\s*([1-9]\d{0,5}))?\s*", item)
    if not match or not (meaning := _meaning(match[1])):
        raise InputError(
            f"--layout has {item.strip()!r}; use {', '.join(_MEANINGS)}, as in {LAYOUT_EXAMPLE}"
        )
    if match[2]:
        return meaning, int(match[2])
    return meaning, None if meaning in SIGNALS else 1


def _meaning(word: str) -> str | None:
    """The one of `_MEANINGS` that a word or its alias stands for."""
    word = word.strip().lower()
    if word in _MEANINGS:
        return word
    if word in ("_", "-"):
        return "skip"
    return "time" if parse_clock_name(word) else ALIASES.get(word)


class _Rule(NamedTuple):
    """One item of --columns, as in "effort:elbow=u". The joint may be empty."""

    meaning: str
    joint: str
    pattern: str


class ColumnMap:
    """The rules of --columns, such as "position=enc*,effort:elbow=u,skip=temp1,temp2".

    A pattern matches a whole name, in any letter case and with or without its unit. `*` stands for
    any text, which then names the joint. The first rule that matches a column counts.
    """

    def __init__(self, text: str | None) -> None:
        self._rules: list[_Rule] = []
        self._matched: set[_Rule] = set()
        self._names: list[str] = []
        # An item without "=" has the meaning and the joint of the one before it.
        meaning = None
        joint = ""
        for item in text.split(",") if text else ():
            left, equals, pattern = (part.strip() for part in item.rpartition("="))
            if equals:
                word, _, joint = left.partition(":")
                meaning = _meaning(word)
            if meaning is None or not pattern:
                raise InputError(
                    f"--columns has {item.strip()!r}; write MEANING=NAME with one of "
                    f"{', '.join(_MEANINGS)}, as in {COLUMNS_EXAMPLE}"
                )
            self._rules.append(_Rule(meaning, joint.strip(), pattern))

    def apply(self, source: Source) -> None:
        """Give the signals that match their meaning. They come first, in the rules' order."""
        self._names += [signal.name for signal in source.signals]
        mapped = []
        for rule in self._rules:
            parts = map(re.escape, rule.pattern.split("*"))
            pattern = re.compile("(.*)".join(parts), re.IGNORECASE)
            for signal in source.signals:
                found = pattern.fullmatch(split_bracket(signal.name)[0])
                found = found or pattern.fullmatch(signal.name)
                if found is None or signal.is_mapped:
                    continue
                if found.groups() and signal.quantity == "time" and rule.meaning != "time":
                    continue  # position=* spares the clock
                _map(signal, rule, found.groups())
                self._matched.add(rule)
                mapped.append(signal)
        source.signals = mapped + [signal for signal in source.signals if not signal.is_mapped]

    def check_all_matched(self) -> None:
        """Refuse a rule that matched no column of any file, since it is probably mistyped."""
        for rule in self._rules:
            if rule not in self._matched:
                raise InputError(
                    f"no column matches {rule.pattern!r} in --columns; "
                    f"use one of: {listing(dict.fromkeys(self._names), 30)}"
                )


def _map(signal: Signal, rule: _Rule, wildcards: tuple[str, ...]) -> None:
    """Give `signal` the meaning of `rule`. `wildcards` are what each `*` matched in its name."""
    signal.is_mapped = True
    if rule.meaning == "skip":
        signal.ignore("--columns skips it")
    elif rule.meaning in ("time", "episode"):
        _, bracket = split_bracket(signal.name)
        clock = parse_clock_name(f"time [{bracket}]")
        unit = clock.unit if clock else ""
        if signal.quantity == "time" and signal.unit:
            unit = signal.unit
        signal.assign(rule.meaning, unit=unit)
    else:
        quantity = "position" if rule.meaning == "command" else rule.meaning
        fitting = [one for one in readings(signal.name) if one.quantity == quantity]
        bare = bare_readings(signal.name)[-1]
        in_name = next((one.joint for one in fitting if one.joint), bare.joint)
        in_wildcards = "_".join(bare_readings(text)[-1].joint for text in wildcards)
        joint = rule.joint or signal.joint or in_wildcards or in_name
        unit = fitting[0].unit if fitting else bare.unit
        signal.assign(rule.meaning, joint, signal.unit or unit)
