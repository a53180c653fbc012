"""Each classic experiment from end to end, and the comparison of learners and control laws."""

from typing import TYPE_CHECKING

from learning_control.exports import lazy_exports

if TYPE_CHECKING:
    from learning_control.studies.comparison import ComparisonRow, ComparisonTable, compare
    from learning_control.studies.report import Report
    from learning_control.studies.tracking_tasks import ArmTask, CircleTask

__all__ = ["ArmTask", "CircleTask", "ComparisonRow", "ComparisonTable", "Report", "compare"]

__getattr__ = lazy_exports(
    __name__,
    {
        "ArmTask": "tracking_tasks",
        "CircleTask": "tracking_tasks",
        "ComparisonRow": "comparison",
        "ComparisonTable": "comparison",
        "Report": "report",
        "compare": "comparison",
    },
)
