"""The node behind `learning-control record`."""

import signal
import time
from typing import Any

from rclpy.exceptions import InvalidTopicNameException
from sensor_msgs.msg import JointState

from learning_control.errors import InputError
from learning_control.logs.recording import Recording, Sample
from learning_control.logs.wording import listing
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.messages import nanoseconds
from learning_control.nodes.runtime.node import LoopNode
from learning_control.nodes.runtime.settings import Setting
from learning_control.nodes.runtime.topics import Input

_TYPE_NAME = "sensor_msgs/msg/JointState"
_SILENCE_SECONDS = 1.0


class Recorder(LoopNode):
    """Writes every JointState of a topic to a CSV file that `fit` and `teach` read."""

    NAME = "recorder"
    rate = 50.0
    follows_sim_time = False

    output = Setting("recording.csv", "The file to write.")
    topic = Setting("joint_states", "The topic to record.")
    overwrite = Setting(False, "Replace the file if it exists.")
    duration = Setting(0.0, "In s from the first message; 0 is until stopped.", limits=(0, 1e9))
    wait = Setting(10.0, "In s for the first message, before giving up.", limits=(0, 1e9))

    states = Input(JointState, "{topic}", "What is recorded.", depth=5000, reliable=True)

    def __init__(self, *arguments: Any) -> None:
        try:
            super().__init__(*arguments)
        except InvalidTopicNameException as error:
            raise InputError(
                f"{self.topic!r} is no topic name; write it as in /joint_states"
            ) from error

    def setup(self) -> None:
        self._recording = Recording(self.output, self.overwrite)
        self._first_at: float | None = None
        self._last_at = self._next_sync = self._started_at = time.monotonic()
        self._has_effort = False

    def step(self, now: int) -> None:
        clock = time.monotonic()
        self._store(self.states.take_with_receipt(), clock)
        if clock >= self._next_sync:
            self._next_sync = clock + 0.5
            self._recording.sync()
        if self._first_at is None:
            if clock - self._started_at > self.wait:
                raise self._nothing_came()
        elif self.duration and clock - self._first_at >= self.duration:
            signal.raise_signal(signal.SIGTERM)  # the loop ends in good order
        elif clock - self._last_at > _SILENCE_SECONDS:
            self.health.warn("silence", f"{self.states.topic} has gone silent; still listening")

    def interrupted(self, cause: str) -> None:
        """A stall loses nothing: the messages wait in the subscription's queue."""

    def status(self) -> dict[str, Any]:
        return {
            "file": self.output,
            "topic": self.states.topic,
            "rows": self._recording.rows,
            "joints": self._recording.names,
            "seconds": 0.0 if self._first_at is None else self._last_at - self._first_at,
            "has_effort": self._has_effort,
        }

    def close(self) -> None:
        self._recording.close()

    def _store(self, messages: list[tuple[JointState, int]], clock: float) -> None:
        rows = self._recording.rows
        self._recording.append(
            [
                Sample(
                    nanoseconds(state.header.stamp) / SECOND,
                    (receipt or time.time_ns()) / SECOND,
                    state.name,
                    (state.position, state.velocity, state.effort),
                )
                for state, receipt in messages
            ]
        )
        if self._recording.rows == rows:
            return
        self._last_at = clock
        self._has_effort = self._has_effort or any(
            abs(effort) > 0 for state, _ in messages for effort in state.effort
        )
        if self._first_at is None:
            self._first_at = clock
            self.get_logger().info(f"recording {self.states.topic}; Ctrl-C stops")

    def _nothing_came(self) -> InputError:
        topic = self.states.topic
        types = {one.topic_type for one in self.get_publishers_info_by_topic(topic)}
        others = [
            name
            for name, kinds in self.get_topic_names_and_types()
            if _TYPE_NAME in kinds and name != topic
        ]
        if _TYPE_NAME in types:
            cause = "its publisher sent no positions; start the robot's driver, or --wait longer"
        elif types:
            cause = f"it carries {listing(types)}; give a JointState topic with --topic"
        elif others:
            cause = f"nobody publishes it; give --topic with one of: {listing(others)}"
        else:
            cause = "nobody publishes it; start the robot's driver, and check ROS_DOMAIN_ID"
        return InputError(f"{topic} was silent for {self.wait:g} s, so nothing is written: {cause}")
