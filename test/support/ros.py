"""Real ROS processes for tests, and a probe node that watches them from outside."""

import itertools
import os
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from pathlib import Path

import pytest

rclpy = pytest.importorskip("rclpy", reason="rclpy is not installed")

# `make interfaces` generates it. It comes last, so that a real control_msgs is preferred.
INTERFACES = Path(sys.prefix, "test_interfaces")
sys.path.append(str(INTERFACES))

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter, parameter_value_to_python
from rclpy.signals import SignalHandlerOptions

from learning_control.nodes.runtime.processes import CONTAINER, end_with_parent
from learning_control.nodes.runtime.topics import Input, Output

# Never the user's own domain, where a real robot may listen.
# Each graph takes the next, clear of what killed processes left; no two workers share one.
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_OWN = range(60 + _WORKER, 100, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1")))
DOMAINS = (str(_OWN[turn % len(_OWN)]) for turn in itertools.count(os.getpid()))
ISOLATION = {"ROS_DOMAIN_ID": next(DOMAINS), "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
HARD_LIMIT = 170


def wait_until(condition, seconds=20.0, what="the condition"):
    """Return the first true result of `condition()`."""
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, f"{what} did not come within {seconds} s"
        time.sleep(0.02)
    return result


def _as_from_a_terminal():
    # Under nohup, the child would inherit an ignored SIGHUP, and a test could not hang up on it.
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    end_with_parent()


class Process:
    """A child process with its output in a file. It is killed after `limit` seconds."""

    def __init__(self, command, log, limit=HARD_LIMIT):
        self._log = log
        with log.open("w") as output:
            self.child = subprocess.Popen(
                list(map(str, command)),
                env={**os.environ, **ISOLATION},
                cwd=log.parent,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                preexec_fn=_as_from_a_terminal,
            )
        self._timer = threading.Timer(limit, self.child.kill)
        self._timer.daemon = True
        self._timer.start()

    @property
    def output(self):
        return self._log.read_text()

    def send(self, number):
        self.child.send_signal(number)

    def wait(self, seconds=30):
        return self.child.wait(seconds)

    def stop(self):
        """Ctrl-C; return the exit status."""
        self.send(signal.SIGCONT)
        self.send(signal.SIGINT)
        try:
            return self.wait(15)
        finally:
            self.child.kill()
            self._timer.cancel()


class Probe:
    """An outside node with ROS's own DDS settings. A thread drains its subscriptions."""

    def __init__(self):
        os.environ.update(ISOLATION)
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node("probe", context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._watched, self._clients, self._closing = {}, {}, threading.Event()
        self._thread = threading.Thread(target=self._drain, daemon=True)
        self._thread.start()
        self.diagnostics = self.watch(DiagnosticArray, "/diagnostics")

    def watch(self, message_type, topic, keep=100_000, **qos):
        """A deque that fills with the topic's messages. Copy it with list() to read it."""
        if topic not in self._watched:
            inbox = Input(message_type, topic, "", depth=2000, **qos).open(self.node)
            self._watched[topic] = inbox, deque(maxlen=keep)
        return self._watched[topic][1]

    def first(self, message_type, topic, **qos):
        """The next message on `topic`, without the cost of taking all that follow."""
        inbox = Input(message_type, topic, "", depth=1, **qos).open(self.node)
        try:
            return wait_until(inbox.take, what=topic)[-1]
        finally:
            self.node.destroy_subscription(inbox.subscription)

    def publisher(self, message_type, topic, **qos):
        """A publisher that has found a subscriber."""
        publisher = Output(message_type, topic, "", **qos).open(self.node)
        wait_until(publisher.get_subscription_count, what=f"a subscriber to {topic}")
        return publisher

    def call(self, service_type, name, request=None):
        if name not in self._clients:
            self._clients[name] = self.node.create_client(service_type, name)
        wait_until(self._clients[name].service_is_ready, 30, name)
        future = self._clients[name].call_async(request or service_type.Request())
        self._executor.spin_until_future_complete(future, timeout_sec=30)
        assert future.done(), f"{name} did not answer"
        return future.result()

    def set(self, node, name, value):
        """Set a parameter; return the SetParametersResult."""
        request = SetParameters.Request(
            parameters=[Parameter(name, value=value).to_parameter_msg()]
        )
        return self.call(SetParameters, f"{node}/set_parameters", request).results[0]

    def get(self, node, name):
        request = GetParameters.Request(names=[name])
        values = self.call(GetParameters, f"{node}/get_parameters", request).values
        return parameter_value_to_python(values[0])

    def status(self, node):
        """The newest diagnostics of "/node" as a dict of texts, with its `message`."""
        for report in reversed(list(self.diagnostics)):
            for status in report.status:
                if status.name == node:
                    return {"message": status.message} | {v.key: v.value for v in status.values}
        return {}

    def wait_for_status(self, node, text, key="message", seconds=20.0):
        """Wait for a new report from "/node" whose `key` holds `text`."""
        self.diagnostics.clear()
        wait_until(lambda: text in self.status(node).get(key, ""), seconds, f"{node}: {text!r}")

    def close(self):
        self._closing.set()
        self._thread.join()
        self._executor.shutdown()
        self._watched.clear()
        self.node.destroy_node()
        self._context.try_shutdown()

    def _drain(self):
        while not self._closing.wait(0.01):
            for inbox, messages in list(self._watched.values()):
                messages.extend(inbox.take())


class Graph:
    """Starts processes beside one probe, and ends them all on leaving."""

    def __init__(self, folder, limit=HARD_LIMIT):
        ISOLATION["ROS_DOMAIN_ID"] = next(DOMAINS)
        self.folder, self.probe, self._processes, self._limit = folder, Probe(), [], limit

    def renew_probe(self):
        """Drop all that it watches, for a graph that outlives a test."""
        self.probe.close()
        self.probe = Probe()

    def start(self, *command):
        log = self.folder / f"process{len(self._processes)}.log"
        self._processes.append(Process(command, log, self._limit))
        return self._processes[-1]

    def command(self, *arguments):
        """`learning-control ARGUMENTS`."""
        return self.start(sys.executable, "-m", "learning_control", *arguments)

    def demo(self, name, *arguments):
        return self.command("demo", name, "--headless", *arguments)

    def container(self, *arguments):
        """Nodes by their executables' names, with any --set=NODE.PARAM=VALUE."""
        return self.start(*CONTAINER, *arguments)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for process in self._processes:
            process.stop()
            print(process.output)
        self.probe.close()
