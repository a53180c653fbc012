"""Recordings of joints: reading, mending, differentiating and writing them.

`read_log` turns a file into a `Log`, `prepare` makes that fit to learn from, and `write_csv` stores
one. Inside, `readers` parses each kind of file, and `columns` decides what its columns mean.
"""

from typing import TYPE_CHECKING

from learning_control.exports import lazy_exports

if TYPE_CHECKING:
    from learning_control.logs.checks import check_learnable
    from learning_control.logs.cleaning import Repairs, clean
    from learning_control.logs.log import Column, Log
    from learning_control.logs.options import ReadOptions
    from learning_control.logs.preparing import Prepared, prepare
    from learning_control.logs.reading import read_log, read_logs
    from learning_control.logs.writing import write_csv

__all__ = [
    "Column",
    "Log",
    "Prepared",
    "ReadOptions",
    "Repairs",
    "check_learnable",
    "clean",
    "prepare",
    "read_log",
    "read_logs",
    "write_csv",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "Column": "log",
        "Log": "log",
        "Prepared": "preparing",
        "ReadOptions": "options",
        "Repairs": "cleaning",
        "check_learnable": "checks",
        "clean": "cleaning",
        "prepare": "preparing",
        "read_log": "reading",
        "read_logs": "reading",
        "write_csv": "writing",
    },
)
