"""Bayesian optimisation.

`Optimizer` keeps a `History` of trials in a `Space`. To choose a point, `screening` sets penalties
and outliers aside, `surrogate` models the values that are left and `feasibility` where they are
found, and `strategy` or `safe_search` picks among `candidates`. `search` runs that loop on
`workers`. The modules that end in `_task` are objectives.
"""

from learning_control.tuning.history import Evaluation, History
from learning_control.tuning.optimizer import Optimizer

__all__ = ["Evaluation", "History", "Optimizer"]
