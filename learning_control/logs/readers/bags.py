"""ROS 2 bags (sqlite3 or MCAP; a folder or a bare file) and ROS 1 bags."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from learning_control.errors import InputError, require
from learning_control.logs.limits import check_size
from learning_control.logs.options import ReadOptions
from learning_control.logs.readers.clocks import best_clock
from learning_control.logs.readers.joint_state_bytes import decode
from learning_control.logs.readers.messages import from_batches
from learning_control.logs.readers.raw import Raw
from learning_control.logs.readers.topics import choose_topic
from learning_control.logs.wording import listing

BAG_SUFFIXES = (".db3", ".mcap", ".bag")
_JOINT_STATE = "sensor_msgs/msg/JointState"


def read_bag(path: Path, options: ReadOptions) -> Raw:
    """JointState has had one definition since ROS began, so the bag need not hold it."""
    parts = _parts(path)
    is_ros1 = parts[0].suffix == ".bag"
    library = require("rosbags.rosbag1" if is_ros1 else "rosbags.rosbag2", "reading a bag")
    notes: list[str] = []
    with _reporting_damage(), ExitStack() as stack:
        readers = [stack.enter_context(library.Reader(part)) for part in parts]
        topic = _topic([one for r in readers for one in r.connections], options.topic, notes)
        streams = [
            reader.messages(connections)
            for reader in readers
            if (connections := [c for c in reader.connections if _is_state(c) and c.topic == topic])
        ]
        batches, stamps, received = decode(chain(*streams), cdr=not is_ros1)
    log = from_batches(batches, len(stamps))
    log.time, _ = best_clock({"stamp": stamps, "received": received}, notes)
    return Raw(log, time_unit="s", is_si=True, notes=notes)


def _parts(path: Path) -> list[Path]:
    """The storage files, which outlive a crash or a renaming that metadata.yaml does not."""
    if path.suffix in BAG_SUFFIXES and path.is_file():
        return [path]
    folder = path if path.is_dir() else path.parent
    metadata = folder / "metadata.yaml"
    if metadata.is_file() and b"zstd" in metadata.read_bytes():
        return [folder]
    for suffix in BAG_SUFFIXES:
        if files := list(folder.glob(f"[!.]*{suffix}")):
            return sorted(files, key=lambda file: re.sub(r"\d+", _padded, file.name))
    raise InputError(f"is no bag: it has no {' or '.join(BAG_SUFFIXES)} file; give a log's path")


def _padded(number: re.Match[str]) -> str:
    return number[0].zfill(20)


def _is_state(connection: Any) -> bool:
    return bool(connection.msgtype == _JOINT_STATE and connection.msgcount)


def _topic(connections: list[Any], wanted: str | None, notes: list[str]) -> str:
    counts: Counter[str] = Counter()
    for connection in filter(_is_state, connections):
        counts[connection.topic] += connection.msgcount
    if not counts:
        others = sorted({one.topic for one in connections if one.msgcount})
        raise InputError(
            f"holds no JointState message, only {listing(others)}; record the joint states"
        )
    topic = choose_topic(sorted(counts), wanted, notes)
    check_size(counts[topic])
    return topic


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception as error:  # SQLite and each decompressor have classes of their own
        raise InputError(
            f"is a bag that is cut off or damaged ({error}); copy it again, or mend it with "
            "`mcap recover`, `ros2 bag reindex` or `rosbag reindex`"
        ) from error
