"""Whether each joint of a model can be trusted, why not, and what to record next."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.evaluation import Comparison, Evaluation
from learning_control.dynamics.excitation import poorly_excited
from learning_control.dynamics.inverse_dynamics import InverseDynamics
from learning_control.dynamics.scores import Scores
from learning_control.logs.wording import listing
from learning_control.notebook import html_summary

# With an error or a σ of this share of a joint's torque, feedforward is not worth having.
_LARGE = 0.5
# Below this share of the arm's largest RMS torque, an error matters to no controller.
_NEGLIGIBLE = 0.01
_LEAST_COVERAGE = 0.8  # within ±2σ, which should hold 0.95
_WORSE = 1.1  # times the error of the URDF alone
# Torques that are this well correlated, but differ by this factor, differ in unit or sign.
_ALIKE, _OTHER_UNIT = 0.9, 1.8


class Remedy(Enum):
    """What to do about a finding."""

    CHECK_UNITS = "check units"
    RECORD_WIDER = "record wider"
    CHECK_LOG = "check log"
    FIT_AGAIN = "fit again"
    TEST_ELSEWHERE = "test elsewhere"


class Finding(NamedTuple):
    """A reason not to trust a joint. It is `proven` unless it is only a lack of evidence."""

    reason: str
    remedy: Remedy
    proven: bool = True


@dataclass(frozen=True)
class Verdict:
    """The findings against each joint, by its name, and the `advice` that follows from them."""

    findings: dict[str, list[Finding]]
    advice: tuple[str, ...]

    @property
    def trusted(self) -> bool:
        return not any(self.findings.values())

    def status(self, joint: str) -> str:
        """One of "trusted", "not trusted", and "unproven" if the log can show neither."""
        if not self.findings[joint]:
            return "trusted"
        return "not trusted" if any(one.proven for one in self.findings[joint]) else "unproven"

    @property
    def summary(self) -> str:
        """The verdict in a sentence."""
        if self.trusted:
            return "every joint can be trusted, on motion like this"
        statuses = [self.status(joint) for joint in self.findings]
        counts = (
            f"{statuses.count(status)} of {len(statuses)} joints {status}"
            for status in ("not trusted", "unproven", "trusted")
            if status in statuses
        )
        return ", ".join(counts)

    def as_dict(self) -> dict[str, Any]:
        """For JSON."""
        joints = {
            joint: {
                "trusted": not findings,
                "status": self.status(joint),
                "reasons": [finding.reason for finding in findings],
            }
            for joint, findings in self.findings.items()
        }
        return {
            "trusted": self.trusted,
            "summary": self.summary,
            "joints": joints,
            "next": self.advice,
        }


def html_verdict(title: str, verdict: Verdict, scores: dict[str, Any]) -> str:
    """For a notebook. `scores` are each joint's, as `Scores.by_joint` gives them."""
    header = ("joint", "error, N m RMS", "within ±2σ", "verdict", "why")
    rows = [
        (
            joint,
            f"{scores[joint]['error']:.3g}",
            f"{scores[joint]['coverage']:.0%}",
            verdict.status(joint),
            "; ".join(finding.reason for finding in findings),
        )
        for joint, findings in verdict.findings.items()
    ]
    return html_summary([f"{title}: {verdict.summary}.", *verdict.advice], header, rows)


def verdict_of_fit(model: InverseDynamics) -> Verdict:
    """From the model's own log: its held-out scores, and how much each joint moved."""
    by_joint = model.summary["held_out"]["joints"].values()
    scores = Scores(*(np.array([one[field] for one in by_joint]) for field in Scores._fields))
    negligible, unsure = _negligible(scores), _std_elsewhere(model)
    lacking = _lack_of_excitation(model)
    findings: dict[str, list[Finding]] = {}
    for j, name in enumerate(model.names):
        found = findings[name] = []
        if name in lacking:
            found.append(lacking[name])
        if scores.error[j] > max(_LARGE * scores.torque[j], negligible):
            share = f"its held-out error is {scores.error[j] / scores.torque[j]:.0%} of its torque"
            found.append(Finding(share, Remedy.RECORD_WIDER if found else Remedy.CHECK_LOG))
        if unsure[j] > max(_LARGE * scores.torque[j], negligible):
            reason = f"σ is {unsure[j]:.2g} N m on other motion within the log's range"
            found.append(Finding(reason, Remedy.RECORD_WIDER))
    advice = _advice(model, findings) or (
        "Confirm it on a log of another motion, such as the real task: learning-control evaluate",
    )
    return Verdict(findings, advice)


def verdict_of_evaluation(evaluation: Evaluation) -> Verdict:
    """From the logs that show another motion than the model's own, if there are any."""
    model = evaluation.model
    unfamiliar = [one for one in evaluation.logs if not one.is_familiar]
    log = Comparison.joined(unfamiliar or evaluation.logs)
    untested = poorly_excited(log.states, model.names, each_alone=True)
    lacking = _lack_of_excitation(model)
    findings: dict[str, list[Finding]] = {}
    failures = _failures(log, [name in lacking for name in model.names])
    for name, found in zip(model.names, failures, strict=True):
        doubt = None
        if name in untested:
            doubt = f"this log does not test it: {untested[name]}"
        elif log.is_familiar:
            doubt = "the model was fitted to this very motion"
        if doubt:
            found.append(Finding(doubt, Remedy.TEST_ELSEWHERE, proven=False))
        if found and name in lacking:
            found.append(lacking[name])
        findings[name] = found
    return Verdict(findings, _advice(model, findings))


