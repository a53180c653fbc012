"""Bayesian optimisation, and the objectives that the `tune` commands optimise.

An `Optimizer` keeps a `History` of trials in a `Space`. It chooses a point in three steps:

1. `screening` sets penalties and outliers aside.
2. `surrogate` models the values that are left, and `feasibility` models where evaluations succeed
   and keep their constraint.
3. `strategy` picks among `candidates`. With a safe start, `safe_search` picks instead.

`batch_search` runs the loop of asking, evaluating and telling. The modules whose names end in
`_task` are objectives.
"""

from typing import TYPE_CHECKING

from learning_control.exports import lazy_exports

if TYPE_CHECKING:
    from learning_control.tuning.arm_task import GainSpace, TrackingCost
    from learning_control.tuning.batch_search import search
    from learning_control.tuning.gait_task import GaitTask
    from learning_control.tuning.history import History, SearchTrial
    from learning_control.tuning.optimizer import Optimizer
    from learning_control.tuning.pendulum_task import PendulumTask
    from learning_control.tuning.space import Space
    from learning_control.tuning.user_function import UserFunction

__all__ = [
    "GainSpace",
    "GaitTask",
    "History",
    "Optimizer",
    "PendulumTask",
    "SearchTrial",
    "Space",
    "TrackingCost",
    "UserFunction",
    "search",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "GainSpace": "arm_task",
        "GaitTask": "gait_task",
        "History": "history",
        "Optimizer": "optimizer",
        "PendulumTask": "pendulum_task",
        "SearchTrial": "history",
        "Space": "space",
        "TrackingCost": "arm_task",
        "UserFunction": "user_function",
        "search": "batch_search",
    },
)
