"""The results of saved searches: what was tried, and for a gait how it moves, and its cycle."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from learning_control.errors import InputError
from learning_control.plants.slip import LimitCycle
from learning_control.plots.search_history import history_figure
from learning_control.plots.slip_gait import cycles_figure, gait_animation, phase_figure
from learning_control.plots.slip_results import ResultsView
from learning_control.storage.resources import data_file
from learning_control.studies.report import Report
from learning_control.terminal import printable
from learning_control.tuning import Optimizer
from learning_control.tuning.gait_task import FITNESSES, STARTS, GaitTask
from learning_control.tuning.history import FORMAT, History
from learning_control.tuning.space import as_text

_SEARCH_CAPTION = "Where in its range each parameter was tried, and the values that came of it."
_SEARCH_TERMS = {
    "Best, If noisy": "The evaluation with the best value; and, of those within the noise of that "
    "value, the one that the search's model rates highest. Use the second if results vary.",
}
_MOST_CAUSES = 10  # of failures, that are listed
_MOST_NAME_CHARACTERS = 60  # of a run's name, with which the names of its images begin
_POSE_SECONDS = 2.0  # into its run, at which the walker is drawn
_GAIT_TERMS = {
    "The walker": "A mass of 80 kg on two massless springs of 1 m. It has no motor and no control.",
    "stiffness": "Of each leg, in N/m.",
    "walk_angle_deg, run_angle_deg": "The angle from the horizontal at which a leg lands, while "
    "the other one stands and from flight.",
    "Evaluation, fitness": "One try of those three, and how far the walker gets with them, on "
    "average over a few nearby starts. Bayesian optimisation chooses each try from those before.",
    "Limit cycle": "A motion that repeats exactly.",
    "Multiplier": "The factor by which a small disturbance of a cycle grows in each period.",
}


def shipped_runs() -> list[Path]:
    """The files of the searches that come with the package: a finished one for each gait."""
    return [data_file(f"slip_{gait}.json") for gait in STARTS]


def title_of(files: Sequence[Path]) -> str:
    """The title of a page about the searches in `files`."""
    names = [str(History.load(file).objective.get("name", "")) for file in files]
    if set(names) == {"slip"}:
        return "Gaits of the spring-mass walker"
    subjects = dict.fromkeys(name or file.name for name, file in zip(names, files, strict=True))
    return printable(f"Tuning of {', '.join(subjects)}")


def study_runs(
    report: Report, files: Sequence[Path], number: int | None = None, speed_change: float = 0.0
) -> list[ResultsView]:
    """Add a section for each saved search. One that is no gait search gets two plots only.

    Args:
        report: Gets the sections.
        files: The searches.
        number: The evaluation whose gait is shown, from 1; by default the best.
        speed_change: By how many percent it starts faster than it was evaluated.

    Returns:
        The results view of each gait search.

    Raises:
        InputError: A file cannot be read, or does not have that evaluation.
    """
    views = {}
    report.numbers["runs"] = {}
    histories = [(file, Optimizer.load(file)) for file in files]
    if any(history.objective.get("name") == "slip" for _, history in histories):
        report.text(
            "With the right stiffness and leg angles, a mass on two springs walks, skips or runs "
            "by itself. Each section is one saved search for those values, on a simulated walker."
        )
        report.terms(_GAIT_TERMS)
    report.terms(_SEARCH_TERMS)
    for file, history in histories:
        name = _unique_name(file, taken=report.numbers["runs"])
        if (best := history.best) is None:
            raise InputError(f"{file}: no evaluation has a value yet; go on with `tune`")
        title = printable(file.name)
        found = history.evaluations.index(best) + 1
        report.heading(f"{title}: {len(history.evaluations)} evaluations")
        report.line(f"{title}: best {best.value:.6g}, at evaluation {found}")
        numbers = report.numbers["runs"][name] = {"best": best.point, "value": best.value}
        with FORMAT.reading(file):
            task = GaitTask.of(history.objective)
            if task:
                view = views[name] = ResultsView(f"Gait search: {title}", history, task)
                view.pick(found if number is None else number, speed_change)
        if task:
            report.text(_describe_task(task))
        _add_tables(report, history, number if task else None)
        if task:
            numbers |= _add_gait(report, name, view)
        else:
            report.figure(f"{name}_results", history_figure(title, history), _SEARCH_CAPTION)
    _add_cycles(report, {name: view.cycle for name, view in views.items() if view.cycle})
    return list(views.values())


def _unique_name(file: Path, taken: Collection[str]) -> str:
    """A name for the run in `file` that is safe as a part of a file's name."""
    name = re.sub(r"[^\w-]", "_", file.stem)[:_MOST_NAME_CHARACTERS].lstrip("_") or "run"
    while name in taken:
        name += "_again"
    return name


