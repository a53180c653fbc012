"""`learning-control tune function`."""

from pathlib import Path
from typing import Annotated

import typer

from learning_control.cli._output import JsonOption, results
from learning_control.cli.tune import _options as options
from learning_control.cli.tune import _runs as runs
from learning_control.errors import InputError
from learning_control.terminal import printable


def command(
    target: Annotated[str, typer.Argument(help="FILE.py:NAME or MODULE:NAME.")],
    ranges: options.RangesOption = None,
    minimise: Annotated[
        bool, typer.Option("--minimise", "--minimize", help="Look for the least value.")
    ] = False,
    safe_start: options.SafeStartOption = None,
    evaluations: options.EvaluationsOption = 60,
    seed: options.SeedOption = 0,
    acquisition: options.AcquisitionOption = "ei",
    jobs: options.JobsOption = 1,
    scheduler: options.SchedulerOption = None,
    output: options.RunFileOption = None,
    same_function: options.SameFunctionOption = False,
    as_json: JsonOption = False,
) -> None:
    """Maximise your own Python function, which takes each --range by keyword.

    It returns a value, or a value and a constraint that must be at most 0. The run is saved
    in NAME.json.

    Example: learning-control tune function trial.py:score --range x=-5:10 --range rate=1e-4:1:log
    """
    from learning_control.tuning import Optimizer, UserFunction, search

    if not ranges:
        raise InputError("nothing to search; give --range NAME=LOW:HIGH for each argument")
    bounds = options.parse_ranges(ranges)
    start = options.parse_safe_start(safe_start, bounds)
    objective = {"name": Path(target).name}
    optimizer = Optimizer(
        bounds, seed, acquisition, minimise=minimise, safe_start=start, objective=objective
    )
    with results(as_json) as result:
        function = UserFunction.load(target, bounds)
        function_name = target.rpartition(":")[2]
        file = output or Path(f"{function_name}.json")
        runs.resume_for_function(optimizer, function, file, same_function)
        trials = search(optimizer, function.call, evaluations, jobs, scheduler)
        runs.run_with_progress(optimizer, trials, file, evaluations)
        result |= runs.summarise(optimizer, file)
        if recommended := optimizer.recommend():
            result["recommended"] = recommended.point
            if recommended.point != result["best"]:
                print(printable(f"If the values are noisy, prefer {recommended.point}"))
