"""How `setup` and `record` find an arm. It only subscribes, and reads parameters."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import rclpy
from rcl_interfaces.srv import GetParameters
from rclpy.node import Node
from rclpy.parameter import parameter_value_to_python
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from learning_control.commissioning import Controller, Survey, choose_controller
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.logs.wording import listing
from learning_control.nodes.demos import find_demo
from learning_control.nodes.demos.parameter_files import read_parameter_file
from learning_control.nodes.runtime.container import node_class
from learning_control.nodes.runtime.declarations import declared
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.messages import nanoseconds
from learning_control.nodes.runtime.middleware import joined_graph
from learning_control.nodes.runtime.node import UNNAMED
from learning_control.nodes.runtime.settings import Setting
from learning_control.nodes.runtime.topics import Input, checked_topic

_JOINT_STATE = "sensor_msgs/msg/JointState"
_COMMAND_TYPES = {"std_msgs/msg/Float64MultiArray": "array", _JOINT_STATE: "joint_state"}
_DISCOVERY_SECONDS = 1.5  # for DDS to find the other topics, once it has found one
_ANSWER_SECONDS, _ATTEMPTS = 2.0, 3
_FEWEST_STATES = 10


def read_profile(file: str) -> dict[str, Any]:
    """The parameters that a `params_file` gives to the hardware nodes, checked and typed."""
    demo = find_demo("hardware")
    texts, values = read_parameter_file(file, demo, "/"), {}
    for executable in demo.executables:
        settings = declared(node_class(executable), Setting)
        for name, text in texts[demo.node_name(executable)].items():
            setting = settings.get(name, Setting(False, "use_sim_time"))
            value = setting.convert(f"{file}: {name}", text)
            values[name] = list(value) if isinstance(value, tuple) else value
    return values


@contextmanager
def listening(wait: float) -> Iterator["Listener"]:
    """A listener that waits `wait` s for the arm to appear."""
    with joined_graph(args=[]):
        node = Node("setup_listener", start_parameter_services=False)
        try:
            yield Listener(node, wait)
        finally:
            node.destroy_node()


class Listener:
    def __init__(self, node: Node, wait: float) -> None:
        self._node, self._wait = node, wait

    def survey(self, given: Mapping[str, Any], seconds: float) -> Survey:
        """Listen for `seconds`. What `given` has of the topics and joints is not searched for."""
        topic = self._state_topic(given.get("state_topic", ""))
        inbox = Input(JointState, topic, "", depth=2000).open(self._node)
        if not (heard := _first(inbox.take_with_receipt, self._wait)):
            raise InputError(f"{topic} was silent for {self._wait:g} s; start the arm's driver")
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            heard += inbox.take_with_receipt(until=end)
        if "command_topic" in given:
            given = {**given, "command_topic": self._resolved(given["command_topic"])}
        names = list(dict.fromkeys(name for state, _ in heard for name in state.name))
        controller = choose_controller(self._controllers(), given, names)
        return _survey(topic, controller, heard)

    def controller_on(self, topic: str) -> Controller:
        """The full name of a `topic` of commands, and their type."""
        topic = self._resolved(topic)
        types = _first(lambda: dict(self._node.get_topic_names_and_types()).get(topic), self._wait)
        if not types:
            raise InputError(
                f"{topic} does not exist; start the arm's controller, or mend the name"
            )
        if not (kind := _COMMAND_TYPES.get(types[0])):
            raise InputError(
                f"{topic} carries {types[0]}; give a topic of Float64MultiArray or JointState"
            )
        return Controller(topic, kind, (), "")

    def joints_of(self, controller: Controller) -> tuple[str, ...]:
        """The order of the arrays that `controller` takes; empty if it does not tell it."""

        def told() -> tuple[str, ...]:
            found = self._subscriber_to(controller.topic, controller.command_type)
            return tuple(found[0].joints) if found else ()

        return tuple(_first(told, self._wait))

    def robot_description(self) -> str:
        """The URDF that robot_state_publisher holds; "" unless there is just one."""
        topics = self._published("std_msgs/msg/String", "/robot_description")
        if len(topics) != 1:
            return ""
        inbox = Input(String, topics[0], "", latched=True).open(self._node)
        message = _first(inbox.newest, _ANSWER_SECONDS)
        return message.data if message else ""

    def _resolved(self, topic: str) -> str:
        return str(self._node.resolve_topic_name(checked_topic(topic)))

    def _published(self, type_name: str, ending: str = "") -> list[str]:
        return [
            topic
            for topic, types in self._node.get_topic_names_and_types()
            if type_name in types and topic.endswith(ending) and self._node.count_publishers(topic)
        ]

    def _state_topic(self, given: str) -> str:
        usual = partial(self._published, _JOINT_STATE, "joint_states")
        if given:
            topic = self._resolved(given)
            if _first(lambda: topic in self._published(_JOINT_STATE), self._wait):
                return topic
            problem = f"nobody publishes {topic}"
        else:
            if _first(usual, self._wait):
                time.sleep(_DISCOVERY_SECONDS)
            if len(found := usual()) == 1:
                return found[0]
            problem = "it is not plain which topic has the arm's states"
        if others := usual() or self._published(_JOINT_STATE):
            raise InputError(f"{problem}; give --state-topic with one of: {listing(others)}")
        raise InputError(
            f"no joint states came in {self._wait:g} s; start the arm's driver, and check "
            "ROS_DOMAIN_ID"
        )

    def _controllers(self) -> list[Controller]:
        """The subscribers to commands, with what their parameters say of them."""
        found = []
        for topic, types in self._node.get_topic_names_and_types():
            kind = _COMMAND_TYPES.get(types[0])
            if not kind or "command" not in topic or topic.endswith("/watchdog/command"):
                continue
            found += self._subscriber_to(topic, kind)
        return found

    def _subscriber_to(self, topic: str, kind: str) -> list[Controller]:
        """The one that names its joints, or else the first: a recorder may listen there too."""
        readers, found = partial(self._node.get_subscriptions_info_by_topic, topic), []
        # DDS finds a subscriber first, and may take some seconds more to learn its node's name.
        _first(lambda: all(reader.node_name != UNNAMED for reader in readers()), self._wait)
        for reader in readers():
            node = f"{reader.node_namespace.rstrip('/')}/{reader.node_name}"
            # A forward controller has interface_name, and mujoco_driver command_interface.
            joints, *interfaces = self._parameters(
                node, ["joints", "interface_name", "command_interface"]
            )
            joints = [joints] if isinstance(joints, str) and joints else joints
            interface = next(filter(None, interfaces), "")
            found.append(Controller(topic, kind, tuple(joints or ()), interface))
            if joints:
                return found[-1:]
        return found[:1]

    def _parameters(self, node: str, names: Sequence[str]) -> list[Any]:
        """None for each that `node` does not have. One that it lacks would fail a joint request."""
        client = self._node.create_client(GetParameters, f"{node}/get_parameters")
        is_served = client.wait_for_service(_ANSWER_SECONDS)
        values = [self._parameter(client, name) if is_served else None for name in names]
        self._node.destroy_client(client)
        return values

    def _parameter(self, client: Any, name: str) -> Any:
        # A server drops its answer if it has not yet discovered the client, so ask again.
        for _ in range(_ATTEMPTS):
            answer = client.call_async(GetParameters.Request(names=[name]))
            rclpy.spin_until_future_complete(self._node, answer, timeout_sec=_ANSWER_SECONDS)
            if answer.done():
                return next(map(parameter_value_to_python, answer.result().values), None)
        return None


def _first(look: Callable[[], Any], seconds: float) -> Any:
    """The first true result of `look()` within `seconds`, or else its last."""
    end = time.monotonic() + seconds
    while not (found := look()) and time.monotonic() < end:
        time.sleep(0.02)
    return found


def _survey(topic: str, controller: Controller, heard: Sequence[tuple[Any, int]]) -> Survey:
    """`heard` has each JointState with its time of receipt in ns."""
    joints = controller.joints
    ours = [(state, receipt) for state, receipt in heard if {*joints} <= {*state.name}]
    if len(ours) < _FEWEST_STATES:
        raise InputError(
            f"{topic} had {len(ours)} states with all of {listing(joints)}; check the joints' "
            "names, or give a longer --duration"
        )

    def column(field: str) -> Any:
        if any(len(getattr(state, field)) != len(state.name) for state, _ in ours):
            return None
        rows = [[getattr(s, field)[s.name.index(joint)] for joint in joints] for s, _ in ours]
        return rows if np.isfinite(rows).all() else None

    if (position := column("position")) is None:
        raise InputError(f"{topic} has positions that are missing or not finite; mend the driver")
    stamps = np.array([nanoseconds(state.header.stamp) for state, _ in ours])
    receipts = np.array([receipt for _, receipt in ours])
    times = stamps if np.all(np.diff(stamps) > 0) else receipts
    if not np.ptp(times):
        raise InputError(f"{topic} has no rising stamps; have the driver stamp its states")
    seconds = (times - times[0]) / SECOND
    states = Log(position, column("velocity"), None, column("effort"), seconds, joints)
    return Survey(topic, controller, states, float(np.diff(receipts).max()) / SECOND)
