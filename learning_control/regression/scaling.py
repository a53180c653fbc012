"""Typical sizes of columns, so that no result depends on their units."""

import numpy as np

from learning_control.arrays import Array


def spread(columns: Array, centred: bool = True) -> Array:
    """Each column's RMS, about its mean if `centred`. Never 0: a constant has its size, or 1."""
    size = np.sqrt(np.einsum("ij,ij->j", columns, columns) / len(columns))
    size[size == 0.0] = 1.0
    if not centred:
        return size
    deviation = columns.std(axis=0)
    return np.where(deviation > 1e-10 * size, deviation, size)
