"""learning-control fit"""

from pathlib import Path
from typing import Annotated, Optional

import typer

from learning_control.cli._log_options import LOG_HELP, LogReader, reads_logs
from learning_control.cli._output import JsonOption, OverwriteOption, progress, results
from learning_control.cli._scores import CheckOption, print_notes, print_scores, print_verdict
from learning_control.cli._servo import fit_servo_model
from learning_control.errors import InputError
from learning_control.terminal import printable

_PRIORS = {
    "urdf": "the URDF's rigid bodies, corrected by the data",
    "chain": "a rigid chain found in the data",
    "independent": "independent joints (a URDF would do better: --urdf)",
    "classic": "no prior",
}


@reads_logs
def command(
    files: Annotated[list[Path], typer.Argument(metavar="LOG...", help=LOG_HELP)],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    read: LogReader,
    method: Annotated[str, typer.Option(help="gpr or lwr.")] = "gpr",
    urdf: Annotated[
        Optional[Path], typer.Option(help="The robot's URDF or xacro: the prior.")
    ] = None,
    servo: Annotated[
        bool,
        typer.Option("--servo", help="Learn what to command to an arm that takes positions."),
    ] = False,
    gravity: Annotated[
        Optional[bool],
        typer.Option(
            help="Whether the effort includes gravity; by default, unless the URDF says no."
        ),
    ] = None,
    cutoff: Annotated[
        Optional[float], typer.Option(help="Smoothing in Hz; by default chosen from the data.")
    ] = None,
    classic: Annotated[
        Optional[float], typer.Option(help="Use the classic method with this h (lwr) or p2 (gpr).")
    ] = None,
    out: Annotated[
        Optional[Path], typer.Option(help="Folder for plots of the model and index.html.")
    ] = None,
    check: CheckOption = True,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Learn a robot's torques from logs of its motion; or with --servo, its servos' errors.

    Example: learning-control fit run1.csv run2.csv --urdf arm.urdf -o arm.npz
    """
    from learning_control.dynamics import InverseDynamics, verdict_of_fit
    from learning_control.dynamics.model_file import MODEL_FORMAT
    from learning_control.storage.overwriting import OutputGuard

    if servo:
        if (method, gravity, cutoff, classic, out) != ("gpr", None, None, None, None):
            raise InputError(
                "--method, --gravity, --cutoff, --classic and --out are for torques; "
                "leave them out with --servo"
            )
        fit_servo_model(files, read, urdf, output, overwrite=overwrite, as_json=as_json)
        return
    OutputGuard(overwrite, [*files, urdf]).check(output, MODEL_FORMAT.describes)
    with results(as_json) as result:
        logs = read(files)
        with progress("fit") as report:
            model = InverseDynamics.fit(
                logs,
                method,
                urdf,
                classic=classic,
                includes_gravity=gravity,
                cutoff=cutoff,
                progress=report,
                check=check,
            )
        model.save(output)
        summary = model.summary
        result.update(summary, model=output, method=method, joints=model.names)
        result.update(includes_gravity=model.includes_gravity)

        smoothing = f", smoothed at {summary['cutoff']:.3g} Hz" if summary["cutoff"] else ""
        print(f"Learned from {summary['rows_used']:,} of {summary['rows']:,} rows{smoothing}.")
        for repair, count in summary["repairs"].items():
            print(f"Mended {repair.replace('_', ' ')}: {count:,}")
        print_notes(summary["notes"])
        print(f"Model: {method.upper()} over {_PRIORS[summary['structure']]}.")
        if gravity is None and not model.includes_gravity:
            print("The effort is too small to include gravity; if in amperes, use --effort-scale.")
        print("Leaving out one row at a time:" if classic else "On held-out stretches of motion:")
        print_scores(summary["held_out"])
        print(printable(f"Wrote {output}"))
        verdict = verdict_of_fit(model)
        result.update(verdict=verdict.as_dict())
        if out is not None:
            from learning_control.cli._model_page import write_fit_page

            guard = OutputGuard(overwrite, [*files, urdf, output])
            result.update(write_fit_page(out, output.name, guard, model, logs, verdict))
        print_verdict(verdict)
