"""The direct inverse against the distal teacher, by the classic recipe and by the default."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.kinematics.arm_data import ArmData, read_arm_data
from learning_control.kinematics.classic import learn_classic
from learning_control.kinematics.default import learn
from learning_control.kinematics.inverse_kinematics import InverseKinematics
from learning_control.kinematics.refinement import descend
from learning_control.kinematics.samples import Samples
from learning_control.kinematics.training import Progress, Training, farthest_points, silent
from learning_control.plants.arm import CLASSIC_LINKS, Arm
from learning_control.plots.arm import averaging, learning_curves, quivers
from learning_control.storage.atomic import PathLike
from learning_control.studies.report import Report

_TEST_TARGETS = 5000  # enough for a 99th percentile
_ARROWS = 200  # as many as a figure can show apart
_CONTROLLERS = ("direct", "distal")
_NETWORK_NAMES = {
    "forward": "forward model",
    "direct": "direct inverse",
    "distal": "distal teacher",
}
_CLASSIC_SHARE = 0.35  # of the training time, for the progress bar

# The figure of two answers and their average. These are in the networks' codes, from -1 to 1.
_BENT_POSE = -0.15  # each joint's, for a target that can be reached in very different ways
_FOLDED = 0.85  # beyond which a link lies back on the one before it, and cannot be seen
_SOLVED_MISS = 1e-3
_LEAST_SHOWN_MISS = 0.01  # of the reach; with less, the arm has just one answer

_TERMS = {
    "Forward model": "A network from the joints' angles to the tip.",
    "Direct inverse": "A network from the tip to the angles, trained on the error in the angles.",
    "Distal teacher": "The same, but trained on the error of the tip, which the forward model "
    "predicts. Refined is its answer after a few more steps down that error.",
    "Classic, default": "The original experiment's networks and training, and ours.",
    "Joint codes": "The angles as the networks see them, scaled to lie between -1 and 1.",
    "Epoch": "One pass over the pairs.",
    "Miss, reach": "The distance from the tip to its target, and the length of the stretched arm.",
}
_QUIVER_LESSONS = {
    "classic": "The direct inverse misses almost everywhere, since it averages the ways to reach. "
    "The distal teacher is only as good as its forward model.",
    "default": "Better training hardly helps the direct inverse, whose fault lies in its goal. It "
    "makes the distal teacher's arrows too short to see.",
}


class ArmStudy:
    """Learns an arm's inverse kinematics from pairs of angles and tips. Call `train`, `describe`.

    Args:
        data: A file of pairs; by default they are simulated.
        links: The arm's lengths in m; by default the classic ones, or those that fit `data`.
        seed: For the pairs and the networks.

    Attributes:
        arm: It only judges and draws. It is None if the pairs fit no chain of links.

    Raises:
        InputError: The file cannot be read, or does not fit `links`.
    """

    def __init__(
        self, data: PathLike | None = None, links: Sequence[float] = (), seed: int = 0
    ) -> None:
        self.arm: Arm | None
        self._seed = seed
        self._is_recorded = data is not None
        self._source = Path(data).name if data else "a simulated arm in random poses"
        if data is None:
            self.arm = Arm(links or CLASSIC_LINKS)
            self._data = ArmData(Samples.of(self.arm, seed), None)
            return
        self._data = read_arm_data(data)
        pairs = (self._data.samples.joints, self._data.samples.tips)
        self.arm = Arm(links) if links else Arm.fit(*pairs)
        if self.arm and not self.arm.explains(*pairs):
            raise InputError(
                f"{data}: its pairs are not those of links {list(links)}; "
                "mend the lengths, or leave them out"
            )

    def train(self, progress: Progress = silent) -> dict[str, Training]:
        """Train all networks by the recipes "classic" and "default", and tell `progress` of it."""

        def share(start: float, size: float) -> Progress:
            return lambda stage, fraction: progress(stage, start + size * fraction)

        samples, forward = self._data
        return {
            "classic": learn_classic(samples, self._seed, forward, share(0, _CLASSIC_SHARE)),
            "default": learn(samples, self._seed, share(_CLASSIC_SHARE, 1 - _CLASSIC_SHARE)),
        }

    def describe(self, trainings: Mapping[str, Training], report: Report) -> None:
        """Add to `report` the tables and figures of the `trainings` that `train` gave."""
        default = trainings["default"].model
        tip = self.arm.tip if self.arm else default.tip
        reach = self.arm.reach if self.arm else default.encoding.radius
        targets = tip(self._test_poses())
        report.text(
            "An arm with more joints than it needs can reach a point in many ways, so its inverse "
            f"has no one answer to learn. The networks see pairs of angles and tips from "
            f"{self._source}, and never the arm's equations."
        )
        report.terms(_TERMS)
        report.line(self._introduction(reach))
        report.numbers["links"] = self.arm.links if self.arm else None
        report.heading("Training")
        _tabulate_training(trainings, report)
        report.heading("Reaching new targets")
        reached = _reached_tips(trainings, targets, tip)
        _tabulate_misses(reached, targets, reach, report)
        for recipe in trainings:
            _add_quivers(recipe, reached, targets, reach, report)
        report.heading("Why the direct inverse fails")
        curves = learning_curves({recipe: done.curves for recipe, done in trainings.items()})
        caption = (
            "The direct inverse's error levels off early, since no one answer fits all its pairs. "
            "The default distal teacher draws new targets every 50 epochs."
        )
        report.figure("learning_curves", curves, caption)
        if self.arm and (poses := _two_answers(default, self.arm)) is not None:
            caption = (
                "Both solid poses reach the target. Training on the error in the angles leads to "
                "their average, which does not. Training on the tip's error picks one of them."
            )
            report.figure("averaging", averaging(self.arm, poses), caption)

    def _test_poses(self) -> Array:
        rng = np.random.default_rng([self._seed, 1])  # a stream that training never draws from
        if self.arm and not self._is_recorded:
            return self.arm.random_poses(_TEST_TARGETS, rng)
        return self._data.samples.poses_nearby(_TEST_TARGETS, rng)

    def _introduction(self, reach: float) -> str:
        given = " The classic forward model is the file's." if self._data.forward else ""
        if self.arm:
            lengths = ", ".join(f"{length:.3g}" for length in self.arm.links)
            return f"Misses are measured on an arm with links of {lengths} m.{given}"
        return (
            "The pairs fit no chain of links from the origin, so misses are only estimates by the "
            f"default forward model, and reach is the workspace's radius, {reach:.3g} m.{given}"
        )


def miss_statistics(tips: Array, targets: Array, reach: float) -> dict[str, float]:
    """The mean, two percentiles and the worst of the misses, in % of the arm's `reach` in m.

    `tips` and `targets` are both (n, 2) in m.
    """
    misses = 100 * np.linalg.norm(tips - targets, axis=1) / reach
    p95, p99, worst = np.percentile(misses, [95, 99, 100])
    return {"mean": misses.mean(), "p95": p95, "p99": p99, "worst": worst}


def _reached_tips(
    trainings: Mapping[str, Training], targets: Array, tip: Callable[[Array], Array]
) -> dict[str, Array]:
    """Where each controller puts the tip (n, 2), by a name such as "classic_direct"."""
    reached = {
        f"{recipe}_{controller}": tip(training.model.predict(targets, controller))
        for recipe, training in trainings.items()
        for controller in _CONTROLLERS
    }
    return reached | {"default_refined": tip(trainings["default"].model.solve(targets).joints)}


def _tabulate_training(trainings: Mapping[str, Training], report: Report) -> None:
    rows: list[tuple[Any, ...]] = []
    numbers = report.numbers["training"] = {}
    for recipe, training in trainings.items():
        for network, curve in training.curves.items():
            epochs = len(curve) if len(curve) > 1 else 0  # a given model is only scored
            unit = "" if network == "direct" else " m²"
            numbers[f"{recipe}_{network}"] = {"epochs": epochs, "sse": curve[-1]}
            name = f"{recipe} {_NETWORK_NAMES[network]}"
            rows.append((name, training.rows, epochs, f"{curve[-1]:.4g}{unit}"))
    report.table(("Network", "Pairs", "Epochs", "Final sum of squared errors"), rows)


def _tabulate_misses(
    reached: Mapping[str, Array], targets: Array, reach: float, report: Report
) -> None:
    misses = {name: miss_statistics(tips, targets, reach) for name, tips in reached.items()}
    report.numbers["miss_percent"] = misses
    report.line(f"Miss on {len(targets):,} new targets, in % of reach:")
    rows = [
        (name.replace("_", " "), *(f"{value:.3f}" for value in statistics.values()))
        for name, statistics in misses.items()
    ]
    report.table(("Controller", "Mean", "95th percentile", "99th percentile", "Worst"), rows)


def _add_quivers(
    recipe: str, reached: Mapping[str, Array], targets: Array, reach: float, report: Report
) -> None:
    shown = farthest_points(targets, _ARROWS)
    tips_by_title = {}
    for controller in _CONTROLLERS:
        tips = reached[f"{recipe}_{controller}"]
        mean = miss_statistics(tips, targets, reach)["mean"]
        title = f"{_NETWORK_NAMES[controller]}: mean miss {mean:.2f}% of reach"
        tips_by_title[title] = tips[shown]
    figure = quivers(f"Where the tip lands: the {recipe} recipe", targets[shown], tips_by_title)
    caption = (
        "Each arrow runs from a new target to where the tip lands, to scale. "
        + _QUIVER_LESSONS[recipe]
    )
    report.figure(f"quiver_{recipe}", figure, caption)


def _two_answers(model: InverseKinematics, arm: Arm) -> Array | None:
    """The two poses of one target whose mean misses most; None if the arm has only one."""
    code = model.encoding
    target = model.forward(np.full((1, len(arm.links)), _BENT_POSE))
    starts = code.encode_joints(model.anchors)
    answers, misses = descend(model.forward, target.repeat(len(starts), axis=0), starts)
    legible = answers[:, 1:].max(axis=1) < _FOLDED
    poses = code.decode_joints(answers[legible & (misses < _SOLVED_MISS)])
    means = (poses[:, None] + poses) / 2  # of each pair
    errors = np.linalg.norm(arm.tip(means) - code.decode_tips(target), axis=-1)
    if errors.max(initial=0) < _LEAST_SHOWN_MISS * arm.reach:
        return None
    return poses[list(np.unravel_index(errors.argmax(), errors.shape))]
