"""`learning-control tune slip`."""

from pathlib import Path
from typing import Annotated, Optional

import typer

from learning_control.cli._output import JsonOption, results
from learning_control.cli.tune import _options as options
from learning_control.cli.tune import _runs as runs
from learning_control.errors import InputError, choose


def command(
    gait: Annotated[str, typer.Option(help="walk, skip or run: chooses the start.")] = "walk",
    ranges: options.RangesOption = None,
    start: Annotated[
        Optional[str], typer.Option(metavar="HEIGHT,SPEED", help="Another start, in m and m/s.")
    ] = None,
    disturbance: Annotated[float, typer.Option(help="Of the start, as a fraction.")] = 0.01,
    random_starts: Annotated[
        int, typer.Option(help="This many Gaussian starts, in place of the five fixed ones.")
    ] = 0,
    fitness: Annotated[str, typer.Option(help="distance, steps or time.")] = "distance",
    max_distance: Annotated[float, typer.Option(help="A run ends here, in m.")] = 100.0,
    classic: Annotated[
        bool, typer.Option("--classic", help="The classic start, 30 random starts, and pi.")
    ] = False,
    evaluations: options.EvaluationsOption = 100,
    seed: options.SeedOption = 0,
    acquisition: options.AcquisitionOption = "ei",
    jobs: options.JobsOption = 1,
    scheduler: options.SchedulerOption = None,
    output: options.RunFileOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find a stable gait of the spring-mass walker.

    The ranges are stiffness (N/m), walk_angle_deg and run_angle_deg. The run is saved in
    slip_GAIT.json.

    Example: learning-control tune slip --gait run --range stiffness=5000:30000
    """
    from learning_control.tuning import GaitTask, gait_task, search

    starts = gait_task.CLASSIC_STARTS if classic else gait_task.STARTS
    height, speed = starts[choose(gait, starts, "gait")]
    if start is not None:
        try:
            height, speed = map(float, start.split(","))
        except ValueError as error:
            raise InputError(f"cannot read --start {start}; write it like 0.97,1.2") from error
    if classic:
        acquisition = "pi"
        random_starts = random_starts or gait_task.CLASSIC_RANDOM_STARTS
    task = GaitTask(height, speed, disturbance, random_starts, fitness, max_distance)
    optimizer = task.optimizer(seed, acquisition, options.override_ranges(gait_task.BOUNDS, ranges))
    with results(as_json) as result:
        file = output or Path(f"slip_{gait}.json")
        optimizer.resume(file)
        trials = search(optimizer, task, evaluations, jobs, scheduler)
        runs.run_with_progress(optimizer, trials, file, evaluations)
        result |= runs.summarise(optimizer, file)
        run = task.run(result["best"])
        result |= {"gait": run.gait, "distance": run.distance}
        print(f"From the undisturbed start: {run.gait}, {run.distance:.1f} m in {run.steps} steps")
        if run.gait != gait:
            print(f"That is no {gait}. Go on with more --evaluations, or try another --start.")
