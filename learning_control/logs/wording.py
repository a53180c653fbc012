"""The wording and order of names from a user's files, for messages of one line."""

import re
from collections.abc import Collection
from itertools import islice

_LONGEST_NAME = 60  # characters; of a longer one the end is shown, where paths differ
_PADDED_DIGITS = 20  # enough for a count of nanoseconds


def listing(names: Collection[str], most: int = 8) -> str:
    """The first `most` of `names`, as in "hip, knee and 3 more"; "nothing" if there are none."""
    text = ", ".join(map(_shortened, islice(names, most)))
    if len(names) > most:
        text += f" and {len(names) - most} more"
    return text or "nothing"


def number_order(name: str) -> str:
    """A key that sorts run_9 before run_10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(_PADDED_DIGITS), name)


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else "..." + name[-(_LONGEST_NAME - 3) :]
