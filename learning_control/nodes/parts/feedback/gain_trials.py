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

LONGEST_TRIAL = 600.0  # s: thirty trials of this length take five hours
STOPPED = "the controller is not tracking with PD"
_POLL_PERIOD = SECOND // 50  # looking for requests in every tick would slow the loop
_FIGURES = [name for name in TrialResult._fields if name != "problem"]


class TrialRequest(NamedTuple):
    """What the tuner asks for. It repeats the request for as long as the gains are to stay.

    Attributes:
        number: Tells a new request from a repeated one, and names its result.
        seconds: How long to measure.
        gains: Those to try.
    """

    number: int
    seconds: float
    gains: Gains

    def to_message(self) -> Float64MultiArray:
        """The number, the seconds, each joint's Kp, and each joint's Kd."""
        return Float64MultiArray(data=doubles(np.hstack([self.number, self.seconds, *self.gains])))

    @classmethod
    def from_message(cls, message: Float64MultiArray, joints: int) -> "TrialRequest | None":
        """None if the message is no valid request, as an empty one is not."""
        data = np.array(message.data)
        if len(data) != 2 + 2 * joints or not np.all(np.isfinite(data) & (data > 0)):
            return None
        number, seconds = data[:2]
        kp, kd = data[2:].reshape(2, joints)
        return cls(int(number), min(seconds, LONGEST_TRIAL), Gains(kp, kd))


def result_message(number: int, result: TrialResult) -> DiagnosticStatus:
    """The answer to the request with this `number`."""
    values = [KeyValue(key=name, value=repr(getattr(result, name))) for name in _FIGURES]
    return DiagnosticStatus(name=str(number), message=result.problem, values=values)


def read_result(message: DiagnosticStatus) -> TrialResult:
    """The inverse of `result_message`."""
    figures = {pair.key: float(pair.value) for pair in message.values}
    return TrialResult(**figures, problem=message.message)


class LawHolder(Protocol):
    """Whatever runs a control law."""

    control_law: ControlLaw


class GainTrials(Part):
    """Puts a `GainTrial` in place of the PD law, for as long as the tuner asks.

    Args:
        node: The feedback node.
        holder: What runs its control law.
        guards: What a trial must keep away from.
        dt: The tick in s.
    """

    trial_requests = Input(
        Float64MultiArray,
        "tuning/trial",
        "A number, seconds, Kp and Kd to try. Must keep coming; an empty one ends the trial.",
        depth=1,
    )
    trial_results = Output(DiagnosticStatus, "tuning/result", "The figures of a finished trial.")

    def __init__(self, node: Any, holder: LawHolder, guards: Guards, dt: float) -> None:
        super().__init__(node)
        self._holder = holder
        self._guards = guards
        self._dt = dt
        self._trial: GainTrial | None = None
        self._number = 0  # of the latest request
        self._last_result: TrialResult | None = None  # its answer, while no trial is running
        self._polls = Throttle(_POLL_PERIOD)

    def step(self, now: int, is_tracking: bool) -> None:
        """Call in each tick, before the law runs. `now` is in ns."""
        if self._trial:
            self._advance(self._trial, now / SECOND, is_tracking)
        if self._polls.is_due(now):
            for message in self.trial_requests.take():
                request = TrialRequest.from_message(message, len(self._guards.names))
                self._handle(request, now / SECOND, is_tracking)

    def _advance(self, trial: GainTrial, now: float, is_tracking: bool) -> None:
        trial.advance(now)
        was_replaced = self._holder.control_law is not trial  # by new gains, or by another law
        if was_replaced or not is_tracking or trial.is_over:
            trial.end(STOPPED)
            self._last_result = trial.result
            self._trial = None
            if not was_replaced:
                self._holder.control_law = trial.good

    def _handle(self, request: TrialRequest | None, now: float, is_tracking: bool) -> None:
        """Each number is begun once at most, so that gains never come back after a stop."""
        if request is None:
            if self._trial:
                self._trial.end("the tuner ended it")
        elif request.number == self._number:
            self._renew_and_answer(now)
        else:
            self._begin(request, now, is_tracking)

    def _renew_and_answer(self, now: float) -> None:
        result = self._last_result
        if self._trial:
            self._trial.renew(now)
            result = self._trial.result
        if result is not None:
            self.trial_results.publish(result_message(self._number, result))

    def _begin(self, request: TrialRequest, now: float, is_tracking: bool) -> None:
        self._number = request.number
        self._last_result = TrialResult(problem=STOPPED)
        law = self._holder.control_law
        if is_tracking and isinstance(law, PD):
            self._trial = GainTrial(law, self._guards, self._dt)
            self._holder.control_law = self._trial
        if self._trial:
            self._trial.begin(now, request.gains, request.seconds)
