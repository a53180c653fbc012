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

from learning_control.arrays import Array
from learning_control.commissioning import Controller, Survey, choose_controller
from learning_control.commissioning.entries import SETUP_SECTION
from learning_control.errors import InputError, is_true
from learning_control.logs.log import Log
from learning_control.logs.wording import listing
from learning_control.nodes.demos import find_demo
from learning_control.nodes.demos.parameter_files import read_parameter_file, read_section
from learning_control.nodes.runtime.container import node_class
from learning_control.nodes.runtime.declarations import declared
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.messages import nanoseconds
from learning_control.nodes.runtime.middleware import joined_graph
from learning_control.nodes.runtime.node import UNNAMED
from learning_control.nodes.runtime.settings import Setting
from learning_control.nodes.runtime.topics import Input, full_topic_name

_JOINT_STATE = "sensor_msgs/msg/JointState"
_COMMAND_TYPES = {"std_msgs/msg/Float64MultiArray": "array", _JOINT_STATE: "joint_state"}
_DISCOVERY_SECONDS = 1.5  # for DDS to find the other topics, once it has found one
_ANSWER_SECONDS = 2.0  # for a service or a latched topic, on a busy machine
_ATTEMPTS = 3
_POLL_SECONDS = 0.02
_DEPTH = 2000  # states that may wait: two seconds of a fast driver
_MIN_STATES = 10  # for their rate and noise to be judged


def read_profile(file: str) -> dict[str, Any]:
    """The parameters that a `params_file` gives to the hardware nodes and to `setup`, typed."""
    demo = find_demo("hardware")
    texts = read_parameter_file(file, demo, "/")
    values = {}
    for executable in demo.executables:
        settings = declared(node_class(executable), Setting)
        for name, text in texts[demo.node_name(executable)].items():
            # The one parameter that a node does not declare is ROS's own use_sim_time.
            setting = settings.get(name, Setting(False, ""))
            try:
                value = setting.convert(name, text)
            except InputError as error:
                raise InputError(f"{file}: {error}") from error
            values[name] = list(value) if isinstance(value, tuple) else value
    if geared := read_section(file, SETUP_SECTION).get("geared"):
        values["geared"] = is_true(f"{file}: geared", geared)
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
    """Finds an arm's topics and controller in the ROS graph. What is missing raises InputError.

    Args:
        node: The node to listen on.
        wait: How long in s to wait for each thing to appear.
    """

    def __init__(self, node: Node, wait: float) -> None:
        self._node = node
        self._wait = wait

    def survey(self, given: Mapping[str, Any], seconds: float) -> Survey:
        """The arm's topics and controller, and a log of its states.

        Args:
            given: Parameters by name. What they say of the topics and joints is not searched for.
            seconds: How long to listen.
        """
        topic = self._state_topic(given.get("state_topic", ""))
        inbox = Input(JointState, topic, "", depth=_DEPTH).open(self._node)
        heard = _wait_for(inbox.take_with_receipt, self._wait)
        if not heard:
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
        types = _wait_for(
            lambda: dict(self._node.get_topic_names_and_types()).get(topic), self._wait
        )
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

        def its_joints() -> tuple[str, ...]:
            found = self._subscriber_to(controller.topic, controller.command_type)
            return tuple(found.joints) if found else ()

        return tuple(_wait_for(its_joints, self._wait))

    def robot_description(self) -> str:
        """The URDF that robot_state_publisher holds; "" unless there is just one."""
        topics = self._published("std_msgs/msg/String", "/robot_description")
        if len(topics) != 1:
            return ""
        inbox = Input(String, topics[0], "", latched=True).open(self._node)
        message = _wait_for(inbox.newest, _ANSWER_SECONDS)
        return message.data if message else ""

    def _resolved(self, topic: str) -> str:
        return full_topic_name(self._node, topic)

    def _published(self, type_name: str, ending: str = "") -> list[str]:
        """The topics of this type and with this `ending` that have a publisher."""
        return [
            topic
            for topic, types in self._node.get_topic_names_and_types()
            if type_name in types and topic.endswith(ending) and self._node.count_publishers(topic)
        ]

    def _state_topic(self, given: str) -> str:
        """The one that is `given`, or else the only one whose name ends in joint_states."""
        usual_topics = partial(self._published, _JOINT_STATE, "joint_states")
        if given:
            topic = self._resolved(given)
            if _wait_for(lambda: topic in self._published(_JOINT_STATE), self._wait):
                return topic
            problem = f"nobody publishes {topic}"
        else:
            if _wait_for(usual_topics, self._wait):
                time.sleep(_DISCOVERY_SECONDS)
            found = usual_topics()
            if len(found) == 1:
                return found[0]
            problem = "it is not plain which topic has the arm's states"
        if others := usual_topics() or self._published(_JOINT_STATE):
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
            if controller := self._subscriber_to(topic, kind):
                found.append(controller)
        return found

    def _subscriber_to(self, topic: str, kind: str) -> Controller | None:
        """The one that names its joints, or else the first: a recorder may listen there too."""
        subscriptions = partial(self._node.get_subscriptions_info_by_topic, topic)
        # DDS finds a subscriber first, and may take some seconds more to learn its node's name.
        _wait_for(lambda: all(one.node_name != UNNAMED for one in subscriptions()), self._wait)
        first = None
        for subscription in subscriptions():
            node = f"{subscription.node_namespace.rstrip('/')}/{subscription.node_name}"
            # A forward controller has interface_name, and mujoco_driver command_interface.
            joints, interface_name, command_interface = self._parameters(
                node, ["joints", "interface_name", "command_interface"]
            )
            if joints and isinstance(joints, str):  # our nodes store a list of one as a bare value
                joints = [joints]
            interface = interface_name or command_interface or ""
            controller = Controller(topic, kind, tuple(joints or ()), interface)
            if controller.joints:
                return controller
            first = first or controller
        return first

    def _parameters(self, node: str, names: Sequence[str]) -> list[Any]:
        """Those of `node`, with None for each that it lacks.

        They are asked for one by one, since one that is missing would fail a request for all.
        """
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
                values = answer.result().values
                return parameter_value_to_python(values[0]) if values else None
        return None


