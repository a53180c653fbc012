"""The classic demonstration: maximise x sin x + 10 sin 2x on [0, 10], one step at a time."""

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.plots.animation import encode_gif, snapshot
from learning_control.plots.search_step import SearchStep, StepFigure
from learning_control.studies.report import Report
from learning_control.tuning.gait_task import CLASSIC_MARGIN
from learning_control.tuning.optimizer import Optimizer
from learning_control.tuning.surrogate import Surrogate, TrainingSet

_UPPER_BOUND = 10.0
_FIRST_POINTS = (1.0, 3.0, 5.0, 6.0, 9.5)  # those of the classic demonstration
_MOST_STEPS = 50  # each is a figure
_TERMS = {
    "Objective": "The true function. It is drawn for you, but the search does not see it.",
    "Model, ±2σ": "A Gaussian process through the points so far, and two standard deviations of "
    "its prediction. That band is widest far from the points.",
    "Threshold": "The best value so far, plus a margin that shrinks as points are added.",
    "Probability of improvement": "The model's chance that the value at x is over the threshold. "
    "The next point is where this is highest. Each step has its own scale, given above the axis.",
}


def objective(x: Array) -> Array:
    """The function whose maximum is searched for."""
    return x * np.sin(x) + 10 * np.sin(2 * x)


def study_bo1d(report: Report, steps: int = 10, margin: float = CLASSIC_MARGIN) -> None:
    """Search by the probability of improvement, and draw each step.

    Args:
        report: Gets the figures, and the best point in its numbers.
        steps: How many points are chosen after the given ones.
        margin: By how much a value must at first pass the best, to count as an improvement.

    Raises:
        InputError: There are too few or too many steps.
    """
    if not 1 <= steps <= _MOST_STEPS:
        raise InputError(f"take 1 to {_MOST_STEPS} steps, not {steps}")
    report.text(
        "The search looks for the highest value of x sin x + 10 sin 2x from 0 to 10, and sees only "
        f"the points that it tries. It is given x = {', '.join(f'{x:g}' for x in _FIRST_POINTS)}. "
        "With a large --margin it keeps exploring where the band is wide. With a small one it "
        "closes in on the best peak that it knows, which may not be the highest."
    )
    report.terms(_TERMS)
    optimizer = Optimizer({"x": (0.0, _UPPER_BOUND)}, acquisition="pi", margin=margin)
    for x in _FIRST_POINTS:
        optimizer.tell({"x": x}, float(objective(np.array(x))))

    grid = np.linspace(0, _UPPER_BOUND, 1001)
    truth = objective(grid)
    figure = StepFigure(grid, truth)
    frames = []
    for number in range(1, steps + 1):
        step = _next_step(optimizer, grid, margin)
        value = float(objective(np.array(step.next_x)))
        optimizer.tell({"x": step.next_x}, value)
        figure.show(number, step)
        caption = f"Step {number} tries x = {step.next_x:.2f}, and finds {value:.2f}."
        report.figure(f"step_{number:02}", figure.figure, caption)
        frames.append(snapshot(figure.figure))
    report.animation("steps", encode_gif(frames, fps=1), "All the steps, as a film.")

    tried = np.array([(trial.point["x"], trial.value) for trial in optimizer.trials])
    best_x, best_value = tried[tried[:, 1].argmax()]
    report.heading("Result")
    report.line(f"Best of {len(tried)} evaluations: {best_value:.3f} at x = {best_x:.3f}")
    report.line(f"The maximum is {truth.max():.3f} at x = {grid[truth.argmax()]:.2f}")
    report.numbers.update(x=best_x, value=best_value, maximum=truth.max(), evaluations=len(tried))


def _next_step(optimizer: Optimizer, grid: Array, margin: float) -> SearchStep:
    """Ask for the next point, and evaluate on `grid` the model by which it was chosen."""
    seen = optimizer.observations()
    model = Surrogate.classic(TrainingSet(seen, is_screened=False), margin)
    next_x = optimizer.ask()["x"]
    unit_grid = grid[:, None] / _UPPER_BOUND  # the model's inputs run from 0 to 1
    mean, std = model.process.predict(unit_grid)
    chance = np.exp(model.log_acquisition(unit_grid))
    tried = np.column_stack([_UPPER_BOUND * seen.points, seen.scores])
    return SearchStep(tried, mean, std, model.threshold, chance, next_x)
