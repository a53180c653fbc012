"""`learning-control setup`: the parameters of the hardware launch, from listening to an arm."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Optional

import typer

from learning_control.cli._lists import parse_names
from learning_control.cli._log_options import LogReader, reads_logs
from learning_control.cli._output import JsonOption, OverwriteOption, results
from learning_control.cli._ros import load_ros
from learning_control.errors import InputError, choose, require
from learning_control.storage import config_file, find_file
from learning_control.terminal import printable

# In s. A larger value is taken for a slip, such as a time given in milliseconds.
_LONGEST_DELAY = 0.5
_LONGEST_DURATION = 60
_LONGEST_WAIT = 3600


@reads_logs
def command(
    output: Annotated[Path, typer.Option("--output", "-o", help="The YAML file to write.")],
    reader: LogReader,
    profile: Annotated[
        str,
        typer.Option(
            help="The make of the arm (franka, gen3, so101, ur or xarm), or an earlier file of "
            "this command to build on."
        ),
    ] = "",
    urdf: Annotated[
        Optional[Path],
        typer.Option(
            help="The arm's URDF. By default it is taken from the topic robot_description, and "
            "saved beside the output."
        ),
    ] = None,
    compensates_gravity: Annotated[
        Optional[bool],
        typer.Option(
            "--compensates-gravity/--no-compensates-gravity",
            help="Whether drives that take torques carry the arm's weight themselves.",
            show_default=False,
        ),
    ] = None,
    model: Annotated[
        Optional[Path], typer.Option(help="A file that `fit` wrote, for the launch to run.")
    ] = None,
    log: Annotated[
        Optional[Path],
        typer.Option(help="A log of the moving arm's commands and states, to measure its delay."),
    ] = None,
    delay: Annotated[
        Optional[float], typer.Option(help="The arm's delay in s, if you know it.")
    ] = None,
    geared: Annotated[
        Optional[bool],
        typer.Option(
            "--geared/--direct-drive",
            help="Whether drives that take torques have gears of a high ratio. Those of a low "
            "ratio, and simulators without rotor inertia, such as Gazebo, count as direct.",
            show_default=False,
        ),
    ] = None,
    state_topic: Annotated[
        str, typer.Option(help="The arm's JointState topic, if there are several.")
    ] = "",
    command_topic: Annotated[
        str, typer.Option(help="The topic on which the arm takes commands, if there are several.")
    ] = "",
    command_interface: Annotated[
        str, typer.Option(help="effort or position, if the arm's controller does not say which.")
    ] = "",
    duration: Annotated[float, typer.Option(help="Seconds to listen to the arm.")] = 2.0,
    wait: Annotated[float, typer.Option(help="Seconds to wait for its first message.")] = 10.0,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Listen to an arm, and write the parameters to run it.

    The result is a params_file for the hardware launch. Nothing is sent to the arm. If its
    controller does not give the order of its joints, give that with --joints.

    Example: learning-control setup --profile ur --urdf arm.urdf -o arm.yaml
    """
    _check_times(duration, wait, delay)
    if log is None:
        _refuse_reading_options(reader.options)
    load_ros("listening")

    from learning_control.commissioning import parameter_text, suggest_parameters
    from learning_control.nodes.listener import listening, read_profile
    from learning_control.storage import OutputGuard, write_bytes

    # What is known before listening: the profile's parameters, overruled by the options.
    profile_file = _find_profile(profile)
    known = read_profile(str(profile_file)) if profile_file else {}
    options = {
        "urdf": _absolute(urdf),
        "model": _absolute(model),
        "compensates_gravity": compensates_gravity,
        "geared": geared,
        "state_topic": state_topic,
        "command_topic": command_topic,
        "command_interface": command_interface,
        "joints": parse_names(reader.options["joints"]),
    }
    known.update({name: value for name, value in options.items() if value not in (None, "")})
    files = _find_files(known)
    guard = OutputGuard(overwrite, [profile_file, log, *files.values()])
    guard.check(output)
    if "urdf" in files:
        require("pinocchio", "reading a URDF", "pin")  # before the wait for the arm

    with results(as_json) as result:
        motion_log = reader.read([log])[0] if log else None
        with listening(wait) as listener:
            survey = listener.survey(known, duration)
            published_urdf = "" if "urdf" in known else listener.robot_description()
        urdf_copy = output.with_suffix(".urdf")
        if published_urdf:
            guard.check(urdf_copy)
            known["urdf"] = _absolute(urdf_copy)
        description = published_urdf or files.get("urdf")
        entries = suggest_parameters(survey, known, description, motion_log, delay)
        text = parameter_text(entries, _heading(output))

        # Nothing is written until every step that can refuse has passed.
        if published_urdf:
            write_bytes(urdf_copy, published_urdf.encode())
        write_bytes(output, text.encode())
        for line in text.splitlines():
            print(printable(line))
        result.update(file=output, parameters={entry.name: entry.value for entry in entries})


def _check_times(duration: float, wait: float, delay: float | None) -> None:
    if not 0 < duration <= _LONGEST_DURATION or not 0 < wait <= _LONGEST_WAIT:
        raise InputError(
            f"--duration must be over 0 and up to {_LONGEST_DURATION} seconds, "
            f"and --wait up to {_LONGEST_WAIT}"
        )
    if delay is not None and not 0 <= delay <= _LONGEST_DELAY:
        raise InputError(f"--delay must be from 0 to {_LONGEST_DELAY} seconds, not {delay}")


def _refuse_reading_options(options: Mapping[str, Any]) -> None:
    """Without a log these would do nothing, though the user may expect them to apply to the arm."""
    for name, value in options.items():
        if value is not None and name != "joints":
            flag = f"--{name.replace('_', '-')}"
            remedy = "give --state-topic" if name == "topic" else "leave it out"
            raise InputError(f"{flag} is for reading a --log, and there is none; {remedy}")


def _find_profile(profile: str) -> Path | None:
    """The file that --profile names: the user's own, or one that ships with the package."""
    if not profile:
        return None
    if Path(profile).is_file():
        return Path(profile)
    shipped = {file.stem: file for file in sorted(config_file("profiles").glob("*.yaml"))}
    return shipped[choose(profile, shipped, "profile or file")]


def _find_files(parameters: Mapping[str, Any]) -> dict[str, Path]:
    """The files that the parameters `urdf` and `model` name, checked to exist."""
    from learning_control.commissioning import BUILT_IN_MODELS

    files = {}
    for name in ("urdf", "model"):
        if name in parameters and parameters[name] not in BUILT_IN_MODELS:
            file = find_file(parameters[name])
            if not file.is_file():
                raise InputError(f"{file}: no such file; check the path of the {name}")
            files[name] = file
    return files


def _absolute(path: Path | None) -> str | None:
    """A path as the parameter file holds it, so that the launch may start in any folder."""
    return None if path is None else str(path.absolute())


def _heading(output: Path) -> str:
    """The comment at the top of the file."""
    return (
        "Written by `learning-control setup`. Read it through, then run: "
        f"ros2 launch learning_control hardware.launch.py params_file:={output}"
    )
