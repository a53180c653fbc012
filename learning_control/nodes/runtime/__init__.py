"""What every node runs on: the loop, declared settings and topics, processes and launching."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path


def _is_ros_too_old() -> bool:
    """Distributions are named in alphabetical order, and Humble's rclpy lacks this module."""
    rclpy = find_spec("rclpy")
    if rclpy and rclpy.origin and not Path(rclpy.origin).with_name("event_handler.py").exists():
        return True
    return "" < os.environ.get("ROS_DISTRO", "") < "jazzy"


# Every executable and launch file imports this first, and would else end in a traceback.
if _is_ros_too_old():
    print(
        f"error: ROS 2 {os.environ.get('ROS_DISTRO', 'here')} is too old; the nodes run on Jazzy, "
        "Kilted and newer, or with `make demo` in a terminal where no ROS is sourced",
        file=sys.stderr,
    )
    sys.exit(2)
