"""Trajectory, feedforward and PD for a real arm. Read docs/guides/hardware.md first."""

from learning_control.nodes.runtime.launching import describe


def generate_launch_description() -> object:
    return describe("hardware")
