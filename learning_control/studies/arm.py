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
from learning_control.kinematics.training import Progress, Training, silent, spread
from learning_control.plants.arm import CLASSIC_LINKS, Arm
from learning_control.plots.arm import averaging, learning_curves, quivers
from learning_control.storage.atomic import PathLike
from learning_control.studies.report import Report

TEST_TARGETS, ARROWS = 5000, 200
_NAMES = {"forward": "forward model", "direct": "direct inverse", "distal": "distal teacher"}
_CLASSIC_SHARE = 0.35  # of the training time
_TERMS = {
    "Forward model": "A network from the joints' angles to the tip.",
    "Direct inverse": "A network from the tip to the angles, trained on the error in the angles.",
    "Distal teacher": "The same, but trained on the error of the tip, which the forward model "
    "predicts. Refined is its answer after a few more steps down that error.",
    "Classic, default": "The original experiment's networks and training, and ours.",
    "Epoch": "One pass over the pairs.",
    "Reach": "The length of the stretched arm.",
}


class ArmStudy:
    """Learns from the pairs in `data`, or else from a simulated arm of `links`.

    `arm` only judges and draws. It is None if the pairs fit no chain of links from the origin.
    """

    def __init__(
        self, data: PathLike | None = None, links: Sequence[float] = (), seed: int = 0
    ) -> None:
        self.arm: Arm | None
        self._seed, self._recorded = seed, data is not None
        self._source = Path(data).name if data else "a simulated arm in random poses"
        if data is None:
            self.arm = Arm(links or CLASSIC_LINKS)
            self._data = ArmData(Samples.of(self.arm, seed), None)
            return
        self._data = read_arm_data(data)
        pairs = self._data.samples.joints, self._data.samples.tips
        self.arm = Arm(links) if links else Arm.behind(*pairs)
        if self.arm and not self.arm.explains(*pairs):
            raise InputError(
                f"{data}: its pairs are not those of links {list(links)}; "
                "mend the lengths, or leave them out"
            )

    def train(self, progress: Progress = silent) -> dict[str, Training]:
        def share(start: float, size: float) -> Progress:
            return lambda stage, fraction: progress(stage, start + size * fraction)

        samples, forward = self._data
        return {
            "classic": learn_classic(samples, self._seed, forward, share(0, _CLASSIC_SHARE)),
            "default": learn(samples, self._seed, share(_CLASSIC_SHARE, 1 - _CLASSIC_SHARE)),
        }

    def describe(self, trainings: Mapping[str, Training], report: Report) -> None:
        """Add the tables and figures to `report`."""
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
        _tabulate_training(trainings, report)
        reached = _reached(trainings, targets, tip)
        _tabulate_misses(reached, targets, reach, report)
        shown = spread(targets, ARROWS)
        for recipe in trainings:
            arrows = {}
            for controller in ("direct", "distal"):
                key = f"{recipe}_{controller}"
                mean = report.numbers["miss_percent"][key]["mean"]
                arrows[f"{_NAMES[controller]}: mean miss {mean:.2f}% of reach"] = reached[key][
                    shown
                ]
            figure = quivers(f"Where the tip lands: the {recipe} recipe", targets[shown], arrows)
            caption = (
                "Each arrow runs from a new target to where the tip lands, to scale. The direct "
                "inverse misses most where the arm has the most ways to reach."
            )
            report.figure(f"quiver_{recipe}", figure, caption)
        curves = learning_curves({recipe: done.curves for recipe, done in trainings.items()})
        caption = (
            "The direct inverse's error levels off early, since no one answer fits all its pairs. "
            "The default distal teacher draws new targets every 50 epochs."
        )
        report.figure("learning_curves", curves, caption)
        if self.arm and (poses := _two_answers(default, self.arm)) is not None:
            caption = "Least squares on the joints learns such averages; the tip's error does not."
            report.figure("averaging", averaging(self.arm, poses), caption)

    def _test_poses(self) -> Array:
        rng = np.random.default_rng([self._seed, 1])  # a stream that training never draws from
        if self.arm and not self._recorded:
            return self.arm.random_poses(TEST_TARGETS, rng)
        return self._data.samples.poses_nearby(TEST_TARGETS, rng)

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
    """Distances from `targets` in % of `reach`."""
    misses = 100 * np.linalg.norm(tips - targets, axis=1) / reach
    p95, p99, worst = np.percentile(misses, [95, 99, 100])
    return {"mean": misses.mean(), "p95": p95, "p99": p99, "worst": worst}


def _reached(
    trainings: Mapping[str, Training], targets: Array, tip: Callable[[Array], Array]
) -> dict[str, Array]:
    reached = {
        f"{recipe}_{controller}": tip(training.model.predict(targets, controller))
        for recipe, training in trainings.items()
        for controller in ("direct", "distal")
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
            name = f"{recipe} {_NAMES[network]}"
            rows.append((name, training.rows, epochs, f"{curve[-1]:.4g}{unit}"))
    report.table(("Network", "Pairs", "Epochs", "Final sum of squared errors"), rows)


def _tabulate_misses(
    reached: Mapping[str, Array], targets: Array, reach: float, report: Report
) -> None:
    misses = {name: miss_statistics(tips, targets, reach) for name, tips in reached.items()}
    report.numbers["miss_percent"] = misses
    report.line(f"Miss on {len(targets):,} new targets, in % of reach:")
    report.table(
        ("Controller", "Mean", "95th percentile", "99th percentile", "Worst"),
        ((name.replace("_", " "), *(f"{v:.3f}" for v in m.values())) for name, m in misses.items()),
    )


def _two_answers(model: InverseKinematics, arm: Arm) -> Array | None:
    """The two poses of one target whose mean misses most; None if the arm has only one."""
    code = model.encoding
    target = model.forward(np.full((1, len(arm.links)), -0.15))
    starts = code.encode_joints(model.anchors)
    answers, misses = descend(model.forward, target.repeat(len(starts), axis=0), starts)
    legible = answers[:, 1:].max(axis=1) < 0.85  # no link folded back on another
    poses = code.decode_joints(answers[legible & (misses < 1e-3)])
    means = (poses[:, None] + poses) / 2
    errors = np.linalg.norm(arm.tip(means) - code.decode_tips(target), axis=-1)
    if errors.max(initial=0) < 0.01 * arm.reach:
        return None
    return poses[list(np.unravel_index(errors.argmax(), errors.shape))]
