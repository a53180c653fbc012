"""Choosing rows, when all of them would cost too much."""

import numpy as np

from learning_control.arrays import Array


def spread_rows(rows: int, most: int) -> Array:
    """Indices of at most `most` rows: one from each equal stretch, so no period is aliased."""
    if rows <= most:
        return np.arange(rows)
    edges = np.linspace(0, rows, most + 1).astype(int)
    return np.random.default_rng(0).integers(edges[:-1], edges[1:])


def chunks(rows: int, size: int) -> list[slice]:
    """Slices of at most `size` rows that cover all of them."""
    return [slice(start, start + size) for start in range(0, rows, size)]
