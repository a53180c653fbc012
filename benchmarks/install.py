"""`make demo` in a fresh copy of the last commit, beside the same in release 0.1.1. Each runs the
pendulum with its page for one second, so the time includes the first start. pip's cache is off,
and the packages come from a nearby mirror; a slower connection adds the time of the download. The
size is that of `.venv` on disk. The later rows go on in the same copy, and give the size so far.
"""

import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks._measure import Row
from benchmarks._release import RELEASE, process_cpu, unpack_commit

BRIEFLY = "ARGS=--duration 1 --port 0"


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.0f} s ({self.cpu_seconds:.0f} s of CPU), {self.gigabytes:.2f} GB"


def run() -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        ours = unpack_commit("HEAD", Path(scratch, "ours"))
        release = unpack_commit(RELEASE, Path(scratch, "release"))
        now = _make(ours, "demo", BRIEFLY)
        before = _make(release, "demo", BRIEFLY)
        is_half = all(new <= old / 2 for new, old in zip(now, before, strict=True))
        yield Row("`make demo`", str(now), f"0.1.1: {before}", "≤ half of each", is_half)
        yield Row("The same again", str(_make(ours, "demo", BRIEFLY)))
        workcell = _make(ours, "demo", "DEMO=workcell", BRIEFLY)
        yield Row("Then `make demo DEMO=workcell`", str(workcell))
        yield Row("Then `make setup`", str(_make(ours, "setup")))


def _make(folder: Path, *arguments: str) -> Cost:
    environment = {**os.environ, "PIP_NO_CACHE_DIR": "1"}
    start = time.monotonic()
    cpu_seconds = process_cpu(["make", *arguments], cwd=folder, env=environment)
    seconds = time.monotonic() - start
    size, _ = subprocess.check_output(["du", "-s", "--block-size=1", ".venv"], cwd=folder).split()
    return Cost(seconds, cpu_seconds, int(size) / 1e9)
