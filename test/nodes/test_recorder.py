"""`record` against a real publisher."""

import json
import signal
import time

import numpy as np
import pytest

from learning_control import read_log
from support.ros import wait_until

from rclpy.qos import qos_profile_sensor_data  # isort: skip
from sensor_msgs.msg import JointState  # isort: skip
from std_msgs.msg import Float64MultiArray  # isort: skip

pytestmark = pytest.mark.live


def publish(publisher, rows):
    """At 1 kHz. Each message holds its own number."""
    start = time.monotonic()
    for count, row in enumerate(rows):
        message = JointState(name=list("abcdefg"), position=[row / 1e3] * 7, effort=[1.0] * 7)
        message.header.stamp.sec, message.header.stamp.nanosec = divmod(row * 10**6 + 10**9, 10**9)
        publisher.publish(message)
        time.sleep(max(0, start + count / 1e3 - time.monotonic()))


def wait_for_first_row(publisher, path):
    """Return the file, whose name in `path` may have wildcards."""
    wait_until(lambda: publish(publisher, [0]) or any(path.parent.glob(path.name)))
    return next(path.parent.glob(path.name))


def test_no_message_is_lost_at_1_khz_nor_to_a_kill(graph, tmp_path):
    path = tmp_path / "arm.csv"
    recorder = graph.container("recorder", f"--set=recorder.output={path}")
    publisher = graph.probe.publisher(JointState, "/joint_states", depth=1000)
    wait_for_first_row(publisher, path)
    publish(publisher, range(1, 1000))
    recorder.send(signal.SIGSTOP)
    publish(publisher, range(1000, 1300))
    recorder.send(signal.SIGCONT)
    publish(publisher, range(1300, 2000))
    graph.probe.wait_for_status("/recorder", "gone silent")
    recorder.send(signal.SIGKILL)
    log = read_log(path)
    np.testing.assert_allclose(log.position[-2000:, 6], np.arange(2000) / 1e3)
    np.testing.assert_allclose(log.time[-2000:], 1 + np.arange(2000) / 1e3)


def test_the_command_hears_a_best_effort_publisher_and_ends_by_itself(graph, tmp_path):
    publisher = graph.probe.node.create_publisher(JointState, "/arm", qos_profile_sensor_data)
    (tmp_path / "arm.csv").write_text("old")
    options = ("--topic=/arm", "--duration=0.7", "--overwrite", "--json")
    command = graph.command("record", "-o", "arm.csv", *options)
    wait_for_first_row(publisher, tmp_path / "arm.csv.*.partial")
    publish(publisher, range(1, 300))
    assert command.wait() == 0
    result = json.loads(next(line for line in command.output.splitlines() if line[0] == "{"))
    assert result["rows"] == len(read_log(tmp_path / "arm.csv")) > 100
    assert result["joints"] == list("abcdefg") and result["file"] == "arm.csv"
    assert not list(tmp_path.glob("*.partial"))


def test_a_recording_that_is_cut_short_does_not_replace_the_old_one(graph, tmp_path):
    (tmp_path / "arm.csv").write_text("precious")
    command = graph.command("record", "-o", "arm.csv", "--duration=30", "--overwrite")
    publisher = graph.probe.publisher(JointState, "/joint_states", depth=1000)
    partial = wait_for_first_row(publisher, tmp_path / "arm.csv.*.partial")
    publish(publisher, range(1, 100))
    assert command.stop() == 2
    assert "arm.csv: is kept, since only" in command.output and partial.name in command.output
    assert (tmp_path / "arm.csv").read_text() == "precious" and len(read_log(partial)) > 1


def test_commands_are_recorded_in_the_order_that_their_controller_tells(graph, tmp_path):
    node = graph.probe.node
    controller = node.create_subscription(Float64MultiArray, "/commands", lambda message: None, 1)
    node.declare_parameter("joints", ["b", "a"])
    commands = graph.probe.publisher(Float64MultiArray, controller.topic_name)
    record = graph.command("record", "-o", "arm.csv", "--command-topic=/commands", "--duration=0.6")
    states = graph.probe.publisher(JointState, "/joint_states", depth=1000)

    def has_ended():
        graph.probe._executor.spin_once(timeout_sec=0.0)  # to tell its parameters
        commands.publish(Float64MultiArray(data=[2.0, 1.0]))
        publish(states, [round(1000 * (time.monotonic() - began))])
        return "rows of 7 joints" in record.output

    began = time.monotonic()
    wait_until(has_ended)
    assert record.wait() == 0
    np.testing.assert_array_equal(read_log(tmp_path / "arm.csv").command[-1, :3], [1, 2, np.nan])


def test_a_full_disk_ends_it_with_whole_rows(graph, small_disk):
    path = small_disk.folder / "arm.csv"
    command = graph.command("record", "-o", path)
    publisher = graph.probe.publisher(JointState, "/joint_states", depth=1000)
    wait_for_first_row(publisher, path)
    publish(publisher, range(1, 100))
    small_disk.fill()
    publish(publisher, range(100, 300))
    assert command.wait() == 2
    assert f"after {len(read_log(path))} rows, which are kept: No space" in command.output
    assert path.read_text().endswith("\n")


def test_a_silent_topic_is_named_with_the_ones_that_exist(graph, tmp_path):
    for topic in ("/left/external_torque", "/left/joint_states"):
        graph.probe.node.create_publisher(JointState, topic, 10)
    command = graph.command("record", "-o", "arm.csv", "--wait=4")
    assert command.wait() == 2
    assert "/joint_states was silent" in command.output
    assert "--topic with one of: /left/joint_states" in command.output
    assert not (tmp_path / "arm.csv").exists()


def test_a_recording_is_not_overwritten(graph, tmp_path):
    (tmp_path / "arm.csv").write_text("precious")
    command = graph.command("record", "-o", "arm.csv")
    assert command.wait() == 2
    assert "--overwrite" in command.output
    assert (tmp_path / "arm.csv").read_text() == "precious"
