"""`learning-control tune function`."""

from pathlib import Path
from typing import Annotated

import typer

from learning_control.cli._output import JsonOption, results
from learning_control.cli.tune import _shared as shared
from learning_control.errors import InputError
from learning_control.terminal import printable


def command(
    target: Annotated[str, typer.Argument(help="FILE.py:NAME or MODULE:NAME.")],
    ranges: shared.RangesOption = None,
    minimise: Annotated[
        bool, typer.Option("--minimise", "--minimize", help="Look for the least value.")
    ] = False,
    safe_start: shared.SafeStartOption = None,
    evaluations: shared.EvaluationsOption = 60,
    seed: shared.SeedOption = 0,
    acquisition: shared.AcquisitionOption = "ei",
    jobs: shared.JobsOption = 1,
    scheduler: shared.SchedulerOption = None,
    output: shared.RunFileOption = None,
    same_function: shared.SameFunctionOption = False,
    as_json: JsonOption = False,
) -> None:
    """Maximise your own Python function, which takes each --range by keyword.

    It returns a value, or a value and a constraint that must be at most 0. The run is saved
    in NAME.json.

    Example: learning-control tune function trial.py:score --range x=-5:10 --range rate=1e-4:1:log
    """
    from learning_control.tuning import Optimizer
    from learning_control.tuning.user_function import load_function

    if not ranges:
        raise InputError("nothing to search; give --range NAME=LOW:HIGH for each argument")
    bounds, note = shared.parse_ranges(ranges), {"name": Path(target).name}
    start = shared.parse_point(safe_start, bounds)
    optimizer = Optimizer(
        bounds, seed, acquisition, minimise=minimise, safe_start=start, objective=note
    )
    with results(as_json) as result:
        function = load_function(target, bounds)
        file = output or Path(f"{target.rpartition(':')[2]}.json")
        shared.resume_with(optimizer, function, file, same_function)
        budget = shared.Budget(evaluations, jobs, scheduler)
        result |= shared.run_search(optimizer, function.call, file, budget)
        if recommended := optimizer.recommend():
            result["recommended"] = recommended.point
            if recommended.point != result["best"]:
                print(printable(f"If the values are noisy, prefer {recommended.point}"))
