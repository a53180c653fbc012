"""Bayesian optimisation of a gait for the spring-mass walker."""

from learning_control.nodes.runtime.launching import describe


def generate_launch_description() -> object:
    return describe("slip")
