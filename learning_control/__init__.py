"""Robots that learn to move.

The names that most programs need are exported here, and the rest by each subpackage. They load on
first use, so that commands and nodes start quickly.
"""

from typing import TYPE_CHECKING

from learning_control.exports import lazy_exports

if TYPE_CHECKING:
    from learning_control.dynamics import InverseDynamics
    from learning_control.errors import InputError
    from learning_control.logs import Log, read_log, read_logs
    from learning_control.plants import Slip
    from learning_control.primitives import DMP, MultiDMP
    from learning_control.servo import ServoModel
    from learning_control.studies import compare
    from learning_control.tuning import Optimizer

__all__ = [
    "DMP",
    "InputError",
    "InverseDynamics",
    "Log",
    "MultiDMP",
    "Optimizer",
    "ServoModel",
    "Slip",
    "compare",
    "read_log",
    "read_logs",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "DMP": "primitives",
        "InputError": "errors",
        "InverseDynamics": "dynamics",
        "Log": "logs",
        "MultiDMP": "primitives",
        "Optimizer": "tuning",
        "ServoModel": "servo",
        "Slip": "plants",
        "compare": "studies",
        "read_log": "logs",
        "read_logs": "logs",
    },
)


def __dir__() -> list[str]:
    """Offer the public names to tab completion before they have been loaded."""
    return __all__
