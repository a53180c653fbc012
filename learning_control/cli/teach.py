"""`learning-control teach`: a movement primitive from logs of demonstrations."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Optional

import typer

from learning_control.cli._log_options import LogReader, reads_logs
from learning_control.cli._output import JsonOption, OverwriteOption, results
from learning_control.terminal import print_table, printable

if TYPE_CHECKING:
    from learning_control.logs import Log
    from learning_control.primitives.primitive import Primitive


@reads_logs
def command(
    files: Annotated[
        list[Path], typer.Argument(metavar="LOG...", help="A log of each demonstration.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The primitive file to write.")],
    reader: LogReader,
    motion: Annotated[
        Optional[str],
        typer.Option(help="discrete, rhythmic or pose; by default chosen from the logs."),
    ] = None,
    urdf: Annotated[
        Optional[Path],
        typer.Option(help="The arm's URDF, to learn its tool's pose instead of its joint angles."),
    ] = None,
    frame: Annotated[
        str, typer.Option(help="The URDF's link that is the tool; by default its tip.")
    ] = "",
    bases: Annotated[
        Optional[int],
        typer.Option(help="Basis functions for each joint; by default 30, or more if needed."),
    ] = None,
    period: Annotated[
        Optional[float],
        typer.Option(help="The period of a rhythmic motion in s; by default found in the log."),
    ] = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Learn a movement primitive from demonstrations.

    Several demonstrations are blended into one primitive.

    Example: learning-control teach reach1.csv reach2.csv -o reach.npz

    Example: learning-control teach pour*.csv --urdf arm.urdf --frame tool0 -o pour.npz
    """
    from learning_control.primitives import PRIMITIVE_FORMAT, teach
    from learning_control.storage import OutputGuard

    is_primitive = PRIMITIVE_FORMAT.describes
    OutputGuard(overwrite, files, "one of the demonstrations").check(output, is_primitive)
    OutputGuard(overwrite, [urdf]).check(output, is_primitive)
    with results(as_json) as result:
        logs = reader.read(files)
        primitive, errors = teach(logs, motion, bases, period, urdf, frame)
        primitive.save(output)

        _print_matches_by_order(primitive, logs)
        rows = [(log.source, f"{error:.2g}") for log, error in zip(logs, errors, strict=True)]
        print_table(["Demonstration", "RMS error"], rows)
        followed = _followed_demonstration(primitive, logs)
        if followed is not None:
            print(printable(f"They pass on different sides, so by default it follows {followed}"))
            result.update(follows=followed)
        print(printable(f"Wrote {output}: {_description(primitive)}"))
        result.update(
            file=output,
            kind=primitive.kind,
            joints=primitive.names,
            bases=primitive.bases,
            durations=primitive.durations,
            errors=errors,
        )


def _print_matches_by_order(primitive: "Primitive", logs: Sequence["Log"]) -> None:
    """Say which joints were taken for which, where a log only numbers them."""
    from learning_control.primitives import PoseDMP

    names = list(primitive.posture if isinstance(primitive, PoseDMP) else primitive.names)
    listed = ", ".join(names)
    for log in logs:
        if not set(names) <= set(log.names):
            print(printable(f"{log.source}: its joints were taken, in order, as {listed}"))


def _followed_demonstration(primitive: "Primitive", logs: Sequence["Log"]) -> str | None:
    """The source of the one demonstration that a blend follows, or None if it averages them.

    Demonstrations that pass an obstacle on different sides must not be averaged, so one of them
    then has all of the default weight.
    """
    from learning_control.primitives import MultiDMP, PoseDMP

    blend = primitive.tangent if isinstance(primitive, PoseDMP) else primitive
    if isinstance(blend, MultiDMP) and len(logs) > 1 and blend.default.max() == 1:
        return logs[int(blend.default.argmax())].source
    return None


def _description(primitive: "Primitive") -> str:
    """The primitive in a few words, such as "blend, 2 joints, 30 bases"."""
    from learning_control.primitives import PoseDMP

    if isinstance(primitive, PoseDMP):
        subject = f"of {primitive.frame or ', '.join(primitive.names)}"
    else:
        subject = f"{len(primitive.names)} joints"
    return f"{primitive.kind}, {subject}, {primitive.bases} bases"
