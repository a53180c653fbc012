"""`learning-control excite`: the motion from which `fit` learns the most."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Optional

import typer

from learning_control.cli._lists import parse_names, parse_numbers
from learning_control.cli._output import (
    CsvOutputOption,
    JsonOption,
    OverwriteOption,
    print_notes,
    results,
)
from learning_control.errors import InputError
from learning_control.terminal import print_table, printable

if TYPE_CHECKING:
    from learning_control.control import Excitation

# Rows per second. Fewer would not describe the fastest harmonics, and no driver takes more.
_LOWEST_RATE = 20
_HIGHEST_RATE = 2000

# The key in --json and the heading of each row of `Excitation.peaks`.
_PEAK_HEADINGS = {
    "swing": "swing, rad",
    "speed": "speed, rad/s",
    "acceleration": "acceleration, rad/s²",
    "torque": "torque, N m",
}


def command(
    urdf: Annotated[Path, typer.Option(help="The robot's URDF or xacro file.")],
    home: Annotated[
        str, typer.Option(metavar="Q,Q,...", help="Where the motion starts and ends, in rad.")
    ],
    output: CsvOutputOption,
    swing: Annotated[
        str,
        typer.Option(
            metavar="RAD", help="How far a joint may go from home: one value, or one for each."
        ),
    ] = "0.3",
    duration: Annotated[
        float, typer.Option(metavar="S", help="The motion's length, from 3 to 600 s.")
    ] = 30.0,
    speed: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of each joint's speed limit to use.")
    ] = 0.7,
    acceleration: Annotated[
        str,
        typer.Option(
            metavar="RAD/S²", help="The highest acceleration: one value, or one for each joint."
        ),
    ] = "5",
    joints: Annotated[
        Optional[str],
        typer.Option(
            metavar="A,B",
            help="The joints that move, in the order of --home; by default all but a gripper's.",
        ),
    ] = None,
    floor: Annotated[
        str,
        typer.Option(
            metavar="Z", help="The floor's height in m, in the frame of the root link; or none."
        ),
    ] = "0",
    box: Annotated[
        Optional[list[str]],
        typer.Option(
            metavar="X,Y,Z,X,Y,Z", help="Opposite corners of an obstacle, in m. May be repeated."
        ),
    ] = None,
    clearance: Annotated[
        Optional[float],
        typer.Option(
            metavar="M",
            help="The distance that each link keeps from the others, the floor and the boxes; by "
            "default 4% of the arm's length.",
        ),
    ] = None,
    rate: Annotated[float, typer.Option(metavar="HZ", help="Rows per second in the file.")] = 100.0,
    seed: Annotated[int, typer.Option(min=0, help="Another seed gives another motion.")] = 0,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Design the motion to record for `fit`.

    The motion keeps within the URDF's limits, and clear of the floor, your boxes and the arm
    itself. This command only writes it to a file, and moves nothing.

    Example: learning-control excite --urdf arm.urdf --home=0,-1.4,1.4,-1.6,-1.6,0 -o motion.csv
    """
    from learning_control.control import design_excitation
    from learning_control.logs import write_csv
    from learning_control.plants.collision import boxes_from
    from learning_control.storage import OutputGuard

    OutputGuard(overwrite, [urdf]).check(output)
    if not _LOWEST_RATE <= rate <= _HIGHEST_RATE:
        raise InputError(
            f"--rate is {rate:g}; give {_LOWEST_RATE} to {_HIGHEST_RATE} rows a second"
        )
    boxes = []
    for corners in box or []:
        boxes.extend(boxes_from(parse_numbers(corners, "--box")))

    with results(as_json) as result:
        excitation = design_excitation(
            urdf,
            parse_numbers(home, "--home"),
            joints=parse_names(joints),
            swing=parse_numbers(swing, "--swing"),
            duration=duration,
            speed_share=speed,
            acceleration=parse_numbers(acceleration, "--acceleration"),
            floor=_parse_floor(floor),
            boxes=boxes,
            clearance=clearance,
            seed=seed,
        )
        motion = excitation.log(rate)
        write_csv(motion, output)

        peaks = _peaks_by_joint(excitation)
        _print_peaks(peaks)
        print_notes(excitation.notes)
        print(printable(f"Wrote {output}: {len(motion):,} rows over {duration:g} s"))
        result.update(
            file=output, rows=len(motion), duration=duration, notes=excitation.notes, joints=peaks
        )


def _parse_floor(text: str) -> float | None:
    """The floor's height in m, or None if there is no floor."""
    if text.lower() == "none":
        return None
    try:
        return float(text)
    except ValueError as error:
        raise InputError(f"--floor is {text!r}; give a height in m, or none") from error


def _peaks_by_joint(excitation: "Excitation") -> dict[str, dict[str, float]]:
    return {
        joint: dict(zip(_PEAK_HEADINGS, peaks, strict=True))
        for joint, peaks in zip(excitation.names, excitation.peaks.T.tolist(), strict=True)
    }


def _print_peaks(peaks_by_joint: dict[str, dict[str, float]]) -> None:
    rows = []
    for joint, peaks in peaks_by_joint.items():
        rows.append([joint, *(f"{peak:.3g}" for peak in peaks.values())])
    print("The largest values of each joint:")
    print_table(["joint", *_PEAK_HEADINGS.values()], rows)
