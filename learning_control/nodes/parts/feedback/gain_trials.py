"""A feedback node's side of `tune live`: it runs the trials that the tuner asks for."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from std_msgs.msg import Float64MultiArray

from learning_control.control.gain_trial import GainTrial, Guards, TrialResult
from learning_control.control.laws import PD, ControlLaw, Gains
from learning_control.nodes.runtime.declarations import Part
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.messages import Throttle, doubles
from learning_control.nodes.runtime.topics import Input, Output

LONGEST_TRIAL = 600.0  # s
STOPPED = "the controller is not tracking with PD"
_POLL_PERIOD = SECOND // 50
_FIGURES = TrialResult._fields[:-1]


class TrialRequest(NamedTuple):
    """The tuner repeats this for as long as the `gains` are to stay. `number` tells it apart."""

    number: int
    seconds: float
    gains: Gains

    def to_message(self) -> Float64MultiArray:
        return Float64MultiArray(data=doubles(np.hstack([self.number, self.seconds, *self.gains])))

    @classmethod
    def of(cls, message: Float64MultiArray, joints: int) -> "TrialRequest | None":
        """None if the message is no valid request, as an empty one is not."""
        data = np.array(message.data)
        if len(data) != 2 + 2 * joints or not np.all(np.isfinite(data) & (data > 0)):
            return None
        return cls(int(data[0]), min(data[1], LONGEST_TRIAL), Gains(*data[2:].reshape(2, joints)))


def result_message(number: int, result: TrialResult) -> DiagnosticStatus:
    values = [KeyValue(key=name, value=repr(getattr(result, name))) for name in _FIGURES]
    return DiagnosticStatus(name=str(number), message=result.problem, values=values)


def read_result(message: DiagnosticStatus) -> TrialResult:
    figures = {pair.key: float(pair.value) for pair in message.values}
    return TrialResult(**figures, problem=message.message)


class LawHolder(Protocol):
    """Whatever runs a control law."""

    control_law: ControlLaw


class GainTrials(Part):
    """Puts a `GainTrial` in place of the PD law of `holder`, for as long as the tuner asks."""

    trial_requests = Input(
        Float64MultiArray,
        "tuning/trial",
        "A number, seconds, Kp and Kd to try. Must keep coming; an empty one ends the trial.",
        depth=1,
    )
    trial_results = Output(DiagnosticStatus, "tuning/result", "The figures of a finished trial.")

    def __init__(self, node: Any, holder: LawHolder, guards: Guards, dt: float) -> None:
        super().__init__(node)
        self._holder, self._guards, self._dt = holder, guards, dt
        self._trial: GainTrial | None = None
        self._number, self._result = 0, TrialResult(problem=STOPPED)
        self._polls = Throttle(_POLL_PERIOD)

    def step(self, now: int, is_tracking: bool) -> None:
        """Call in each tick, before the law runs."""
        if self._trial:
            self._advance(self._trial, now / SECOND, is_tracking)
        if self._polls.is_due(now):
            for message in self.trial_requests.take():
                request = TrialRequest.of(message, len(self._guards.names))
                self._obey(request, now / SECOND, is_tracking)

    def _advance(self, trial: GainTrial, now: float, is_tracking: bool) -> None:
        trial.advance(now)
        was_replaced = self._holder.control_law is not trial  # by new gains, or by another law
        if was_replaced or not is_tracking or trial.is_over:
            trial.end(STOPPED)
            assert trial.result is not None
            self._trial, self._result = None, trial.result
            if not was_replaced:
                self._holder.control_law = trial.good

    def _obey(self, request: TrialRequest | None, now: float, is_tracking: bool) -> None:
        """Each number is begun once at most, so that gains never come back after a stop."""
        if request is None:
            if self._trial:
                self._trial.end("the tuner ended it")
        elif request.number == self._number:
            if self._trial:
                self._trial.renew(now)
            if result := self._trial.result if self._trial else self._result:
                self.trial_results.publish(result_message(request.number, result))
        else:
            self._number, self._result = request.number, TrialResult(problem=STOPPED)
            if is_tracking and isinstance(law := self._holder.control_law, PD):
                self._trial = self._holder.control_law = GainTrial(law, self._guards, self._dt)
            if self._trial:
                self._trial.begin(now, request.gains, request.seconds)
