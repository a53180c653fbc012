"""A simulator that has fallen behind the wall clock, with a controller in another process."""

import time

import pytest

pytest.importorskip("rclpy", reason="rclpy is not installed")

from sensor_msgs.msg import JointState

from learning_control.nodes.pendulum_simulator import PendulumSimulator
from learning_control.nodes.runtime.host import Host
from learning_control.nodes.runtime.loop import Loop
from learning_control.plants.pendulum import Pendulum
from support.lockstep import TICK, Bench

LATE_TICKS = 90  # of 1 ms: fewer than it takes for the command to go stale


def test_it_does_not_catch_up_in_a_burst_under_one_command():
    # The bench only lends its graph: its own simulator would be in lockstep, and never wait.
    left_out = dict.fromkeys(["pendulum_simulator", "pd_feedback", "feedforward", "monitor"])
    with Bench("pendulum", classes=left_out) as bench:
        host = Host(bench.probe.context)
        simulator = PendulumSimulator({}, host)
        bench.cleanup.callback(simulator.destroy_node)
        simulator.claim_outputs()
        simulator.start()
        loop = Loop([simulator], host)
        loop.advance(bench.now)
        commands = bench.publisher(JointState, "effort_command")
        commands.publish(JointState(name=list(Pendulum.names), effort=[0.0, 0.0]))

        began = time.monotonic()
        while loop.advance(bench.now + LATE_TICKS * TICK):
            pass
        assert simulator.status()["ticks"] == LATE_TICKS
        # At twice the clock's speed they take about 45 ms, and on a slow machine longer.
        assert time.monotonic() - began > 0.04
