import time

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="rclpy is not installed")

from rclpy.serialization import serialize_message
from sensor_msgs.msg import JointState

from learning_control import InputError
from learning_control.nodes.runtime import joint_values
from learning_control.nodes.runtime.joint_values import Decoder, JointValues
from learning_control.nodes.runtime.messages import nanoseconds
from support.lockstep import TICK, Bench


def test_reading_the_bytes_gives_what_rclpy_does_however_the_messages_change():
    random, decoder = np.random.default_rng(0), Decoder(JointState)
    for _ in range(300):
        names = random.permutation(["a", "hip", "knee", "wrist_1"])[
            : random.integers(1, 5)
        ].tolist()
        lengths = np.where(random.random(3) < 0.8, len(names), random.integers(0, 6, 3))
        frame = "base"[: random.integers(5)]
        for _ in range(3):
            position, velocity, effort = (random.normal(size=n).tolist() for n in lengths)
            message = JointState(name=names, position=position, velocity=velocity, effort=effort)
            message.header.frame_id, message.header.stamp.sec = frame, int(random.integers(2**31))
            message.header.stamp.nanosec = int(random.integers(10**9))
            found, expected = (
                decoder.decode(serialize_message(message), 7),
                JointValues.of(message, 7),
            )
            assert found._replace(table=None) == expected._replace(table=None)
            assert np.array_equal(found.table, expected.table)


def test_in_lockstep_a_state_is_never_timed_by_the_wall_clock():
    pytest.importorskip("mujoco", reason="mujoco is not installed")
    with Bench("workcell", classes={"monitor": None, "teacher": None}) as bench:
        plotted = bench.watch(JointState, "plot/actual")
        bench.now = (
            time.time_ns() // TICK - 100
        ) * TICK  # as `--lockstep` is, just after its start
        bench.run(0.05)
        assert plotted and max(nanoseconds(one.header.stamp) for one in plotted) <= bench.now


@pytest.mark.parametrize("topic", ["joint states", "arm//states", "{arm}/states", "a" * 300])
def test_a_name_that_ros_refuses_is_bad_input(topic):
    with pytest.raises(InputError, match="is no topic name"):
        Bench("pendulum", assignments=[f"pendulum_simulator.state_topic={topic}"])


def test_a_repeated_layout_is_not_deserialised(monkeypatch):
    message = JointState(name=["a", "b"], position=[1, 2.0], velocity=[3, 4.0], effort=[5, 6.0])
    serialised, decoder = serialize_message(message), Decoder(JointState)
    decoder.decode(serialised, 0)
    monkeypatch.delattr(joint_values, "deserialize_message")
    assert decoder.decode(serialised, 0).table.tolist() == [[1, 2], [3, 4], [5, 6]]
