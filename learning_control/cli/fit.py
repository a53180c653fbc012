"""`learning-control fit`: a model of a robot's torques, or of its servos, from its logs."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Optional

import typer

from learning_control.cli._log_options import LogReader, LogsArgument, reads_logs
from learning_control.cli._output import (
    JsonOption,
    OverwriteOption,
    print_notes,
    progress,
    results,
)
from learning_control.cli._scores import CheckOption, joint_score_table, print_verdict
from learning_control.errors import InputError
from learning_control.terminal import print_table, printable

if TYPE_CHECKING:
    from learning_control.dynamics import InverseDynamics, Payload, Verdict
    from learning_control.logs import Log
    from learning_control.servo import ServoModel
    from learning_control.studies import Report

# The words for the entries of a model's summary.
_STRUCTURES = {
    "urdf": "the URDF's rigid bodies, corrected by the data",
    "chain": "a rigid chain found in the data",
    "independent": "independent joints (a URDF would do better: --urdf)",
    "classic": "no prior",
}
_FRICTION_EFFECTS = {
    "friction_memory": "remembers its direction",
    "gear_losses": "grows with the load",
}
_SERVO_HEADINGS = {
    "friction": "friction",
    "plain_error": "as commanded",
    "shifted_error": "best time shift",
    "held_out_error": "learned",
}


@reads_logs
def command(
    files: LogsArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    reader: LogReader,
    method: Annotated[
        str, typer.Option(help="gpr (Gaussian process) or lwr (locally weighted regression).")
    ] = "gpr",
    urdf: Annotated[
        Optional[Path],
        typer.Option(help="The robot's URDF or xacro file, which the fit starts from."),
    ] = None,
    servo: Annotated[
        bool,
        typer.Option("--servo", help="Learn what to command to an arm that takes positions."),
    ] = False,
    gravity: Annotated[
        Optional[bool],
        typer.Option(
            help="Whether the logged effort includes gravity. By default it does, unless it is "
            "too small for the URDF's weight."
        ),
    ] = None,
    cutoff: Annotated[
        Optional[float],
        typer.Option(help="The smoothing filter's cutoff in Hz; by default chosen from the data."),
    ] = None,
    classic: Annotated[
        Optional[float],
        typer.Option(
            help="Use the classic method, which has no physical prior, with this kernel "
            "parameter: h for lwr, or p2 for gpr."
        ),
    ] = None,
    without: Annotated[
        Optional[Path],
        typer.Option(
            metavar="MODEL", help="Weigh the payload against this model of the arm without it."
        ),
    ] = None,
    out: Annotated[
        Optional[Path], typer.Option(help="Also write plots and their page to this folder.")
    ] = None,
    check: CheckOption = True,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Learn a robot's torques from logs of its motion.

    With --servo it learns instead how an arm that takes positions lags and sags behind them.

    Example: learning-control fit run1.csv run2.csv --urdf arm.urdf -o arm.npz
    """
    from learning_control.storage import OutputGuard

    inputs = [*files, urdf, without]
    guard = OutputGuard(overwrite, inputs)
    if servo:
        from learning_control.servo import SERVO_FORMAT

        torque_options = (gravity, cutoff, classic, without, out)
        if method != "gpr" or any(option is not None for option in torque_options):
            raise InputError(
                "--method, --gravity, --cutoff, --classic, --without and --out are for torques; "
                "leave them out with --servo"
            )
        guard.check(output, SERVO_FORMAT.describes)
        with results(as_json) as result:
            result.update(_fit_servo(files, reader, urdf, output))
        return

    from learning_control.dynamics import MODEL_FORMAT, InverseDynamics, verdict_of_fit

    if without is not None and urdf is None:
        raise InputError("--without needs the --urdf that its model was fitted with")
    guard.check(output, MODEL_FORMAT.describes)
    report = None
    if out is not None:
        from learning_control.studies import Report

        # This refuses a folder that is in the way now, before an earlier model is replaced.
        report = Report(out, output.name, OutputGuard(overwrite, [*inputs, output]))
    unloaded_model = None if without is None else InverseDynamics.load(without)

    with results(as_json) as result:
        logs = reader.read(files)
        with progress("fit") as on_progress:
            model = InverseDynamics.fit(
                logs,
                method,
                urdf,
                classic=classic,
                includes_gravity=gravity,
                cutoff=cutoff,
                progress=on_progress,
                check=check,
            )
        payload = _weigh_payload(model, unloaded_model, without)
        verdict = verdict_of_fit(model)
        model.save(output)
        result.update(
            model.summary,
            model=output,
            method=method,
            joints=model.names,
            includes_gravity=model.includes_gravity,
            payload=None if payload is None else payload._asdict(),
            verdict=verdict.as_dict(),
        )

        _print_model(model)
        if payload is not None:
            _print_payload(payload, without)
        if gravity is None and not model.includes_gravity:
            print("The effort is too small to include gravity; if in amperes, use --effort-scale.")
        print("Leaving out one row at a time:" if classic else "On held-out stretches of motion:")
        print_table(*joint_score_table(model.summary["held_out"]))
        print(printable(f"Wrote {output}"))
        if report is not None:
            result.update(_write_page(report, model, logs, verdict))
        print_verdict(verdict)


