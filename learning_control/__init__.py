"""Robots that learn to move. The public names load on first use, so commands start quickly."""

from typing import TYPE_CHECKING

from learning_control.exports import lazy_exports

if TYPE_CHECKING:
    from learning_control.dynamics.inverse_dynamics import InverseDynamics
    from learning_control.errors import InputError
    from learning_control.logs.log import Log
    from learning_control.logs.reading import read_log, read_logs
    from learning_control.plants.slip import Slip
    from learning_control.primitives.dmp import DMP
    from learning_control.primitives.multi_dmp import MultiDMP
    from learning_control.servo.model import ServoModel
    from learning_control.studies.comparison import compare
    from learning_control.tuning.optimizer import Optimizer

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

_MODULES = {
    "DMP": "primitives.dmp",
    "InputError": "errors",
    "InverseDynamics": "dynamics.inverse_dynamics",
    "Log": "logs.log",
    "MultiDMP": "primitives.multi_dmp",
    "Optimizer": "tuning.optimizer",
    "ServoModel": "servo.model",
    "Slip": "plants.slip",
    "compare": "studies.comparison",
    "read_log": "logs.reading",
    "read_logs": "logs.reading",
}


__getattr__ = lazy_exports(__name__, _MODULES)


def __dir__() -> list[str]:
    return __all__
