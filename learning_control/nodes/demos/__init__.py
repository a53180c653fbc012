"""The demos, which launch files, `demo` and the page all read. It needs no rclpy."""

from learning_control.nodes.demos.description import Demo
from learning_control.nodes.demos.table import NAMES, find_demo, recognise_demo

__all__ = ["NAMES", "Demo", "find_demo", "recognise_demo"]
