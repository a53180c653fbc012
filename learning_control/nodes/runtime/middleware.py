"""Joining the ROS graph, with Fast DDS set up to outlive frozen and killed processes."""

import os
from collections.abc import Sequence

import rclpy
from rclpy.signals import SignalHandlerOptions

from learning_control.storage.resources import config_file

_PROFILE_VARIABLES = "FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE"


def join_graph(context: rclpy.Context | None = None, args: Sequence[str] | None = None) -> None:
    """`rclpy.init`, with config/fastdds.xml unless the user names one. Children inherit it."""
    if not any(map(os.environ.get, _PROFILE_VARIABLES)):
        # Jazzy reads only the old name, and the later releases warn of it.
        is_jazzy = not hasattr(rclpy, "InitContextManager")
        os.environ[_PROFILE_VARIABLES[is_jazzy]] = str(config_file("fastdds.xml"))
        os.environ.setdefault("FASTDDS_BUILTIN_TRANSPORTS", "UDPv4")
    rclpy.init(args=args, context=context, signal_handler_options=SignalHandlerOptions.NO)
