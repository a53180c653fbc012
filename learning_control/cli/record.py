"""`learning-control record`."""

from pathlib import Path
from typing import Annotated, Optional

import typer

from learning_control.cli._output import JsonOption, results
from learning_control.errors import InputError, require
from learning_control.terminal import printable


def command(
    output: Annotated[Path, typer.Option("--output", "-o", help="The CSV file to write.")],
    topic: Annotated[str, typer.Option(help="A JointState topic.")] = "/joint_states",
    command_topic: Annotated[
        str, typer.Option(help="Record these commands too: Float64MultiArray or JointState.")
    ] = "",
    joints: Annotated[
        str, typer.Option(metavar="A,B", help="Such an array's order; by default its controller's.")
    ] = "",
    duration: Annotated[
        Optional[float],
        typer.Option(help="Seconds from the first message. Without it, until Ctrl-C."),
    ] = None,
    wait: Annotated[float, typer.Option(help="Seconds to wait for the first message.")] = 10.0,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Record a robot's joint states, for `fit` or `teach`. It only listens.

    Example: learning-control record -o arm.csv --topic /joint_states --duration 60
    """
    import json
    from importlib.util import find_spec
    from tempfile import TemporaryDirectory

    from learning_control.logs.recording import check_target
    from learning_control.nodes.runtime import processes as runner

    check_target(output, overwrite)
    if duration is not None and not duration > 0:
        raise InputError(f"--duration must be more than 0 seconds, not {duration}")
    if joints and not command_topic:
        raise InputError("--joints gives the order of commands; give --command-topic too")
    if not find_spec("rclpy"):
        require("rclpy", "Without a sourced ROS 2, recording", runner.ROS_WHEELS)
    settings = {
        "output": output,
        "topic": topic,
        "command_topic": command_topic,
        "command_joints": joints,
        "duration": duration or 0,
        "wait": wait,
        "overwrite": overwrite,
    }
    with results(as_json) as result, TemporaryDirectory() as folder:
        summary = Path(folder, "summary.json")
        line = [*runner.CONTAINER, "recorder", f"--summary={summary}"]
        line += [f"--set=recorder.{name}={value}" for name, value in settings.items()]
        if status := runner.supervise([line], [], {}):
            raise typer.Exit(status)
        if summary.exists():
            result.update(json.loads(summary.read_text())["recorder"])
        if not result.get("rows"):
            raise InputError(f"{topic} was silent until stopped, so nothing is written")
        size = f"{result['rows']:,} rows of {len(result['joints'])} joints"
        print(printable(f"{output}: {size} in {result['seconds']:.1f} s"))
        if command_topic and not result["commands"]:
            print(printable(f"No usable command came on {command_topic}; was the arm enabled?"))
        elif not (result["has_effort"] or command_topic):
            print("The messages held no effort: `teach` can use this file, but `fit` cannot.")
