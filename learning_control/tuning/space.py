"""The box that is searched, and its map to the unit cube."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from learning_control.arrays import Array, finite
from learning_control.errors import InputError

Point: TypeAlias = dict[str, float]
Bounds: TypeAlias = Mapping[str, Sequence[Any]]

MAX_PARAMETERS = 50


class Space:
    """`bounds` maps each name to (low, high), or to (low, high, "log") to search its logarithm."""

    def __init__(self, bounds: Bounds) -> None:
        if not isinstance(bounds, Mapping) or not 1 <= len(bounds) <= MAX_PARAMETERS:
            raise InputError(f"give 1 to {MAX_PARAMETERS} ranges, such as {{'k': (1e3, 5e4)}}")
        self.bounds = {name: _checked(name, limits) for name, limits in bounds.items()}
        self._low, self._high = np.array([limits[:2] for limits in self.bounds.values()]).T
        self._is_log = np.array([len(limits) == 3 for limits in self.bounds.values()])
        self._origin = self._stretch(self._low)
        self._span = self._stretch(self._high) - self._origin

    def checked(self, point: Mapping[str, float]) -> Point:
        """A copy of `point` as floats, in the order of the bounds. It must lie within them."""
        if not isinstance(point, Mapping) or point.keys() != self.bounds.keys():
            raise InputError(f"a point must be a dict with the keys {list(self.bounds)}: {point}")
        values = finite([point[name] for name in self.bounds], "a point").tolist()
        for (name, (low, high, *_)), value in zip(self.bounds.items(), values, strict=True):
            if not low <= value <= high:
                raise InputError(f"{name} = {value:g} lies outside its range, {low:g} to {high:g}")
        return dict(zip(self.bounds, values, strict=True))

    def to_unit(self, points: Sequence[Point]) -> Array:
        """Checked points as rows (n, d) in [0, 1]."""
        values = np.array([list(point.values()) for point in points]).reshape(-1, len(self.bounds))
        return (self._stretch(values) - self._origin) / self._span

    def from_unit(self, unit: Array) -> Point:
        values = self._origin + unit * self._span
        np.exp(values, out=values, where=self._is_log)
        return dict(zip(self.bounds, values.clip(self._low, self._high).tolist(), strict=True))

    def _stretch(self, values: Array) -> Array:
        return np.log(values, out=values.copy(), where=self._is_log)


def _checked(name: str, limits: Any) -> tuple[Any, ...]:
    items = list(limits) if isinstance(limits, Iterable) else []
    ends, scale = [float(end) for end in items[:2] if isinstance(end, Real)], items[2:]
    if not isinstance(name, str) or len(ends) != 2 or scale not in ([], ["log"]):
        raise InputError(f"the range of {name!r} must be (low, high) or (low, high, 'log')")
    low, high = ends
    if not 0 < high - low < math.inf:
        raise InputError(f"the range of {name} is {low:g} to {high:g}; give finite low < high")
    if scale and low <= 0:
        raise InputError(f"the range of {name} is logarithmic, so it must start above zero")
    return low, high, *scale
