"""The hardware nodes against an arm in MuJoCo, to rehearse before a real one is touched."""

from learning_control.nodes.runtime.launching import describe


def generate_launch_description() -> object:
    return describe("workcell")
