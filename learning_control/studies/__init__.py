"""Each classic experiment from end to end, and the comparison of learners and control laws."""

from learning_control.exports import lazy_exports

_MODULES = {
    "ArmTask": "tracking_tasks",
    "Comparison": "comparison",
    "PendulumTask": "tracking_tasks",
    "compare": "comparison",
}
__all__ = [*_MODULES]
__getattr__ = lazy_exports(__name__, _MODULES)
