"""A position-controlled robot that holds a glass over a springy table, with a force sensor."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from learning_control.arrays import Array

LAG = 0.020  # s, the time constant with which the robot follows its command
DELAY = 0.004  # s, before a command reaches the robot
# The ranges of tables that the experiment is made for.
HEIGHTS = (-0.05, 0.15)  # m
STIFFNESSES = (500.0, 20_000.0)  # N/m


@dataclass
class Table:
    """A table that pushes back on the glass like a spring.

    Attributes:
        height: In m above the table of the demonstration.
        stiffness: In N/m.
        noise: The standard deviation of the force that is measured on it, in N.
    """

    height: float = 0.05
    stiffness: float = 2000.0
    noise: float = 0.1


class GlassRobot:
    """A robot that follows commanded positions of the glass with a delay and a first-order lag.

    Args:
        table: The table, which may be changed while the robot runs.
        position: The foot of the glass at the start, as (forward, up) in m.
        dt: The length of a step in s.
        seed: For the sensor's noise.

    Attributes:
        position: The foot of the glass now.
    """

    names = ("x", "z")

    def __init__(self, table: Table, position: Array, dt: float, seed: int = 0) -> None:
        self.table = table
        self.position = position
        self._approach = -math.expm1(-dt / LAG)  # the share of its error that one step removes
        self._commands = deque([position] * round(DELAY / dt))
        self._random = np.random.default_rng(seed)

    @property
    def force(self) -> float:
        """The table's true upward force on the glass, in N."""
        return self.table.stiffness * max(self.table.height - float(self.position[1]), 0.0)

    def step(self, command: Array) -> None:
        """Send a position (forward, up) in m, and let one step pass."""
        self._commands.append(command)
        self.position = self.position + self._approach * (self._commands.popleft() - self.position)

    def sense(self) -> float:
        """The force sensor's reading in N, with noise."""
        return self.force + self.table.noise * self._random.standard_normal()
