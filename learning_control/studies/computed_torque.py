"""The classic experiment: learn the pendulum's torques, then track with and without feedback."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.control.closed_loop import desired_states, tip_error, track
from learning_control.control.laws import PD
from learning_control.control.reference.waypoints import read_motion
from learning_control.dynamics import InverseDynamics
from learning_control.dynamics.classic import CLASSIC_ROWS, leave_one_out
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.logs.preparing import prepare
from learning_control.logs.reading import read_log
from learning_control.plants.pendulum import Pendulum
from learning_control.plots import torques
from learning_control.storage.atomic import PathLike
from learning_control.storage.overwriting import OutputGuard
from learning_control.storage.resources import data_file
from learning_control.studies.pendulum_data import CIRCLE_FILE, TRAINING_FILE
from learning_control.studies.report import Report

# Each classic method has one setting. These are its symbol, and the values that the classic
# experiment tries.
_SYMBOLS = {"lwr": "h", "gpr": "p2"}
_SETTINGS = {"lwr": (100, 1000, 10000), "gpr": (30, 50, 100)}
_MOST_SECONDS = 120  # of a motion, since it is simulated eight times
_PENDULUM = Pendulum()
_TERMS = {
    "q, qd, qdd": "The two joints' angles, speeds and accelerations. From these a learner "
    "predicts the two torques.",
    "LWR, h": "Locally weighted regression: a linear fit at each query, in which a row at distance "
    "d has the weight exp(-d²/h). A small h fits closely, but has little to go on.",
    "GPR, p2": "Gaussian process regression, with a kernel of length p2. A large p2 is smoother.",
    "Classic, default": "A classic learner knows only the rows. A default one fits the physics of "
    "rigid bodies first, and learns what is left. If only noise is left, the default LWR and GPR "
    "score alike.",
    "LOOCV": "Leave-one-out cross-validation: each row is predicted from all the others. Errors "
    "are in N m.",
    "Part (a), (b), (c)": "The steps of the classic experiment: choose the setting, track without "
    "feedback, and track with it.",
    "±2σ": "The learner's own uncertainty: two standard deviations.",
    "Kp, Kd": "The gains of feedback, which adds Kp times the error in angle and Kd times that in "
    "speed. They are 100 N m/rad and 20 N m s/rad.",
}
_LESSONS = {
    "b1": "The predicted torques along the motion, beside those that it needs. They part where the "
    "motion leaves the training data, and the band shows whether the learner knows that.",
    "b2": "The angles on the predicted torques alone. Nothing corrects an error, and the pendulum "
    "is unstable, so even a good model soon loses the path.",
    "c1": "The torques with and without feedback. The gap between them is what feedback adds. "
    f"The motors give {_PENDULUM.limits.effort[0]:g} N m at most.",
    "c2": "The angles with feedback. It acts only once there is an error, so the further off the "
    "predicted torques are, the further the pendulum strays before it is pulled back.",
    "without": "The run of part (b): once the pendulum has left its path, nothing brings it back.",
    "with": "The run of part (c): feedback keeps the tip as near its path as the model allows.",
}
_RUNAWAY = (
    " Far from the data, only a few rows have any weight, and a plane through those can point "
    "anywhere. Such a runaway belongs to classic LWR with a small h, and may leave the plot."
)


def study(
    method: str,
    out: PathLike,
    data: PathLike | None = None,
    trajectory: PathLike | None = None,
    guard: OutputGuard | None = None,
    read_data: Callable[[PathLike], Log] = read_log,
    read_trajectory: Callable[[PathLike], Log] = read_log,
) -> dict[str, Any]:
    """Run the experiment, and write its page.

    Args:
        method: "lwr" or "gpr".
        out: The folder for the page.
        data: The log to learn from; by default the shipped one.
        trajectory: The motion to track; by default the shipped circle.
        guard: Decides which files may be written over.
        read_data, read_trajectory: Read those two files.

    Returns:
        The numbers that --json prints.

    Raises:
        InputError: A file cannot be read, or does not suit the pendulum.
    """
    report = Report(out, f"Learned computed torque with {method.upper()}", guard)
    log = _training_log(read_data(data or data_file(TRAINING_FILE)))
    motion = read_motion(trajectory or data_file(CIRCLE_FILE), _PENDULUM.names, read_trajectory)
    if motion.duration > _MOST_SECONDS:
        raise InputError(
            f"{trajectory}: lasts {motion.duration:.0f} s; cut it to {_MOST_SECONDS} s"
        )
    reference = motion.sample()
    _introduce(report, len(log), data, trajectory)

    choices = {each: _cross_validate(log, each) for each in _SETTINGS}
    _report_choice(report, method, choices[method])
    models = {
        choice.label: InverseDynamics.fit(log, each, classic=choice.best)
        for each, choice in choices.items()
    }
    models |= {f"default {each.upper()}": InverseDynamics.fit(log, each) for each in _SETTINGS}
    states = desired_states(reference)
    predictions = {name: model.predict(*states) for name, model in models.items()}

    if data:
        report.line(
            f"From here on, all is scored on our own pendulum. If {Path(data).name} is of another "
            "rig, the errors show how the two differ, and not how well it was learned."
        )
    chosen = choices[method]
    measured = np.asarray(log.effort)
    figure = torques.predicted_against_logged(
        f"Part (a2): {chosen.label}", measured, measured - chosen.residuals
    )
    caption = (
        "Each training torque, predicted from all the other rows. Points near the line show that "
        "the learner is good among its data, and say nothing of motions beyond it."
    )
    report.figure("part_a2", figure, caption)
    _classic_runs(report, method, chosen.label, reference, *predictions[chosen.label])
    _compare(report, reference, {name: torque for name, (torque, _) in predictions.items()})
    return report.write()


class _SettingChoice(NamedTuple):
    """The result of leave-one-out cross-validation, for one classic method.

    Attributes:
        errors: The classic figure in N m, for each value of the setting.
        best: The value with the least.
        residuals: (rows, joints) in N m with that value: measured minus predicted.
        label: Names the method with that value.
    """

    errors: dict[int, float]
    best: int
    residuals: Array
    label: str


def _cross_validate(log: Log, method: str) -> _SettingChoice:
    errors = {}
    residuals = {}
    for setting in _SETTINGS[method]:
        errors[setting], residuals[setting] = leave_one_out(log, method, setting)
    best = min(errors, key=lambda setting: errors[setting])
    label = f"classic {method.upper()}, {_SYMBOLS[method]} = {best}"
    return _SettingChoice(errors, best, residuals[best], label)


def _report_choice(report: Report, method: str, choice: _SettingChoice) -> None:
    report.heading("Choosing the setting")
    for setting, error in choice.errors.items():
        report.line(f"LOOCV RMS error for {_SYMBOLS[method]} = {setting} is {error:.4f}")
    if method == "lwr":
        true_rms = np.sqrt(np.mean(choice.residuals**2))
        report.line(
            "These classic figures are roots of the median squared error, which ignores a few "
            f"large misses. The root of the mean is {true_rms:.4f} for h = {choice.best}."
        )
    report.numbers["leave_one_out"] = choice.errors
    report.numbers["best"] = choice.best


def _introduce(
    report: Report, rows: int, data: PathLike | None, trajectory: PathLike | None
) -> None:
    report.text(
        "A two-link pendulum learns from a log which torques a motion needs, and then tracks a "
        "path on those torques, without feedback and with it."
    )
    source = f"{TRAINING_FILE}: our simulator on a small, slow circle, with 1 N m of noise"
    path = f"{CIRCLE_FILE}: a larger and faster circle"
    report.text(
        f"It learns from {rows} rows of {Path(data).name if data else source}. "
        f"It tracks {Path(trajectory).name if trajectory else path}."
    )
    report.terms(_TERMS)


def _training_log(given: Log) -> Log:
    """Complete rows, few enough that the classic methods use every one."""
    log = prepare(given).joined()
    if len(log.names) != 2:
        raise InputError(
            f"{log.source}: has {len(log.names)} joints; give a two-link pendulum's log"
        )
    return log.rows(slice(None, None, math.ceil(len(log) / CLASSIC_ROWS)))


def _classic_runs(
    report: Report, method: str, label: str, reference: Log, torque: Array, variance: Array
) -> None:
    """Parts (b) and (c): track on the predicted `torque` alone, and then with feedback."""
    report.heading("Tracking")
    time = np.asarray(reference.time)
    desired = reference.position
    alone = track(_PENDULUM, reference, torque, PD(0.0, 0.0))
    helped = track(_PENDULUM, reference, torque)
    needed = _PENDULUM.torque(*desired_states(reference))
    commands = {"with feedback": np.asarray(helped.effort), "without": np.asarray(alone.effort)}

    def add_part(
        part: str, subject: str, quantity: str, curves: dict[str, Array], band: Array | None = None
    ) -> None:
        title = f"Part ({part}): {subject}; {label}"
        caption = _LESSONS[part]
        if method == "lwr" and part == "b1":
            caption += _RUNAWAY
        report.figure(
            f"part_{part}", torques.over_time(title, quantity, time, curves, band), caption
        )

    predicted = {"predicted": torque, "needed": needed}
    add_part("b1", "predicted torques", "torque (N m)", predicted, band=2 * np.sqrt(variance))
    angles = {"actual": alone.position, "desired": desired}
    add_part("b2", "angles without feedback", "angle (rad)", angles)
    add_part("c1", "torques with and without feedback", "torque (N m)", commands)
    angles = {"actual": helped.position, "desired": desired}
    add_part("c2", "angles with feedback", "angle (rad)", angles)

    for name, run in (("without", alone), ("with", helped)):
        title = f"{label}, {name} feedback"
        gif = torques.pendulum_animation(title, _PENDULUM, desired, run.position)
        report.animation(f"{name}_feedback", gif, _LESSONS[name])


def _compare(report: Report, reference: Log, learned: dict[str, Array]) -> None:
    """Track on each of the `learned` torques, on none and on the exact ones."""
    report.heading("All the feedforwards")
    needed = _PENDULUM.torque(*desired_states(reference))
    feedforwards = {"none": np.zeros_like(needed), **learned, "exact": needed}
    runs = {name: track(_PENDULUM, reference, torque) for name, torque in feedforwards.items()}
    tip = {name: 1000 * tip_error(_PENDULUM, reference, run) for name, run in runs.items()}
    report.numbers["tip_error_mm"] = tip
    report.table(
        ["Feedforward", "Torque error, N m RMS", "Tip error, mm RMS"],
        [
            (name, f"{np.sqrt(np.mean((torque - needed) ** 2)):.2f}", f"{tip[name]:.2f}")
            for name, torque in feedforwards.items()
        ],
    )
    positions = {name: run.position for name, run in runs.items()}
    figure = torques.comparison(_PENDULUM, reference.position, positions, tip)
    caption = (
        "The tip's path under the same feedback. None is feedback alone, and exact is the "
        "simulator's own equations. Beyond its data, a classic learner can be worse than no "
        "model at all. Physics in the model is what carries a default one there."
    )
    report.figure("comparison", figure, caption)
