"""Any URDF arm in simulation, which learns its payload and friction."""

from learning_control.nodes.runtime.launching import describe


def generate_launch_description() -> object:
    return describe("robot")
