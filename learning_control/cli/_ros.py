"""The options and checks of the commands that join a ROS graph."""

from importlib.util import find_spec
from typing import Annotated

import typer

from learning_control.errors import InputError, require

DEFAULT_PORT = 8080
_HIGHEST_PORT = 64000  # leaves room below 65536 for the search for a free one

PortOption = Annotated[
    int,
    typer.Option(
        min=0,
        max=_HIGHEST_PORT,
        help="The page's port. If it is taken, the next free one is used; 0 picks any.",
    ),
]
NetworkOption = Annotated[
    bool, typer.Option("--network", help="Discover nodes on other hosts too.")
]


def check_duration(duration: float | None) -> None:
    """Refuse a --duration that is not a positive time. None stands for "until Ctrl-C"."""
    if duration is not None and not duration > 0:  # written so that NaN is refused too
        raise InputError(f"--duration must be more than 0 seconds, not {duration}")


def load_ros(purpose: str) -> None:
    """Import rclpy, or say how to install it for a `purpose` such as "recording".

    Call this before any slow work or output, since rclpy's wheels restart Python as they load.
    """
    from learning_control.nodes.runtime.processes import ROS_WHEELS

    require("rclpy", f"Without a sourced ROS 2, {purpose}", ROS_WHEELS)


def check_ros(purpose: str) -> None:
    """Refuse as `load_ros` does, but spare the import where only child processes need rclpy."""
    if not find_spec("rclpy"):
        load_ros(purpose)
