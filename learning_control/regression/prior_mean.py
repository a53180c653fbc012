"""What a regressor falls back on far from its data, and the scale of what is left to learn."""

from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import choose
from learning_control.regression.scaling import spread

MEANS = ("zero", "constant", "linear")


class PriorMean(NamedTuple):
    """y = offset + (x - centre) @ trend + scale · remainder, for x (n, d) and y (n, outputs)."""

    centre: Array
    offset: Array
    trend: Array
    scale: Array

    @classmethod
    def fit(cls, kind: str, x: Array, y: Array, scale_outputs: bool = True) -> "PriorMean":
        """By least squares. The scale is each output's spread, or 1."""
        has_offset = choose(kind, MEANS, "prior mean") != "zero"
        centre, offset = x.mean(axis=0), y.mean(axis=0) * has_offset
        trend = np.zeros((x.shape[1], y.shape[1]))
        if kind == "linear":
            widths = spread(x)
            slopes = np.linalg.lstsq((x - centre) / widths, y - offset, rcond=1e-8)[0]
            trend = slopes / widths[:, None]
        scale = spread(y, has_offset) if scale_outputs else np.ones(y.shape[1])
        return cls(centre, offset, trend, scale)

    def remove(self, x: Array, y: Array) -> Array:
        return (y - self.offset - (x - self.centre) @ self.trend) / self.scale

    def restore(self, x: Array, remainder: Array) -> Array:
        return self.offset + (x - self.centre) @ self.trend + self.scale * remainder
