"""The results view of a gait search: three plots by evaluation, of which the last is a picker."""

import time
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.artist import Artist

from learning_control.errors import InputError
from learning_control.plots.search_history import draw_parameters, draw_values
from learning_control.plots.shapes import VERMILION
from learning_control.plots.slip_gait import draw_phase, frame_scene
from learning_control.plots.slip_scene import walker_shapes
from learning_control.plots.style import draw_shapes, new_figure
from learning_control.tuning.gait_task import FITNESSES, GaitTask, walker
from learning_control.tuning.history import History

SPEED_CHANGES = (-10, -3, -1, 0, 1, 3, 10)  # %, the picker's rows
PICKER_DISTANCE = 20.0  # m; a walker that gets this far seldom falls later
_PARAMETER_LABELS = {
    "stiffness": "Stiffness, N/m",
    "walk_angle_deg": "Walk angle, °",
    "run_angle_deg": "Run angle, °",
}


class ResultsView:
    """A click picks an evaluation, and in the picker a disturbance too. The right side shows it."""

    def __init__(self, title: str, history: History, task: GaitTask) -> None:
        self._task, self._evaluations = task, history.evaluations
        self.figure, self._left = new_figure(title, rows=3, size=(13, 7), sharex=True)
        grid = self.figure.add_gridspec(6, 2, width_ratios=(3, 2))
        for row, axes in enumerate(self._left):
            axes.set_subplotspec(grid[2 * row : 2 * row + 2, 0])
        self._scene = self.figure.add_subplot(grid[:3, 1])
        self._phase = self.figure.add_subplot(grid[3:, 1])
        self._phase.spines[["top", "right"]].set_visible(False)
        parameters, fitness, self.picker = self._left
        draw_parameters(parameters, history, _PARAMETER_LABELS)
        draw_values(fitness, history, FITNESSES[task.fitness][1])
        self._draw_picker()
        frame_scene(self._scene)
        (self._cursor,) = self.picker.plot([], [], "s", ms=11, mfc="none", mec=VERMILION, mew=2.5)
        self._walker: list[Artist] = []
        self.figure.canvas.mpl_connect("button_press_event", self._clicked)

    def pick(self, number: int, speed_change: float = 0.0) -> None:
        """Show evaluation `number` (from 1), started `speed_change` percent faster."""
        if not 1 <= number <= len(self._evaluations):
            raise InputError(f"has no evaluation {number}; pick 1 to {len(self._evaluations)}")
        self.number, self.speed_change = number, speed_change
        point = self._evaluations[number - 1].point
        self.run = self._task.run(point, speed_change=speed_change / 100)
        self.cycle = walker(**point).limit_cycle(self._task.start(speed_change=speed_change / 100))
        row = np.interp(speed_change, SPEED_CHANGES, range(len(SPEED_CHANGES)))
        self._cursor.set_data([number], [row])
        self._scene.set_title(
            f"Evaluation {number}, speed {speed_change:+g}%: "
            f"{self.run.gait}, {self.run.distance:.1f} m"
        )
        self._phase.clear()
        draw_phase(self._phase, self.run, self.cycle)
        self._picked_at = time.monotonic()

    def pose(self, seconds: float) -> list[Artist]:
        """Draw the walker as it is `seconds` into its run; return its artists."""
        for artist in self._walker:
            artist.remove()
        self._walker = draw_shapes(self._scene, walker_shapes(self.run, seconds))
        for artist in self._walker:
            artist.set_in_layout(False)
        return self._walker

    def open_window(self) -> None:
        """Play the picked gait in a window, once `matplotlib.pyplot.show` is called."""
        from matplotlib import pyplot

        adopt: Any = lambda *_, **__: self.figure  # noqa: E731
        canvas: Any = pyplot.figure(FigureClass=adopt).canvas
        number = canvas.manager.num
        background: list[Any] = []

        def keep_background(_: Any) -> None:
            background[:] = [canvas.copy_from_bbox(self._scene.bbox)]

        def play() -> None:
            if not pyplot.fignum_exists(number):  # Tk ticks on for a moment after a close
                return
            walker = self.pose((time.monotonic() - self._picked_at) % (self.run.duration + 1))
            for artist in walker:
                artist.set_animated(True)
            if background:
                canvas.restore_region(background[0])
                for artist in walker:
                    self._scene.draw_artist(artist)
                canvas.blit(self._scene.bbox)

        play()
        canvas.mpl_connect("draw_event", keep_background)
        self._timer = canvas.new_timer(33, [(play, (), {})])
        self._timer.start()
        canvas.mpl_connect("close_event", lambda _: self._timer.stop())

    def _draw_picker(self) -> None:
        short = replace(self._task, max_distance=min(self._task.max_distance, PICKER_DISTANCE))
        distances = np.array(
            [
                [
                    short.run(each.point, speed_change=change / 100).distance
                    for each in self._evaluations
                ]
                for change in SPEED_CHANGES
            ]
        )
        rows, columns = (np.arange(size + 1) - 0.5 for size in distances.shape)
        mesh = self.picker.pcolormesh(columns + 1, rows, distances, vmin=0, vmax=short.max_distance)
        self.figure.colorbar(mesh, ax=self.picker, label="Distance, m", pad=0.02, extend="max")
        self.picker.set_yticks(
            range(len(SPEED_CHANGES)), [f"{n:+}" if n else "0" for n in SPEED_CHANGES]
        )
        self.picker.set(xlabel="Evaluation", ylabel="Disturbance of speed, %")
        self.picker.grid(False)

    def _clicked(self, event: Any) -> None:
        if event.inaxes not in list(self._left):
            return
        change = self.speed_change
        if event.inaxes is self.picker:
            change = SPEED_CHANGES[np.clip(round(event.ydata), 0, len(SPEED_CHANGES) - 1)]
        self.pick(min(max(round(event.xdata), 1), len(self._evaluations)), change)
        self.figure.canvas.draw_idle()
