"""A demo as a launch description. Only launch files import this."""

import sys
from typing import Any

from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    OpaqueFunction,
    SetEnvironmentVariable,
    Shutdown,
)
from launch.conditions import evaluate_condition_expression
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from launch import LaunchDescription
from learning_control.nodes.demos import find_demo
from learning_control.nodes.demos.description import Demo
from learning_control.nodes.runtime.processes import BAD_INPUT, discovery_environment


def describe(name: str) -> LaunchDescription:
    demo = find_demo(name)
    own = [
        DeclareLaunchArgument(a.name, default_value="", description=a.description)
        for a in demo.arguments
    ]
    layouts = list(demo.layouts)
    return LaunchDescription(
        [
            *own,
            DeclareLaunchArgument("namespace", default_value="", description="For all the nodes."),
            DeclareLaunchArgument(
                "processes",
                default_value=layouts[0],
                choices=layouts,
                description="How many processes share the nodes.",
            ),
            DeclareLaunchArgument(
                "network",
                default_value="false",
                choices=["true", "false"],
                description="Discover nodes on other hosts too.",
            ),
            DeclareLaunchArgument(
                "use_sim_time", default_value="false", description="Follow /clock."
            ),
            DeclareLaunchArgument("rviz", default_value="true", description="Open RViz."),
            DeclareLaunchArgument("plot", default_value="true", description="Open rqt_plot."),
            OpaqueFunction(function=_actions, args=[demo]),
        ]
    )


def _actions(context: Any, demo: Demo) -> list[Any]:
    given = context.launch_configurations
    assignments = [f"{node}.use_sim_time={given['use_sim_time']}" for node in demo.nodes]
    assignments += demo.assignments({a.name: given[a.name] for a in demo.arguments})
    environment = discovery_environment(network=given["network"] == "true")
    lines = demo.command_lines(assignments, given["processes"], given["namespace"])
    return [
        *(SetEnvironmentVariable(name, value) for name, value in environment.items()),
        *(
            Node(
                package="learning_control",
                executable="container",
                exec_name=group[-1] if len(lines) > 1 else demo.name,
                arguments=line,
                output="screen",
                on_exit=_stop_on_bad_input,
            )
            for line, group in zip(lines, demo.layouts[given["processes"]], strict=True)
        ),
        *_windows(context, demo),
    ]


def _windows(context: Any, demo: Demo) -> list[Any]:
    flags = [
        f"--{name.replace('_', '-')}"
        for name in ("rviz", "plot", "use_sim_time")
        if evaluate_condition_expression(context, [LaunchConfiguration(name)])
    ]
    if not {"--rviz", "--plot"} & {*flags}:
        return []
    command = [sys.executable, "-m", "learning_control.nodes.client.windows", demo.name, *flags]
    command.append(f"--namespace={context.launch_configurations['namespace']}")
    return [ExecuteProcess(cmd=command, name="windows", output="screen")]


def _stop_on_bad_input(event: Any, context: Any) -> list[Any]:
    return [Shutdown(reason="bad input")] if event.returncode == BAD_INPUT else []
