"""Real nodes on real DDS in this process, on a clock that the test turns.

Each group of nodes that would be a process has a loop of its own. No result depends on how fast
the machine is, so the hardware's default timeouts hold on any.
"""

import os
from contextlib import ExitStack

import numpy as np

from support.ros import DOMAINS, ISOLATION, rclpy, wait_until  # isort: skip

from builtin_interfaces.msg import Duration
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from learning_control.nodes.demos import find_demo
from learning_control.nodes.demos.plans import plan_demo
from learning_control.nodes.runtime.container import node_class
from learning_control.nodes.runtime.host import SECOND, Host
from learning_control.nodes.runtime.loop import Loop
from learning_control.nodes.runtime.topics import Input, Output

TICK = SECOND // 1000


class Bench:
    """Runs `demo` with these launch `arguments` and NODE.PARAM=VALUE `assignments`.

    `classes` replaces the classes of some executables, or leaves one out if it gives None.
    """

    def __init__(self, demo, arguments=None, assignments=(), processes="", classes=None):
        self._demo, self._classes = find_demo(demo), classes or {}
        texts = {name: str(value) for name, value in (arguments or {}).items()}
        self.plan = plan_demo(self._demo, texts, assignments, processes)
        line = next(iter(self.plan.lines.values()))
        os.environ.update(ISOLATION, ROS_DOMAIN_ID=next(DOMAINS))
        self._context = rclpy.Context()
        rclpy.init(
            args=line[line.index("--ros-args") :],
            context=self._context,
            signal_handler_options=SignalHandlerOptions.NO,
        )
        self.now, self.nodes, self.frozen, self.each_tick = 1000 * SECOND, {}, set(), []
        self._loops, self._watched, self.cleanup = {}, {}, ExitStack()
        self.probe = rclpy.create_node("probe", context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.probe)
        self._reports = self.watch(DiagnosticArray, "/diagnostics")
        try:
            for name in self.plan.lines:
                self.start(name)
        except BaseException:
            self.close()
            raise

    def start(self, process):
        """Start the `process` of this name in the plan."""
        line = self.plan.lines[process]
        executables = line[: next(i for i, word in enumerate(line) if word.startswith("--"))]
        kinds = [self._classes.get(name, node_class(name)) for name in executables]
        self.add(process, *((k, self.plan.values[k.NAME]) for k in kinds if k is not None))

    def add(self, process, *kinds_and_values):
        """Start a process of nodes, each given as its class and its parameters."""
        host, nodes = Host(self._context, lockstep=True), []
        for kind, values in kinds_and_values:
            nodes.append(node := kind(values, host))
            self.nodes[kind.NAME] = node
        for node in nodes:
            node.claim_outputs()
        for node in nodes:
            node.start()
        if nodes:
            self._loops[process] = Loop(nodes, host), nodes

    def kill(self, process):
        for node in self._loops.pop(process)[1]:
            self.nodes.pop(node.NAME).destroy_node()

    def interrupt(self, *processes):
        """Ctrl-C: run until each has wound down, and end it."""
        began, ending = self.now, set(processes)
        while ending:
            for name in sorted(ending):
                if not self._loops[name][0].wind_down((self.now - began) / SECOND):
                    ending.remove(name)
                    self.kill(name)
            self.run(0.001)

    def run(self, seconds):
        for _ in range(round(seconds * 1000)):
            self.now += TICK
            for name, (loop, _) in self._loops.items():
                while name not in self.frozen and loop.advance(self.now):
                    pass
            if self.now % (10 * TICK) == 0:
                self._drain()
            for action in self.each_tick:
                action()
        self._drain()

    def run_until(self, condition, seconds=5.0, what="it"):
        """The first true result of `condition()`, which must come within `seconds`."""
        end = self.now + seconds * SECOND
        while not (result := condition()):
            assert self.now < end, (
                f"{what} did not come in {seconds} s. Problems: {self.problems()}"
            )
            self.run(0.01)
        return result

    def watch(self, message_type, topic, **qos):
        """A list that fills with the topic's messages, as an outside subscriber gets them."""
        if topic not in self._watched:
            inbox = Input(message_type, topic, "", depth=1000, **qos).open(self.probe)
            self._watched[topic] = inbox, []
        return self._watched[topic][1]

    def publisher(self, message_type, topic, **qos):
        outbox = Output(message_type, topic, "", **qos).open(self.probe)
        wait_until(outbox.get_subscription_count, what=f"a subscriber to {topic}")
        return outbox

    def call(self, service):
        """The response of a Trigger service."""
        client = self.probe.create_client(Trigger, service)
        wait_until(client.service_is_ready, what=service)
        response = self.result_of(client.call_async(Trigger.Request()))
        self.probe.destroy_client(client)
        return response

    def result_of(self, future, seconds=5.0):
        """Run until a future of the probe's is done."""
        self.run_until(lambda: self.serve() or future.done(), seconds)
        return future.result()

    def serve(self):
        """Let the probe do one thing that waits for it."""
        self._executor.spin_once(timeout_sec=0.0)

    def set(self, node, name, value):
        """Set a parameter. Return the reason for a refusal, or ""."""
        return self.nodes[node].set_parameters([Parameter(name, value=value)])[0].reason

    def problems(self):
        """The newest message of each node's diagnostics."""
        statuses = (status for report in self._reports for status in report.status)
        return {status.name.rpartition("/")[2]: status.message for status in statuses}

    def await_problem(self, node, words, seconds=2.0):
        self._reports.clear()
        self.run_until(lambda: words in self.problems().get(node, ""), seconds, words)

    def close(self):
        self.cleanup.close()
        for process in list(self._loops):
            self.kill(process)
        for node in self.nodes.values():
            node.destroy_node()
        self._executor.shutdown()
        self._watched.clear()
        self.probe.destroy_node()
        self._context.try_shutdown()

    def _drain(self):
        for inbox, messages in self._watched.values():
            messages.extend(inbox.take())

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()


