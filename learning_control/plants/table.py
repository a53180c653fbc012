"""A position-controlled robot that holds a glass over a springy table, with a force sensor."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from learning_control.arrays import Array

LAG = 0.020  # s, the time constant with which the robot follows its command
DELAY = 0.004  # s, before a command reaches the robot
HEIGHTS, STIFFNESSES = (-0.05, 0.15), (500.0, 20_000.0)  # what the experiment is made for


@dataclass
class Table:
    """`height` in m above the table of the demonstration, `stiffness` in N/m, `noise` in N."""

    height: float = 0.05
    stiffness: float = 2000.0
    noise: float = 0.1


class GlassRobot:
    """`position` is the foot of the glass, (forward, up) in m. Each step lasts `dt` s."""

    names = ("x", "z")

    def __init__(self, table: Table, position: Array, dt: float, seed: int = 0) -> None:
        self.table, self.position = table, position
        self._approach = -math.expm1(-dt / LAG)
        self._commands = deque([position] * round(DELAY / dt))
        self._random = np.random.default_rng(seed)

    @property
    def force(self) -> float:
        """The table's true upward force on the glass, in N."""
        return self.table.stiffness * max(self.table.height - float(self.position[1]), 0.0)

    def step(self, command: Array) -> None:
        self._commands.append(command)
        self.position = self.position + self._approach * (self._commands.popleft() - self.position)

    def sense(self) -> float:
        """What the force sensor reads."""
        return self.force + self.table.noise * self._random.standard_normal()
