"""The node behind `learning-control record`."""

import math
import signal
import time
from itertools import takewhile
from typing import Any

from sensor_msgs.msg import JointState

from learning_control.errors import InputError
from learning_control.logs.recording import LONGEST_PERIOD, CommandHistory, Recording, Sample
from learning_control.logs.wording import listing
from learning_control.nodes.listener import Listener
from learning_control.nodes.parts.feedback.arm_link import COMMAND_TYPES
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.messages import nanoseconds
from learning_control.nodes.runtime.node import LoopNode
from learning_control.nodes.runtime.settings import NAMES, Setting
from learning_control.nodes.runtime.topics import Input

_TYPE_NAME = "sensor_msgs/msg/JointState"
_SILENCE_SECONDS = 1.0  # after which the user is told: longer than any driver's period
_SHORTEST_SECONDS = 1.0  # a recording that is stopped sooner was a false start
_SYNC_SECONDS = 0.5  # between writes to the disk, and so the most that a power cut loses
_DEPTH = 5000  # messages that wait while the recorder stalls


class RecordedCommands:
    """Listens on the recorder's `command_topic`, and adds what comes there to the states.

    Attributes:
        count: How many commands have come.
    """

    def __init__(self, node: "Recorder") -> None:
        listener = Listener(node, node.wait)
        controller = listener.controller_on(node.command_topic)
        self._is_array = controller.command_type == "array"
        self._joints = node.command_joints
        if self._is_array and not self._joints:
            self._joints = listener.joints_of(controller)
        if self._is_array and not self._joints:
            raise InputError(
                f"{controller.topic}: no controller there tells the order of its joints; "
                "give it with --joints"
            )
        source = Input(COMMAND_TYPES[controller.command_type], controller.topic, "", depth=_DEPTH)
        self._inbox = source.open(node)
        self._health = node.health
        self._history = CommandHistory()
        self._waiting: list[Sample] = []  # the states whose next command has yet to come
        self.count = 0

    def complete(self, states: list[Sample], until: float) -> list[Sample]:
        """Take new states, and return those that have got their commands.

        Args:
            states: The new ones, oldest first.
            until: The time.time() now. A state waits only so long for a command that follows it.
        """
        self._take_commands()
        self._waiting += states

        def is_known(state: Sample) -> bool:
            return self._history.reaches(state.received) or until - state.received > LONGEST_PERIOD

        known = list(takewhile(is_known, self._waiting))
        del self._waiting[: len(known)]
        return [self._history.added_to(state) for state in known]

    def _take_commands(self) -> None:
        for message, receipt in self._inbox.take_with_receipt():
            if self._is_array:
                names, values = self._joints, message.data
            else:
                names, values = message.name, message.position or message.effort
            if len(values) == len(names):
                self._history.add(_seconds(receipt), names, values)
                self.count += 1
            else:
                problem = f"has {len(values)} values for {len(names)} joints"
                self._health.warn("command", f"{self._inbox.topic} {problem}", error=True)


