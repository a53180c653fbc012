"""learning-control excite"""

from pathlib import Path
from typing import Annotated, Optional

import typer

from learning_control.cli._numbers import numbers
from learning_control.cli._output import JsonOption, OverwriteOption, results
from learning_control.cli._scores import print_notes
from learning_control.errors import InputError
from learning_control.terminal import print_table, printable

_PEAKS = ("swing", "speed", "acceleration", "torque")
_HEADER = ("joint", "swing, rad", "speed, rad/s", "acceleration, rad/s²", "torque, N m")


def command(
    urdf: Annotated[Path, typer.Option(help="The robot's URDF or xacro.")],
    home: Annotated[
        str, typer.Option(metavar="Q,Q,...", help="Where the motion starts and ends, in rad.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The CSV file to write.")],
    swing: Annotated[
        str, typer.Option(metavar="RAD", help="The farthest from home: one, or one per joint.")
    ] = "0.3",
    duration: Annotated[float, typer.Option(metavar="S", help="From 3 to 600 s.")] = 30.0,
    speed: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of each speed limit to use.")
    ] = 0.7,
    acceleration: Annotated[
        str, typer.Option(metavar="RAD/S²", help="The highest: one, or one per joint.")
    ] = "5",
    joints: Annotated[
        Optional[str],
        typer.Option(metavar="A,B", help="The joints of --home; by default the arm's."),
    ] = None,
    floor: Annotated[
        str, typer.Option(metavar="Z", help="Its height in m in the URDF's root link, or none.")
    ] = "0",
    box: Annotated[
        Optional[list[str]],
        typer.Option(metavar="X,Y,Z,X,Y,Z", help="Opposite corners of an obstacle in m. Repeats."),
    ] = None,
    clearance: Annotated[
        Optional[float],
        typer.Option(metavar="M", help="From all else; by default 4% of the arm's length."),
    ] = None,
    rate: Annotated[float, typer.Option(metavar="HZ", help="Rows a second.")] = 100.0,
    seed: Annotated[int, typer.Option(min=0, help="Another one gives another motion.")] = 0,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Design the motion to record for `fit`: within the limits, and clear of obstacles.

    Example: learning-control excite --urdf arm.urdf --home=0,-1.4,1.4,-1.6,-1.6,0 -o motion.csv
    """
    from learning_control.control.excitation import design_excitation
    from learning_control.logs.writing import write_csv
    from learning_control.plants.collision import boxes_from
    from learning_control.storage.overwriting import OutputGuard

    OutputGuard(overwrite, [urdf]).check(output)
    if not 20 <= rate <= 2000:
        raise InputError(f"--rate is {rate:g}; give 20 to 2000 rows a second")
    boxes = [one for text in box or () for one in boxes_from(numbers(text, "--box"))]
    with results(as_json) as result:
        excitation = design_excitation(
            urdf,
            numbers(home, "--home"),
            joints=[name.strip() for name in joints.split(",")] if joints else None,
            swing=numbers(swing, "--swing"),
            duration=duration,
            speed_share=speed,
            acceleration=numbers(acceleration, "--acceleration"),
            floor=_height(floor),
            boxes=boxes,
            clearance=clearance,
            seed=seed,
        )
        log = excitation.log(rate)
        write_csv(log, output)

        peaks = dict(zip(excitation.names, excitation.peaks.T.tolist(), strict=True))
        print("The largest values of each joint:")
        print_table(_HEADER, [(name, *(f"{x:.3g}" for x in row)) for name, row in peaks.items()])
        print_notes(excitation.notes)
        print(printable(f"Wrote {output}: {len(log):,} rows over {duration:g} s"))
        result.update(file=output, rows=len(log), duration=duration, notes=excitation.notes)
        result["joints"] = {
            name: dict(zip(_PEAKS, row, strict=True)) for name, row in peaks.items()
        }


def _height(text: str) -> float | None:
    try:
        return None if text.lower() == "none" else float(text)
    except ValueError as error:
        raise InputError(f"--floor is {text!r}; give a height in m, or none") from error
