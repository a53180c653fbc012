"""Names from a user's file, in a message of one line."""

from collections.abc import Collection
from itertools import islice


def listing(names: Collection[str], most: int = 8) -> str:
    """The first few of `names`, each cut to a length that can be read."""
    shown = [name if len(name) <= 60 else f"...{name[-57:]}" for name in islice(names, most)]
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(shown) + more or "nothing"
