from pathlib import Path
from typing import Annotated, Optional

import typer

from learning_control.cli._log_options import LogReader, reads_logs
from learning_control.cli._output import JsonOption, OverwriteOption, results
from learning_control.terminal import print_table, printable


@reads_logs
def command(
    logs: Annotated[list[Path], typer.Argument(metavar="LOG...", help="The demonstrations.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The primitive file to write.")],
    read: LogReader,
    motion: Annotated[
        Optional[str], typer.Option(help="discrete, rhythmic or pose; by default as the logs say.")
    ] = None,
    urdf: Annotated[
        Optional[Path], typer.Option(help="The logged arm, to learn the pose of its --frame.")
    ] = None,
    frame: Annotated[str, typer.Option(help="A link of the URDF; by default its tip.")] = "",
    bases: Annotated[
        Optional[int], typer.Option(help="Basis functions a joint; 30, or more if needed.")
    ] = None,
    period: Annotated[
        Optional[float], typer.Option(help="Of a rhythmic motion in s; found if not given.")
    ] = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Learn a movement primitive from one demonstration, or a blend from several.

    Example: learning-control teach reach1.csv reach2.csv -o reach.npz

    Example: learning-control teach pour*.csv --urdf arm.urdf --frame tool0 -o pour.npz
    """
    from learning_control.primitives import MultiDMP, PoseDMP, teach
    from learning_control.primitives.primitive import FORMAT
    from learning_control.storage.overwriting import OutputGuard

    with results(as_json) as result:
        OutputGuard(overwrite, logs, "one of the demonstrations").check(output, FORMAT.describes)
        OutputGuard(True, [urdf] if urdf else []).check(output)
        shown = read(logs)
        primitive, errors = teach(shown, motion, bases, period, urdf, frame)
        primitive.save(output)
        rows = [(log.source, f"{error:.2g}") for log, error in zip(shown, errors, strict=True)]
        print_table(["Demonstration", "RMS error"], rows)
        blend = primitive.flat if isinstance(primitive, PoseDMP) else primitive
        if isinstance(blend, MultiDMP) and len(shown) > 1 and blend.default.max() == 1:
            followed = shown[blend.default.argmax()].source
            print(printable(f"They pass on different sides, so by default it follows {followed}"))
            result.update(follows=followed)
        summary = f"{len(primitive.names)} joints, {primitive.bases} bases"
        if isinstance(primitive, PoseDMP):
            summary = f"of {primitive.frame or ', '.join(primitive.names)}, {primitive.bases} bases"
        print(printable(f"Wrote {output}: {primitive.kind}, {summary}"))
        result.update(
            file=output,
            kind=primitive.kind,
            joints=primitive.names,
            bases=primitive.bases,
            durations=primitive.durations,
            errors=errors,
        )