class Workcell(Bench):
    """The workcell's nodes on a MuJoCo arm; by default the reference rig."""

    def __init__(self, assignments=(), classes=None, **arguments):
        is_rig = not {"urdf", "mjcf", "robot"} & {*arguments}
        robot = {"robot": "panda", "error_limit": 0.1} if is_rig else {}
        classes = {"monitor": None, "teacher": None} | (classes or {})  # which serve the page
        if "primitive" not in arguments:  # then the player is on standby, for the page too
            classes.setdefault("primitive_player", None)
        super().__init__("workcell", robot | arguments, assignments, classes=classes)
        self.arm = self.nodes["mujoco_driver"].arm
        self._goals = Output(JointTrajectory, "joint_trajectory", "").open(self.probe)
        self.run(0.06)

    @property
    def is_enabled(self):
        return self.nodes["pd_feedback"].status()["enabled"]

    def enable(self, settling=0.0):
        response = self.call("pd_feedback/enable")
        assert response.success, response.message
        self.run(settling)

    def stop(self, settling=0.0):
        assert self.call("pd_feedback/stop").success
        self.run(settling)

    def send(self, positions, times, velocities=None, stamp=0):
        """Publish a trajectory through `positions` (points, joints) at `times` in s."""
        message = trajectory(self.arm.names, positions, times, velocities)
        message.header.stamp.sec, message.header.stamp.nanosec = divmod(stamp, SECOND)
        self._goals.publish(message)

    def record(self, measure, seconds):
        """Run, and return `measure()` of each tick."""
        values = []
        self.each_tick.append(lambda: values.append(measure()))
        self.run(seconds)
        self.each_tick.pop()
        return np.array(values)


def trajectory(names, positions, times, velocities=None):
    points = [
        JointTrajectoryPoint(
            positions=list(map(float, row)),
            velocities=[] if velocities is None else list(map(float, velocities[index])),
            time_from_start=Duration(sec=int(time), nanosec=int(time % 1 * 1e9)),
        )
        for index, (row, time) in enumerate(zip(positions, times, strict=True))
    ]
    return JointTrajectory(joint_names=list(names), points=points)
