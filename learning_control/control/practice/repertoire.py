"""The motions that one arm has practised, and their file."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array, finite
from learning_control.control.practice.iterative_learning import IterativeLearner
from learning_control.errors import InputError
from learning_control.storage.atomic import PathLike
from learning_control.storage.formats import FileFormat

CORRECTIONS_FORMAT = FileFormat("corrections", 1)

_MOST_MOTIONS = 32  # each new motion is compared with all of them, within a tick
# Two motions are the same within this share of the largest correction: 5 mrad by default. A plan
# starts from the measured position, and so is never exactly the last one.
_SAME_PATH = 0.1
_SAME_DURATION = 0.002  # as a share: a few ticks, since a correction suits only its own speed
_PATH_SAMPLES = 100  # at which two paths are compared


class NotPractisedError(InputError):
    """A motion has no corrections at its speed."""


class Repertoire:
    """An `IterativeLearner` for each motion. A correction is given only to its own motion.

    Args:
        names: The arm's joints.
        limit: The largest correction in rad: one value, or (joints,).
        arm: Any text that tells this arm from others with the same joints.

    Attributes:
        learners: One for each motion that has been seen or loaded.
    """

    def __init__(self, names: Sequence[str], limit: ArrayLike, arm: str = "") -> None:
        self.names = tuple(names)
        self.limit = finite(limit, "limit")
        self.arm = arm
        self.learners: list[IterativeLearner] = []

    def find(self, wanted: ArrayLike, dt: float) -> IterativeLearner:
        """Find the learner of a motion.

        Args:
            wanted: The motion's positions (samples, joints), in rad.
            dt: The s from sample to sample.

        Raises:
            InputError: With the reason, if it has not been practised at this speed.
        """
        wanted = finite(wanted, "wanted")
        if wanted.shape[1:] != (len(self.names),) or len(wanted) < 2:
            raise InputError(f"wanted must be (samples, {len(self.names)}), not {wanted.shape}")
        duration = dt * (len(wanted) - 1)
        path = _path(wanted)
        reason = "this motion"
        for learner in self.learners:
            if (np.abs(path - _path(learner.wanted)) > _SAME_PATH * self.limit).any():
                continue
            practised = learner.dt * (len(learner.wanted) - 1)
            if math.isclose(duration, practised, rel_tol=_SAME_DURATION):
                return learner
            reason = f"this speed: the motion takes {duration:.4g} s, and took {practised:.4g} s"
        raise NotPractisedError(f"there are no corrections for {reason}; practise it first")

    def find_or_add(self, wanted: ArrayLike, dt: float) -> IterativeLearner:
        """Find the learner of a motion as `find` does, or else give the motion a new one.

        If the repertoire is full, a motion that has no correction makes way.

        Raises:
            InputError: If it is full of motions that have corrections.
        """
        try:
            return self.find(wanted, dt)
        except NotPractisedError:
            learner = IterativeLearner(wanted, dt, self.limit)
        if len(self.learners) >= _MOST_MOTIONS:
            unlearned = [other for other in self.learners if not other.best.any()]
            if not unlearned:
                raise InputError(f"{_MOST_MOTIONS} motions are practised, which is the most")
            self.learners.remove(min(unlearned, key=lambda other: other.trials))
        self.learners.append(learner)
        return learner

    def save(self, path: PathLike) -> None:
        """Write each motion that has a correction to the file `path`, all or nothing.

        Raises:
            InputError: If none has.
        """
        # The list is copied, as a node saves beside the loop that adds to it.
        learned = [learner for learner in self.learners[:] if learner.best.any()]
        if not learned:
            raise InputError("nothing is learned yet; repeat a motion at least three times")
        arrays: dict[str, Array] = {}
        for index, learner in enumerate(learned):
            arrays |= {f"wanted_{index}": learner.wanted, f"correction_{index}": learner.best}
        steps = [learner.dt for learner in learned]
        CORRECTIONS_FORMAT.save(path, {"names": self.names, "arm": self.arm, "dt": steps}, arrays)

    def load(self, path: PathLike) -> None:
        """Replace the motions by those in the file `path`.

        Raises:
            InputError: If the file is missing, damaged or another arm's.
        """
        with CORRECTIONS_FORMAT.open(path) as (header, arrays):
            if sorted(header["names"]) != sorted(self.names):
                raise InputError(
                    f"is for the joints {', '.join(header['names'])}; give this arm's corrections"
                )
            if header["arm"] != self.arm:
                raise InputError(
                    f"is for another arm ({header['arm']}, not {self.arm}); practise on this one"
                )
            order = [header["names"].index(name) for name in self.names]
            self.learners = [
                IterativeLearner(
                    arrays[f"wanted_{index}"][:, order],
                    dt,
                    self.limit,
                    arrays[f"correction_{index}"][:, order],
                )
                for index, dt in enumerate(header["dt"])
            ]


def _path(wanted: Array) -> Array:
    """(samples, joints) at fixed shares of the duration, so that it is the same at any speed."""
    places = np.linspace(0, len(wanted) - 1, _PATH_SAMPLES)
    before = np.minimum(places.astype(int), len(wanted) - 2)
    share = (places - before)[:, None]
    return (1 - share) * wanted[before] + share * wanted[before + 1]
