"""From launch arguments and a parameter file to each node's parameters."""

import os
import subprocess
import sys

import pytest

pytest.importorskip("rclpy", reason="rclpy is not installed")

from learning_control import InputError
from learning_control.nodes.demos import NAMES, find_demo
from learning_control.nodes.demos.plans import plan_demo
from learning_control.storage.resources import config_file, data_file, share_folder
from support.lockstep import Bench

MY_ARM = f"""
/**:
  ros__parameters:
    urdf: {data_file("small_arm.urdf")}
    joints: [base, shoulder, elbow, wrist]
    state_topic: /franka/joint_states
    use_sim_time: true
    hardware: false
    kd: 1
pd_feedback:
  ros__parameters:
    command_topic: /effort_controller/commands
    kp: [40.0, 30, 2e1, 10]
    kd: 2
my_arm:
  feedforward:
    ros__parameters:
      compensates_gravity: true
"""


@pytest.fixture
def planned(tmp_path):
    def plan(demo, text, namespace="", **arguments):
        (file := tmp_path / "params.yaml").write_text(text)
        arguments["params_file"] = str(file)
        return plan_demo(find_demo(demo), arguments, namespace=namespace)

    return plan


@pytest.mark.parametrize("name", NAMES)
def test_every_demo_has_its_files_and_takes_a_parameter_file(name, planned):
    assert (share_folder() / "launch" / f"{name}.launch.py").is_file()
    assert config_file(f"{name}.yaml").is_file()
    if name != "workcell":
        values = planned(name, "/**: {ros__parameters: {use_sim_time: true}}").values
        assert values == {node: {"use_sim_time": "true"} for node in find_demo(name).nodes}


def test_a_file_reaches_all_who_must_agree_and_gives_way_to_arguments(planned):
    values = planned("hardware", MY_ARM, "my_arm", kd="3").values
    assert values["watchdog"]["kp"] == values["pd_feedback"]["kp"] == "40.0,30,2e1,10"
    assert values["watchdog"]["kd"] == "3"
    assert values["trajectory_publisher"]["compensates_gravity"] == "true"
    assert "kd" not in values["feedforward"]
    elsewhere = planned("hardware", MY_ARM).values
    assert elsewhere["pd_feedback"]["kd"] == "2"
    assert "compensates_gravity" not in elsewhere["feedforward"]


def test_a_files_wildcard_overrules_the_demos_own_file(tmp_path):
    (file := tmp_path / "params.yaml").write_text("/**: {ros__parameters: {model: none, kp: 7}}")
    with Bench("pendulum", {"params_file": file}) as bench:
        assert bench.nodes["feedforward"].model == "none"
        assert (bench.nodes["pd_feedback"].kp, bench.nodes["pd_feedback"].kd) == ((7,), (20,))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("/**: {ros__parameters: {torque_limt: 3}}", "write torque_limit"),
        ("watchdog: {ros__parameters: {model: none}}", "watchdog has no parameter model"),
        ("talker: {ros__parameters: {kp: 3}}", "has no ros__parameters for these nodes"),
        ("kp: 3", "must hold NODE: ros__parameters"),
        ("", "must hold NODE: ros__parameters"),
        ("a: [", "not valid YAML"),
        ("/**: {ros__parameters: {kp: {hip: 3}}}", "one value or a list"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(planned, text, words):
    with pytest.raises(InputError, match=f"params.yaml: .*{words}"):
        planned("hardware", text)


def test_the_workcell_takes_a_real_arms_settings_but_not_its_topics_or_hosts(planned, monkeypatch):
    pytest.importorskip("mujoco", reason="mujoco is not installed")
    monkeypatch.setenv("ROS_STATIC_PEERS", "127.0.0.1")
    plan = planned("workcell", MY_ARM)
    assert plan.namespace == "/workcell"
    assert plan.values["pd_feedback"]["kp"] == "40.0,30,2e1,10"
    assert plan.values["mujoco_driver"]["compensates_gravity"] == "true"
    for own in plan.values.values():
        assert (own["state_topic"], own["use_sim_time"]) == ("joint_states", "false")
        assert own.get("command_topic", "mujoco_driver/commands") == "mujoco_driver/commands"
        assert own.get("hardware", "true") == "true"
    assert plan.environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
    assert plan.environment["ROS_STATIC_PEERS"] == ""
    with pytest.raises(InputError, match="keeps to this host"):
        plan_demo(find_demo("workcell"), network=True)


def test_demo_hardware_takes_use_sim_time():
    values = plan_demo(find_demo("hardware"), {"use_sim_time": "true"}).values
    assert values["pd_feedback"]["use_sim_time"] == "true"


@pytest.mark.parametrize(
    "arguments", [["learning_control", "demo", "pendulum"], ["learning_control.nodes.monitor"]]
)
def test_an_old_distribution_gets_one_line(arguments):
    environment = {**os.environ, "ROS_DISTRO": "humble"}
    command = [sys.executable, "-m", *arguments]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2
    assert "humble" in line and "Jazzy" in line


@pytest.mark.parametrize("name", ["practice_file", "terms_file", "save_path"])
def test_the_workcell_cannot_save_over_what_a_real_arm_has_learned(name, planned):
    pytest.importorskip("mujoco", reason="mujoco is not installed")
    values = planned("workcell", f"/**: {{ros__parameters: {{{name}: real.npz}}}}").values
    assert not any(name in parameters for parameters in values.values())


def test_the_watchdog_follows_the_controllers_own_section_over_a_wildcard(planned):
    text = MY_ARM.replace("hardware: false", "command_topic: /another_arm/commands")
    watchdog = planned("hardware", text).values["watchdog"]
    assert (watchdog["command_topic"], watchdog["kd"]) == ("/effort_controller/commands", "2")
