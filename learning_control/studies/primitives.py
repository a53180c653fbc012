"""Movement primitives from end to end: generalisation, a push, obstacles, and many joints."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.plots import primitives as plots
from learning_control.primitives import Limits, Obstacle
from learning_control.primitives.dmp import DMP, DiscretePrimitive
from learning_control.primitives.examples import REACH_STYLES, grasps, reaches, reaching
from learning_control.primitives.multi_dmp import MultiDMP
from learning_control.primitives.teaching import demonstrations
from learning_control.storage.atomic import PathLike
from learning_control.storage.overwriting import OutputGuard
from learning_control.studies.report import Report

# The push takes the motion from the highest demonstration to the lowest.
_PUSH_TIME = 0.7  # s
_PUSH = (0.0, -0.48)  # m
_PUSH_DT = 0.002  # s
_SPEED_LIMIT = 0.7  # m/s along each axis, which is less than the free motion needs
_TERMS = {
    "DMP": "A dynamic movement primitive: a damped spring towards the goal, plus a learned force "
    "that gives the motion the shape of one demonstration.",
    "Blend, weights": "A mix of the DMPs of several demonstrations. Each one's weight follows how "
    "well it suits where the motion now is.",
    "Clearance": "The distance from the path to the obstacle's surface.",
    "RMS": "The root of the mean squared error, over time and joints.",
}


def run(
    folder: PathLike, logs: Sequence[Log] = (), guard: OutputGuard | None = None
) -> dict[str, Any]:
    """Run the experiments, write their page, and return the numbers that --json prints.

    Args:
        folder: For the page.
        logs: Demonstrations for the last part; by default those of a simulated hand.
        guard: Decides which files may be written over.

    Raises:
        InputError: There is only one log, or the units of one are in doubt.
    """
    if len(logs) == 1:
        raise InputError("a blend needs two demonstrations or more; give --data for each")
    for log in logs:
        if log.doubts:  # the figures are labelled in radians
            raise InputError(f"{log.source}: {log.doubts[0]}")
    report = Report(folder, "Movement primitives", guard)
    blend = reaching()
    sources = ", ".join(Path(log.source).name for log in logs) or "grasps of a simulated hand"
    report.text(
        "A few demonstrations become one motion that adapts to new starts and goals, to a push and "
        "to obstacles. Those in the plane are three reaches that we made up. The last part uses "
        f"{sources}."
    )
    report.terms(_TERMS)
    recorded = demonstrations(logs) if logs else grasps()
    shown = {name: Log(path) for name, (_, path) in zip(REACH_STYLES, reaches(), strict=True)}
    starts = [blend.rollout(start=(-0.5, z)) for z in np.arange(0.525, 1.0, 0.075)]
    goals = [blend.rollout((-0.5, 0.9), (x, z)) for x in (0.3, 0.6) for z in (0.5, 0.7, 0.9)]
    caption = (
        "A start between two demonstrations gives a motion between theirs. A new goal bends the "
        "motion smoothly towards it."
    )
    report.figure("generalisation", plots.generalisation(shown, starts, goals), caption)
    _push(report, blend, shown)
    _obstacles(report, blend)
    _many_joints(report, recorded)
    return report.write()


def left_out_errors(shown: list[Log]) -> Array:
    """How well each of the logs `shown` is reproduced from the others, given its start and goal.

    Returns:
        (2,): the mean RMS error in rad of their blend, and that of a DMP of just one of them.
    """
    pairs = [(log.time, log.position) for log in shown]
    rows = []
    for index, log in enumerate(shown):
        others = pairs[:index] + pairs[index + 1 :]
        singles = [_rms_error(DMP.fit(*pair), log) for pair in others]
        rows.append((_rms_error(MultiDMP.fit(others), log), np.mean(singles)))
    return np.array(rows).mean(axis=0)


def _push(report: Report, blend: MultiDMP, shown: dict[str, Log]) -> None:
    report.heading("A push")
    path, weights = _pushed(blend)
    time, high_arc = reaches()[0]
    single, _ = _pushed(DMP.fit(time, high_arc))
    report.numbers["weights_after_push"] = dict(zip(REACH_STYLES, weights[-1], strict=True))
    style = REACH_STYLES[weights[-1].argmax()]
    share = weights[-1].max()
    report.line(f"After the push, the {style} has {share:.0%} of the weight")
    caption = "One DMP springs back; the blend goes on like the demonstration it was pushed to."
    report.figure("push", plots.push(shown, path, single), caption)
    figure = plots.weights(np.asarray(path.time), weights, REACH_STYLES, _PUSH_TIME)
    report.figure(
        "weights", figure, "After the push, the weight moves to the nearest demonstration."
    )


def _pushed(primitive: DiscretePrimitive) -> tuple[Log, Array]:
    """The path from the start of the high arc, and the weights (samples, demonstrations)."""
    _, high_arc = reaches()[0]
    motion = primitive.begin(start=high_arc[0])
    positions: list[Array] = []
    weights = []
    while not motion.finished:
        if len(positions) == round(_PUSH_TIME / _PUSH_DT):
            motion.push(_PUSH)
        positions.append(motion.step(_PUSH_DT)[0])
        weights.append(motion.weights)
    path = Log(np.array(positions), time=_PUSH_DT * np.arange(len(positions)))
    return path, np.array(weights)


def _obstacles(report: Report, blend: MultiDMP) -> None:
    report.heading("Obstacles")
    start = (-0.5, 0.75)
    ball = Obstacle((0.0, 0.73), 0.1)
    free = blend.rollout(start)
    path = blend.rollout(start, constraints=[ball, Limits(speed=_SPEED_LIMIT)])
    clearance = np.linalg.norm(path.position - ball.centre, axis=1).min() - ball.radius
    speed = np.abs(np.asarray(path.velocity)).max()
    path_speed = np.linalg.norm(np.asarray(path.velocity), axis=1).max()
    report.numbers.update(clearance=clearance, top_speed=speed)
    report.line(
        f"Least clearance {1000 * clearance:.3f} mm; top speed along one axis {speed:.3f} m/s, "
        f"where each has a limit of {_SPEED_LIMIT}; along the path {path_speed:.3f} m/s"
    )
    caption = "The path gives way only as far as it must. It is planned 0.4 s ahead, at 100 Hz."
    report.figure("obstacle", plots.obstacle(free, path, ball, _SPEED_LIMIT), caption)
    rising = Obstacle((0.0, 0.5), 0.1, velocity=(0.0, 0.22))
    gif = plots.dodging(free, blend.rollout(start, constraints=[rising]), rising)
    caption = "The plan allows for the obstacle's speed. The dashed line is the path without it."
    report.animation("moving_obstacle", gif, caption)


def _many_joints(report: Report, shown: list[Log]) -> None:
    report.heading("Many joints")
    pairs = [(log.time, log.position) for log in shown]
    blended, single = left_out_errors(shown)
    report.numbers.update(left_out_error={"blend": blended, "one_dmp": single})
    report.line(
        f"{len(shown)} demonstrations of {len(shown[0].names)} joints, each left out in turn: "
        f"{blended:.3g} rad RMS for the blend, {single:.3g} for one DMP"
    )
    starts = np.array([log.position[0] for log in shown])
    neighbour = np.linalg.norm(starts - starts[0], axis=1).argsort()[1]
    midway = (starts[0] + starts[neighbour]) / 2
    generated = MultiDMP.fit(pairs, names=shown[0].names).rollout(midway)
    caption = (
        "The joints that move most, from midway between the starts of two demonstrations. All the "
        "joints share one set of weights, so they stay in step."
    )
    report.figure("joints", plots.joints(shown, generated), caption)


def _rms_error(primitive: DiscretePrimitive, log: Log) -> float:
    # One unit of time for each row, so that the two line up.
    path = primitive.rollout(log.position[0], log.position[-1], len(log) - 1.0, dt=1.0)
    return float(np.sqrt(np.mean((path.position - log.position) ** 2)))
