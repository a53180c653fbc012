"""Ten minutes of seven joints at 1 kHz (600,000 rows) are read and prepared.

The log is noisy sines with position, velocity and effort. Each time is CPU time on all cores, in a
fresh process, with its imports and with the file in the system's cache. All packages have their
bytecode, as after an install. It is the best of three processes, or for a bag of one. "Again" is a
second call in the same process, and memory is the peak resident size. The peers are told the layout
and check nothing: `pandas.read_csv`, `numpy.load`, `scipy.io.loadmat`, and rosbags' `AnyReader`
deserialising each message.
"""

import compileall
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from benchmarks._measure import ROOT, Row
from learning_control.logs import Log

ROWS, JOINTS = 600_000, 7
FILES = {
    "CSV": "log.csv",
    ".npz": "log.npz",
    ".mat": "log.mat",
    "ROS 2 bag, sqlite3": "sqlite3",
    "ROS 2 bag, MCAP": "mcap",
    "ROS 1 bag": "log.bag",
}
_TYPE = "sensor_msgs/msg/JointState"


class _Figures(NamedTuple):
    seconds: float
    megabytes: float
    again: float

    @property
    def shown(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def run() -> Iterator[Row]:
    compileall.compile_dir(ROOT / "learning_control", quiet=1)
    with TemporaryDirectory() as folder:
        log = _motion(ROWS)
        for label, name in FILES.items():
            path = _written(log, Path(folder, name))
            ours, peer = _measured("read", path), _measured("peer", path)
            yield _beside(
                f"Read {label}", ours.shown, peer.shown, ours.seconds / peer.seconds, label
            )
            if "bag" not in label:
                shown = (f"{one.again:.2f} s" for one in (ours, peer))
                yield _beside(f"Read {label} again", *shown, ours.again / peer.again, label)
        small = _measured("prepare", Path(folder, "log.npz"))
        yield Row("Read .npz and prepare", small.shown)
        large = _measured("prepare", _written(_motion(10 * ROWS), Path(folder, "log.npz")))
        yield Row(
            "The same with 6,000,000 rows",
            large.shown,
            target="at most 10 times the time and memory",
            met=large.seconds <= 10 * small.seconds and large.megabytes <= 10 * small.megabytes,
        )


def _beside(title: str, ours: str, peer: str, ratio: float, label: str) -> Row:
    if label != "CSV":
        return Row(title, ours, peer)
    return Row(title, ours, peer, "1.5 times the peer's time", ratio <= 1.5)


def _motion(rows: int) -> Log:
    random = np.random.default_rng(0)
    clock = np.arange(rows) / 1e3
    turn = random.uniform(1, 4, JOINTS)
    position = np.sin(clock[:, None] * turn)
    velocity = turn * np.cos(clock[:, None] * turn) + random.normal(0, 0.01, position.shape)
    effort = 20 * position + random.normal(0, 0.5, position.shape)
    return Log(position, velocity, None, effort, 1.7e9 + clock + random.uniform(0, 1e-4, rows))


def _written(log: Log, path: Path) -> Path:
    from scipy.io import savemat

    from learning_control.logs import write_csv

    if path.suffix == ".csv":
        write_csv(log, path)
    elif path.suffix == ".npz":
        np.savez(path, time=log.time, **log.quantities)
    elif path.suffix == ".mat":
        savemat(path, {"time": log.time, **log.quantities})
    else:
        _write_bag(log, path)
    return path


def _write_bag(log: Log, path: Path) -> None:
    from rosbags import rosbag1, rosbag2
    from rosbags.typesys import Stores, get_typestore

    is_ros1 = path.suffix == ".bag"
    store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_JAZZY)
    serialize = store.serialize_ros1 if is_ros1 else store.serialize_cdr
    if is_ros1:
        writer = rosbag1.Writer(path)
    else:
        plugin = rosbag2.StoragePlugin[path.name.upper()]
        writer = rosbag2.Writer(path, version=9, storage_plugin=plugin)
    stamp = store.types["builtin_interfaces/msg/Time"](0, 0)
    header = store.types["std_msgs/msg/Header"](*[0] * is_ros1, stamp, "")
    with writer:
        connection = writer.add_connection("/joint_states", _TYPE, typestore=store)
        for seconds, *fields in zip(log.time, *log.quantities.values(), strict=True):
            now = round(seconds * 1e9)
            stamp.sec, stamp.nanosec = divmod(now, 10**9)
            message = store.types[_TYPE](header, list(log.names), *fields)
            writer.write(connection, now, serialize(message, _TYPE))


def _measured(what: str, path: Path) -> _Figures:
    """The best of some processes, as a virtual machine is slow to hand out memory at first."""
    command = [sys.executable, "-m", "benchmarks.reading", what, str(path)]
    count = 1 if _is_bag(path) else 3
    runs = [json.loads(subprocess.check_output(command, cwd=ROOT)) for _ in range(count)]
    return _Figures(*np.min(runs, axis=0))


def _is_bag(path: Path) -> bool:
    return path.suffix not in (".csv", ".npz", ".mat")


def _read_as_peer(path: Path) -> object:
    if path.suffix == ".csv":
        import pandas as pd

        return pd.read_csv(path).to_numpy()
    if path.suffix == ".npz":
        return dict(np.load(path))
    if path.suffix == ".mat":
        from scipy.io import loadmat

        return loadmat(path)
    from rosbags.highlevel import AnyReader

    with AnyReader([path]) as reader:
        table = np.empty((reader.message_count, 4, JOINTS))
        for row, (connection, _, data) in zip(table, reader.messages(), strict=True):
            state = reader.deserialize(data, connection.msgtype)
            row[0, 0] = state.header.stamp.sec + state.header.stamp.nanosec / 1e9
            row[1], row[2], row[3] = state.position, state.velocity, state.effort
    return table


def _seconds(what: str, path: Path) -> float:
    start = time.process_time()
    if what == "peer":
        _read_as_peer(path)
    else:
        from learning_control import logs

        log = logs.read_log(path)
        if what == "prepare":
            logs.prepare(log)
    return time.process_time() - start


def _measure_here(what: str, path: Path) -> None:
    seconds = _seconds(what, path)
    # getrusage would count the parent's memory from before the exec.
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    again = seconds if what == "prepare" or _is_bag(path) else _seconds(what, path)
    print(json.dumps([seconds, int(peak) / 1e3, again]))


if __name__ == "__main__":
    _measure_here(sys.argv[1], Path(sys.argv[2]))
