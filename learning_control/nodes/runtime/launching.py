"""A demo as a launch description. Only launch files import this."""

import sys
from typing import Any

from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    GroupAction,
    OpaqueFunction,
    Shutdown,
)
from launch.conditions import evaluate_condition_expression
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from launch import LaunchDescription
from learning_control.errors import is_true
from learning_control.nodes.demos import Demo, find_demo
from learning_control.nodes.demos.plans import COMMON_ARGUMENTS, DemoPlan, plan_demo
from learning_control.nodes.runtime.processes import BAD_INPUT


def describe(name: str) -> LaunchDescription:
    """The launch description of the demo `name`, with its arguments declared."""
    demo = find_demo(name)
    layouts = list(demo.layouts)
    actions = [
        *(
            DeclareLaunchArgument(argument, default_value="", description=description)
            for argument, description in _arguments(demo).items()
        ),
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
        DeclareLaunchArgument("rviz", default_value="true", description="Open RViz."),
        DeclareLaunchArgument("plot", default_value="true", description="Open rqt_plot."),
        OpaqueFunction(function=_actions, args=[demo]),
    ]
    # In a scope of their own, so that a launch that includes ours keeps its arguments' defaults.
    return LaunchDescription([GroupAction(actions, scoped=True)])


def _arguments(demo: Demo) -> dict[str, str]:
    return {argument.name: argument.description for argument in demo.arguments} | COMMON_ARGUMENTS


def _actions(context: Any, demo: Demo) -> list[Any]:
    """The environment goes to each process alone, so a launch that includes ours keeps its own."""
    given = context.launch_configurations
    plan = plan_demo(
        demo,
        {name: given[name] for name in _arguments(demo)},
        processes=given["processes"],
        namespace=given["namespace"],
        network=given["network"] == "true",
    )
    nodes = (
        Node(
            package="learning_control",
            executable="container",
            exec_name=name,
            arguments=line,
            additional_env=plan.environment,
            output="screen",
            on_exit=_stop_on_bad_input,
        )
        for name, line in plan.lines.items()
    )
    return [*nodes, *_windows(context, demo, plan)]


def _windows(context: Any, demo: Demo, plan: DemoPlan) -> list[Any]:
    """The process that opens RViz and rqt_plot, if either is wanted."""
    flags = [
        f"--{name}"
        for name in ("rviz", "plot")
        if evaluate_condition_expression(context, [LaunchConfiguration(name)])
    ]
    if not flags:
        return []
    first_node = next(iter(plan.values.values()))
    if is_true("use_sim_time", first_node.get("use_sim_time", "false")):
        flags.append("--use-sim-time")
    command = [sys.executable, "-m", "learning_control.viewer.windows", demo.name, *flags]
    command.append(f"--namespace={plan.namespace}")
    return [
        ExecuteProcess(
            cmd=command, name="windows", additional_env=plan.environment, output="screen"
        )
    ]


def _stop_on_bad_input(event: Any, context: Any) -> list[Any]:
    return [Shutdown(reason="bad input")] if event.returncode == BAD_INPUT else []
