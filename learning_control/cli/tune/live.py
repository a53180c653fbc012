"""`learning-control tune live`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Optional

import typer

from learning_control.cli._output import JsonOption, OverwriteOption, results
from learning_control.cli._ros import NetworkOption, load_ros
from learning_control.cli.tune import _options as options
from learning_control.cli.tune import _runs as runs
from learning_control.errors import InputError
from learning_control.terminal import print_table, printable

if TYPE_CHECKING:
    from learning_control.nodes.live_tuning import Connection, Experiment
    from learning_control.nodes.runtime.processes import StopSignals
    from learning_control.tuning import Optimizer

_INTERRUPTED = 130  # the status with which a shell reports Ctrl-C


def command(
    node: Annotated[
        str, typer.Option(help="Its name, with the namespace if there are several.")
    ] = "pd_feedback",
    trials: Annotated[
        int, typer.Option("--trials", "--evaluations", help="In all, with those in the file.")
    ] = 30,
    seconds: Annotated[
        Optional[float],
        typer.Option(help="Of each trial; by default one round of the shape, or 3 with --cost."),
    ] = None,
    shape: Annotated[
        Optional[str],
        typer.Option(help="Our controller: start this motion, and end it afterwards."),
    ] = None,
    effort_weight: Annotated[
        float, typer.Option(help="Our controller: the weight of feedback torque; the error's is 1.")
    ] = 0.1,
    roughness_weight: Annotated[
        float, typer.Option(help="Our controller: the weight of that torque's rate of change.")
    ] = 0.05,
    compliance_weight: Annotated[
        float, typer.Option(help="Our controller: the weight of 1 / Kp, the give under a load.")
    ] = 0.2,
    ranges: options.RangesOption = None,
    safe_start: options.SafeStartOption = None,
    cost: Annotated[
        str, typer.Option(metavar="TOPIC[.FIELD]", help="Its mean over a trial is the cost.")
    ] = "",
    rms: Annotated[bool, typer.Option("--rms", help="Take its RMS, not its mean.")] = False,
    function: Annotated[
        str, typer.Option(metavar="FILE.py:NAME", help="Runs a trial, and returns its cost.")
    ] = "",
    maximise: Annotated[
        bool, typer.Option("--maximise", "--maximize", help="Look for the highest value.")
    ] = False,
    constraint: Annotated[
        str, typer.Option(metavar="TOPIC[.FIELD]", help="Must stay at or below --limit.")
    ] = "",
    limit: Annotated[
        float, typer.Option(help="The highest value that --constraint may have.")
    ] = 0.0,
    settle: Annotated[float, typer.Option(help="Seconds from setting values to measuring.")] = 0.5,
    params_file: Annotated[
        Optional[Path], typer.Option(help="Where the result goes; by default NODE_params.yaml.")
    ] = None,
    apply: Annotated[
        bool, typer.Option("--apply", help="Leave the node with the tuned values.")
    ] = False,
    network: NetworkOption = False,
    seed: options.SeedOption = 0,
    output: options.RunFileOption = None,
    same_function: options.SameFunctionOption = False,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Tune a running node by safe search, and write its parameters to a file.

    Without --range it tunes our controller's gains on the motion that the arm repeats. Any other
    node needs --range, --safe-start, a cost and a constraint. The run is saved in NODE_tuning.json.

    Example: learning-control tune live --shape excitation --params-file gains.yaml
    """
    from learning_control.nodes.runtime import processes

    if ranges:
        _require_safe_search(safe_start, cost, function, constraint, shape)
    elif safe_start or cost or function or constraint or maximise or rms:
        raise InputError("nothing to search; give --range NAME=LOW:HIGH for each parameter")
    stop = processes.StopSignals()
    os.environ.update(processes.discovery_environment(network))
    load_ros("live tuning")
    from learning_control.nodes import live_tuning as live
    from learning_control.nodes.client.graph import client_node
    from learning_control.storage import OutputGuard
    from learning_control.tuning import TrackingCost, UserFunction

    bare_name = node.rpartition("/")[2]
    file = output or Path(f"{bare_name}_tuning.json")
    params_file = params_file or Path(f"{bare_name}_params.yaml")
    if params_file.resolve() == file.resolve():
        raise InputError(f"{file}: cannot hold both the run and the parameters; choose another")
    bounds = options.parse_ranges(ranges)
    start = options.parse_safe_start(safe_start, bounds)

    with results(as_json) as result, client_node("tuner", "/") as own_node:
        user_function = UserFunction.load(function, bounds) if function else None
        connection = live.Connection(own_node)
        connection.while_waiting.append(lambda: _check_for_ctrl_c(stop))
        node = connection.find_node(node)
        names = list(bounds) or ["kp", "kd"]
        guard = OutputGuard(overwrite, user_function.sources if user_function else ())
        guard.check(params_file, lambda path: live.is_tuned_parameter_file(path, node, names))

        experiment: Experiment
        if start is None:
            weights = TrackingCost(effort_weight, roughness_weight, compliance_weight)
            experiment = live.GainExperiment(connection, node, weights, shape, seconds)
        else:
            seconds = live.Measurement.seconds if seconds is None else seconds
            measurement = live.Measurement(cost, rms, maximise, constraint, limit, settle, seconds)
            run_trial = user_function.call if user_function else None
            experiment = live.ParameterExperiment(
                connection, node, bounds, start, measurement, run_trial
            )
        optimizer = experiment.optimizer(seed)
        if user_function:
            runs.resume_for_function(optimizer, user_function, file, same_function)
        else:
            optimizer.resume(file)

        _search_and_restore(connection, experiment, optimizer, file, trials)
        result |= runs.summarise(optimizer, file)
        result |= _report_recommendation(experiment, optimizer)
        live.write_parameter_file(params_file, node, result["parameters"])
        print(printable(f"Wrote {params_file}"))
        if apply:
            connection.set(node, result["parameters"])
        print(printable(f"{node} runs with {'these' if apply else 'its own'} values"))
        result |= {"params_file": params_file, "applied": apply}