def _lack_of_excitation(model: InverseDynamics) -> dict[str, Finding]:
    """For the joints that moved too little in the model's own log.

    One that only moved in step with another may still be known well, and σ says if it is not.
    """
    reasons = model.summary["poorly_excited"]
    alone = reasons
    if model.sample is not None:
        alone = poorly_excited(model.sample.states, model.names, each_alone=True)
    return {
        name: Finding(
            f"too little excited in the fit: {reason}", Remedy.RECORD_WIDER, name in alone
        )
        for name, reason in reasons.items()
    }


def _failures(log: Comparison, is_poorly_learned: Sequence[bool]) -> Iterator[list[Finding]]:
    """For each joint, what its errors on `log` say against it."""
    scores, described = log.scores, log.described_error
    negligible = _negligible(scores)
    for j, (error, coverage, std, torque) in enumerate(zip(*scores, strict=True)):
        found, large = [], max(_LARGE * torque, negligible)
        is_unsure = std > large
        # Unless the model's own log explains a failure, the arm may have changed.
        remedy = Remedy.RECORD_WIDER if is_unsure or is_poorly_learned[j] else Remedy.FIT_AGAIN
        if error > large and (factor := _unit_factor(log.measured[:, j], log.predicted[:, j])):
            yield [Finding(f"the prediction is {factor:.3g} times the effort", Remedy.CHECK_UNITS)]
            continue
        if error > large:
            found.append(
                Finding(f"its error is {error:.2g} N m, on a torque of {torque:.2g}", remedy)
            )
        if is_unsure:
            found.append(Finding(f"the model is unsure here, with σ {std:.2g} N m", remedy))
        if error > negligible and coverage < _LEAST_COVERAGE:
            found.append(Finding(f"only {coverage:.0%} of its torques lie within ±2σ", remedy))
        if described is not None and error > max(_WORSE * described[j], negligible):
            found.append(Finding(f"the URDF alone does better, at {described[j]:.2g} N m", remedy))
        yield found


def _negligible(scores: Scores) -> float:
    return _NEGLIGIBLE * float(scores.torque.max())


def _unit_factor(measured: Array, predicted: Array) -> float | None:
    """The factor from the one to the other, if that is all that sets them apart."""
    factor = float(measured @ predicted / (measured @ measured + 1e-300))
    is_alike = abs(factor) * np.linalg.norm(measured) > _ALIKE * np.linalg.norm(predicted)
    varies = measured.std() > 0.1 * abs(measured.mean())  # any two constants are in proportion
    return factor if is_alike and varies and not 1 / _OTHER_UNIT < factor < _OTHER_UNIT else None


def _std_elsewhere(model: InverseDynamics) -> Array:
    """(joints,): the mean σ where the log's positions and rates meet in new combinations."""
    if model.sample is None:
        return np.zeros(len(model.names))
    shuffled = np.random.default_rng(0).permuted(model.sample.states, axis=0)
    return np.sqrt(model.predict(*np.hsplit(shuffled, 3))[1]).mean(axis=0)


def _advice(model: InverseDynamics, findings: dict[str, list[Finding]]) -> tuple[str, ...]:
    sentences = []
    for remedy in Remedy:
        joints = [j for j, found in findings.items() if any(one.remedy is remedy for one in found)]
        if joints:
            named = "every joint" if len(joints) == len(findings) > 1 else listing(joints)
            sentences.append(_sentence(remedy, named, model))
    return tuple(sentences)


def _sentence(remedy: Remedy, joints: str, model: InverseDynamics) -> str:
    if remedy is Remedy.CHECK_UNITS:
        return (
            f"Check the unit and sign of the effort of {joints}; --effort-scale converts amperes."
        )
    if remedy is Remedy.CHECK_LOG:
        return (
            f"Check the columns and units of {joints}, and that the arm touched nothing. If the "
            "effort is mostly noise, record faster motion."
        )
    if remedy is Remedy.FIT_AGAIN:
        return (
            f"Fit again, for {joints}: on a new log if the arm or its tool has changed, and "
            "otherwise on this log together with the first."
        )
    if remedy is Remedy.TEST_ELSEWHERE:
        return f"Evaluate on a log of another motion, which moves {joints} both ways."
    advice = f"Record 30 s or more that moves {joints} farther, both ways, slowly and fast"
    return f"{advice}, and fit on both logs.{_excite_command(model)}"


def _excite_command(model: InverseDynamics) -> str:
    if model.urdf is None or model.sample is None:
        return ""
    positions = np.hsplit(model.sample.states, 3)[0]
    # A pose that the arm did take, unlike the mean, is known to be free.
    home = positions[np.linalg.norm(positions - positions.mean(axis=0), axis=1).argmin()]
    words: Sequence[str] = (
        *("learning-control", "excite", "--urdf", model.summary.get("urdf") or "ARM.urdf"),
        *("--joints", ",".join(model.names), "--home=" + ",".join(f"{q:.3f}" for q in home)),
        *("-o", "motion.csv"),
    )
    return f" This designs such a motion: {shlex.join(words)}"
