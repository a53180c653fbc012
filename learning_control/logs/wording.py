"""Names from a user's files: in a message of one line, and in order."""

import re
from collections.abc import Collection
from itertools import islice


def listing(names: Collection[str], most: int = 8) -> str:
    """The first few of `names`, each cut to a length that can be read."""
    shown = [name if len(name) <= 60 else f"...{name[-57:]}" for name in islice(names, most)]
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(shown) + more or "nothing"


def number_order(name: str) -> str:
    """A key that sorts run_9 before run_10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name)
