"""Figures for docs/benchmarks.md. Each public module has a docstring (the method) and `run`."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "test"))  # for the tests' `support`
