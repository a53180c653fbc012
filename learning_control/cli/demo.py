"""`learning-control demo`."""

from pathlib import Path
from typing import Annotated, Optional

import typer

from learning_control.cli._output import JsonOption, results
from learning_control.cli.view import DEFAULT_PORT, PortOption
from learning_control.errors import InputError, require
from learning_control.nodes.demos import NAMES, find_demo


def command(
    name: Annotated[str, typer.Argument(help=", ".join(NAMES))],
    duration: Annotated[
        Optional[float], typer.Option(help="Seconds to run. Without it, until Ctrl-C.")
    ] = None,
    headless: Annotated[bool, typer.Option("--headless", help="Serve no page.")] = False,
    assignments: Annotated[
        Optional[list[str]],
        typer.Option(
            "--set",
            metavar="NODE.PARAM=VALUE",
            help="Set a parameter, or as NAME=VALUE a launch argument; may be repeated.",
        ),
    ] = None,
    urdf: Annotated[
        Optional[Path], typer.Option(help="The arm, for robot, workcell and hardware.")
    ] = None,
    robot: Annotated[str, typer.Option(help="For workcell: panda, ur5, xarm7 or so101.")] = "",
    params_file: Annotated[Optional[Path], typer.Option(help="A YAML file of parameters.")] = None,
    processes: Annotated[str, typer.Option(help="How many processes share the nodes.")] = "",
    namespace: Annotated[str, typer.Option(help="For all the nodes.")] = "",
    network: Annotated[
        bool, typer.Option("--network", help="Discover nodes on other hosts too.")
    ] = False,
    port: PortOption = DEFAULT_PORT,
    as_json: JsonOption = False,
) -> None:
    """Run a demo live on ROS 2, and show it on a page in the browser.

    Example: learning-control demo pendulum --set feedforward.model=lwr
    """
    import json
    import sys
    from importlib.util import find_spec
    from tempfile import TemporaryDirectory

    from learning_control.nodes.demos.plans import plan_demo
    from learning_control.nodes.runtime import processes as runner

    demo = find_demo(name)
    if duration is not None and not duration > 0:
        raise InputError(f"--duration must be more than 0 seconds, not {duration}")
    arguments = {"urdf": str(urdf or ""), "robot": robot, "params_file": str(params_file or "")}
    parameters = []
    for assignment in assignments or []:
        key, _, value = assignment.partition("=")
        if "." in key or not value:
            parameters.append(assignment)
        else:
            arguments[key.removesuffix(":")] = value
    if not find_spec("rclpy"):
        require("rclpy", "Without a sourced ROS 2, a demo", runner.ROS_WHEELS)
    plan = plan_demo(demo, arguments, parameters, processes, namespace, network)
    with results(as_json) as result, TemporaryDirectory() as folder:
        timing = [f"--duration={duration}"] if duration else []
        commands = [
            [*runner.CONTAINER, *line, *timing, f"--summary={folder}/{index}.json"]
            for index, line in enumerate(plan.lines.values())
        ]
        page = [sys.executable, "-m", "learning_control", "view", name, f"--port={port}"]
        page += [f"--namespace={plan.namespace}", *(["--network"] if network else [])]
        if not headless and not find_spec("viser"):
            print("Running without the page, which needs: pip install viser", file=sys.stderr)
            headless = True
        extras = [] if headless else [page]
        if status := runner.supervise(commands, extras, plan.environment):
            raise typer.Exit(status)
        for summary in sorted(Path(folder).iterdir()):
            result.update(json.loads(summary.read_text()))
