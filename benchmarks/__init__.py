"""Figures for docs/benchmarks.md. Each public module has a docstring (the method) and `run`."""
