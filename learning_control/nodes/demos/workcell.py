"""The parameters of the workcell: defaults that suit its arm, and topics that are its own.

Every command imports the table of demos, so NumPy and MuJoCo are imported only where they are used.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from learning_control.errors import InputError
from learning_control.nodes.demos import hardware
from learning_control.nodes.demos.description import Argument, Values
from learning_control.nodes.demos.playing import PLAYER, PUBLISHER, TEACHER
from learning_control.storage.resources import find_file

if TYPE_CHECKING:
    from learning_control.plants import MujocoArm

DRIVER = "mujoco_driver"

_STATE_TOPIC = "joint_states"
_COMMAND_TOPIC = f"{DRIVER}/commands"
_SMALL_ARM = "package://learning_control/data/small_arm.urdf"
_COMMANDING_NODES = ("pd_feedback", "watchdog")
_LIMITED_NODES = (PUBLISHER, PLAYER, *_COMMANDING_NODES)
# Launch arguments that describe the arm, and so must reach the simulated one too.
_DRIVER_ARGUMENTS = (
    "urdf",
    "joints",
    "command_type",
    "command_interface",
    "compensates_gravity",
    "compensates_friction",
    "effort_scale",
)
# Where a real arm keeps what it has learned. Its twin must not save over that.
_SAVED_FILES = ((PUBLISHER, "practice_file"), (PLAYER, "terms_file"), ("feedforward", "save_path"))

_TORQUE_RATE_LIMIT = 1000.0  # N m/s: a Panda's own, which is scaled to the arm's size
_ERROR_LIMIT = 0.2  # rad, well above the sag under the unknown payload
# The hardware nodes need finite limits. These are for a joint that its file leaves without.
_FREE_RANGE = 6.28  # rad: a turn each way
_FREE_VELOCITY = 3.0  # rad/s, about that of a collaborative arm
_FREE_TORQUE = 100.0  # N m at a Panda's size

_PLACING_FORCE = 2.0  # N, with which the example `place` ends
_TABLE_RISE = 0.05  # m above the table on which it was taught


def arguments(of_hardware: Sequence[Argument]) -> tuple[Argument, ...]:
    """The workcell's launch arguments: the driver's, and those `of_hardware` but for its topics."""
    own = (
        Argument("robot", "panda, ur5, xarm7 or so101, from example-robot-data."),
        Argument.for_all("mjcf", "An MJCF file to simulate in place of the URDF.", [DRIVER]),
        Argument.for_all("home", "Where the joints start, in rad.", [DRIVER]),
        Argument.for_all("payload", "In kg; by default 1.2 for a Panda's size.", [DRIVER]),
        Argument.for_all("table", "The height in m of a table; by default none.", [DRIVER]),
        Argument("lockstep", "If true, one process runs all, and time waits for it."),
    )
    inherited = [
        _for_the_workcell(argument)
        for argument in of_hardware
        if argument.name not in ("state_topic", "command_topic")
    ]
    return (*own, *inherited)


def complete(given: Mapping[str, str], values: Values) -> None:
    """Fill in what the hardware nodes require, and overrule all that could lead to a real arm.

    Args:
        given: The launch arguments that the user gave, by name.
        values: The nodes' parameters, which are changed in place.

    Raises:
        InputError: The arm cannot be loaded.
    """
    _choose_arm(given.get("robot", ""), values)
    arm = _load_arm(values[DRIVER])
    _describe_arm(arm, values)
    _default_gains_and_limits(arm, values)
    _prepare_player(arm, values)
    hardware.complete(given, values)
    _isolate(given, values)


def _for_the_workcell(argument: Argument) -> Argument:
    """Here no argument is required, and one that describes the arm sets the driver's too."""
    description, _, _ = argument.description.partition(" Required")
    targets = argument.targets
    if argument.name in _DRIVER_ARGUMENTS:
        targets = (*targets, f"{DRIVER}.{argument.name}")
    return replace(argument, description=description, targets=targets)


def _choose_arm(robot: str, values: Values) -> None:
    """Give all the nodes the URDF of the example `robot` or, with no arm named, our small one."""
    from learning_control.plants import example_robot

    driver = values[DRIVER]
    if not robot:
        if not driver.get("mjcf"):
            _set_default(values, "urdf", _SMALL_ARM)
        return
    if driver.get("urdf") or driver.get("mjcf"):
        raise InputError(f"both the robot {robot} and a file are given; choose one")
    example = example_robot(robot)
    _set_default(values, "urdf", str(example.urdf))
    if "joints" not in driver:  # the example's home suits only its own joints
        driver.setdefault("home", _as_text(example.home))
    _set_default(values, "joints", ",".join(example.joints))


