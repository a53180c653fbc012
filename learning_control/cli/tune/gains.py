"""`learning-control tune gains`."""

from pathlib import Path
from typing import Annotated

import typer

from learning_control.cli._output import JsonOption, results
from learning_control.cli.tune import _shared as shared
from learning_control.errors import InputError
from learning_control.terminal import print_table


def command(
    feedforward: Annotated[
        str, typer.Option(help="exact (but for the payload) or none.")
    ] = "exact",
    payload: Annotated[float, typer.Option(help="In kg, unknown to the feedforward.")] = 0.5,
    noise: Annotated[float, typer.Option(help="Of the measured velocity, in rad/s.")] = 0.1,
    effort_weight: Annotated[
        float, typer.Option(help="The mm of error that 1 N m of feedback is worth.")
    ] = 2.0,
    ranges: shared.RangesOption = None,
    evaluations: shared.EvaluationsOption = 30,
    seed: shared.SeedOption = 0,
    acquisition: shared.AcquisitionOption = "ei",
    jobs: shared.JobsOption = 1,
    scheduler: shared.SchedulerOption = None,
    output: shared.RunFileOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find the simulated pendulum's PD gains, weighing tip error against feedback torque.

    The ranges are kp and kd, and the default gains are tried first. The run is saved in
    gains.json.

    Example: learning-control tune gains --payload 1 --effort-weight 5
    """
    from learning_control.control.laws import PD
    from learning_control.tuning import Optimizer
    from learning_control.tuning.gains_task import BOUNDS, GainsTask

    task = GainsTask(feedforward, payload, noise, effort_weight)
    bounds = shared.changed_ranges(BOUNDS, ranges)
    if min(limits[0] for limits in bounds.values()) < 0:
        raise InputError("gains cannot be negative; start each --range at 0 or above")
    optimizer = Optimizer(bounds, seed, acquisition, minimise=True, objective=task.note())
    with results(as_json) as result:
        file, defaults = output or Path("gains.json"), {"kp": float(PD.kp), "kd": float(PD.kd)}
        is_inside = all(bounds[name][0] <= x <= bounds[name][1] for name, x in defaults.items())
        if not optimizer.resume(file).trials and is_inside:
            optimizer.enqueue(defaults)
        budget = shared.Budget(evaluations, jobs, scheduler)
        result |= shared.run_search(optimizer, task, file, budget)
        default, tuned = task.measure(**defaults), task.measure(**result["best"])
        result |= {"tip_error_mm": tuned[0], "feedback_torque": tuned[1]}
        print_table(
            ["Gains", "Tip error, mm RMS", "Feedback, N m RMS"],
            [
                (name, f"{error:.1f}", f"{effort:.1f}")
                for name, (error, effort) in (("default", default), ("tuned", tuned))
            ],
        )
        if result["value"] >= task(**defaults):
            print("None of the gains that were tried beat the default ones; keep those.")
