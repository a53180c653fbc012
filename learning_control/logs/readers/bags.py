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
from learning_control.logs.wording import listing, number_order

BAG_SUFFIXES = (".db3", ".mcap", ".bag")
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"  # no CDR message begins like this


def bag_files(path: Path) -> list[Path]:
    """The storage files of the bag at `path`, in order; none if it is no bag.

    They are found by their names, which outlive a crash or a renaming that metadata.yaml does not.
    """
    if path.is_file() and path.name != "metadata.yaml":
        return [path] if path.name.removesuffix(".zstd").endswith(BAG_SUFFIXES) else []
    folder = path if path.is_dir() else path.parent
    for suffix in BAG_SUFFIXES:
        # Playing a compressed bag leaves unpacked twins beside its files.
        files = {file.stem: file for file in folder.glob(f"[!.]*{suffix}.zstd")}
        files |= {file.name: file for file in folder.glob(f"[!.]*{suffix}")}
        if files:
            return [files[name] for name in sorted(files, key=number_order)]
    return []


def read_bag(files: list[Path], wanted: str | None) -> Source:
    """One topic: the `wanted` one, or else the joint states."""
    is_ros1 = files[0].name.removesuffix(".zstd").endswith(".bag")
    library = require("rosbags.rosbag1" if is_ros1 else "rosbags.rosbag2", "reading a bag")
    notes: list[str] = []
    with _reporting_damage(), ExitStack() as stack:
        plain = [stack.enter_context(decompressed(file, is_limited=False)) for file in files]
        readers = [stack.enter_context(library.Reader(file)) for file in plain]
        topic, kind = _topic([one for r in readers for one in r.connections], wanted, notes)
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
    unpacker = None
    for reader in readers:
        connections = [c for c in reader.connections if (c.topic, c.msgtype) == (topic, kind)]
        for _, receipt, content in reader.messages(connections) if connections else ():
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
