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
from pathlib import Path
from typing import Any

from learning_control.errors import InputError, choose
from learning_control.nodes.demos.description import parse_assignments
from learning_control.nodes.executables import EXECUTABLES
from learning_control.nodes.runtime.processes import BAD_INPUT, StopSignals
from learning_control.terminal import printable

# How long a background thread may keep the interpreter from the loop. Python's own is five ticks.
_SWITCH_INTERVAL = 1e-4  # s


def node_class(executable: str) -> Any:
    """The class that an executable of this name runs. An unknown name raises InputError."""
    return pkgutil.resolve_name(EXECUTABLES[choose(executable, EXECUTABLES, "node")])


def main(classes: Sequence[Any] = ()) -> None:
    """Run nodes of these `classes`, or else those named on the command line.

    Bad input is reported in one line, and ends the process with status 2.
    """
    stop = StopSignals()
    # Idle BLAS threads spin, and take the loop's core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    options = _parse_arguments(with_executables=not classes)
    try:
        _run(classes or [node_class(name) for name in options.executables], options, stop)
    except KeyboardInterrupt:
        pass
    except InputError as error:
        if not stop.received:
            print(f"error: {printable(str(error))}", file=sys.stderr)
            sys.exit(BAD_INPUT)


def _parse_arguments(with_executables: bool) -> argparse.Namespace:
    # rclpy and NumPy are imported only now, once Ctrl-C is caught and BLAS has been set up.
    from rclpy.utilities import remove_ros_args

    parser = argparse.ArgumentParser(description=__doc__)
    if with_executables:
        parser.add_argument("executables", nargs="+", metavar="NODE", help=", ".join(EXECUTABLES))
    parser.add_argument("--set", action="append", default=[], metavar="NODE.PARAM=VALUE")
    parser.add_argument("--duration", type=float, default=math.inf, help="seconds to run")
    parser.add_argument("--summary", type=Path, help="JSON file for the nodes' last figures")
    parser.add_argument("--lockstep", action="store_true", help="let time wait for the nodes")
    return parser.parse_args(remove_ros_args()[1:])


def _run(classes: Sequence[Any], options: argparse.Namespace, stop: StopSignals) -> None:
    from learning_control.nodes.runtime.host import Host
    from learning_control.nodes.runtime.loop import Loop
    from learning_control.nodes.runtime.middleware import joined_graph

    overrides = parse_assignments(options.set)
    for name in overrides:
        choose(name, [kind.NAME for kind in classes], "node")
    with joined_graph(), ExitStack() as cleanup:
        joined_at = time.monotonic()
        host = Host(lockstep=options.lockstep)
        nodes = []
        for kind in classes:
            with stop.interrupting():
                node = kind(overrides.get(kind.NAME), host)
            nodes.append(node)
            cleanup.callback(node.destroy_node)
            cleanup.callback(node.close)
        if host.lockstep and not any(getattr(node, "simulated", False) for node in nodes):
            raise InputError("--lockstep needs a simulated plant among the nodes")

        # Any other publisher of an exclusive topic must have been discovered before it is claimed.
        discovered_at = joined_at + max(node.discovery_seconds() for node in nodes)
        with stop.interrupting():
            time.sleep(max(0.0, discovered_at - time.monotonic()))
        for node in nodes:
            node.claim_outputs()
        for node in nodes:
            node.start()

        loop = Loop(nodes, host)
        gc.freeze()  # a full collection of all that is imported takes tens of ticks
        sys.setswitchinterval(_SWITCH_INTERVAL)
        loop.run(lambda: stop.received, options.duration)
        if options.summary:
            options.summary.write_text(json.dumps({node.NAME: loop.status(node) for node in nodes}))
        loop.finish()


if __name__ == "__main__":
    main()
