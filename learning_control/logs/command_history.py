"""The commands that an arm was sent, for the rows of a recording."""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from learning_control.logs.recording import Sample

LONGEST_PERIOD = 0.1  # s; a command that stood for longer was being held
_NEAR = 0.5  # rad from the state, within which a command is a position and not a torque


class Command(NamedTuple):
    received: float
    values: dict[str, float]


class CommandHistory:
    """Gives each state the command of its time of receipt. Both must come in order of time.

    A torque is the last one before the state, since the next is already an answer to that state.
    A position is interpolated between those two. Otherwise it would be out of date by up to a
    whole period, which a servo model would take for a shorter lag.
    """

    def __init__(self) -> None:
        self._commands: deque[Command] = deque()

    def add(self, received: float, names: Sequence[str], values: Sequence[float]) -> None:
        """Take a command with a value for each of `names`, that came at `received` s."""
        self._commands.append(Command(received, dict(zip(names, values, strict=True))))

    def reaches(self, received: float) -> bool:
        """Whether a command has come since that time."""
        return bool(self._commands) and self._commands[-1].received > received

    def added_to(self, state: Sample) -> Sample:
        """`state` with a fourth field: its joints' commands, and NaN where they had none."""
        commands = self._commands
        while len(commands) > 1 and commands[1].received <= state.received:
            commands.popleft()
        values: dict[str, float] = {}
        if commands and commands[0].received <= state.received:
            values = self._at(state)
        field = [values.get(name, math.nan) for name in state.names]
        return state._replace(fields=(*state.fields, field))

    def _at(self, state: Sample) -> dict[str, float]:
        before = self._commands[0]
        after = self._commands[1] if len(self._commands) > 1 else before
        period = after.received - before.received
        pose = zip(state.names, state.fields[0], strict=False)
        is_position = all(abs(before.values.get(name, q) - q) < _NEAR for name, q in pose)
        if not (is_position and 0 < period <= LONGEST_PERIOD):
            return before.values
        share = (state.received - before.received) / period
        return {
            name: value + share * (after.values.get(name, value) - value)
            for name, value in before.values.items()
        }
