"""What a regressor falls back on far from its data, and the scale of what is left to learn."""

from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import choose
from learning_control.regression.numerics import rms_scale, std_scale

MEANS = ("zero", "constant", "linear")
_LEAST_SINGULAR_VALUE = 1e-8  # of the largest: inputs that move in step share one slope


class PriorMean(NamedTuple):
    """y = offset + (x - centre) @ trend + scale · remainder.

    Attributes:
        centre: (d,), the mean of the inputs.
        offset: (outputs,).
        trend: (d, outputs).
        scale: (outputs,), the unit of the remainder.
    """

    centre: Array
    offset: Array
    trend: Array
    scale: Array

    @classmethod
    def fit(cls, kind: str, x: Array, y: Array, scale_outputs: bool = True) -> "PriorMean":
        """Fit the mean by least squares.

        Args:
            kind: "zero", "constant" or "linear".
            x: (n, d).
            y: (n, outputs).
            scale_outputs: Whether the scale is each output's spread. Otherwise it is 1.

        Raises:
            InputError: There is no such kind.
        """
        kind = choose(kind, MEANS, "prior mean")
        outputs = y.shape[1]
        centre = x.mean(axis=0)
        offset = np.zeros(outputs) if kind == "zero" else y.mean(axis=0)
        trend = np.zeros((x.shape[1], outputs))
        if kind == "linear":
            widths = std_scale(x)
            slopes = np.linalg.lstsq((x - centre) / widths, y - offset, _LEAST_SINGULAR_VALUE)[0]
            trend = slopes / widths[:, None]
        scale = np.ones(outputs)
        if scale_outputs:
            scale = rms_scale(y) if kind == "zero" else std_scale(y)
        return cls(centre, offset, trend, scale)

    def remove(self, x: Array, y: Array) -> Array:
        """The remainder (n, outputs) of `y` (n, outputs) at `x` (n, d)."""
        return (y - self.offset - (x - self.centre) @ self.trend) / self.scale

    def restore(self, x: Array, remainder: Array) -> Array:
        """The reverse of `remove`."""
        return self.offset + (x - self.centre) @ self.trend + self.scale * remainder
