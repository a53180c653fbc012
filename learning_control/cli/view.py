"""`learning-control view`."""

from typing import Annotated, Optional

import typer

from learning_control.cli._output import JsonOption, results
from learning_control.errors import InputError, require
from learning_control.nodes.demos import NAMES, find_demo
from learning_control.nodes.demos.description import absolute_namespace

DEFAULT_PORT = 8080
PortOption = Annotated[
    int,
    typer.Option(min=0, max=64000, help="The page's port, or the next free one; 0 is any."),
]


def command(
    name: Annotated[
        Optional[str], typer.Argument(help=f"{', '.join(NAMES)}; by default the one that runs.")
    ] = None,
    namespace: Annotated[str, typer.Option(help="The demo's namespace.")] = "",
    port: PortOption = DEFAULT_PORT,
    duration: Annotated[
        Optional[float], typer.Option(help="Seconds to serve. Without it, until Ctrl-C.")
    ] = None,
    network: Annotated[
        bool, typer.Option("--network", help="Discover nodes on other hosts too.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Show a running demo on a page in the browser, with its curves and controls.

    Example: learning-control view --namespace left
    """
    import math
    import os

    from learning_control.nodes.runtime import processes

    demo = find_demo(name) if name else None
    namespace = demo.resolve_namespace(namespace) if demo else absolute_namespace(namespace)
    if duration is not None and not duration > 0:
        raise InputError(f"--duration must be more than 0 seconds, not {duration}")
    stop = processes.StopSignals()
    os.environ.update(processes.discovery_environment(network), OPENBLAS_NUM_THREADS="1")
    # First, since the rclpy wheels restart Python as they load.
    require("rclpy", "Without a sourced ROS 2, the page", processes.ROS_WHEELS)
    require("viser", "The page")
    from learning_control.nodes.client.graph import client_node
    from learning_control.viewer.server import serving
    from learning_control.viewer.session import Session

    with (
        results(as_json) as result,
        client_node("page", namespace) as node,
        serving(port) as server,
    ):
        session = Session(server, node, demo)
        session.run(lambda: stop.received, duration or math.inf)
        result.update(session.summary())
