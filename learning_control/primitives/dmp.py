"""The dynamic movement primitive of one demonstration (Ijspeert et al. 2013)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from learning_control.primitives.checks import demonstration
from learning_control.primitives.discrete import Discrete
from learning_control.primitives.shaping import learn, learn_closely


class DMP(Discrete):
    """tau² y'' = az (bz (g - y) - tau y') + f(phase), for any number of joints on one phase.

    It departs from the paper in two ways. What is fitted is the path p itself, on B-splines, and
    f = tau² p'' + az tau p' + az bz (p - g) follows from it, so there is no integration error. And
    a new start or goal is added to p along the motion's own progress, where the paper scales f.
    """

    kind = "dmp"

    @classmethod
    def fit(
        cls,
        time: ArrayLike | None,
        position: ArrayLike,
        bases: int | None = None,
        names: Sequence[str] | None = None,
    ) -> "DMP":
        """Learn `position` (samples, joints) at `time` (samples,) in s.

        `bases` is 30 unless the motion has more detail than 30 can hold.
        """
        shown = demonstration(time, position, names)
        weights = learn_closely(shown) if bases is None else learn(shown, bases)[0]
        return cls(weights[None], np.array([shown.duration]), shown.names, len(shown.time))
