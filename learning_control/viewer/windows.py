"""Open a demo's RViz and rqt_plot once its topics exist, or say why not. Launch files run this."""

import argparse
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from learning_control.nodes.demos.description import absolute_namespace
from learning_control.nodes.runtime.processes import StopSignals, supervise
from learning_control.terminal import has_display
from learning_control.viewer.desktop import Desktop, find_program
from learning_control.viewer.views import find_view

_RVIZ = "rviz2"
_STATE_PUBLISHER = "robot_state_publisher"
_RQT_PLOT = "rqt_plot"
_POLL_SECONDS = 0.1


def main() -> None:
    """Run the programs that the command line asks for, until they or the launch end."""
    stop = StopSignals()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("demo")
    parser.add_argument("--namespace", default="")
    for flag in ("--rviz", "--plot", "--use-sim-time"):
        parser.add_argument(flag, action="store_true")
    options = parser.parse_args()
    namespace = absolute_namespace(options.namespace)
    desktop = Desktop(find_view(options.demo), namespace, options.use_sim_time)
    programs = find_programs(desktop, options.rviz, options.plot)
    if not programs:
        return

    urdf = _await_topics(desktop, stop)
    if stop.received:
        return
    windows = []
    if _RVIZ in programs:
        windows.append([programs[_RVIZ], *desktop.rviz()])
    if _RQT_PLOT in programs:
        for plot in desktop.view.time_plots:
            windows.append([programs[_RQT_PLOT], *desktop.rqt_plot(plot)])
    with TemporaryDirectory() as folder:
        background = []
        if _STATE_PUBLISHER in programs and urdf:
            arguments = desktop.robot_state_publisher(urdf, Path(folder, "robot.yaml"))
            background.append([programs[_STATE_PUBLISHER], *arguments])
        sys.exit(supervise(windows, background, {}))


def find_programs(desktop: Desktop, rviz: bool, plot: bool) -> dict[str, str]:
    """Look for the programs that are wanted, and print the remedy for each that cannot run.

    Args:
        desktop: The demo that they are to show.
        rviz, plot: Whether RViz and rqt_plot are wanted.

    Returns:
        The path of each that can run, by its name.
    """
    if not has_display():
        page = f"ros2 run learning_control learning-control view --namespace {desktop.namespace}"
        print(f"There is no display, so RViz and rqt_plot stay closed. For a page, run: {page}")
        return {}

    found = {}

    def look_for(name: str) -> None:
        if program := find_program(name):
            found[name] = program
        else:
            package = f"ros-$ROS_DISTRO-{name.replace('_', '-')}"
            print(f"Running without {name}, which needs: sudo apt install {package}", flush=True)

    if rviz:
        look_for(_RVIZ)
    if plot:
        look_for(_RQT_PLOT)
    if _RVIZ in found and desktop.view.has_description:
        look_for(_STATE_PUBLISHER)
    return found


def _await_topics(desktop: Desktop, stop: StopSignals) -> str:
    """Wait for the plots' topics, since rqt_plot drops those that do not exist yet.

    Returns:
        The demo's robot_description, or "" if it has none.
    """
    from std_msgs.msg import String

    from learning_control.nodes.client import client_node
    from learning_control.nodes.runtime.topics import Input

    view = desktop.view
    topics = {curve.topic for plot in view.time_plots for curve in plot.curves}
    with client_node("windows", desktop.namespace) as node:
        descriptions = Input(String, "robot_description", "", latched=True).open(node)
        while not stop.received:
            description = descriptions.newest() if view.has_description else String()
            if description is not None and all(map(node.count_publishers, topics)):
                return str(description.data)
            time.sleep(_POLL_SECONDS)
    return ""


if __name__ == "__main__":
    main()
