"""How large a log may be. Readers check as early as their format allows."""

from learning_control.errors import InputError

MAX_ROWS = 10_000_000  # nearly three hours at 1 kHz
MAX_JOINTS = 256  # several humanoids; a matrix with more is an image, or lies on its side
MAX_COLUMNS = 4096  # 16 for each of so many joints
MAX_VALUES = 300_000_000  # 2.4 GB as floats, which a laptop can still prepare
MAX_FILE_BYTES = 8 * 2**30  # so many values as text


def check_size(rows: int, columns: int = 1, values: int = 0) -> None:
    """Refuse a table of this shape, or a file with so many `values`, before it is built."""
    if rows > MAX_ROWS:
        raise InputError(f"has more than {MAX_ROWS:,} rows, the limit; split it")
    if columns > MAX_COLUMNS:
        raise InputError(f"has more than {MAX_COLUMNS:,} columns, the limit; export fewer")
    if max(values, rows * columns) > MAX_VALUES:
        raise InputError(f"holds more than {MAX_VALUES:,} numbers, the limit; split it")


def check_file_size(size: int) -> None:
    """Refuse a file of `size` bytes. Bags are exempt, since only one topic of theirs is read."""
    if size > MAX_FILE_BYTES:
        raise InputError(f"is larger than {MAX_FILE_BYTES // 2**30} GiB, the limit; split it")


def check_joint_count(count: int) -> None:
    """Refuse a log with `count` joints if that is too many."""
    if count > MAX_JOINTS:
        raise InputError(f"has {count} joints, and the limit is {MAX_JOINTS}; export fewer")