def _wait_for(look: Callable[[], Any], seconds: float) -> Any:
    """The first true result of `look()` within `seconds`, or else its last."""
    end = time.monotonic() + seconds
    while not (found := look()) and time.monotonic() < end:
        time.sleep(_POLL_SECONDS)
    return found


def _survey(topic: str, controller: Controller, heard: Sequence[tuple[Any, int]]) -> Survey:
    """`heard` has each JointState with its time of receipt in ns."""
    joints = controller.joints
    ours = [(state, receipt) for state, receipt in heard if set(joints) <= set(state.name)]
    if len(ours) < _MIN_STATES:
        raise InputError(
            f"{topic} had {len(ours)} states with all of {listing(joints)}; check the joints' "
            "names, or give a longer --duration"
        )
    states = [state for state, _ in ours]
    position = _column(states, "position", joints)
    if position is None:
        raise InputError(f"{topic} has positions that are missing or not finite; mend the driver")

    stamps = np.array([nanoseconds(state.header.stamp) for state in states])
    receipts = np.array([receipt for _, receipt in ours])
    times = stamps if np.all(np.diff(stamps) > 0) else receipts
    if not np.ptp(times):
        raise InputError(f"{topic} has no rising stamps; have the driver stamp its states")
    log = Log(
        position,
        velocity=_column(states, "velocity", joints),
        effort=_column(states, "effort", joints),
        time=(times - times[0]) / SECOND,
        names=joints,
    )
    longest_gap = float(np.diff(receipts).max()) / SECOND
    return Survey(topic, controller, log, longest_gap)


def _column(states: Sequence[Any], field: str, joints: Sequence[str]) -> Array | None:
    """One `field` of JointStates, as (states, joints); None unless all have it, and finite."""
    rows = []
    for state in states:
        values = getattr(state, field)
        if len(values) != len(state.name):
            return None
        rows.append([values[state.name.index(joint)] for joint in joints])
    return np.array(rows) if np.isfinite(rows).all() else None
