"""A small motion whose every value is known, and bags that hold it."""

from typing import NamedTuple

import numpy as np
import pytest

from learning_control.logs import Log


def swing(rows=200, rate=100.0, hertz=(0.5, 0.8), names=None):
    """Sines with exact rates, and an effort that is linear in them."""
    time = np.arange(rows) / rate
    turn = 2 * np.pi * np.asarray(hertz)
    phase = time[:, None] * turn + 0.3
    q, qd, qdd = np.sin(phase), turn * np.cos(phase), -(turn**2) * np.sin(phase)
    return Log(q, qd, qdd, 2 * qdd + 5 * q, time, names)


def assert_same(log, expected, quantities=("position", "velocity", "effort"), atol=1e-9):
    assert log.names == expected.names
    assert not log.doubts
    for quantity in quantities:
        np.testing.assert_allclose(getattr(log, quantity), getattr(expected, quantity), atol=atol)
    np.testing.assert_allclose(log.time - log.time[0], expected.time, atol=1e-6)


class State(NamedTuple):
    stamp: float
    received: float
    name: list
    position: np.ndarray
    velocity: np.ndarray = np.empty(0)
    effort: np.ndarray = np.empty(0)
    topic: str = "/joint_states"
    frame: str = ""


def states_of(log, start=1.7e9):
    return [
        State(start + t, start + 0.25 + 2 * t, list(log.names), q, qd, tau)
        for t, q, qd, tau in zip(log.time, log.position, log.velocity, log.effort, strict=True)
    ]


def write_table(path, columns):
    """`columns` maps a name, or several with commas between them, to their values."""
    table = np.column_stack(list(columns.values()))
    np.savetxt(path, table, "%.17g", ",", header=",".join(columns), comments="", encoding="utf-8")
    return path


def write_bag(path, states, kind="sqlite3", little_endian=True, compression=None):
    """`kind` is sqlite3, mcap or ros1. rosbags serialises, so our decoder has a second opinion."""
    pytest.importorskip("rosbags")
    from rosbags import rosbag1, rosbag2
    from rosbags.typesys import Stores, get_typestore

    is_ros1, name = kind == "ros1", "sensor_msgs/msg/JointState"
    store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_JAZZY)
    if is_ros1:
        writer = rosbag1.Writer(path)
    else:
        writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[kind.upper()])
    if compression:
        writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for row, state in enumerate(states):
            if state.topic not in connections:
                connections[state.topic] = writer.add_connection(state.topic, name, typestore=store)
            stamp = store.types["builtin_interfaces/msg/Time"](
                *divmod(round(state.stamp * 1e9), 10**9)
            )
            header = store.types["std_msgs/msg/Header"](*[row] * is_ros1, stamp, state.frame)
            message = store.types[name](header, state.name, *map(np.ascontiguousarray, state[3:6]))
            if is_ros1:
                data = store.serialize_ros1(message, name)
            else:
                data = store.serialize_cdr(message, name, little_endian=little_endian)
            writer.write(connections[state.topic], round(state.received * 1e9), data)
    return path
