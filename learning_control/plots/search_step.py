"""One step of a search in one dimension: the model above, and the acquisition below."""

from typing import NamedTuple

from matplotlib.artist import Artist

from learning_control.arrays import Array
from learning_control.plots.shapes import BLACK, BLUE, GREEN, GREY, ORANGE, VERMILION
from learning_control.plots.style import PHONE_WIDTH, new_figure


class SearchStep(NamedTuple):
    """What a search knows as it chooses its next point.

    Attributes:
        tried: (n, 2): the x and the value of each point so far.
        mean, std: The model's prediction and its standard deviation, on the figure's grid.
        threshold: The value that counts as an improvement.
        chance: The probability of improvement, on that grid.
        next_x: The point that is chosen.
    """

    tried: Array
    mean: Array
    std: Array
    threshold: float
    chance: Array
    next_x: float


class StepFigure:
    """One figure that is redrawn for each step, so that its frames line up.

    Args:
        grid: The values of x at which curves are drawn.
        truth: The objective at them.
    """

    def __init__(self, grid: Array, truth: Array) -> None:
        size = (PHONE_WIDTH, 5.2)
        self.figure, axes = new_figure("", 2, size=size, sharex=True, height_ratios=(2, 1))
        self._model, self._acquisition = axes
        self._grid = grid
        room = 0.6 * (truth.max() - truth.min())  # for the band and the threshold
        self._model.plot(grid, truth, color=GREY, ls="--", label="objective")
        self._model.set_ylabel("Value")
        self._model.margins(x=0.02)  # so that a point at a bound is not hidden by the axis
        self._acquisition.margins(x=0.02)
        self._model.set_ylim(truth.min() - room / 2, truth.max() + room)
        self._acquisition.set(xlabel="x", ylabel="Probability of\nimprovement")
        self._acquisition.ticklabel_format(axis="y", scilimits=(-2, 1), useMathText=True)
        # Fixed positions, since the changing ticks would move the axes from frame to frame.
        self.figure.set_layout_engine("none")
        self._model.set_position((0.13, 0.46, 0.84, 0.46))
        self._acquisition.set_position((0.13, 0.16, 0.84, 0.23))
        self._drawn: list[Artist] = []

    def show(self, number: int, step: SearchStep) -> None:
        """Draw `step`, whose `number` counts from 1, in place of the last one."""
        for artist in self._drawn:
            artist.remove()
        grid = self._grid
        model = self._model
        acquisition = self._acquisition
        low = step.mean - 2 * step.std
        high = step.mean + 2 * step.std
        self._drawn = [
            *model.plot(grid, step.mean, color=BLUE, label="model"),
            model.fill_between(grid, low, high, color=BLUE, alpha=0.15, lw=0, label="±2σ"),
            *model.plot(*step.tried.T, "o", color=BLACK, label="evaluated"),
            model.axhline(step.threshold, color=ORANGE, label="threshold"),
            model.axvline(step.next_x, color=VERMILION, ls=":", lw=2, label="next"),
            acquisition.fill_between(grid, step.chance, color=GREEN, alpha=0.6, lw=0),
            acquisition.axvline(step.next_x, color=VERMILION, ls=":", lw=2),
        ]
        acquisition.set_ylim(0, max(1.1 * step.chance.max(), 1e-30))  # which must not be empty
        self.figure.suptitle(f"Bayesian optimisation, step {number}")
        if not self.figure.legends:
            self.figure.legend(
                loc="lower center", ncols=6, frameon=False, columnspacing=1, handlelength=1.2
            )
