"""The settings of the workcell: defaults that suit its arm, and topics that are its own."""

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
_OWN_TOPICS = {"state_topic": "joint_states", "command_topic": f"{DRIVER}/commands"}
_SHARED_WITH_DRIVER = (
    "urdf",
    "joints",
    "command_type",
    "command_interface",
    "compensates_gravity",
    "compensates_friction",
    "effort_scale",
)
_OF_THE_ARM = ("urdf", "joints")
_SMALL_ARM = "package://learning_control/data/small_arm.urdf"
_LIMITED = ("trajectory_publisher", PLAYER, "pd_feedback", "watchdog")
_TORQUE_RATE, _ERROR_LIMIT = 1000.0, 0.2  # N m/s for an arm of a Panda's size; rad
_TABLE_RISE = 0.05  # m above the table that the example `place` was taught on
# For a joint that its file leaves unlimited: a turn each way, rad/s, and N m at a Panda's size.
_FREE_JOINT = (-6.28, 6.28, 3.0, 100.0)


def arguments(of_hardware: Sequence[Argument]) -> tuple[Argument, ...]:
    """Those of the hardware launch but for its topics, with the driver's own."""
    kept = (
        replace(
            argument,
            description=argument.description.partition(" Required")[0],
            targets=argument.targets
            + ((f"{DRIVER}.{argument.name}",) if argument.name in _SHARED_WITH_DRIVER else ()),
        )
        for argument in of_hardware
        if argument.name not in _OWN_TOPICS
    )
    return (
        Argument("robot", "panda, ur5, xarm7 or so101, from example-robot-data."),
        Argument.for_all("mjcf", "An MJCF file to simulate in place of the URDF.", [DRIVER]),
        Argument.for_all("home", "Where the joints start, in rad.", [DRIVER]),
        Argument.for_all("payload", "In kg; by default 1.2 for a Panda's size.", [DRIVER]),
        Argument.for_all("table", "The height in m of a table; by default none.", [DRIVER]),
        Argument("lockstep", "If true, one process runs all, and time waits for it."),
        *kept,
    )


def complete(given: Mapping[str, str], values: Values) -> None:
    """Give `values` what the hardware nodes require, and overrule all that could lead outside."""
    _choose_arm(given.get("robot", ""), values)
    arm = _fill_in(values)
    is_on_standby = PUBLISHER in values
    if is_on_standby:
        values[PLAYER] |= {"standby": "true"}
        values[PLAYER].setdefault("primitive", "place")
    if values[PLAYER].get("primitive") == "place":
        _prepare_placing(values, arm, sets_the_table=not is_on_standby)
    if TEACHER in values:  # of which a real arm's file and arguments know nothing
        monitor = values["monitor"]
        values[TEACHER] |= {name: monitor[name] for name in _OF_THE_ARM if name in monitor}
    hardware.complete(given, values)
    if "params_file" in given and "practice_file" not in given:
        # A real arm's corrections do not suit its twin, which must not save over them either.
        values.get(PUBLISHER, {}).pop("practice_file", None)
    if "params_file" in given and "terms_file" not in given:
        values[PLAYER].pop("terms_file", None)  # likewise
    for node, own in values.items():
        own["state_topic"] = _OWN_TOPICS["state_topic"]
        own["simulated" if node == DRIVER else "hardware"] = "true"
    for node in (DRIVER, "pd_feedback", "watchdog"):
        values[node]["command_topic"] = _OWN_TOPICS["command_topic"]


def _choose_arm(robot: str, values: Values) -> None:
    from learning_control.plants.example_robots import example_robot

    driver = values[DRIVER]
    if robot and (driver.get("urdf") or driver.get("mjcf")):
        raise InputError(f"both the robot {robot} and a file are given; choose one")
    if robot:
        example = example_robot(robot)
        _default(values, values, "urdf", str(example.urdf))
        if "joints" not in driver:
            driver.setdefault("home", _listed(example.home))
        _default(values, values, "joints", ",".join(example.joints))
    elif not driver.get("mjcf"):
        _default(values, values, "urdf", _SMALL_ARM)


def _fill_in(values: Values) -> "MujocoArm":
    """Returns the simulated arm at its home."""
    import numpy as np

    from learning_control.plants.example_robots import typical_gains
    from learning_control.plants.mujoco_arm import MujocoArm
    from learning_control.plants.mujoco_scene import Scene
    from learning_control.plants.urdf_model import UrdfModel

    driver = values[DRIVER]
    urdf, joints = driver.get("urdf"), _items(driver.get("joints", ""))
    arm = MujocoArm(Scene(find_file(driver.get("mjcf") or urdf or ""), joints, _home(driver)))
    _default(values, values, "joints", ",".join(arm.names))
    if "command_interface" in driver:
        _default(values, values, "command_interface", driver["command_interface"])
    # Without a URDF there is no model to carry the arm, so its drives do.
    _default(values, values, "compensates_gravity", "false" if urdf else "true")
    _default(values, ["feedforward"], "model", "nominal" if urdf else "none")

    kp, kd = typical_gains(arm)
    for name, numbers in (("kp", kp), ("kd", kd)):
        _default(values, ["pd_feedback", "watchdog"], name, _listed(numbers))
    _default(values, _LIMITED, "torque_rate_limit", _listed([_TORQUE_RATE * arm.size]))
    _default(values, ["pd_feedback"], "error_limit", str(_ERROR_LIMIT))
    limits = UrdfModel(find_file(urdf), arm.names).limits if urdf else arm.limits
    names = ("position_min", "position_max", "velocity_limit", "torque_limit")
    for name, known, free, scale in zip(
        names, limits, _FREE_JOINT, (1, 1, 1, arm.size), strict=True
    ):
        if not (urdf and np.isfinite(known).all()):
            _default(
                values, _LIMITED, name, _listed(np.where(np.isinf(known), free * scale, known))
            )
    return arm


def _prepare_placing(values: Values, arm: "MujocoArm", sets_the_table: bool) -> None:
    """For the example `place`. On standby, the driver's `~/set_table` brings glass and table."""
    from learning_control.plants.mujoco_scene import GLASS_HEIGHT
    from learning_control.primitives.examples import ARM_DROP

    player = values[PLAYER]
    player.setdefault("home", _listed(arm.position))
    player.setdefault("repeat", "true")
    player.setdefault("contact_force", "2")
    player.setdefault("force_topic", "wrist_wrench")
    if sets_the_table:
        taught_table = arm.tool[2] - GLASS_HEIGHT - ARM_DROP
        values[DRIVER].setdefault("glass", "true")
        values[DRIVER].setdefault("table", f"{taught_table + _TABLE_RISE:.3f}")


def _home(driver: Mapping[str, str]) -> list[float]:
    try:
        return [float(angle) for angle in _items(driver.get("home", ""))]
    except ValueError:
        raise InputError(f"home must be numbers, not {driver['home']!r}") from None


def _items(text: str) -> list[str]:
    return re.findall(r"[^\s,\[\]'\"]+", text)


def _default(values: Values, nodes: Iterable[str], name: str, value: str) -> None:
    for node in values.keys() & nodes:
        values[node].setdefault(name, value)


def _listed(numbers: Iterable[float]) -> str:
    return ",".join(f"{number:.6g}" for number in numbers)
