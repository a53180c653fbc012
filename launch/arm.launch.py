"""A three-link arm reaches for targets with a learned inverse."""

from learning_control.nodes.runtime.launching import describe


def generate_launch_description() -> object:
    return describe("arm")
