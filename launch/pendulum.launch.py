"""Learned computed-torque control of the simulated pendulum."""

from learning_control.nodes.runtime.launching import describe


def generate_launch_description() -> object:
    return describe("pendulum")
