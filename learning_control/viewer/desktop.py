"""The programs of a ROS 2 desktop that show a demo: RViz, robot_state_publisher and rqt_plot."""

from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import yaml
from ament_index_python.packages import PackageNotFoundError, get_package_prefix

from learning_control.nodes.runtime.markers import FRAME
from learning_control.storage.resources import config_file
from learning_control.viewer.description import Plot, View

_TF_RATE = 30.0  # Hz, at which the nodes draw their markers too


def find_program(package: str) -> str | None:
    """The path of the executable that a ROS `package` of the same name installs, or None."""
    try:
        program = Path(get_package_prefix(package), "lib", package, package)
    except (PackageNotFoundError, OSError):  # the latter: no ROS installation is sourced
        return None
    return str(program) if program.is_file() else None


@dataclass(frozen=True)
class Desktop:
    """The command-line arguments with which each program shows a demo.

    Attributes:
        view: How the demo is shown.
        namespace: The demo's, from the root.
        use_sim_time: Whether the programs follow /clock.
    """

    view: View
    namespace: str
    use_sim_time: bool = False

    def rviz(self) -> list[str]:
        """RViz's arguments. The topics in its config are relative, and follow the namespace."""
        arguments = ["-d", str(config_file(f"{self.view.name}.rviz")), *self._ros_arguments()]
        if self.view.is_clickable:  # or a click would move the demos of all namespaces
            arguments += ["-r", f"/clicked_point:={self.view.drag_points[0].topic}"]
        return arguments

    def robot_state_publisher(self, urdf: str, file: Path) -> list[str]:
        """Its arguments. It takes the text `urdf` only as a parameter, so this writes `file`."""
        parameters = {"robot_description": fixed_to_world(urdf), "publish_frequency": _TF_RATE}
        file.write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}), "utf-8")
        own_copy = "robot_description:=~/robot_description"
        return [*self._ros_arguments(), "-r", own_copy, "--params-file", str(file)]

    def rqt_plot(self, plot: Plot) -> list[str]:
        """Its arguments for one `plot`."""
        # They are absolute, since rqt_plot joins a relative name to its namespace without a slash.
        prefix = self.namespace.rstrip("/")
        return [f"{prefix}/{curve.topic}/{curve.field}" for curve in plot.curves]

    def _ros_arguments(self) -> list[str]:
        arguments = ["--ros-args", "-p", f"use_sim_time:={str(self.use_sim_time).lower()}"]
        # TF's topics are global. Moved into the namespace, they keep two demos' links apart.
        for remapping in (f"__ns:={self.namespace}", "/tf:=tf", "/tf_static:=tf_static"):
            arguments += ["-r", remapping]
        return arguments


def fixed_to_world(urdf: str) -> str:
    """`urdf` with its root joined to the markers' frame, without which RobotModel draws nothing."""
    robot = ElementTree.fromstring(urdf)
    links = {link.attrib["name"] for link in robot.findall("link")}
    if FRAME in links:
        return urdf
    children = {child.get("link") for child in robot.findall("joint/child")}
    root = min(links - children)
    ElementTree.SubElement(robot, "link", name=FRAME)
    joint = ElementTree.SubElement(robot, "joint", name=f"{FRAME}_to_{root}", type="fixed")
    ElementTree.SubElement(joint, "parent", link=FRAME)
    ElementTree.SubElement(joint, "child", link=root)
    return ElementTree.tostring(robot, "unicode")