def _load_arm(driver: Mapping[str, str]) -> "MujocoArm":
    """The arm that the `driver`'s parameters describe, at its home and without flaws."""
    from learning_control.plants import MujocoArm, Scene

    try:
        home = [float(angle) for angle in _items(driver.get("home", ""))]
    except ValueError:
        raise InputError(f"home must be numbers, not {driver['home']!r}") from None
    file = find_file(driver.get("mjcf") or driver.get("urdf") or "")
    return MujocoArm(Scene(file, _items(driver.get("joints", "")), home))


def _describe_arm(arm: "MujocoArm", values: Values) -> None:
    """Tell all the nodes of the arm's joints and its drives."""
    driver = values[DRIVER]
    _set_default(values, "joints", ",".join(arm.names))
    if "command_interface" in driver:
        _set_default(values, "command_interface", driver["command_interface"])
    if driver.get("urdf"):
        _set_default(values, "compensates_gravity", "false")
        _set_default(values, "model", "nominal", ["feedforward"])
    else:  # with only an MJCF there is no model to carry the arm, so its drives do
        _set_default(values, "compensates_gravity", "true")
        _set_default(values, "model", "none", ["feedforward"])
    if TEACHER in values:  # which neither the hardware's arguments nor its params_file reach
        for name in ("urdf", "joints"):
            if name in values["monitor"]:
                values[TEACHER][name] = values["monitor"][name]


def _default_gains_and_limits(arm: "MujocoArm", values: Values) -> None:
    import numpy as np

    from learning_control.plants import UrdfModel, typical_gains

    kp, kd = typical_gains(arm)
    _set_default(values, "kp", _as_text(kp), _COMMANDING_NODES)
    _set_default(values, "kd", _as_text(kd), _COMMANDING_NODES)
    torque_rate_limit = _as_text([_TORQUE_RATE_LIMIT * arm.size])
    _set_default(values, "torque_rate_limit", torque_rate_limit, _LIMITED_NODES)
    _set_default(values, "error_limit", str(_ERROR_LIMIT), ["pd_feedback"])

    urdf = values[DRIVER].get("urdf")
    limits = UrdfModel(find_file(urdf), arm.names).limits if urdf else arm.limits
    for name, in_file, fallback in (
        ("position_min", limits.lower, -_FREE_RANGE),
        ("position_max", limits.upper, _FREE_RANGE),
        ("velocity_limit", limits.velocity, _FREE_VELOCITY),
        ("torque_limit", limits.effort, _FREE_TORQUE * arm.size),
    ):
        if urdf and np.isfinite(in_file).all():
            continue  # the nodes read it from the URDF themselves
        finite = np.where(np.isinf(in_file), fallback, in_file)
        _set_default(values, name, _as_text(finite), _LIMITED_NODES)


def _prepare_player(arm: "MujocoArm", values: Values) -> None:
    """Beside a trajectory publisher, the player waits on standby with the example `place`."""
    from learning_control.plants.mujoco_scene import GLASS_HEIGHT
    from learning_control.primitives.examples import ARM_DROP

    player = values[PLAYER]
    is_on_standby = PUBLISHER in values
    if is_on_standby:
        player["standby"] = "true"
        player.setdefault("primitive", "place")
    if player.get("primitive") != "place":
        return
    player.setdefault("home", _as_text(arm.position))
    player.setdefault("repeat", "true")
    player.setdefault("contact_force", f"{_PLACING_FORCE:g}")
    player.setdefault("force_topic", "wrist_wrench")
    if not is_on_standby:  # otherwise the driver's `~/set_table` brings the glass and the table
        taught_table = arm.tool[2] - GLASS_HEIGHT - ARM_DROP
        values[DRIVER].setdefault("glass", "true")
        values[DRIVER].setdefault("table", f"{taught_table + _TABLE_RISE:.3f}")


def _isolate(given: Mapping[str, str], values: Values) -> None:
    """Overrule the topics and the files of a real arm, whose params_file may have been given."""
    if "params_file" in given:
        for node, name in _SAVED_FILES:
            if node in values and name not in given:
                values[node].pop(name, None)
    for node, parameters in values.items():
        parameters["state_topic"] = _STATE_TOPIC
        parameters["simulated" if node == DRIVER else "hardware"] = "true"
    for node in (DRIVER, *_COMMANDING_NODES):
        values[node]["command_topic"] = _COMMAND_TOPIC


def _set_default(values: Values, name: str, value: str, nodes: Iterable[str] | None = None) -> None:
    """Set the parameter `name` where it is not given: on those `nodes` that run, or on all."""
    for node in values if nodes is None else values.keys() & nodes:
        values[node].setdefault(name, value)


def _items(text: str) -> list[str]:
    """Those of a list that is written as "a,b", "a b" or "['a', 'b']"."""
    return re.findall(r"[^\s,\[\]'\"]+", text)


def _as_text(numbers: Iterable[float]) -> str:
    return ",".join(f"{number:.6g}" for number in numbers)