def _describe_task(task: GaitTask) -> str:
    _, fitness = FITNESSES[task.fitness]
    return (
        f"The walker starts {task.height:g} m high at {task.speed:g} m/s, and a run ends with a "
        f"fall or after {task.max_distance:g} m. Fitness: {fitness.lower()}."
    )


def _add_tables(report: Report, run: Optimizer, number: int | None) -> None:
    """The best point, that of any evaluation `number` that is drawn, and what went wrong."""
    best = run.best
    recommended = run.recommend()
    assert best is not None
    assert recommended is not None
    shown = {"Best": best} if recommended == best else {"Best": best, "If noisy": recommended}
    if number is not None:
        shown = {f"Evaluation {number}, drawn below": run.evaluations[number - 1], **shown}
    report.table(
        ["Parameter", "Range", *shown],
        [
            (name, parameter, *(as_text(trial.point[name]) for trial in shown.values()))
            for name, parameter in run.space.parameters.items()
        ],
    )
    total = len(run.evaluations)
    causes = Counter(trial.error for trial in run.evaluations if trial.error)
    if breaches := sum(trial.broke_constraint for trial in run.evaluations):
        report.line(f"{breaches} of {total} evaluations broke the constraint.")
    if causes:
        report.line(f"{causes.total()} of {total} evaluations failed.")
        report.table(["Cause", "Failures"], causes.most_common(_MOST_CAUSES))


def _add_gait(report: Report, name: str, view: ResultsView) -> dict[str, Any]:
    """Add the figures of the evaluation that `view` has picked, and return its numbers."""
    run = view.run
    cycle = view.cycle
    title = f"Evaluation {view.number}: {run.gait}"
    view.figure.draw_without_rendering()  # the walker's line widths follow the layout
    view.pose(_POSE_SECONDS)
    report.figure(
        f"{name}_results",
        view.figure,
        "Parameters and fitness by evaluation, and how far each gets from a disturbed start. "
        "The square marks the gait on the right. A column that is bright from top to bottom is a "
        "gait that survives disturbances.",
    )
    caption = "The first steps, in real time. A pale leg is in the air, held out at its angle."
    report.animation(f"{name}_gait", gait_animation(title, run), caption)
    caption = "Its phase plot. A stable gait winds onto a closed loop; any other drifts and falls."
    report.figure(f"{name}_phase", phase_figure(title, run, cycle), caption)
    figures = ("gait", "steps", "period", "stride", "max_multiplier", "stable")
    return {
        "evaluation": view.number,
        "gait": run.gait,
        "distance": run.distance,
        "limit_cycle": cycle and {figure: getattr(cycle, figure) for figure in figures},
    }


def _add_cycles(report: Report, cycles: dict[str, LimitCycle]) -> None:
    if not cycles:
        return
    report.heading("Limit cycles")
    rows = []
    for name, cycle in cycles.items():
        measures = (cycle.period, cycle.stride, cycle.max_multiplier)
        rows.append((name, cycle.gait, cycle.steps, *(f"{value:.3f}" for value in measures)))
    header = ["Limit cycle", "Gait", "Steps", "Period, s", "Stride, m", "Largest multiplier"]
    report.table(header, rows)
    report.figure(
        "limit_cycles",
        cycles_figure(cycles),
        "A cycle is stable if its multiplier is below 1: each period shrinks a disturbance by it.",
    )
