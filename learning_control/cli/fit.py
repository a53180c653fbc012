"""learning-control fit"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Optional

import typer

from learning_control.cli._log_options import LOG_HELP, LogReader, reads_logs
from learning_control.cli._output import JsonOption, OverwriteOption, progress, results
from learning_control.cli._scores import CheckOption, print_notes, print_scores, print_verdict
from learning_control.cli._servo import fit_servo_model
from learning_control.errors import InputError
from learning_control.terminal import printable

if TYPE_CHECKING:
    from learning_control.dynamics import InverseDynamics, Payload

_FRICTION = {"friction_memory": "remembers its direction", "gear_losses": "grows with the load"}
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
    without: Annotated[
        Optional[Path],
        typer.Option(
            metavar="MODEL", help="A model of the arm without its payload, to weigh that."
        ),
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
        if method != "gpr" or {gravity, cutoff, classic, without, out} != {None}:
            raise InputError(
                "--method, --gravity, --cutoff, --classic, --without and --out are for torques; "
                "leave them out with --servo"
            )
        fit_servo_model(files, read, urdf, output, overwrite=overwrite, as_json=as_json)
        return
    if without is not None and urdf is None:
        raise InputError("--without needs the --urdf that its model was fitted with")
    OutputGuard(overwrite, [*files, urdf, without]).check(output, MODEL_FORMAT.describes)
    unloaded = None if without is None else InverseDynamics.load(without)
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
        payload = _payload(model, unloaded, without)
        model.save(output)
        summary = model.summary
        result.update(summary, model=output, method=method, joints=model.names)
        result.update(includes_gravity=model.includes_gravity)
        result.update(payload=None if payload is None else payload._asdict())

        _print_summary(model)
        if payload is not None:
            _print_payload(payload, without)
        if gravity is None and not model.includes_gravity:
            print("The effort is too small to include gravity; if in amperes, use --effort-scale.")
        print("Leaving out one row at a time:" if classic else "On held-out stretches of motion:")
        print_scores(summary["held_out"])
        print(printable(f"Wrote {output}"))
        verdict = verdict_of_fit(model)
        result.update(verdict=verdict.as_dict())
        if out is not None:
            from learning_control.cli._model_page import write_fit_page

            guard = OutputGuard(overwrite, [*files, urdf, without, output])
            result.update(write_fit_page(out, output.name, guard, model, logs, verdict))
        print_verdict(verdict)


def _payload(
    model: "InverseDynamics", unloaded: "InverseDynamics | None", path: Path | None
) -> "Payload | None":
    """None for a model that has no one last link, unless the user asked for its payload."""
    try:
        return model.payload(unloaded)
    except InputError as error:
        if unloaded is None:
            return None
        raise InputError(f"--without {path}: {error}") from error


def _print_summary(model: "InverseDynamics") -> None:
    summary = model.summary
    smoothing = f", smoothed at {summary['cutoff']:.3g} Hz" if summary["cutoff"] else ""
    print(f"Learned from {summary['rows_used']:,} of {summary['rows']:,} rows{smoothing}.")
    for repair, count in summary["repairs"].items():
        print(f"Mended {repair.replace('_', ' ')}: {count:,}")
    print_notes(summary["notes"])
    print(f"Model: {model.method.upper()} over {_PRIORS[summary['structure']]}.")
    if kinds := [text for key, text in _FRICTION.items() if summary[key]]:
        print(f"Friction {' and '.join(kinds)}.")
    if model.delay:
        order = "follows" if model.delay > 0 else "precedes"
        print(f"The motion {order} the logged effort by {1000 * abs(model.delay):.2g} ms.")


def _print_payload(payload: "Payload", without: Path | None) -> None:
    beyond = "the URDF" if without is None else without
    mass, deviation = payload.mass, payload.mass_deviation
    found = f"none, to within {abs(mass) + 2 * deviation:.2g} kg"
    if abs(mass) > 2 * deviation:
        x, y, z = payload.centre.round(3) + 0.0  # no -0
        found = f"{mass:.3f} ± {2 * deviation:.3f} kg (2σ), centred at ({x:g}, {y:g}, {z:g}) m"
    print(printable(f"Payload on {payload.link}, beyond {beyond}: {found}."))
