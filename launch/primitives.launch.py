"""A blend of taught motions on the simulated pendulum, with a goal and an obstacle to move."""

from learning_control.nodes.runtime.launching import describe


def generate_launch_description() -> object:
    return describe("primitives")
