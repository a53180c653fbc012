"""What every node runs on. Start reading at `node`, and then at `loop`.

- A node declares its `settings` and `topics` as class attributes (see `declarations`), reports its
  `health`, draws `markers`, and leaves slow work to the `background`.
- Joint values are written with `messages` and read as `streams`. Between the nodes of one process
  they go through `channels`, as `joint_values`.
- A `container` is a process, whose `loop` steps the nodes of one `host` and does the `housekeeping`
  between ticks. It joins the graph through `middleware`, and `rclpy_internals` has all that it
  needs of rclpy's private side.
- `launching` starts a demo's containers under ROS 2's launch, and `processes` does without it.
- `reference` writes the manual's page on the nodes.
"""

import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from learning_control.exports import lazy_exports

if TYPE_CHECKING:
    from learning_control.nodes.runtime.declarations import Part
    from learning_control.nodes.runtime.messages import JointWriter, ReferenceWriter, Throttle
    from learning_control.nodes.runtime.node import DrawingNode, LoopNode
    from learning_control.nodes.runtime.settings import Setting
    from learning_control.nodes.runtime.streams import JointSample, JointStream, reference_stream
    from learning_control.nodes.runtime.topics import Input, Output

__all__ = [
    "DrawingNode",
    "Input",
    "JointSample",
    "JointStream",
    "JointWriter",
    "LoopNode",
    "Output",
    "Part",
    "ReferenceWriter",
    "Setting",
    "Throttle",
    "reference_stream",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "DrawingNode": "node",
        "Input": "topics",
        "JointSample": "streams",
        "JointStream": "streams",
        "JointWriter": "messages",
        "LoopNode": "node",
        "Output": "topics",
        "Part": "declarations",
        "ReferenceWriter": "messages",
        "Setting": "settings",
        "Throttle": "messages",
        "reference_stream": "streams",
    },
)


def _is_ros_too_old() -> bool:
    """Humble's rclpy lacks the module event_handler, and distributions are named alphabetically."""
    rclpy = find_spec("rclpy")
    if rclpy and rclpy.origin and not Path(rclpy.origin).with_name("event_handler.py").exists():
        return True
    distribution = os.environ.get("ROS_DISTRO", "")
    return bool(distribution) and distribution < "jazzy"


# Every executable and launch file imports this first, and would else end in a traceback.
if _is_ros_too_old():
    print(
        f"error: ROS 2 {os.environ.get('ROS_DISTRO', 'here')} is too old; the nodes run on Jazzy, "
        "Kilted and newer, or with `make demo` in a terminal where no ROS is sourced",
        file=sys.stderr,
    )
    sys.exit(2)
