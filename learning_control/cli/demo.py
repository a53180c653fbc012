"""`learning-control demo`: what a launch file does, for those without ROS 2's launch tools."""

import json
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Optional

import typer

from learning_control.cli._output import JsonOption, results
from learning_control.cli._ros import (
    DEFAULT_PORT,
    NetworkOption,
    PortOption,
    check_duration,
    check_ros,
)
from learning_control.errors import install_advice
from learning_control.nodes.demos import NAMES, find_demo


def command(
    name: Annotated[str, typer.Argument(help=f"One of: {', '.join(NAMES)}.")],
    duration: Annotated[
        Optional[float], typer.Option(help="Seconds to run; by default until Ctrl-C.")
    ] = None,
    headless: Annotated[bool, typer.Option("--headless", help="Do not serve the page.")] = False,
    assignments: Annotated[
        Optional[list[str]],
        typer.Option(
            "--set",
            metavar="[NODE.]NAME=VALUE",
            help="Set a launch argument, or one node's parameter. May be repeated.",
        ),
    ] = None,
    urdf: Annotated[
        Optional[Path], typer.Option(help="The arm of the demos robot, workcell and hardware.")
    ] = None,
    robot: Annotated[
        str, typer.Option(help="An example arm for the workcell: panda, ur5, xarm7 or so101.")
    ] = "",
    params_file: Annotated[
        Optional[Path], typer.Option(help="A YAML file of parameters, such as `setup` writes.")
    ] = None,
    processes: Annotated[
        str, typer.Option(metavar="N", help="How many processes the nodes are spread over.")
    ] = "",
    namespace: Annotated[str, typer.Option(help="The ROS namespace of all the nodes.")] = "",
    network: NetworkOption = False,
    port: PortOption = DEFAULT_PORT,
    as_json: JsonOption = False,
) -> None:
    """Run a demo on ROS 2, and show it in the browser.

    Example: learning-control demo pendulum --set feedforward.model=lwr
    """
    from learning_control.nodes.demos.plans import plan_demo
    from learning_control.nodes.runtime.processes import CONTAINER, supervise

    demo = find_demo(name)
    check_duration(duration)
    check_ros("a demo")
    arguments = {"urdf": str(urdf or ""), "robot": robot, "params_file": str(params_file or "")}
    set_arguments, set_parameters = _split_assignments(assignments or [])
    plan = plan_demo(demo, arguments | set_arguments, set_parameters, processes, namespace, network)

    viewers = []
    if not headless:
        if find_spec("viser"):
            viewers.append(_page_command(name, plan.namespace, port, network))
        else:
            advice = install_advice("viser")
            print(f"Running without the page, which needs viser; {advice}", file=sys.stderr)

    with results(as_json) as result, TemporaryDirectory() as folder:
        containers = []
        for index, container_arguments in enumerate(plan.lines.values()):
            # Each process writes its nodes' last status to a file as it ends.
            container = [*CONTAINER, *container_arguments, f"--summary={folder}/{index}.json"]
            if duration is not None:
                container.append(f"--duration={duration}")
            containers.append(container)
        exit_status = supervise(containers, viewers, plan.environment)
        if exit_status != 0:
            raise typer.Exit(exit_status)
        for summary in sorted(Path(folder).iterdir()):
            result.update(json.loads(summary.read_text()))


def _split_assignments(assignments: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """Split the values of --set into launch arguments by name, and texts NODE.NAME=VALUE.

    A text without a value goes with the latter, whose parser says what is wrong with it.
    """
    arguments = {}
    parameters = []
    for assignment in assignments:
        name, _, value = assignment.partition("=")
        if "." in name or not value:
            parameters.append(assignment)
        else:
            arguments[name.removesuffix(":")] = value  # `ros2 launch` writes NAME:=VALUE
    return arguments, parameters


def _page_command(demo_name: str, namespace: str, port: int, network: bool) -> list[str]:
    """The command line that serves the page of this demo."""
    line = [sys.executable, "-m", "learning_control", "view", demo_name]
    line += [f"--port={port}", f"--namespace={namespace}"]
    if network:
        line.append("--network")
    return line
