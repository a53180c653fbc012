"""What `fit --servo` does."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from learning_control.cli._log_options import LogReader
from learning_control.cli._output import results
from learning_control.cli._scores import print_notes
from learning_control.terminal import print_table, printable

if TYPE_CHECKING:
    from learning_control.servo import ServoModel

_HEADER = ("joint", "lag, ms", "friction", "as commanded", "best time shift", "learned")
_FIGURES = ("friction", "plain_error", "shifted_error", "held_out_error")


def fit_servo_model(
    files: Sequence[Path],
    read: LogReader,
    urdf: Path | None,
    output: Path,
    *,
    overwrite: bool,
    as_json: bool,
) -> None:
    from learning_control.servo import SERVO_FORMAT, ServoModel
    from learning_control.storage.overwriting import OutputGuard

    OutputGuard(overwrite, [*files, urdf]).check(output, SERVO_FORMAT.describes)
    with results(as_json) as result:
        model = ServoModel.fit(read(files), urdf)
        model.save(output)
        result.update(model.summary, model=output, joints=model.names, delay=model.delay)
        _print_figures(model)
        if read.doubts and urdf is None:
            print("The model works in the log's own unit. The nodes need one in radians.")
        read.doubts.clear()
        print(printable(f"Wrote {output}"))


def _print_figures(model: "ServoModel") -> None:
    summary = model.summary
    print(
        f"Learned from {summary['seconds']:.1f} s. The arm's delay is {1000 * model.delay:.0f} ms."
    )
    if model.integral_rate:
        print(f"Its servos integrate their error, at {model.integral_rate:g} times a second.")
    print_notes(summary["notes"])
    print("RMS errors of position, in the log's unit; the learned one is on held-out motion:")
    print_table(
        _HEADER,
        (
            [name, f"{1000 * summary['lag'][j]:.0f}", *(f"{summary[k][j]:.3g}" for k in _FIGURES)]
            for j, name in enumerate(model.names)
        ),
    )
    for name, moved in zip(model.names, summary["moved"], strict=True):
        if not moved:
            print(printable(f"Too little excited: {name}; it hardly moves."))
