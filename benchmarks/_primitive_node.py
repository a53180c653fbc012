"""A primitive player on a robot of any joints, which the probe pretends to be."""

import time
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.messages import JointWriter, nanoseconds
from support.ros import wait_until


def references_followed(
    graph: Any, primitive: Any, seconds: float, settings: dict[str, Any]
) -> tuple[np.ndarray, np.ndarray]:
    """The stamps (n,) in s and the velocities (n, joints) that were published within `seconds`."""
    file = graph.folder / "primitive.npz"
    primitive.save(file)
    settings = {"primitive": file, "joints": ",".join(primitive.names), **settings}
    graph.container(
        "primitive_player", *(f"--set=primitive_player.{k}={v}" for k, v in settings.items())
    )
    references = graph.probe.watch(JointTrajectory, "/reference")
    robot = JointWriter(graph.probe.publisher(JointState, "/joint_states"), primitive.names)

    def follow() -> int:
        position = references[-1].points[0].positions if references else primitive.start
        robot.publish(time.time_ns(), position=np.array(position))
        return len(references)

    wait_until(lambda: follow() > 200, what="references")
    begun = time.time()
    wait_until(lambda: follow() and time.time() > begun + seconds + 0.05, seconds + 5)
    messages = list(references)
    stamps = np.array([nanoseconds(message.header.stamp) for message in messages]) / SECOND
    timely = (begun <= stamps) & (stamps < begun + seconds)
    return stamps[timely], np.array([message.points[0].velocities for message in messages])[timely]
