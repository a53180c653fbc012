"""Release 0.1.1, from this repository's history, and the CPU time of a process."""

import resource
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks._measure import ROOT

RELEASE = "651359d"  # 0.1.1


def unpack_commit(commit: str, folder: Path) -> Path:
    """Write the files of a commit to a new folder, and return that."""
    folder.mkdir()
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder


def process_cpu(command: Sequence[str | Path], **options: Any) -> float:
    """Run a command with `subprocess.run`. Returns its CPU time in s, with its children's."""
    before = _cpu_of_children()
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode != 0:
        raise RuntimeError(f"{command} failed:\n{done.stdout}{done.stderr}")
    return _cpu_of_children() - before


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
