"""How large a log may be. Readers check as early as their format allows."""

from learning_control.errors import InputError

MAX_ROWS = 10_000_000
MAX_JOINTS = 256
MAX_COLUMNS = 4096
MAX_VALUES = 300_000_000
MAX_FILE_BYTES = 8 * 2**30


def check_size(rows: int, columns: int = 1, values: int = 0) -> None:
    """Refuse a table of this shape before it is built."""
    if rows > MAX_ROWS:
        raise InputError(f"has more than {MAX_ROWS:,} rows, the limit; split it")
    if columns > MAX_COLUMNS:
        raise InputError(f"has more than {MAX_COLUMNS:,} columns, the limit; export fewer")
    if max(values, rows * columns) > MAX_VALUES:
        raise InputError(f"holds more than {MAX_VALUES:,} numbers, the limit; split it")


def check_file_size(size: int) -> None:
    """Bags are exempt, since only one topic of theirs is read."""
    if size > MAX_FILE_BYTES:
        raise InputError(f"is larger than {MAX_FILE_BYTES // 2**30} GiB, the limit; split it")


def check_joints(count: int) -> None:
    if count > MAX_JOINTS:
        raise InputError(f"has {count} joints, and the limit is {MAX_JOINTS}; export fewer")
