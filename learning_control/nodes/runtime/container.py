"""Run one or more nodes in this process, stepped in the order given."""

import argparse
import gc
import json
import math
import os
import pkgutil
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import Any

from learning_control import nodes
from learning_control.errors import InputError, choose
from learning_control.nodes.demos.description import parse_assignments
from learning_control.nodes.runtime.processes import BAD_INPUT, StopSignals
from learning_control.terminal import printable

EXECUTABLES = [entry.name for entry in pkgutil.iter_modules(nodes.__path__) if not entry.ispkg]


def node_class(executable: str) -> Any:
    module = import_module(f"{nodes.__name__}.{choose(executable, EXECUTABLES, 'node')}")
    return getattr(module, executable.title().replace("_", ""))


def main(classes: Sequence[Any] = ()) -> None:
    """Run nodes of these `classes`, or else those named on the command line."""
    stop = StopSignals()
    # Idle BLAS threads spin, and take the loop's core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from rclpy.utilities import remove_ros_args

    parser = argparse.ArgumentParser(description=__doc__)
    if not classes:
        parser.add_argument("executables", nargs="+", metavar="NODE", help=", ".join(EXECUTABLES))
    parser.add_argument("--set", action="append", default=[], metavar="NODE.PARAM=VALUE")
    parser.add_argument("--duration", type=float, default=math.inf, help="seconds to run")
    parser.add_argument("--summary", type=Path, help="JSON file for the nodes' last figures")
    options = parser.parse_args(remove_ros_args()[1:])
    try:
        _run(classes or [node_class(name) for name in options.executables], options, stop)
    except KeyboardInterrupt:
        pass
    except InputError as error:
        if not stop.received:
            print(f"error: {printable(str(error))}", file=sys.stderr)
            sys.exit(BAD_INPUT)


def _run(classes: Sequence[Any], options: argparse.Namespace, stop: StopSignals) -> None:
    import rclpy

    from learning_control.nodes.runtime.loop import Loop
    from learning_control.nodes.runtime.middleware import join_graph

    overrides = parse_assignments(options.set)
    for name in overrides:
        choose(name, [kind.NAME for kind in classes], "node")
    with ExitStack() as cleanup:
        join_graph()
        cleanup.callback(rclpy.try_shutdown)
        running = []
        for kind in classes:
            with stop.interrupting():
                running.append(node := kind(overrides.get(kind.NAME)))
            cleanup.callback(node.destroy_node)
            cleanup.callback(node.close)
        discovered = running[0].created_at + max(kind.discovery_seconds() for kind in classes)
        with stop.interrupting():
            time.sleep(max(0.0, discovered - time.monotonic()))
        for node in running:
            node.claim_outputs()
        for node in running:
            node.start()
        loop = Loop(running)
        gc.freeze()  # a full collection of all that is imported takes tens of ticks
        sys.setswitchinterval(1e-4)  # a background thread gives way to the loop at once
        loop.run(lambda: stop.received, options.duration)
        if options.summary:
            options.summary.write_text(
                json.dumps({node.NAME: loop.status(node) for node in running})
            )


if __name__ == "__main__":
    main()
