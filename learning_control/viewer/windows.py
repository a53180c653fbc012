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

RVIZ, STATES, PLOT = "rviz2", "robot_state_publisher", "rqt_plot"


def main() -> None:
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
    with TemporaryDirectory() as folder:
        urdf = await_topics(desktop, stop)
        commands = []
        if RVIZ in programs:
            commands.append([programs[RVIZ], *desktop.rviz()])
        if PLOT in programs:
            commands += [
                [programs[PLOT], *desktop.rqt_plot(plot)] for plot in desktop.view.time_plots
            ]
        extras = []
        if STATES in programs and urdf:
            arguments = desktop.robot_state_publisher(urdf, Path(folder, "robot.yaml"))
            extras.append([programs[STATES], *arguments])
        if not stop.received:
            sys.exit(supervise(commands, extras, {}))


def find_programs(desktop: Desktop, rviz: bool, plot: bool) -> dict[str, str]:
    """The paths of those wanted programs that can run here."""
    page = f"ros2 run learning_control learning-control view --namespace {desktop.namespace}"
    if not has_display():
        print(f"There is no display, so RViz and rqt_plot stay closed. For a page, run: {page}")
        return {}
    found = {}
    wanted = {RVIZ: rviz, PLOT: plot, STATES: rviz and desktop.view.described}
    for name in filter(wanted.get, wanted):
        if name == STATES and RVIZ not in found:
            continue
        if program := find_program(name):
            found[name] = program
        else:
            package = f"ros-$ROS_DISTRO-{name.replace('_', '-')}"
            print(f"Running without {name}, which needs: sudo apt install {package}", flush=True)
    return found


def await_topics(desktop: Desktop, stop: StopSignals) -> str:
    """Wait for the plots' topics, which rqt_plot would drop; return the URDF, if there is one."""
    from std_msgs.msg import String

    from learning_control.nodes.client.graph import client_node
    from learning_control.nodes.runtime.topics import Input

    view = desktop.view
    with client_node("windows", desktop.namespace) as node:
        description = Input(String, "robot_description", "", latched=True).open(node)
        topics = {curve.topic for plot in view.time_plots for curve in plot.curves}
        while not stop.received:
            urdf = description.newest() if view.described else String()
            if urdf and all(node.count_publishers(topic) for topic in topics):
                return str(urdf.data)
            time.sleep(0.1)
    return ""


if __name__ == "__main__":
    main()
