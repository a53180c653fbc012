"""The tuner's side of the topics on which our controller takes trials of gains."""

import math
import random

from diagnostic_msgs.msg import DiagnosticStatus
from std_msgs.msg import Bool, Float64MultiArray

from learning_control.control.gain_trial import SILENT, TrialResult
from learning_control.control.laws import Gains
from learning_control.errors import InputError
from learning_control.nodes.live_tuning.connection import TIMEOUT_SECONDS, Connection
from learning_control.nodes.parts.feedback.gain_trials import STOPPED, TrialRequest, read_result
from learning_control.nodes.runtime.topics import Input, Output

_RENEWAL_SECONDS = 0.05  # many of these fit in the controller's SILENCE_SECONDS
_MAX_ATTEMPTS = 3  # at one set of gains, if the tuner keeps stalling
_SLOWEST_CLOCK = 20  # times slower than the wall's, that a simulator's may be
_LEAST_SPEED = 1e-3  # rad/s RMS of a reference that moves
_LARGEST_NUMBER = 2**52  # of a request, so that a float64 holds it exactly


class TrialClient:
    """Asks the controller for a trial, and repeats the request for as long as the gains must stay.

    Args:
        connection: Requests are repeated during any of its waits.
        controller: The node's full name.
    """

    def __init__(self, connection: Connection, controller: str) -> None:
        self._connection = connection
        self._controller = controller
        node = connection.node
        namespace = controller.rpartition("/")[0]
        self._requests = Output(Float64MultiArray, f"{namespace}/tuning/trial", "").open(node)
        self._results = Input(DiagnosticStatus, f"{namespace}/tuning/result", "").open(node)
        self._active = Input(Bool, f"{namespace}/active", "", latched=True).open(node)
        self._request: TrialRequest | None = None
        self._renewed_at = -math.inf
        connection.while_waiting.append(self._renew)

    def require_tracking(self) -> None:
        """Raise InputError unless the controller takes trials and is tracking."""
        if not self._connection.wait_for(self._requests.get_subscription_count):
            raise InputError(
                f"{self._controller} runs no trials; to tune another node, give --range"
            )
        active = self._connection.wait_for(self._active.newest)
        if not (active and active.data):
            raise InputError(
                f"{self._controller} is not tracking; enable it, and repeat the command"
            )

    def require_no_other_tuner(self) -> None:
        """Raise InputError if another node asks for trials too."""
        node = self._connection.node
        publishers = node.get_publishers_info_by_topic(self._requests.topic_name)
        if any(publisher.node_name != node.get_name() for publisher in publishers):
            raise InputError(f"{self._controller} is being tuned already; wait for that to end")

    def measure(self, gains: Gains, seconds: float) -> TrialResult:
        """Have `gains` tried for `seconds`. They stay until the next trial, or until `end`.

        Raises:
            InputError: If no result comes, or the arm did not move.
        """
        timeout = _SLOWEST_CLOCK * seconds + TIMEOUT_SECONDS
        for _ in range(_MAX_ATTEMPTS):
            self._request = TrialRequest(random.randrange(1, _LARGEST_NUMBER), seconds, gains)
            self._renewed_at = -math.inf
            result = self._connection.wait_for(self._take_result, timeout)
            if result is None:
                raise InputError(f"{self._controller} gave no result; check that its clock runs")
            if not result.problem and result.speed < _LEAST_SPEED:
                raise InputError(
                    f"{self._controller}: the arm stands still; keep it moving while tuning"
                )
            if result.problem != SILENT:
                return result
        raise InputError(
            f"{self._controller} keeps losing touch with the tuner; lessen the machine's load"
        )

    def end(self) -> None:
        """Have the controller go back to its own gains. If this is lost, silence does the same."""
        if self._request:
            self._request = None
            self._requests.publish(Float64MultiArray())

    def _take_result(self) -> TrialResult | None:
        assert self._request is not None
        if not self._requests.get_subscription_count():
            return TrialResult(problem=STOPPED)
        for message in self._results.take():
            if message.name == str(self._request.number):
                return read_result(message)
        return None

    def _renew(self) -> None:
        now = self._connection.clock()
        if self._request and now >= self._renewed_at + _RENEWAL_SECONDS:
            self._renewed_at = now
            self._requests.publish(self._request.to_message())
