"""What the benchmarks share."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
OUTSIDE_DATA = ROOT.parent / "shared" / "data"


class Row(NamedTuple):
    """One line of a table. `met` is None where there is no target."""

    measure: str
    ours: str
    peer: str = ""
    target: str = ""
    met: bool | None = None


def seconds(call: Callable[[], object], number: int = 1, repeat: int = 5) -> float:
    """Time of one call: the best of `repeat` runs of `number` calls, since noise only adds."""
    runs = []
    for _ in range(repeat):
        start = time.perf_counter()
        for _ in range(number):
            call()
        runs.append((time.perf_counter() - start) / number)
    return min(runs)