def _weigh_payload(
    model: "InverseDynamics", unloaded_model: "InverseDynamics | None", unloaded_file: Path | None
) -> "Payload | None":
    """The payload, or None if the model has no single last link that could carry one.

    That is an error only if the user asked for the payload, by giving --without.
    """
    try:
        return model.payload(unloaded_model)
    except InputError as error:
        if unloaded_model is None:
            return None
        raise InputError(f"--without {unloaded_file}: {error}") from error


def _print_model(model: "InverseDynamics") -> None:
    """Print what the fit used, what it repaired, and which effects it found."""
    summary = model.summary
    smoothing = f", smoothed at {summary['cutoff']:.3g} Hz" if summary["cutoff"] else ""
    print(f"Learned from {summary['rows_used']:,} of {summary['rows']:,} rows{smoothing}.")
    for repair, count in summary["repairs"].items():
        print(f"Mended {repair.replace('_', ' ')}: {count:,}")
    print_notes(summary["notes"])
    print(f"Model: {model.method.upper()} over {_STRUCTURES[summary['structure']]}.")
    friction_effects = [words for key, words in _FRICTION_EFFECTS.items() if summary[key]]
    if friction_effects:
        print(f"Friction {' and '.join(friction_effects)}.")
    if model.delay:
        order = "follows" if model.delay > 0 else "precedes"
        print(f"The motion {order} the logged effort by {1000 * abs(model.delay):.2g} ms.")


def _print_payload(payload: "Payload", unloaded_file: Path | None) -> None:
    """Print the mass and its centre, or only a bound if the mass is within 2σ of zero."""
    two_sigma = 2 * payload.mass_deviation
    if abs(payload.mass) > two_sigma:
        x, y, z = payload.centre.round(3) + 0.0  # Adding zero turns -0.0 into 0.0.
        found = f"{payload.mass:.3f} ± {two_sigma:.3f} kg (2σ), centred at ({x:g}, {y:g}, {z:g}) m"
    else:
        found = f"none, to within {abs(payload.mass) + two_sigma:.2g} kg"
    baseline = unloaded_file or "the URDF"
    print(printable(f"Payload on {payload.link}, beyond {baseline}: {found}."))


def _write_page(
    report: "Report", model: "InverseDynamics", logs: Sequence["Log"], verdict: "Verdict"
) -> dict[str, Any]:
    """Write the page of `evaluate`, with held-out scores but figures of the training logs."""
    from learning_control.cli._model_page import write_model_page
    from learning_control.dynamics import evaluate

    evaluation = evaluate(model, logs, check=False)  # The fit has checked them.
    tables = {"On held-out motion:": joint_score_table(model.summary["held_out"])}
    notes = [*model.summary["notes"], "the figures show the model's own log, which flatters it"]
    return write_model_page(report, evaluation, verdict, tables, notes)


def _fit_servo(
    files: Sequence[Path], reader: LogReader, urdf: Path | None, output: Path
) -> dict[str, Any]:
    """Fit, save and describe a servo model. Returns the entries for --json."""
    from learning_control.servo import ServoModel

    model = ServoModel.fit(reader.read(files), urdf)
    model.save(output)
    _print_servo_model(model)
    if reader.doubts and urdf is None:
        print("The model works in the log's own unit. The nodes need one in radians.")
    reader.doubts.clear()
    print(printable(f"Wrote {output}"))
    return {**model.summary, "model": output, "joints": model.names, "delay": model.delay}


def _print_servo_model(model: "ServoModel") -> None:
    summary = model.summary
    delay_ms = 1000 * model.delay
    print(f"Learned from {summary['seconds']:.1f} s. The arm's delay is {delay_ms:.0f} ms.")
    if model.integral_rate:
        print(f"Its servos integrate their error, at {model.integral_rate:g} times a second.")
    print_notes(summary["notes"])

    rows = []
    for index, joint in enumerate(model.names):
        lag_ms = 1000 * summary["lag"][index]
        errors = [f"{summary[key][index]:.3g}" for key in _SERVO_HEADINGS]
        rows.append([joint, f"{lag_ms:.0f}", *errors])
    print("RMS errors of position, in the log's unit; the learned one is on held-out motion:")
    print_table(["joint", "lag, ms", *_SERVO_HEADINGS.values()], rows)
    for joint, moved in zip(model.names, summary["moved"], strict=True):
        if not moved:
            print(printable(f"Too little excited: {joint}; it hardly moves."))
