"""Simulator and controller on two hosts: network namespaces that this test makes and joins."""

import os
import re
import shutil
import subprocess
import sys

import pytest

pytest.importorskip("rclpy", reason="rclpy is not installed")

from learning_control.nodes.demos import find_demo
from learning_control.nodes.demos.plans import plan_demo
from learning_control.nodes.runtime.processes import CONTAINER
from support import witness
from support.ros import wait_until

pytestmark = pytest.mark.live

HOSTS = [f"lc{os.getpid()}{role}" for role in ("plant", "control")]
NETWORK = ("env", "ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET")
HOOK = "{ type filter hook input priority 0 ; }"


def run(command):
    return subprocess.check_output(command.split(), text=True, timeout=10)


@pytest.fixture
def hosts():
    if os.geteuid() or not (shutil.which("ip") and shutil.which("nft")):
        pytest.skip("making hosts needs root, iproute2 and nftables")
    try:
        for host in HOSTS:
            run(f"ip netns add {host}")
        run(f"ip link add link0 netns {HOSTS[0]} type veth peer link0 netns {HOSTS[1]}")
        for number, host in enumerate(HOSTS, start=1):
            run(f"ip -n {host} address add 192.0.2.{number}/30 dev link0")
            run(f"ip -n {host} link set lo up")
            run(f"ip -n {host} link set link0 up")
            run(f"ip netns exec {host} nft add table ip loss")
            run(f"ip netns exec {host} nft add chain loss in {HOOK}")
        # Fast DDS ignores an interface that is not running yet when it starts.
        wait_until(lambda: all("state UP" in run(f"ip -n {h} link show link0") for h in HOSTS))
        yield [("ip", "netns", "exec", host, *NETWORK) for host in HOSTS]
    finally:
        for host in HOSTS:
            subprocess.run(["ip", "netns", "delete", host], timeout=10)


def lose(percent):
    for host in HOSTS:
        run(f"ip netns exec {host} nft flush chain loss in")
        if percent:
            rule = f"iifname link0 numgen random mod 100 <= {percent - 1} drop"
            run(f"ip netns exec {host} nft add rule loss in {rule}")


@pytest.mark.alone
def test_loss_and_then_a_cut_link(hosts, graph):
    (line,) = plan_demo(find_demo("pendulum"), {"model": "exact"}).lines.values()
    simulator = graph.start(*hosts[0], *CONTAINER, line[0])
    controller = graph.start(*hosts[1], *CONTAINER, *line[1:])
    observer = graph.start(*hosts[1], sys.executable, witness.__file__)

    def wait_for_tracking():
        seen = len(controller.output)

        def errors():
            return [float(e) for e in re.findall(r"error +([\d.]+)", controller.output[seen:])]

        # In mm. The first two reports still average over the time before the change.
        wait_until(lambda: len(errors()) > 2 and errors()[-1] < 20, 30, "tracking")

    wait_until(lambda: "tip error" in controller.output, 60)
    lose(20)
    wait_for_tracking()
    simulator_seen = len(simulator.output)
    controller_seen = len(controller.output)
    lose(100)
    wait_until(lambda: "braking" in simulator.output[simulator_seen:])
    wait_until(lambda: "no usable state" in controller.output[controller_seen:])
    lose(0)
    wait_for_tracking()
    largest = re.findall(r"largest command (\S+)", observer.output)
    assert 100 < float(largest[-1]) <= 300
