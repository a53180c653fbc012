"""`learning-control setup`."""

from pathlib import Path
from typing import Annotated, Optional

import typer

from learning_control.cli._log_options import LogReader, reads_logs
from learning_control.cli._output import JsonOption, results
from learning_control.errors import InputError, choose, require
from learning_control.storage.resources import config_file, find_file
from learning_control.terminal import printable

_LONGEST_DELAY = 0.5  # s
_DIRECT_DRIVE = "--direct-drive"


@reads_logs
def command(
    output: Annotated[Path, typer.Option("--output", "-o", help="The YAML file to write.")],
    read: LogReader,
    profile: Annotated[
        str, typer.Option(help="franka, gen3, so101, ur or xarm; or an earlier file to build on.")
    ] = "",
    urdf: Annotated[
        Optional[Path], typer.Option(help="By default robot_description, saved beside the file.")
    ] = None,
    compensates_gravity: Annotated[
        Optional[bool],
        typer.Option(
            "--compensates-gravity/--no-compensates-gravity",
            help="Whether drives that take torques carry the arm's weight themselves.",
            show_default=False,
        ),
    ] = None,
    model: Annotated[Optional[Path], typer.Option(help="A file from `fit`, to run.")] = None,
    log: Annotated[
        Optional[Path], typer.Option(help="Commands and states in motion, to measure the delay.")
    ] = None,
    delay: Annotated[Optional[float], typer.Option(help="In s, if you know it.")] = None,
    direct_drive: Annotated[
        bool, typer.Option(_DIRECT_DRIVE, help="Count on no rotor inertia, as in Gazebo.")
    ] = False,
    state_topic: Annotated[str, typer.Option(help="If there are several.")] = "",
    command_topic: Annotated[str, typer.Option(help="Likewise.")] = "",
    command_interface: Annotated[
        str, typer.Option(help="effort or position, if the controller does not say.")
    ] = "",
    duration: Annotated[float, typer.Option(help="Seconds to listen.")] = 2.0,
    wait: Annotated[float, typer.Option(help="Seconds to wait for the arm.")] = 10.0,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Listen to an arm, and write a params_file for the hardware launch. It sends nothing.

    --joints gives their order, if the controller does not. The options from --topic on are
    otherwise for reading the --log.

    Example: learning-control setup --profile ur --urdf arm.urdf -o arm.yaml
    """
    from learning_control.nodes.runtime.processes import ROS_WHEELS
    from learning_control.storage.atomic import write_bytes
    from learning_control.storage.overwriting import OutputGuard

    if not 0 < duration <= 60 or not 0 < wait <= 3600:
        raise InputError("--duration must be over 0 and up to 60 seconds, and --wait up to 3600")
    if delay is not None and not 0 <= delay <= _LONGEST_DELAY:
        raise InputError(f"--delay must be from 0 to {_LONGEST_DELAY} seconds, not {delay}")
    joints = read.options["joints"]
    for name, value in read.options.items():
        if value is not None and name != "joints" and not log:
            option = f"--{name.replace('_', '-')}"
            remedy = "give --state-topic" if name == "topic" else "leave it out"
            raise InputError(f"{option} is for reading a --log, and there is none; {remedy}")
    require("rclpy", "Without a sourced ROS 2, listening", ROS_WHEELS)

    from learning_control.commissioning import BUILT_IN_MODELS, parameter_text, suggest_parameters
    from learning_control.nodes.listener import listening, read_profile

    profile_file = _profile_file(profile)
    given = read_profile(str(profile_file)) if profile_file else {}
    # No parameter holds this, and gains that forgot it would be unstable.
    if profile_file and _DIRECT_DRIVE.encode() in profile_file.read_bytes():
        direct_drive = True
    stated = {
        "urdf": urdf and str(urdf.absolute()),
        "model": model and str(model.absolute()),
        "compensates_gravity": compensates_gravity,
        "state_topic": state_topic,
        "command_topic": command_topic,
        "command_interface": command_interface,
        "joints": joints and [name.strip() for name in joints.split(",")],
    }
    given |= {name: value for name, value in stated.items() if value not in (None, "")}
    files = {name: find_file(given[name]) for name in ("urdf", "model") if name in given}
    for name, file in files.items():
        if given[name] not in BUILT_IN_MODELS and not file.is_file():
            raise InputError(f"{file}: no such file; check the path of the {name}")
    guard = OutputGuard(overwrite, [profile_file, log, *files.values()])
    guard.check(output)

    with results(as_json) as result:
        evidence = read([log])[0] if log else None
        with listening(wait) as listener:
            survey = listener.survey(given, duration)
            description = "" if "urdf" in given else listener.robot_description()
        source, saved_urdf = description or files.get("urdf"), output.with_suffix(".urdf")
        if description:
            guard.check(saved_urdf)
            given["urdf"] = str(saved_urdf.absolute())
        entries = suggest_parameters(survey, given, source, evidence, delay, not direct_drive)
        text = parameter_text(entries, _heading(output, direct_drive))
        if description:
            write_bytes(saved_urdf, description.encode())
        write_bytes(output, text.encode())
        print("\n".join(map(printable, text.splitlines())))
        result.update(file=output, parameters={entry.name: entry.value for entry in entries})


def _profile_file(profile: str) -> Path | None:
    if not profile or Path(profile).is_file():
        return Path(profile) if profile else None
    shipped = {file.stem: file for file in sorted(config_file("profiles").glob("*.yaml"))}
    return shipped[choose(profile, shipped, "profile or file")]


def _heading(output: Path, direct_drive: bool) -> str:
    option = f" {_DIRECT_DRIVE}" if direct_drive else ""
    return (
        f"Written by `learning-control setup{option}`. Read it through, then run: "
        f"ros2 launch learning_control hardware.launch.py params_file:={output}"
    )
