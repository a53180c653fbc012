"""ROS 2 bags (sqlite3 or MCAP; a folder or a bare file) and ROS 1 bags."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from learning_control.errors import InputError, require
from learning_control.logs.columns.signals import Signal, Source, choose_topic
from learning_control.logs.limits import check_size
from learning_control.logs.readers.bag_messages import MESSAGE_TYPES, decode
from learning_control.logs.readers.containers import decompressed
from learning_control.logs.readers.messages import from_blocks
from learning_control.logs.wording import listing

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"  # no CDR message begins like this


def read_bag(files: list[Path], wanted: str | None) -> Source:
    """Read one topic of a bag.

    Args:
        files: Its storage files, in order.
        wanted: The topic; by default that of the joint states.
    """
    is_ros1 = files[0].name.removesuffix(".zstd").endswith(".bag")
    library = require("rosbags.rosbag1" if is_ros1 else "rosbags.rosbag2", "reading a bag")
    notes: list[str] = []
    with _reporting_damage(), ExitStack() as stack:
        readers = []
        for file in files:
            if file.suffix == ".zstd":
                file = stack.enter_context(decompressed(file, "zstandard", is_limited=False))
            readers.append(stack.enter_context(library.Reader(file)))
        connections = [one for reader in readers for one in reader.connections]
        topic, kind = _topic(connections, wanted, notes)
        messages = _messages(readers, topic, kind, may_be_packed=not is_ros1)
        blocks, stamps, received = decode(messages, kind, is_ros1)
    clocks = [
        Signal("header.stamp", stamps, "time", unit="s"),
        Signal("time of receipt", received, "time", unit="s", rank=1),
    ]
    name = f"ROS {1 if is_ros1 else 2} bag, {kind.rpartition('/')[2]} on {topic}"
    return Source(name, [*clocks, *from_blocks(blocks, len(stamps))], is_si=True, notes=notes)


def _topic(connections: list[Any], wanted: str | None, notes: list[str]) -> tuple[str, str]:
    """(topic, type). Unless one is `wanted`, the type that comes first in MESSAGE_TYPES is read."""
    counts: Counter[str] = Counter()
    kinds = {}
    for connection in connections:
        if connection.msgtype in MESSAGE_TYPES and connection.msgcount:
            counts[connection.topic] += connection.msgcount
            kinds[connection.topic] = connection.msgtype
    if not counts:
        others = sorted({one.topic for one in connections if one.msgcount})
        raise InputError(
            f"holds no JointState, DynamicJointState or controller state, only {listing(others)}; "
            "record the joint states"
        )
    best = min(kinds.values(), key=MESSAGE_TYPES.index)
    lesser = [] if wanted else sorted(topic for topic in kinds if kinds[topic] != best)
    topic = choose_topic(sorted(set(kinds) - set(lesser)), wanted, notes)
    if lesser:
        notes.append(f"read {topic}; --topic would read {listing(lesser)}")
    check_size(counts[topic])
    return topic, kinds[topic]


def _messages(
    readers: Iterable[Any], topic: str, kind: str, may_be_packed: bool
) -> Iterator[tuple[int, bytes]]:
    """Each message's time of receipt in ns, and its bytes.

    Only metadata.yaml says that messages are compressed one by one, and that may be missing. So
    each is known by its first bytes.
    """
    unpacker = None
    for reader in readers:
        connections = [
            one for one in reader.connections if (one.topic, one.msgtype) == (topic, kind)
        ]
        if not connections:  # rosbags would take an empty list for all topics
            continue
        for _, receipt, content in reader.messages(connections):
            data = bytes(content)
            if may_be_packed and data.startswith(_ZSTD_MAGIC):
                unpacker = unpacker or require("zstandard", "reading this bag").ZstdDecompressor()
                data = unpacker.decompressobj().decompress(data)
            yield receipt, data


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
