"""The programs of a ROS 2 desktop that show a demo: RViz, robot_state_publisher and rqt_plot."""

from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import yaml
from ament_index_python.packages import PackageNotFoundError, get_package_prefix

from learning_control.nodes.runtime.markers import FRAME
from learning_control.storage.resources import config_file
from learning_control.viewer.description import Plot, View


def find_program(package: str) -> str | None:
    """The executable that a ROS package of the same name installs."""
    try:
        program = Path(get_package_prefix(package), "lib", package, package)
    except (PackageNotFoundError, OSError):  # the latter: no ROS installation is sourced
        return None
    return str(program) if program.is_file() else None


@dataclass(frozen=True)
class Desktop:
    """Each program's arguments, for a demo's `view` in an absolute `namespace`."""

    view: View
    namespace: str
    use_sim_time: bool = False

    def rviz(self) -> list[str]:
        """The config's topics are relative, so they follow the namespace."""
        arguments = ["-d", str(config_file(f"{self.view.name}.rviz")), *self._ros_arguments()]
        if self.view.is_clickable:  # or a click would move the demos of all namespaces
            arguments += ["-r", f"/clicked_point:={self.view.handles[0].topic}"]
        return arguments

    def robot_state_publisher(self, urdf: str, file: Path) -> list[str]:
        """It takes the URDF only as a parameter, so that is written to `file`."""
        parameters = {"robot_description": fixed_to_world(urdf), "publish_frequency": 30.0}
        file.write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}), "utf-8")
        own_copy = "robot_description:=~/robot_description"
        return [*self._ros_arguments(), "-r", own_copy, "--params-file", str(file)]

    def rqt_plot(self, plot: Plot) -> list[str]:
        """Names are absolute: rqt_plot joins a relative one to its namespace without a slash."""
        return [f"{self.namespace.rstrip('/')}/{c.topic}/{c.field}" for c in plot.curves]

    def _ros_arguments(self) -> list[str]:
        # TF's topics are global. In the namespace, two demos' links keep apart.
        remaps = f"__ns:={self.namespace}", "/tf:=tf", "/tf_static:=tf_static"
        clock = f"use_sim_time:={str(self.use_sim_time).lower()}"
        return ["--ros-args", "-p", clock, *(word for remap in remaps for word in ("-r", remap))]


def fixed_to_world(urdf: str) -> str:
    """`urdf` with its root joined to the markers' frame, without which RobotModel draws nothing."""
    robot = ElementTree.fromstring(urdf)
    links = {link.attrib["name"] for link in robot.findall("link")}
    if FRAME in links:
        return urdf
    root = min(links - {child.get("link") for child in robot.findall("joint/child")})
    ElementTree.SubElement(robot, "link", name=FRAME)
    joint = ElementTree.SubElement(robot, "joint", name=f"{FRAME}_to_{root}", type="fixed")
    ElementTree.SubElement(joint, "parent", link=FRAME)
    ElementTree.SubElement(joint, "child", link=root)
    return ElementTree.tostring(robot, "unicode")
