"""Regression with variance. Arrays in, arrays out; nothing here knows a robot.

Only the estimators GPR and LWR import scikit-learn, which is slow, so they load on first use.
"""

from typing import TYPE_CHECKING

from learning_control.exports import lazy_exports

if TYPE_CHECKING:
    from learning_control.regression.gpr import GPR
    from learning_control.regression.lwr import LWR

__all__ = ["GPR", "LWR"]
__getattr__ = lazy_exports(__name__, {"GPR": "gpr", "LWR": "lwr"})
