"""The blend of several demonstrations (Krug and Dimitrov 2013)."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from learning_control.errors import InputError
from learning_control.primitives.checks import MAX_DEMONSTRATIONS, demonstration
from learning_control.primitives.discrete import Discrete
from learning_control.primitives.shaping import learn, learn_closely


class MultiDMP(Discrete):
    """s' = A s + B sum_d weight_d u_d, with s = (y - g, y') and u_d learned from demonstration d.

    At each step the weights bring sum_d weight_d s_d nearest to s, so a pushed motion carries on
    in the manner of the demonstrations it was pushed toward. All joints share the weights.
    """

    kind = "blend"

    @classmethod
    def fit(
        cls,
        demonstrations: Iterable[tuple[ArrayLike | None, ArrayLike]],
        bases: int | None = None,
        names: Sequence[str] | None = None,
    ) -> "MultiDMP":
        """Learn pairs (time, position), which may differ in rows, duration, start and goal."""
        pairs = list(demonstrations)
        if not 1 <= len(pairs) <= MAX_DEMONSTRATIONS:
            raise InputError(f"give 1 to {MAX_DEMONSTRATIONS} demonstrations, not {len(pairs)}")
        shown = []
        for number, pair in enumerate(pairs, start=1):
            try:
                time, position = pair
                shown.append(demonstration(time, position, names))
            except (TypeError, ValueError) as error:
                raise InputError(f"demonstration {number} (time, position): {error}") from error
        joints = [len(one.names) for one in shown]
        if len(set(joints)) > 1:
            raise InputError(f"demonstrations need the same joints, but have {joints} of them")
        weights = [learn_closely(one) if bases is None else learn(one, bases)[0] for one in shown]
        size = max(map(len, weights))
        weights = [
            fit if len(fit) == size else learn(one, size - 2)[0]
            for one, fit in zip(shown, weights, strict=True)
        ]
        durations = np.array([one.duration for one in shown])
        return cls(
            np.stack(weights), durations, shown[0].names, max(len(one.time) for one in shown)
        )
