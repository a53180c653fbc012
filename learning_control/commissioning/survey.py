"""What can be found out about an arm by listening to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError, choose
from learning_control.logs.log import Log
from learning_control.logs.wording import listing

_INTERFACES = ("effort", "position")
_MEDIAN_TO_SIGMA = 1.4826  # for the absolute values of Gaussian noise


class Controller(NamedTuple):
    """A node that takes commands. What it does not tell of itself is empty.

    Attributes:
        topic: Where it listens.
        command_type: "array" or "joint_state".
        joints: In the order of its arrays.
        interface: What it takes, such as "effort" or "position".
        is_assumed: Whether the joints are not what it told, but what the user or a profile says.
    """

    topic: str
    command_type: str = "array"
    joints: Sequence[str] = ()
    interface: str = ""
    is_assumed: bool = False


@dataclass(frozen=True)
class Survey:
    """A few seconds of an arm's states, and the controller that is to be sent its commands.

    Attributes:
        state_topic: Where the states came from.
        controller: With nothing left empty.
        states: Of the controlled joints, in the controller's order.
        longest_gap: Between the arrivals of two states, in s.
    """

    state_topic: str
    controller: Controller
    states: Log
    longest_gap: float = 0.0

    @property
    def rate(self) -> float:
        """States a second."""
        assert self.states.time is not None
        return float((len(self.states) - 1) / np.ptp(self.states.time))


def choose_controller(
    found: Sequence[Controller], given: Mapping[str, Any], reported: Sequence[str]
) -> Controller:
    """Choose the controller that is to be commanded, and fill in what it does not tell of itself.

    What a controller says of itself comes before what is `given`, since it acts on that.

    Args:
        found: The controllers that listen.
        given: Parameters of the hardware launch, from the user or a profile.
        reported: The joints that the arm's states name.

    Raises:
        InputError: None fits, several do, or its interface or its order of joints is not known.
    """
    wanted = given.get("command_interface", "")
    interfaces = [choose(wanted, _INTERFACES, "command interface")] if wanted else _INTERFACES
    if topic := given.get("command_topic"):
        stated = Controller(topic, given.get("command_type", "array"))
        controller = next((one for one in found if one.topic == topic), stated)
    else:
        controller = _only_usable(found, interfaces)

    topic = controller.topic
    interface = controller.interface or wanted
    if not interface:
        raise InputError(f"{topic} does not say what it takes; give --command-interface")
    if interface not in interfaces:
        expected = " or ".join(interfaces)
        raise InputError(f"{topic} takes {interface}, not {expected}; give another --command-topic")
    named = reported if controller.command_type == "joint_state" else ()
    joints = controller.joints or given.get("joints") or named
    if not joints:
        raise InputError(
            f"{topic} does not say in which order it takes the joints; give --joints with "
            f"those of {listing(reported)} that it takes"
        )
    is_assumed = controller.command_type == "array" and not controller.joints
    return Controller(topic, controller.command_type, tuple(joints), interface, is_assumed)


def _only_usable(found: Sequence[Controller], interfaces: Sequence[str]) -> Controller:
    """The one controller that takes one of these `interfaces`, or does not say what it takes."""
    usable = [one for one in found if one.interface in ("", *interfaces)]
    if not usable:
        raise InputError(
            "no controller takes torques or positions on a topic; start a forward controller, "
            "or give --command-topic"
        )
    if len(usable) > 1:
        topics = listing([one.topic for one in usable])
        raise InputError(f"several controllers listen; give --command-topic with one of: {topics}")
    return usable[0]


def velocity_noise(log: Log) -> Array:
    """The standard deviation (joints,) of the velocity's noise in rad/s; zero if there is none."""
    if log.velocity is None:
        return np.zeros(len(log.names))
    # Second differences leave out the motion, and have six times the variance of white noise.
    roughness = np.abs(np.diff(log.velocity, n=2, axis=0))
    return np.nan_to_num(_MEDIAN_TO_SIGMA * np.nanmedian(roughness, axis=0) / np.sqrt(6))
