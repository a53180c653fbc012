"""One step of a search in one dimension: the model above, and the acquisition below."""

from typing import NamedTuple

from matplotlib.artist import Artist

from learning_control.arrays import Array
from learning_control.plots.shapes import BLACK, BLUE, GREEN, GREY, ORANGE, VERMILION
from learning_control.plots.style import new_figure


class SearchStep(NamedTuple):
    """`tried` is rows (n, 2) of (x, value). `mean`, `std` and `chance` lie on the figure's grid."""

    tried: Array
    mean: Array
    std: Array
    threshold: float
    chance: Array
    next_x: float


class StepFigure:
    """One figure that is redrawn for each step, so that its frames line up."""

    def __init__(self, grid: Array, truth: Array) -> None:
        self.figure, axes = new_figure("", 2, size=(8, 5.5), sharex=True, height_ratios=(2, 1))
        self._model, self._acquisition = axes
        self._grid, room = grid, 0.6 * (truth.max() - truth.min())
        self._model.plot(grid, truth, color=GREY, ls="--", label="objective")
        self._model.set(ylabel="Value", xlim=grid[[0, -1]])
        self._model.set_ylim(truth.min() - room / 2, truth.max() + room)
        self._acquisition.set(xlabel="x", ylabel="Probability of\nimprovement")
        self._acquisition.ticklabel_format(axis="y", scilimits=(-2, 1), useMathText=True)
        self.figure.set_layout_engine("none")
        self._model.set_position((0.13, 0.46, 0.84, 0.46))
        self._acquisition.set_position((0.13, 0.16, 0.84, 0.23))
        self._drawn: list[Artist] = []

    def show(self, number: int, step: SearchStep) -> None:
        for artist in self._drawn:
            artist.remove()
        grid, model, acquisition = self._grid, self._model, self._acquisition
        low, high = step.mean - 2 * step.std, step.mean + 2 * step.std
        self._drawn = [
            *model.plot(grid, step.mean, color=BLUE, label="model"),
            model.fill_between(grid, low, high, color=BLUE, alpha=0.15, lw=0, label="±2σ"),
            *model.plot(*step.tried.T, "o", color=BLACK, label="evaluated"),
            model.axhline(step.threshold, color=ORANGE, label="threshold"),
            model.axvline(step.next_x, color=VERMILION, ls=":", lw=2, label="next"),
            acquisition.fill_between(grid, step.chance, color=GREEN, alpha=0.6, lw=0),
            acquisition.axvline(step.next_x, color=VERMILION, ls=":", lw=2),
        ]
        acquisition.set_ylim(0, max(1.1 * step.chance.max(), 1e-30))
        self.figure.suptitle(f"Bayesian optimisation, step {number}")
        if not self.figure.legends:
            self.figure.legend(loc="lower center", ncols=6, frameon=False, columnspacing=1)
