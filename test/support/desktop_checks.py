"""That a running demo really publishes what its RViz config and its rqt_plot arguments name."""

import math
import posixpath

import numpy as np
import yaml
from rclpy.qos import (
    DurabilityPolicy,
    QoSCompatibility,
    QoSProfile,
    ReliabilityPolicy,
    qos_check_compatible,
)

from learning_control.nodes.runtime.messages import message_class, read_field
from learning_control.storage.resources import config_file
from learning_control.viewer import Desktop
from learning_control.viewer.feeds import read_marker
from support.ros import wait_until

# For each of RViz's classes that has a topic: the property that names it, and its type.
RVIZ_TOPICS = {
    "MarkerArray": ("Topic", "visualization_msgs/msg/MarkerArray"),
    "RobotModel": ("Description Topic", "std_msgs/msg/String"),
    "PublishPoint": ("Topic", "geometry_msgs/msg/PointStamped"),
}


def rviz_config(view):
    return yaml.safe_load(config_file(f"{view.name}.rviz").read_text())["Visualization Manager"]


def rviz_topics(view):
    """{class: (topic, type, QoS)}."""
    config, found = rviz_config(view), {}
    for entry in (*config["Displays"], *config["Tools"]):
        if (kind := entry["Class"].removeprefix("rviz_default_plugins/")) in RVIZ_TOPICS:
            key, type_name = RVIZ_TOPICS[kind]
            given = {name: str(text).upper().replace(" ", "_") for name, text in entry[key].items()}
            qos = QoSProfile(
                depth=entry[key]["Depth"],
                reliability=ReliabilityPolicy[given["Reliability Policy"]],
                durability=DurabilityPolicy[given["Durability Policy"]],
            )
            found[kind] = entry[key]["Value"], type_name, qos
    return found


def check_rviz(probe, view, namespace):
    received = {}
    for kind, (name, type_name, qos) in rviz_topics(view).items():
        topic, sends = posixpath.join(namespace, name), kind == "PublishPoint"
        end = far_end(probe, topic, subscriber=sends)
        assert end.topic_type == type_name, topic
        # Discovery reports default durations as infinite ones, which the check takes as demands.
        found = end.qos_profile
        theirs = QoSProfile(depth=1, reliability=found.reliability, durability=found.durability)
        pair = (qos, theirs) if sends else (theirs, qos)
        assert qos_check_compatible(*pair)[0] != QoSCompatibility.ERROR, topic
        if not sends:
            latched = qos.durability == DurabilityPolicy.TRANSIENT_LOCAL
            received[kind] = probe.first(message_class(type_name), topic, latched=latched)
    assert view.has_description == bool(
        probe.node.count_publishers(f"{namespace}/robot_description")
    )
    for marker in received["MarkerArray"].markers:
        assert marker.header.frame_id == rviz_config(view)["Global Options"]["Fixed Frame"]
        if marker.action != marker.DELETE:
            assert np.all(np.array(read_marker(marker).size) > 0), marker.ns


def check_rqt_plot(probe, view, namespace):
    """Resolve each argument as rqt_plot does: by the first topic that it begins with."""
    received = {}
    for plot in view.time_plots:
        for curve, path in zip(plot.curves, Desktop(view, namespace).rqt_plot(plot), strict=True):
            far_end(probe, f"{namespace}/{curve.topic}")
            topics = probe.node.get_topic_names_and_types()
            ((topic, types),) = [found for found in topics if path.startswith(f"{found[0]}/")]
            assert types == [curve.message_type], topic
            # rqt_plot copies its publishers' QoS, which therefore always matches.
            if topic not in received:
                received[topic] = probe.first(message_class(types[0]), topic)
            assert math.isfinite(read_field(received[topic], path.removeprefix(topic)))


def far_end(probe, topic, subscriber=False):
    node = probe.node
    find = node.get_subscriptions_info_by_topic if subscriber else node.get_publishers_info_by_topic
    return wait_until(lambda: find(topic), 60, f"the demo's end of {topic}")[0]
