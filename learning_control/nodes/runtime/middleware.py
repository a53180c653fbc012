"""Joining the ROS graph, with Fast DDS set up so that no other process can stall this one."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import rclpy
from rclpy.signals import SignalHandlerOptions
from rclpy.utilities import get_rmw_implementation_identifier, try_shutdown

from learning_control.storage.resources import config_file

_PROFILE = "FASTDDS_DEFAULT_PROFILES_FILE"
_JAZZY_PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"  # all that Jazzy reads; later releases warn of it
_RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"


@contextmanager
def joined_graph(
    context: rclpy.Context | None = None, args: Sequence[str] | None = None
) -> Iterator[None]:
    """`rclpy.init` and shutdown, with one of our DDS profiles unless the user names their own.

    Args:
        context: rclpy's; by default the global one.
        args: The ROS arguments; by default those of the command line.
    """
    variables = _dds_variables()
    before = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        rclpy.init(args=args, context=context, signal_handler_options=SignalHandlerOptions.NO)
        yield
    finally:
        try_shutdown(context=context)
        for name, value in before.items():  # programs that we start later choose for themselves
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


def _dds_variables() -> dict[str, str]:
    """The environment variables that give Fast DDS our profile, if it is to have one."""
    is_fast_dds = "fastrtps" in get_rmw_implementation_identifier()
    if not is_fast_dds or os.environ.get(_PROFILE) or os.environ.get(_JAZZY_PROFILE):
        return {}
    is_jazzy = not hasattr(rclpy, "InitContextManager")
    profile = _JAZZY_PROFILE if is_jazzy else _PROFILE
    has_peers = os.environ.get("ROS_STATIC_PEERS") or os.environ.get("ROS_DISCOVERY_SERVER")
    if os.environ.get(_RANGE) == "LOCALHOST" and not has_peers:
        # For this range ROS adds shared memory to any profile, so ours keeps to the host instead.
        return {profile: str(config_file("fastdds_localhost.xml")), _RANGE: "SYSTEM_DEFAULT"}
    transports = os.environ.get("FASTDDS_BUILTIN_TRANSPORTS", "UDPv4")
    return {profile: str(config_file("fastdds.xml")), "FASTDDS_BUILTIN_TRANSPORTS": transports}
