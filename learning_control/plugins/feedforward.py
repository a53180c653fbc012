"""A user's learner as a source of feedforward."""

import math
import pickle
from collections.abc import Callable

import numpy as np

from learning_control.arrays import Array
from learning_control.control.feedforward.sources import FeedforwardSource
from learning_control.dynamics import Rows
from learning_control.plugins.guard import HANG_SECONDS, PluginError, PluginHangError, guarded
from learning_control.plugins.learners import Learner
from learning_control.plugins.worker import Worker

# The share of a tick that a learner may take, and leave enough for the other nodes. One that is
# slower runs off the loop.
LOOP_SHARE = 0.4
_SLOWEST_QUERY_SECONDS = 0.1  # a torque that is older than this helps no motion
_SILENT_SECONDS = 0.2  # after a hang: long enough for the controller to take it as a fault


class PluginFeedforward:
    """A `FeedforwardSource` that fits a learner in a process of its own.

    A learner that is quick enough is then copied into the loop. A slow one stays in its process,
    and the loop sends its newest answer.

    Args:
        worker: A new process for the learner.
        source: The file or module of plug-ins that has its class.
        rows: What it learns from.
        trusted: A built-in source. It gives the support, and the torque if the learner fails.
        dt: The tick in s.
        carried: The torque (joints,) that the drives add at a pose, if they carry the arm.
        lockstep: Whether time waits for a slow learner.

    Attributes:
        error: Why the learner was dropped; "" while it runs.
        rate: How many predictions it makes in a second.

    Raises:
        PluginError: It cannot be fitted, or is too slow to be of use.
    """

    def __init__(
        self,
        worker: Worker,
        source: str,
        rows: Rows,
        trusted: FeedforwardSource,
        dt: float,
        carried: Callable[[Array], Array] | None = None,
        lockstep: bool = False,
    ) -> None:
        self.trusted = trusted
        self.error = ""
        self._worker = worker
        self._dt = dt
        self._carried = carried
        self._lockstep = lockstep
        self._newest_answer: tuple[Array, Array] | None = None
        self._ticks = 0
        self._silent_ticks_left = 0

        pickled = worker.fit(source, rows)
        if worker.query_seconds > _SLOWEST_QUERY_SECONDS:
            raise PluginError(
                f"{worker.name} takes {worker.query_seconds:.2g} s for one prediction; "
                f"make it quicker than {_SLOWEST_QUERY_SECONDS:g} s"
            )
        self._learner_in_loop: Learner | None = None
        if pickled and worker.query_seconds <= LOOP_SHARE * dt:
            worker.close()
            learner = guarded(worker.name, lambda: pickle.loads(pickled))
            learner.predict(rows.states[:1])  # so that what it imports does not stall the loop
            self._learner_in_loop = learner
            self._ticks_per_answer = 1
        else:
            # The next query goes out in the tick after the one that takes an answer.
            self._ticks_per_answer = math.ceil(worker.query_seconds / dt) + 1
        self.rate = 1 / (self._ticks_per_answer * dt)

    @property
    def is_silent(self) -> bool:
        """Whether it has just hung, and gives NaN so that no feedforward is sent."""
        return self._silent_ticks_left > 0

    def predict(self, state: Array, with_variance: bool) -> tuple[Array, Array]:
        """The learner's torque or, once it has been dropped, that of the trusted source.

        Args:
            state: (3, joints) of q, qd and qdd.
            with_variance: False saves the time that the variance takes.

        Returns:
            The torque to send in N m and its variance, each (joints,).
        """
        answer = None
        if not self.error:
            try:
                answer = self._ask_learner(state.ravel(), with_variance)
            except PluginError as error:
                self.error = str(error)
                if isinstance(error, PluginHangError):
                    self._silent_ticks_left = math.ceil(_SILENT_SECONDS / self._dt)
        if self.is_silent:
            self._silent_ticks_left -= 1
            joints = state.shape[1]
            return np.full(joints, np.nan), np.zeros(joints)
        if answer is None:
            return self.trusted.predict(state, with_variance)
        torque, variance = answer
        if self._carried:
            torque = torque - self._carried(state[0])
        return torque, variance

    def support(self, q: Array) -> Array:
        """The torque (joints,) in N m that holds the arm at `q`. It is never the plug-in's."""
        return self.trusted.support(q)

    def _ask_learner(self, state: Array, with_variance: bool) -> tuple[Array, Array] | None:
        """The learner's newest answer; None until a slow one has given its first."""
        if learner := self._learner_in_loop:
            torque, variance = learner.predict(state[None], with_variance, HANG_SECONDS)
            return torque[0], variance[0]
        # In lockstep time waits for each answer, so it is asked only as often as it could give one.
        is_due = not self._lockstep or self._ticks % self._ticks_per_answer == 0
        self._ticks += 1
        if is_due and (answer := self._worker.query(state, wait=self._lockstep)):
            self._newest_answer = answer
        return self._newest_answer
