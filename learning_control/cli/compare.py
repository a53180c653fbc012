"""`learning-control compare`: learners and control laws, side by side on one task."""

from pathlib import Path
from typing import Annotated, Optional

import typer

from learning_control.cli._lists import parse_names, parse_numbers
from learning_control.cli._output import JsonOption, OutOption, OverwriteOption, progress, results
from learning_control.errors import InputError


def command(
    plugins: Annotated[
        str,
        typer.Option(metavar="FILE.py", help="A file or module with your own learners and laws."),
    ] = "",
    urdf: Annotated[
        Optional[Path], typer.Option(help="An arm to simulate in MuJoCo instead of the pendulum.")
    ] = None,
    robot: Annotated[
        str, typer.Option(help="An example arm instead of --urdf: panda, ur5, xarm7 or so101.")
    ] = "",
    joints: Annotated[
        str, typer.Option(metavar="A,B", help="The arm's joints that move; by default all.")
    ] = "",
    home: Annotated[
        str,
        typer.Option(metavar="Q,Q,...", help="Where they start, in rad; by default in mid range."),
    ] = "",
    out: OutOption = Path("comparison"),
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Run every learner and control law on the same task.

    The task is simulated, and needs no ROS.

    Example: learning-control compare --plugins examples/plugins.py
    """
    from learning_control.plants import example_robot
    from learning_control.storage import OutputGuard
    from learning_control.studies import Report, compare

    if robot and urdf:
        raise InputError("both --robot and --urdf are given; choose one")
    joint_names = parse_names(joints)
    home_pose = parse_numbers(home, "--home") if home else None
    if robot:
        example = example_robot(robot)
        urdf = example.urdf
        if joint_names is None:  # The example's home is a pose of all its own joints.
            joint_names = list(example.joints)
            home_pose = home_pose or list(example.home)

    with results(as_json) as result:
        report = Report(out, "Learners and control laws", OutputGuard(overwrite, [urdf]))
        with progress("Comparing") as on_progress:
            comparison = compare(plugins, urdf, joint_names, home_pose, on_progress)
        comparison.add_to(report)
        result.update(report.write())
