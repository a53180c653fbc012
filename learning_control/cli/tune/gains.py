"""`learning-control tune gains`."""

from pathlib import Path
from typing import Annotated

import typer

from learning_control.cli._output import JsonOption, results
from learning_control.cli.tune import _options as options
from learning_control.cli.tune import _runs as runs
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
    ranges: options.RangesOption = None,
    evaluations: options.EvaluationsOption = 30,
    seed: options.SeedOption = 0,
    acquisition: options.AcquisitionOption = "ei",
    jobs: options.JobsOption = 1,
    scheduler: options.SchedulerOption = None,
    output: options.RunFileOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find the simulated pendulum's PD gains, weighing tip error against feedback torque.

    The ranges are kp and kd, and the default gains are tried first. The run is saved in
    gains.json.

    Example: learning-control tune gains --payload 1 --effort-weight 5
    """
    from learning_control.control.laws import PD
    from learning_control.tuning import Optimizer, PendulumTask, search
    from learning_control.tuning.pendulum_task import BOUNDS

    task = PendulumTask(feedforward, payload, noise, effort_weight)
    bounds = options.override_ranges(BOUNDS, ranges)
    if min(limits[0] for limits in bounds.values()) < 0:
        raise InputError("gains cannot be negative; start each --range at 0 or above")
    optimizer = Optimizer(bounds, seed, acquisition, minimise=True, objective=task.description())
    file = output or Path("gains.json")
    defaults = {"kp": float(PD.kp), "kd": float(PD.kd)}
    is_in_range = all(low <= defaults[name] <= high for name, (low, high, *_) in bounds.items())
    with results(as_json) as result:
        optimizer.resume(file)
        if is_in_range and not optimizer.trials:
            optimizer.enqueue(defaults)
        trials = search(optimizer, task, evaluations, jobs, scheduler)
        runs.run_with_progress(optimizer, trials, file, evaluations)
        result |= runs.summarise(optimizer, file)

        default_error, default_torque = task.measure(**defaults)
        tuned_error, tuned_torque = task.measure(**result["best"])
        result |= {"tip_error_mm": tuned_error, "feedback_torque": tuned_torque}
        print_table(
            ["Gains", "Tip error, mm RMS", "Feedback, N m RMS"],
            [
                ("default", f"{default_error:.1f}", f"{default_torque:.1f}"),
                ("tuned", f"{tuned_error:.1f}", f"{tuned_torque:.1f}"),
            ],
        )
        if result["value"] >= task(**defaults):
            print("None of the gains that were tried beat the default ones; keep those.")