class Recorder(LoopNode):
    """Writes every JointState of a topic to a CSV file that `fit` and `teach` read."""

    NAME = "recorder"
    rate = 50.0
    follows_sim_time = False

    output = Setting("recording.csv", "The file to write.")
    topic = Setting("joint_states", "The topic to record.")
    command_topic = Setting("", "Commands to record with it: Float64MultiArray or JointState.")
    command_joints = Setting(
        NAMES, "The order of such an array; by default its controller's `joints`.", names=True
    )
    overwrite = Setting(False, "Replace the file if it exists, once the recording is whole.")
    duration = Setting(0.0, "In s from the first message; 0 is until stopped.", limits=(0, 1e9))
    wait = Setting(10.0, "In s for the first message, before giving up.", limits=(0, 1e9))

    states = Input(JointState, "{topic}", "What is recorded.", depth=_DEPTH, reliable=True)

    def setup(self) -> None:
        self._recording = Recording(self.output, self.overwrite, bool(self.command_topic))
        self._commands = RecordedCommands(self) if self.command_topic else None
        if self._commands:
            self.states.take()  # those that came while the controller was being found
        # All in time.monotonic(). The last two are of the first and the last state.
        self._started_at = time.monotonic()
        self._next_sync = self._started_at
        self._first_at: float | None = None
        self._last_at = self._started_at
        self._has_effort = False
        self._has_ended_in_order = False

    def step(self, now: int) -> None:
        clock = time.monotonic()
        self._store(self.states.take_with_receipt(), clock)
        if clock >= self._next_sync:
            self._next_sync = clock + _SYNC_SECONDS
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
            "file": str(self._recording.path),
            "topic": self.states.topic,
            "rows": self._recording.rows,
            "joints": self._recording.names,
            "seconds": self._recorded_seconds,
            "has_effort": self._has_effort,
            "commands": self._commands.count if self._commands else 0,
            "shortfall": self._shortfall(),
        }

    def wind_down(self, seconds: float) -> bool:
        self._has_ended_in_order = True
        return False

    def close(self) -> None:
        if self._commands:
            self._recording.append(self._commands.complete([], until=math.inf))
        self._recording.close()
        if self._has_ended_in_order and not self._shortfall():
            self._recording.replace_old()

    @property
    def _recorded_seconds(self) -> float:
        return 0.0 if self._first_at is None else self._last_at - self._first_at

    def _shortfall(self) -> str:
        """Why the recording so far must not replace an old one; "" if it may."""
        seconds = self._recorded_seconds
        if self.duration - seconds > _SILENCE_SECONDS:
            return f"only {seconds:.1f} of {self.duration:g} s were recorded"
        if not self.duration and seconds < _SHORTEST_SECONDS:
            return f"only {seconds:.1f} s were recorded"
        if self._commands and not self._commands.count:
            return f"no usable command came on {self.command_topic}"
        return ""

    def _store(self, messages: list[tuple[JointState, int]], clock: float) -> None:
        samples = [
            Sample(
                nanoseconds(state.header.stamp) / SECOND,
                _seconds(receipt),
                state.name,
                (state.position, state.velocity, state.effort),
            )
            for state, receipt in messages
            if state.position
        ]
        if self._commands:
            self._recording.append(self._commands.complete(samples, time.time()))
        else:
            self._recording.append(samples)
        if not samples:
            return
        self._last_at = clock
        self._has_effort = self._has_effort or any(
            abs(effort) > 0 for state, _ in messages for effort in state.effort
        )
        if self._first_at is None:
            self._first_at = clock
            topic, path = self.states.topic, self._recording.path
            self.get_logger().info(f"recording {topic} to {path}; Ctrl-C stops")

    def _nothing_came(self) -> InputError:
        """The error for a topic that was silent, with the cause that the graph shows."""
        topic = self.states.topic
        types = {one.topic_type for one in self.get_publishers_info_by_topic(topic)}
        others = [
            name
            for name, kinds in self.get_topic_names_and_types()
            if _TYPE_NAME in kinds and name != topic
        ]
        others.sort(key=lambda name: not name.endswith("joint_states"))  # only a few are listed
        if _TYPE_NAME in types:
            cause = "its publisher sent no positions; start the robot's driver, or --wait longer"
        elif types:
            cause = f"it carries {listing(types)}; give a JointState topic with --topic"
        elif others:
            cause = f"nobody publishes it; give --topic with one of: {listing(others)}"
        else:
            cause = "nobody publishes it; start the robot's driver, and check ROS_DOMAIN_ID"
        return InputError(f"{topic} was silent for {self.wait:g} s, so nothing is written: {cause}")


def _seconds(receipt: int) -> float:
    """A time of `receipt` in s. Where DDS did not tell it, and gave 0, it is now."""
    return (receipt or time.time_ns()) / SECOND
