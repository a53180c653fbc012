"""A payload of which only the mass is known. It is taken to be a ball of water."""

import math

_DENSITY = 1000.0  # kg/m³


def ball_inertia(mass: float) -> float:
    """The moment of inertia in kg m² about its centre, 2/5 m r², for a `mass` in kg."""
    radius = (3 * mass / (4 * math.pi * _DENSITY)) ** (1 / 3)
    return float(0.4 * mass * radius**2)
