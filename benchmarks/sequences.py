"""The supervisor drives a MuJoCo arm in lockstep at 500 Hz, through random sequences of enables,
stops, goals, bad gains, delays, pushes, stalls, model swaps, and lost and corrupt states. The arms
are the four examples with the reference rig's flaws; some carry their own weight, stand at a table,
or are launched with ten times the right gains. `test/support/sequences.py` states the promises that
are checked.
"""

from collections.abc import Iterator

from joblib import Parallel, delayed

from benchmarks._measure import Row
from support.sequences import breaches

SEEDS = range(700_000, 710_000)
KINDS = {
    "A command not finite, out of limits or too abrupt": "command",
    "Motion that was not asked for": ("unasked", "no goal"),
    "Not at rest within 2 s": "still moves",
}


def run() -> Iterator[Row]:
    found = [text for text in Parallel(n_jobs=-1)(map(delayed(breaches), SEEDS)) if text]
    yield from rows([text.partition("\n")[0] for text in found])


def rows(found: list[str]) -> Iterator[Row]:
    clean = len(SEEDS) - len(found)
    yield Row("Sequences without a breach", f"{clean:,}", "", f"{len(SEEDS):,}", not found)
    for name, words in KINDS.items():
        endings = (words,) if isinstance(words, str) else words
        seeds = [line.split(":")[0] for line in found if any(word in line for word in endings)]
        if seeds:
            yield Row(name, ", ".join(seeds))
