"""learning-control compare"""

from pathlib import Path
from typing import Annotated, Optional

import typer

from learning_control.cli._numbers import numbers
from learning_control.cli._output import JsonOption, OverwriteOption, progress, results
from learning_control.errors import InputError


def command(
    plugins: Annotated[
        str, typer.Option(metavar="FILE.py", help="Your own learners and laws; or a module.")
    ] = "",
    urdf: Annotated[
        Optional[Path], typer.Option(help="An arm to simulate in MuJoCo, in place of the pendulum.")
    ] = None,
    robot: Annotated[str, typer.Option(help="Likewise: panda, ur5, xarm7 or so101.")] = "",
    joints: Annotated[
        str, typer.Option(metavar="A,B", help="The arm's joints that move; by default all.")
    ] = "",
    home: Annotated[
        str, typer.Option(metavar="Q,Q,...", help="Where they start; by default in mid range.")
    ] = "",
    out: Annotated[
        Path, typer.Option("--out", help="Folder for the figures and index.html.")
    ] = Path("comparison"),
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Run every learner and control law on the same task, without ROS.

    Example: learning-control compare --plugins examples/plugins.py
    """
    from learning_control.storage.overwriting import OutputGuard
    from learning_control.studies.comparison import compare
    from learning_control.studies.report import Report

    names = [name.strip() for name in joints.split(",")] if joints else None
    pose = numbers(home, "--home") if home else None
    if robot:
        from learning_control.plants.example_robots import example_robot

        if urdf:
            raise InputError("both --robot and --urdf are given; choose one")
        example = example_robot(robot)
        urdf, pose = example.urdf, pose or (None if names else list(example.home))
        names = names or list(example.joints)
    with results(as_json) as result:
        report = Report(out, "Learners and control laws", OutputGuard(overwrite, [urdf]))
        with progress("Comparing") as on_progress:
            comparison = compare(plugins, urdf, names, pose, on_progress)
        comparison.add_to(report)
        result.update(report.write())
