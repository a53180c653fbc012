"""feedforward's `~/reset`, in lockstep."""

import pytest

pytest.importorskip("rclpy", reason="rclpy is not installed")

from support.lockstep import Bench

NODES = ("pendulum_simulator", "trajectory_publisher", "feedforward", "pd_feedback")


def test_a_model_says_that_it_has_adapted_and_can_be_reset():
    with Bench("pendulum", assignments=[f"{node}.rate=500" for node in NODES]) as bench:
        feedforward, monitor = bench.nodes["feedforward"], bench.nodes["monitor"]

        def error_after(seconds):
            bench.run(seconds)
            return monitor.status()["tip_error_mm"]

        bench.set("pendulum_simulator", "payload", 1.0)
        bench.set("feedforward", "online", True)
        bench.run(2.5)
        bench.set("feedforward", "online", False)
        bench.set("pendulum_simulator", "payload", 0.0)
        assert error_after(1.0) > 20 and feedforward.status()["adapted"]
        assert bench.call("feedforward/reset").success
        assert error_after(3.5) < 3 and not feedforward.status()["adapted"]
