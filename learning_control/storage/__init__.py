"""Versioned files that are written atomically, and the package's own config/ and data/."""

from typing import TYPE_CHECKING

from learning_control.exports import lazy_exports

if TYPE_CHECKING:
    from learning_control.storage.atomic import check_writable, replacing, write_bytes
    from learning_control.storage.formats import FileFormat, stored_kind
    from learning_control.storage.overwriting import OutputGuard
    from learning_control.storage.resources import config_file, data_file, find_file, share_folder

__all__ = [
    "FileFormat",
    "OutputGuard",
    "check_writable",
    "config_file",
    "data_file",
    "find_file",
    "replacing",
    "share_folder",
    "stored_kind",
    "write_bytes",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "FileFormat": "formats",
        "OutputGuard": "overwriting",
        "check_writable": "atomic",
        "config_file": "resources",
        "data_file": "resources",
        "find_file": "resources",
        "replacing": "atomic",
        "share_folder": "resources",
        "stored_kind": "formats",
        "write_bytes": "atomic",
    },
)
