"""Regression with variance. Arrays in, arrays out; nothing here knows a robot.

Only the estimators GPR and LWR import scikit-learn, which is slow, so they load on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from learning_control.regression.gpr import GPR
    from learning_control.regression.lwr import LWR

__all__ = ["GPR", "LWR"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{name.lower()}"), name)
