"""`learning-control view`: the page of a demo that is already running."""

import math
import os
from typing import Annotated, Optional

import typer

from learning_control.cli._output import JsonOption, results
from learning_control.cli._ros import (
    DEFAULT_PORT,
    NetworkOption,
    PortOption,
    check_duration,
    load_ros,
)
from learning_control.errors import require
from learning_control.nodes.demos import NAMES, find_demo
from learning_control.nodes.demos.description import absolute_namespace


def command(
    name: Annotated[
        Optional[str],
        typer.Argument(help=f"One of: {', '.join(NAMES)}. By default the one that is running."),
    ] = None,
    namespace: Annotated[str, typer.Option(help="The ROS namespace of the demo's nodes.")] = "",
    port: PortOption = DEFAULT_PORT,
    duration: Annotated[
        Optional[float], typer.Option(help="Seconds to serve the page; by default until Ctrl-C.")
    ] = None,
    network: NetworkOption = False,
    as_json: JsonOption = False,
) -> None:
    """Show a running demo in the browser.

    The page has the demo's scene, its curves and its controls. Use it beside `ros2 launch`;
    `demo` starts it by itself.

    Example: learning-control view --namespace left
    """
    from learning_control.nodes.runtime.processes import StopSignals, discovery_environment

    demo = find_demo(name) if name else None
    namespace = demo.resolve_namespace(namespace) if demo else absolute_namespace(namespace)
    check_duration(duration)
    stop = StopSignals()
    os.environ.update(discovery_environment(network))
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Its idle threads would take CPU from the nodes.
    load_ros("the page")
    require("viser", "The page")

    from learning_control.nodes.client import client_node
    from learning_control.viewer import Session, serving

    with (
        results(as_json) as result,
        client_node("page", namespace) as node,
        serving(port) as server,
    ):
        session = Session(server, node, demo)
        session.run(lambda: stop.received, duration or math.inf)
        result.update(session.summary())
