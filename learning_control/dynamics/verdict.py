"""Whether each joint of a model can be trusted, why not, and what to record next."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.dynamics.dataset import poorly_excited
from learning_control.dynamics.evaluation import ModelEvaluation, TorqueComparison
from learning_control.dynamics.model import InverseDynamics
from learning_control.logs.wording import listing
from learning_control.notebook import html_summary

# With an error or a σ of this share of a joint's torque, feedforward is not worth having.
_LARGE = 0.5
# Below this share of the arm's largest RMS torque, an error matters to no controller.
_NEGLIGIBLE = 0.01
_LEAST_COVERAGE = 0.8  # within ±2σ, which should hold 0.95
_WORSE_THAN_URDF = 1.1  # times the error of the URDF alone; less may be chance
# Torques that are this well correlated, but differ by this factor, differ in unit or sign.
_ALIKE = 0.9
_OTHER_UNIT = 1.8
_LEAST_VARIATION = 0.1  # of a torque's mean, to tell that; any two constants are in proportion
_STUCK_SPEED = 0.02  # rad/s, below which static friction may hold a joint with any torque
_MOVING_SPEED = 0.1  # rad/s, of an arm's fastest joint


class Remedy(Enum):
    """What to do about a finding."""

    CHECK_UNITS = "check units"
    RECORD_WIDER = "record wider"
    CHECK_LOG = "check log"
    FIT_AGAIN = "fit again"
    TEST_ELSEWHERE = "test elsewhere"


class Finding(NamedTuple):
    """A reason not to trust a joint.

    Attributes:
        reason: In words.
        remedy: What to do about it.
        proven: False if it is only a lack of evidence.
    """

    reason: str
    remedy: Remedy
    proven: bool = True


@dataclass(frozen=True)
class Verdict:
    """Whether a model can be trusted.

    Attributes:
        findings: Those against each joint, by its name.
        advice: What to do next, in sentences.
    """

    findings: dict[str, list[Finding]]
    advice: tuple[str, ...]

    @property
    def trusted(self) -> bool:
        """Whether there is no finding against any joint."""
        return not any(self.findings.values())

    def status(self, joint: str) -> str:
        """One of "trusted", "not trusted", and "unproven" if the log can show neither."""
        if not self.findings[joint]:
            return "trusted"
        if any(finding.proven for finding in self.findings[joint]):
            return "not trusted"
        return "unproven"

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
        """The same as plain values, for JSON."""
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
    """A verdict as a table for a notebook.

    Args:
        title: What was scored.
        verdict: On that.
        scores: Each joint's, as `Scores.by_joint` gives them under "joints".
    """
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
    """Judge a `model` by its own log: its held-out scores, and how much each joint moved."""
    held_out = model.summary["held_out"]["joints"]
    largest_torque = max(scores["torque"] for scores in held_out.values())
    poorly_learned = _lack_of_excitation(model)
    shown_too_little = {*poorly_learned, *_mostly_stuck(model)}
    findings = {}
    for name, std in zip(model.names, _std_elsewhere(model), strict=True):
        error = held_out[name]["error"]
        torque = held_out[name]["torque"]
        large = max(_LARGE * torque, _NEGLIGIBLE * largest_torque)
        found = []
        if name in poorly_learned:
            found.append(poorly_learned[name])
        if error > large:
            remedy = Remedy.RECORD_WIDER if name in shown_too_little else Remedy.CHECK_LOG
            found.append(
                Finding(f"its held-out error is {error / torque:.0%} of its torque", remedy)
            )
        if std > large:
            reason = f"σ is {std:.2g} N m on other motion within the log's range"
            found.append(Finding(reason, Remedy.RECORD_WIDER))
        findings[name] = found
    advice = _advice(model, findings) or (
        "Confirm it on a log of another motion, such as the real task: learning-control evaluate",
    )
    return Verdict(findings, advice)


def verdict_of_evaluation(evaluation: ModelEvaluation) -> Verdict:
    """Judge a model by what `evaluate` found.

    If any of the logs show another motion than the model's own, only those count.
    """
    model = evaluation.model
    unfamiliar = [log for log in evaluation.logs if not log.is_familiar]
    log = TorqueComparison.joined(unfamiliar or evaluation.logs)
    untested = poorly_excited(log.states, model.names, each_alone=True)
    poorly_learned = _lack_of_excitation(model)
    findings = {}
    for joint, name in enumerate(model.names):
        found = list(_failures(log, joint, name in poorly_learned))
        if name in untested:
            reason = f"this log does not test it: {untested[name]}"
            found.append(Finding(reason, Remedy.TEST_ELSEWHERE, proven=False))
        elif log.is_familiar:
            reason = "the model was fitted to this very motion"
            found.append(Finding(reason, Remedy.TEST_ELSEWHERE, proven=False))
        if found and name in poorly_learned:
            found.append(poorly_learned[name])
        findings[name] = found
    return Verdict(findings, _advice(model, findings))


def reason_not_to_run(model: InverseDynamics) -> str:
    """Why the verdict of its fit keeps a `model` from driving a real arm; "" if it does not.

    Where a log shows too little, a model with a URDF stays near that URDF, on which the arm may
    run anyway. A model without one has nothing to fall back on.
    """
    for joint, findings in verdict_of_fit(model).findings.items():
        for finding in findings:
            has_fallback = model.urdf is not None and finding.remedy is Remedy.RECORD_WIDER
            if finding.proven and not has_fallback:
                return (
                    f"its fit does not trust {joint} ({finding.reason}); fit it on a better log, "
                    "or set allow_untrusted_model if `evaluate` trusts it on your task"
                )
    return ""


def _lack_of_excitation(model: InverseDynamics) -> dict[str, Finding]:
    """A finding for each joint that moved too little in the model's own log.

    One that only moved in step with another may still be known well, and σ says if it is not.
    """
    reasons = model.summary["poorly_excited"]
    even_alone = reasons
    if model.sample is not None:
        even_alone = poorly_excited(model.sample.states, model.names, each_alone=True)
    findings = {}
    for name, reason in reasons.items():
        text = f"too little excited in the fit: {reason}"
        findings[name] = Finding(text, Remedy.RECORD_WIDER, proven=name in even_alone)
    return findings


def _mostly_stuck(model: InverseDynamics) -> list[str]:
    """The joints that stood still for most of the arm's motion in the model's own log.

    On soft gains, friction holds a light wrist so. No model can predict its torque meanwhile.
    """
    if model.sample is None:
        return []
    speed = np.abs(np.hsplit(model.sample.states, 3)[1])
    in_motion = speed[speed.max(axis=1) > _MOVING_SPEED]
    is_stuck = (in_motion < _STUCK_SPEED).sum(axis=0) > len(in_motion) / 2
    return [name for name, stuck in zip(model.names, is_stuck, strict=True) if stuck]


def _failures(log: TorqueComparison, joint: int, is_poorly_learned: bool) -> Iterator[Finding]:
    """What the errors of one joint on `log` say against it."""
    error, coverage, std, torque = (values[joint] for values in log.scores)
    negligible = _NEGLIGIBLE * log.scores.torque.max()
    large = max(_LARGE * torque, negligible)
    # Unless the model's own log explains a failure, the arm may have changed.
    remedy = Remedy.RECORD_WIDER if std > large or is_poorly_learned else Remedy.FIT_AGAIN
    if error > large:
        factor = _unit_factor(log.measured[:, joint], log.predicted[:, joint])
        if factor is not None:
            yield Finding(f"the prediction is {factor:.3g} times the effort", Remedy.CHECK_UNITS)
            return
        yield Finding(f"its error is {error:.2g} N m, on a torque of {torque:.2g}", remedy)
    if std > large:
        yield Finding(f"the model is unsure here, with σ {std:.2g} N m", remedy)
    if error > negligible and coverage < _LEAST_COVERAGE:
        yield Finding(f"only {coverage:.0%} of its torques lie within ±2σ", remedy)
    if log.described_error is not None:
        urdf_error = log.described_error[joint]
        if error > max(_WORSE_THAN_URDF * urdf_error, negligible):
            yield Finding(f"the URDF alone does better, at {urdf_error:.2g} N m", remedy)


def _unit_factor(measured: Array, predicted: Array) -> float | None:
    """The factor from the one to the other, if that is all that sets them apart."""
    if not measured.std() > _LEAST_VARIATION * abs(measured.mean()):
        return None
    factor = float(measured @ predicted / (measured @ measured))
    is_alike = abs(factor) * np.linalg.norm(measured) > _ALIKE * np.linalg.norm(predicted)
    is_same_unit = 1 / _OTHER_UNIT < factor < _OTHER_UNIT
    return factor if is_alike and not is_same_unit else None


def _std_elsewhere(model: InverseDynamics) -> Array:
    """(joints,): the mean σ where the log's positions and rates meet in new combinations."""
    if model.sample is None:
        return np.zeros(len(model.names))
    shuffled = np.random.default_rng(0).permuted(model.sample.states, axis=0)
    _, variance = model.predict(*np.hsplit(shuffled, 3))
    return np.sqrt(variance).mean(axis=0)


def _advice(model: InverseDynamics, findings: dict[str, list[Finding]]) -> tuple[str, ...]:
    """A sentence for each remedy that some joint needs."""
    sentences = []
    for remedy in Remedy:
        joints = [
            joint
            for joint, found in findings.items()
            if any(finding.remedy is remedy for finding in found)
        ]
        if len(joints) > 1 and len(joints) == len(findings):
            sentences.append(_sentence(remedy, "every joint", model))
        elif joints:
            sentences.append(_sentence(remedy, listing(joints), model))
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
    urdf = shlex.quote(model.summary.get("urdf") or "ARM.urdf")
    joints = shlex.quote(",".join(model.names))
    angles = ",".join(f"{q:.3f}" for q in home)
    command = (
        f"learning-control excite --urdf {urdf} --joints {joints} --home={angles} -o motion.csv"
    )
    return f" This designs such a motion: {command}"
