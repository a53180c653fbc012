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

FIRST_POINTS = (1.0, 3.0, 5.0, 6.0, 9.5)
MAX_STEPS = 50
_TERMS = {
    "Model, ±2σ": "A Gaussian process through the points so far, and two standard deviations of "
    "its doubt, which is widest far from them.",
    "Threshold": "The best value so far, plus a margin that shrinks as points are added.",
    "Probability of improvement": "The model's chance that the value at x is over the threshold. "
    "The next point is where this is highest.",
}


def objective(x: Array) -> Array:
    return x * np.sin(x) + 10 * np.sin(2 * x)


def study_bo1d(report: Report, steps: int = 10, margin: float = CLASSIC_MARGIN) -> None:
    """Take `steps` steps by the probability of improvement, and draw each."""
    if not 1 <= steps <= MAX_STEPS:
        raise InputError(f"take 1 to {MAX_STEPS} steps, not {steps}")
    report.text(
        "The search looks for the highest value of x sin x + 10 sin 2x from 0 to 10, and sees only "
        f"the points that it tries. It is given x = {', '.join(f'{x:g}' for x in FIRST_POINTS)}. "
        "Watch it explore where the band is wide, and close in on a peak as the margin shrinks."
    )
    report.terms(_TERMS)
    optimizer = Optimizer({"x": (0.0, 10.0)}, acquisition="pi", margin=margin)
    grid = np.linspace(0, 10, 1001)
    figure, frames = StepFigure(grid, objective(grid)), []
    for x in FIRST_POINTS:
        optimizer.tell({"x": x}, float(objective(np.array(x))))
    for step in range(1, steps + 1):
        seen = optimizer.observations()
        model = Surrogate.classic(TrainingSet(seen, is_screened=False), margin)
        x = optimizer.ask()["x"]
        optimizer.tell({"x": x}, float(objective(np.array(x))))
        mean, std = model.process.predict(grid[:, None] / 10)
        chance = np.exp(model.log_acquisition(grid[:, None] / 10))
        tried = np.column_stack([10 * seen.points, seen.scores])
        figure.show(step, SearchStep(tried, mean, std, model.threshold, chance, x))
        caption = f"Step {step} tries x = {x:.2f}, and finds {objective(np.array(x)):.2f}."
        report.figure(f"step_{step:02}", figure.figure, caption)
        frames.append(snapshot(figure.figure))
    report.animation("steps", encode_gif(frames, fps=1), "All the steps.")
    tried = np.array([(trial.point["x"], trial.value) for trial in optimizer.trials])
    (x, value), maximum = tried[tried[:, 1].argmax()], objective(grid).max()
    report.line(f"Best of {len(tried)} evaluations: {value:.3f} at x = {x:.3f}")
    report.line(f"The maximum is {maximum:.3f} at x = {grid[objective(grid).argmax()]:.2f}")
    report.numbers |= {"x": x, "value": value, "maximum": maximum, "evaluations": len(tried)}
