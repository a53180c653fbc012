import math

import pytest

from learning_control.errors import InputError
from learning_control.nodes.client import LiveParameter, NodeState, why_read_only
from learning_control.nodes.demos import NAMES, find_demo, recognise_demo


def node(name, namespace="/", ours=True, answered=True, **values):
    return NodeState(namespace, name, ours, answered, values)


PLANT = node("pendulum_simulator", simulated=True, hardware=False)


@pytest.mark.parametrize(
    ("nodes", "reason"),
    [
        ([PLANT], ""),
        ([PLANT, node("rviz", ours=False, answered=False)], ""),
        ([node("my_simulator", ours=False, simulated=True)], ""),
        ([], "no plant here declares itself simulated"),
        ([node("plant", simulated="false")], "no plant here declares itself simulated"),
        ([node("plant", "/other", simulated=True)], "no plant here declares itself simulated"),
        ([PLANT, node("watchdog", "/far", hardware=True)], "/far/watchdog drives real hardware"),
        ([PLANT, node("driver", ours=False, hardware=True)], "/driver drives real hardware"),
        ([PLANT, node("watchdog", answered=False)], "/watchdog has not answered yet"),
        ([PLANT, node("monitor"), node("monitor")], "two nodes are called /monitor"),
    ],
)
def test_why_read_only(nodes, reason):
    assert why_read_only(nodes, "/") == reason


DRIVER, OURS, REAL = node("mujoco_driver", simulated=True), ["/mujoco_driver"], ["/franka"]


@pytest.mark.parametrize(
    ("simulator", "sources", "drivers", "may_act"),
    [
        (DRIVER, OURS, OURS, True),
        (DRIVER, OURS, None, True),
        (DRIVER, OURS + REAL, OURS, False),
        (DRIVER, OURS, OURS + REAL, False),
        (DRIVER, OURS, [], False),
        (DRIVER, REAL, REAL, False),
        (PLANT, ["/pendulum_simulator"], ["/pendulum_simulator"], False),
    ],
)
def test_hardware_nodes_may_be_changed_only_on_mujoco_alone(simulator, sources, drivers, may_act):
    controller = node("pd_feedback", hardware=True)
    controller.state_sources, controller.drivers = sources, drivers
    assert (why_read_only([simulator, controller], "/") == "") == may_act


@pytest.mark.parametrize("value", ["/tmp/model.npz", "", "GPR", 1.0, ["gpr"]])
def test_only_listed_choices_pass(value):
    model = LiveParameter("model", choices=("gpr", "none"))
    model.check("gpr")
    with pytest.raises(InputError, match="use one of: gpr, none"):
        model.check(value)


@pytest.mark.parametrize("value", ["a/path", [1.0, "a/path"], math.nan, math.inf, 2**63, None])
def test_without_choices_only_numbers_pass(value):
    for number in (True, 3, [1.0, 2.0]):
        LiveParameter("kp").check(number)
    with pytest.raises(InputError, match="finite number"):
        LiveParameter("kp").check(value)


@pytest.mark.parametrize("name", NAMES)
def test_each_demo_is_known_by_its_nodes(name):
    assert recognise_demo(find_demo(name).nodes).name == name


def test_other_nodes_are_no_demo():
    assert recognise_demo(["talker"]) is None
