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

_SPEED_CHANGES = (-10, -3, -1, 0, 1, 3, 10)  # %, the picker's rows
_PICKER_DISTANCE = 20.0  # m; a walker that gets this far seldom falls later
_FRAME_MILLISECONDS = 33
_REST_SECONDS = 1.0  # at the end of a run, before it plays again
_PARAMETER_LABELS = {
    "stiffness": "Stiffness, N/m",
    "walk_angle_deg": "Walk angle, °",
    "run_angle_deg": "Run angle, °",
}


class ResultsView:
    """A figure with the whole search on its left, and one evaluation on its right.

    A click on the left picks an evaluation, and in the picker a disturbance too. Call `pick` first.

    Args:
        title: The figure's.
        history: The search.
        task: What it evaluated.

    Attributes:
        figure: Matplotlib's.
        picker: The axes that show how far each evaluation gets from each disturbed start.
        number, speed_change: What was picked last.
        run: How the walker moves then.
        cycle: Its limit cycle, or None.
    """

    def __init__(self, title: str, history: History, task: GaitTask) -> None:
        self._task = task
        self._evaluations = history.evaluations
        self.figure, self._left = new_figure(title, rows=3, size=(13, 7), sharex=True)
        # Three rows on the left beside two on the right need a grid of six.
        grid = self.figure.add_gridspec(6, 2, width_ratios=(3, 2))
        for row, axes in enumerate(self._left):
            axes.set_subplotspec(grid[2 * row : 2 * row + 2, 0])
        self._scene = self.figure.add_subplot(grid[:3, 1])
        self._phase = self.figure.add_subplot(grid[3:, 1])
        self._phase.spines[["top", "right"]].set_visible(False)
        parameters, fitness, self.picker = self._left
        draw_parameters(parameters, history, _PARAMETER_LABELS)
        _, fitness_label = FITNESSES[task.fitness]
        draw_values(fitness, history, fitness_label)
        self._draw_picker()
        frame_scene(self._scene)
        (self._cursor,) = self.picker.plot([], [], "s", ms=11, mfc="none", mec=VERMILION, mew=2.5)
        self._walker: list[Artist] = []
        self._background: Any = None
        self.figure.canvas.mpl_connect("button_press_event", self._on_click)

    def pick(self, number: int, speed_change: float = 0.0) -> None:
        """Show evaluation `number` (from 1), started `speed_change` percent faster.

        Raises:
            InputError: The search has no such evaluation.
        """
        if not 1 <= number <= len(self._evaluations):
            raise InputError(f"has no evaluation {number}; pick 1 to {len(self._evaluations)}")
        self.number = number
        self.speed_change = speed_change
        point = self._evaluations[number - 1].point
        self.run = self._task.run(point, speed_change=speed_change / 100)
        self.cycle = walker(**point).limit_cycle(self._task.start(speed_change=speed_change / 100))
        row = np.interp(speed_change, _SPEED_CHANGES, range(len(_SPEED_CHANGES)))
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

        def our_figure(*_: Any, **__: Any) -> Any:
            return self.figure

        # pyplot builds its figures itself, so it is given ours as if by a class.
        adopt: Any = our_figure
        canvas: Any = pyplot.figure(FigureClass=adopt).canvas
        window = canvas.manager.num

        def keep_background(_: Any) -> None:
            self._background = canvas.copy_from_bbox(self._scene.bbox)

        def on_timer() -> None:
            if pyplot.fignum_exists(window):  # Tk ticks on for a moment after a close
                self._draw_frame(canvas)

        self._draw_frame(canvas)
        canvas.mpl_connect("draw_event", keep_background)
        self._timer = canvas.new_timer(_FRAME_MILLISECONDS)
        self._timer.add_callback(on_timer)
        self._timer.start()
        canvas.mpl_connect("close_event", lambda _: self._timer.stop())

    def _draw_frame(self, canvas: Any) -> None:
        """Draw only the walker anew, over the kept background. The whole figure would be slow."""
        seconds = (time.monotonic() - self._picked_at) % (self.run.duration + _REST_SECONDS)
        artists = self.pose(seconds)
        for artist in artists:
            artist.set_animated(True)
        if self._background is not None:
            canvas.restore_region(self._background)
            for artist in artists:
                self._scene.draw_artist(artist)
            canvas.blit(self._scene.bbox)

    def _draw_picker(self) -> None:
        short = replace(self._task, max_distance=min(self._task.max_distance, _PICKER_DISTANCE))
        distances = np.empty((len(_SPEED_CHANGES), len(self._evaluations)))
        for row, change in enumerate(_SPEED_CHANGES):
            for column, evaluation in enumerate(self._evaluations):
                run = short.run(evaluation.point, speed_change=change / 100)
                distances[row, column] = run.distance
        row_edges = np.arange(len(_SPEED_CHANGES) + 1) - 0.5
        column_edges = np.arange(len(self._evaluations) + 1) + 0.5  # evaluations count from 1
        mesh = self.picker.pcolormesh(
            column_edges, row_edges, distances, vmin=0, vmax=short.max_distance
        )
        self.figure.colorbar(mesh, ax=self.picker, label="Distance, m", pad=0.02, extend="max")
        labels = [f"{change:+}" if change else "0" for change in _SPEED_CHANGES]
        self.picker.set_yticks(range(len(labels)), labels)
        self.picker.set(xlabel="Evaluation", ylabel="Disturbance of speed, %")
        self.picker.grid(False)

    def _on_click(self, event: Any) -> None:
        if event.inaxes not in list(self._left):
            return
        change = self.speed_change
        if event.inaxes is self.picker:
            change = _SPEED_CHANGES[np.clip(round(event.ydata), 0, len(_SPEED_CHANGES) - 1)]
        number = min(max(round(event.xdata), 1), len(self._evaluations))
        self.pick(number, change)
        self.figure.canvas.draw_idle()
