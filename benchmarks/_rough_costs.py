"""Costs of the kinds that tuning meets on a robot. Each is to be minimised, and its least is 0."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class RoughCost(NamedTuple):
    """`function` gives None where it fails. A share `outliers` of the measurements is spoiled."""

    function: Callable[..., float | None]
    bounds: dict[str, Any]
    evaluations: int
    outliers: float = 0.0


def penalised_bowl(x: float, y: float) -> float:
    return 1e6 if x + y > 0.3 else (x - 0.3) ** 2 + (y + 0.2) ** 2


def delayed_pd(kp: float, kd: float) -> float:
    """The squared error over 3 s of a 1 kg mass after a step, with its force 30 ms late."""
    dt, position, velocity, cost = 0.005, 0.0, 0.0, 0.0
    forces = [0.0] * 6
    for _ in range(600):
        forces.append(kp * (1 - position) - kd * velocity)
        velocity += dt * forces.pop(0)
        position += dt * velocity
        cost += dt * (1 - position) ** 2
    return cost - LEAST_SQUARED_ERROR


LEAST_SQUARED_ERROR = 0.0714227647  # at kp = 329.26 and kd = 29.256, by Nelder and Mead


def tilted_bowl(a: float, b: float, c: float) -> float:
    return (a - 0.7) ** 2 + 3 * (b - 0.25 + 0.5 * (a - 0.7)) ** 2 + 0.5 * (c - 0.6) ** 2


def failing_camel(x: float, y: float) -> float | None:
    """The six-hump camel. It fails on 48% of the box, which holds one of its two minima."""
    if y > 0.4 * x + 0.3 or math.hypot(x - 0.8, y + 0.8) < 0.55:
        return None
    return (4 - 2.1 * x**2 + x**4 / 3) * x**2 + x * y + 4 * (y**2 - 1) * y**2 + 1.0316284535


def filter_design(order: int, kind: str, cutoff: float, gain: float) -> float:
    """Each kind has its own best cutoff and order, and too much gain for the order blows up."""
    offset, best_cutoff, best_order = {
        "butterworth": (0.3, 20.0, 2),
        "bessel": (0.0, 60.0, 5),
        "chebyshev": (0.6, 8.0, 3),
    }[kind]
    if gain * order > 22:
        return 1e4 * gain * order
    detuning = math.log10(cutoff / best_cutoff) ** 2 + 0.05 * (order - best_order) ** 2
    return offset + detuning + 0.1 * (gain - 3.5) ** 2


def cliff_edge(a: float, b: float, c: float, d: float) -> float:
    """A bowl whose centre lies past a cliff, so that the best point is on the very edge."""
    if a + b + c + d > 2.4:
        return 1e9
    return sum((value - 0.7) ** 2 for value in (a, b, c, d)) - 0.04


def goldstein_price(x: float, y: float) -> float:
    """Smooth, with four minima, and values over six orders of magnitude."""
    first = 19 - 14 * x + 3 * x**2 - 14 * y + 6 * x * y + 3 * y**2
    second = 18 - 32 * x + 12 * x**2 + 48 * y - 36 * x * y + 27 * y**2
    return (1 + (x + y + 1) ** 2 * first) * (30 + (2 * x - 3 * y) ** 2 * second) - 3


def measured(cost: RoughCost, point: dict[str, Any], random: np.random.Generator) -> float | None:
    """What the optimiser is told. An outlier is too high by 1 to 10,000."""
    value = cost.function(**point)
    if value is not None and random.random() < cost.outliers:
        return value + 10 ** random.uniform(0, 4)
    return value


BOWL = RoughCost(penalised_bowl, {"x": (-1.0, 1.0), "y": (-1.0, 1.0)}, 25)
_FILTERS = {
    "order": (1, 8, "int"),
    "kind": ["butterworth", "bessel", "chebyshev"],
    "cutoff": (1.0, 300.0, "log"),
    "gain": (0.0, 8.0),
}
SIX_COSTS = {
    "Delayed PD": RoughCost(delayed_pd, {"kp": (1.0, 1000.0), "kd": (0.1, 100.0)}, 40),
    "Outliers": RoughCost(tilted_bowl, dict.fromkeys("abc", (0.0, 1.0)), 40, outliers=0.15),
    "A failing region": RoughCost(failing_camel, {"x": (-2.0, 2.0), "y": (-1.5, 1.5)}, 40),
    "A mixed space": RoughCost(filter_design, _FILTERS, 50),
    "The edge of a cliff": RoughCost(cliff_edge, dict.fromkeys("abcd", (0.0, 1.0)), 50),
    "Heavy tails": RoughCost(goldstein_price, {"x": (-2.0, 2.0), "y": (-2.0, 2.0)}, 50),
}
