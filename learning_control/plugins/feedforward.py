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

_LOOP_SHARE = 0.4  # of a tick; a slower learner runs off the loop
_SLOWEST_QUERY = 0.1  # s; a torque that is older than this helps no motion
_SILENT_SECONDS = 0.2  # after a hang: long enough for the controller to take it as a fault


class PluginFeedforward:
    """A `Source` that fits a learner in `worker`, and keeps it there if it is slow.

    Args:
        worker: A new one for the learner.
        source, rows: The plug-ins' file or module, and what to learn from.
        trusted: A built-in source. It gives the support, and the torque if the learner fails.
        dt: The tick in s.
        carried: The torque (joints,) that the drives add at a pose, if they carry the arm.
        lockstep: Whether time waits for a slow learner.

    Attributes:
        error: Why the learner was dropped; "" while it runs.
        rate: How many predictions it makes in a second.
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
        self.trusted, self.error = trusted, ""
        self._worker, self._dt, self._carried, self._lockstep = worker, dt, carried, lockstep
        pickled = worker.fit(source, rows)
        if worker.query_seconds > _SLOWEST_QUERY:
            raise PluginError(
                f"{worker.name} takes {worker.query_seconds:.2g} s for one prediction; "
                f"make it quicker than {_SLOWEST_QUERY:g} s"
            )
        self._learner: Learner | None = None
        if pickled and worker.query_seconds <= _LOOP_SHARE * dt:
            worker.close()
            learner = self._learner = guarded(worker.name, lambda: pickle.loads(pickled))
            learner.predict(rows.states[:1])  # whatever it imports must not stall the loop
        self._stride = 1 if self._learner else 1 + math.ceil(worker.query_seconds / dt)
        self.rate = 1 / (self._stride * dt)
        self._answer: tuple[Array, Array] | None = None
        self._ticks = self._silent_ticks = 0

    @property
    def is_silent(self) -> bool:
        """Whether it has just hung, and gives NaN so that no feedforward is sent."""
        return self._silent_ticks > 0

    def predict(self, state: Array, with_variance: bool) -> tuple[Array, Array]:
        try:
            answer = None if self.error else self._ask(state.ravel(), with_variance)
        except PluginError as error:
            answer, self.error = None, str(error)
            if isinstance(error, PluginHangError):
                self._silent_ticks = math.ceil(_SILENT_SECONDS / self._dt)
        if self.is_silent:
            self._silent_ticks -= 1
            return np.full(state.shape[1], np.nan), np.zeros(state.shape[1])
        if answer is None:
            return self.trusted.predict(state, with_variance)
        torque, variance = answer
        return (torque - self._carried(state[0]) if self._carried else torque), variance

    def support(self, q: Array) -> Array:
        return self.trusted.support(q)

    def _ask(self, state: Array, with_variance: bool) -> tuple[Array, Array] | None:
        """The learner's newest answer; None until a slow one has given its first."""
        if self._learner:
            torque, variance = self._learner.predict(state[None], with_variance, HANG_SECONDS)
            return torque[0], variance[0]
        self._ticks += 1
        if not self._lockstep or self._ticks % self._stride == 1:
            self._answer = self._worker.query(state, wait=self._lockstep) or self._answer
        return self._answer