def _require_safe_search(
    safe_start: Optional[list[str]], cost: str, function: str, constraint: str, shape: Optional[str]
) -> None:
    if not safe_start:
        raise InputError("a running node is only searched safely; give --safe-start NAME=VALUE")
    if bool(cost) == bool(function):
        raise InputError("give either --cost TOPIC or --function FILE.py:NAME")
    if cost and not constraint:
        raise InputError("a running node is only searched safely; give --constraint TOPIC")
    if shape:
        raise InputError("--shape is for our controller's gains; leave out it or --range")


def _check_for_ctrl_c(stop: "StopSignals") -> None:
    """Raised from a wait, it never leaves rclpy half way through a call that restoring needs."""
    if stop.received:
        raise KeyboardInterrupt


def _search_and_restore(
    connection: "Connection",
    experiment: "Experiment",
    optimizer: "Optimizer",
    file: Path,
    trials: int,
) -> None:
    """However it ends, the node is restored, and a second Ctrl-C cannot prevent that."""
    from learning_control.nodes.live_tuning import Tuner

    try:
        tuner = Tuner(connection, experiment, optimizer)
        runs.run_with_progress(optimizer, tuner.search(trials), file, trials)
    except KeyboardInterrupt:
        print(f"Stopped after {len(optimizer.evaluations)} trials; repeat the command to go on")
        raise typer.Exit(_INTERRUPTED) from None
    finally:
        connection.while_waiting.clear()
        experiment.restore()


def _report_recommendation(experiment: "Experiment", optimizer: "Optimizer") -> dict[str, Any]:
    """Print the parameters and figures of the recommended trial beside those of the start."""
    start = optimizer.evaluations[0]
    recommended = optimizer.recommend()
    assert recommended is not None
    start_values = experiment.parameters(start.point)
    values = experiment.parameters(recommended.point)
    start_figures = {"cost": start.value, **experiment.figures(start.point)}
    figures = {"cost": recommended.value, **experiment.figures(recommended.point)}

    rows = [(name, start_values[name], values[name]) for name in values]
    for name in figures:
        if name in start_figures:
            rows.append((name, f"{start_figures[name]:.4g}", f"{figures[name]:.4g}"))
    print_table(["", "Start", "Recommended"], rows)
    return {"parameters": values, "start_figures": start_figures, "figures": figures}
