"""Playing one evaluated gait over and over."""

from dataclasses import replace
from typing import Any

from learning_control.plants.slip import SlipRun
from learning_control.plots.shapes import BLACK, Shape, upright
from learning_control.plots.slip_scene import HEIGHT, walker_shapes
from learning_control.tuning.gait_task import GaitTask
from learning_control.tuning.space import Point

_REST_SECONDS = 0.7  # at the end of a run
_NOTHING_YET = Shape("caption", "text", upright((0, HEIGHT)), 0.1, BLACK, text="No evaluation yet")


class Playback:
    def __init__(self) -> None:
        self.caption = ""
        self._choice: Any = None
        self._run: SlipRun | None = None
        self._began: float | None = None

    def choose(
        self, task: GaitTask, number: int, point: Point, changes: tuple[float, float]
    ) -> None:
        """Play evaluation `number` with its start's (height, speed) off by `changes`, if new."""
        if (choice := (task, number, point, changes)) != self._choice:
            self._choice, self._run, self._began = choice, task.run(point, *changes), None
            self.caption = f"Evaluation {number}: {self._run.gait}, {self._run.distance:.1f} m"

    def shapes(self, clock: float) -> list[Shape]:
        """The scene at `clock` seconds, counted from any origin."""
        if self._run is None:
            return [_NOTHING_YET]
        if self._began is None:
            self._began = clock
        time = (clock - self._began) % (self._run.duration + _REST_SECONDS)
        caption = replace(_NOTHING_YET, text=self.caption)
        return [*walker_shapes(self._run, time), caption]
