"""`learning-control record`: the node `recorder`, run as a command."""

import json
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Optional

import typer

from learning_control.cli._output import CsvOutputOption, JsonOption, OverwriteOption, results
from learning_control.cli._ros import check_duration, check_ros
from learning_control.errors import InputError
from learning_control.terminal import printable


def command(
    output: CsvOutputOption,
    topic: Annotated[str, typer.Option(help="The JointState topic to record.")] = "/joint_states",
    command_topic: Annotated[
        str,
        typer.Option(
            help="Also record the commands on this Float64MultiArray or JointState topic."
        ),
    ] = "",
    joints: Annotated[
        str,
        typer.Option(
            metavar="A,B",
            help="The order of the joints in an array of commands; by default its controller's.",
        ),
    ] = "",
    duration: Annotated[
        Optional[float],
        typer.Option(help="Seconds to record from the first message; by default until Ctrl-C."),
    ] = None,
    wait: Annotated[float, typer.Option(help="Seconds to wait for the first message.")] = 10.0,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Record a robot's joint states, for `fit` or `teach`.

    It only listens, and sends nothing to the robot.

    Example: learning-control record -o arm.csv --topic /joint_states --duration 60
    """
    from learning_control.logs.recording import check_target

    check_target(output, overwrite)
    check_duration(duration)
    if joints and not command_topic:
        raise InputError("--joints gives the order of commands; give --command-topic too")
    check_ros("recording")
    parameters = {
        "output": output,
        "topic": topic,
        "command_topic": command_topic,
        "command_joints": joints,
        "duration": duration or 0,  # The node takes 0 to mean no limit.
        "wait": wait,
        "overwrite": overwrite,
    }

    with results(as_json) as result:
        status = _run_recorder(parameters)
        if not status.get("rows"):
            raise InputError(f"{topic} was silent until stopped, so nothing is written")
        rows_file = Path(status["file"])
        if rows_file != output and rows_file.exists():
            cause = status["shortfall"] or "it could not be replaced"
            raise InputError(f"{output}: is kept, since {cause}; the new rows are in {rows_file}")
        result.update(status, file=output)
        size = f"{status['rows']:,} rows of {len(status['joints'])} joints"
        print(printable(f"{output}: {size} in {status['seconds']:.1f} s"))
        if command_topic and not status["commands"]:
            print(printable(f"No usable command came on {command_topic}; was the arm enabled?"))
        if not command_topic and not status["has_effort"]:
            print("The messages held no effort: `teach` can use this file, but `fit` cannot.")


def _run_recorder(parameters: Mapping[str, object]) -> dict[str, Any]:
    """Run the node until it ends. Returns its last status, which is empty if it never started."""
    from learning_control.nodes.runtime.processes import CONTAINER, supervise

    with TemporaryDirectory() as folder:
        summary = Path(folder, "summary.json")
        container = [*CONTAINER, "recorder", f"--summary={summary}"]
        container += [f"--set=recorder.{name}={value}" for name, value in parameters.items()]
        exit_status = supervise([container], [], {})
        if exit_status != 0:
            raise typer.Exit(exit_status)
        if not summary.exists():
            return {}
        return json.loads(summary.read_text())["recorder"]
