"""Setting a glass down gently, learned from force over trials."""

from learning_control.nodes.runtime.launching import describe


def generate_launch_description() -> object:
    return describe("placing")
