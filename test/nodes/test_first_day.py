"""docs/guides/first-day.md, step by step in the workcell; and `setup` on a driver like a UR's."""

import re
import shlex
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
import yaml

from support.lockstep import Workcell, trajectory  # isort: skip

from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String

from learning_control.cli import build_app
from learning_control.errors import InputError
from learning_control.nodes.listener import read_profile
from learning_control.nodes.runtime import Output
from learning_control.storage.resources import config_file, data_file
from support.ros import ISOLATION, Process

PAGE = Path(__file__).resolve().parents[2] / "docs" / "guides" / "first-day.md"
RECORDED_SECONDS = 6.0


def beside(cell, *arguments):
    """Run `learning-control ARGUMENTS` in this process, while the cell goes on."""
    with ThreadPoolExecutor() as pool:
        command = pool.submit(build_app(), list(arguments), standalone_mode=False)
        while not command.done():
            cell.run(0.002)
            time.sleep(0.01)
        assert not command.result()


class Rehearsal:
    """Does each command of the page as its section on rehearsing says."""

    def __init__(self, launches):
        self._launches, self.goal = launches, None
        self.cell = launches.enter_context(Workcell(urdf="arm.urdf"))

    def do(self, line):
        match shlex.split(line):
            case ["learning-control", "record", "-o", file, "--command-topic", _, "--duration", _]:
                self._record(file)
            case ["learning-control", *arguments]:
                beside(self.cell, *arguments)
            case ["ros2", "launch", "learning_control", "hardware.launch.py", argument]:
                self._launches.close()
                cell = Workcell(robot="", params_file=argument.removeprefix("params_file:="))
                self.cell = self._launches.enter_context(cell)
            case ["ros2", "service", "call", "/pd_feedback/enable", _]:
                self.cell.enable(0.5)
            case ["ros2", "param", "set", node, name, value]:
                assert not self.cell.set(node.strip("/"), name, value)
                self.cell.run(0.01)  # in lockstep, all else waits while a shape is designed
            case ["ros2", "action", "send_goal", "/follow_joint_trajectory", _, goal]:
                self.goal = yaml.safe_load(goal)["trajectory"]
            case words:
                assert words[:2] == ["ros2", "control"], line

    def _record(self, file):
        command = [sys.executable, "-m", "learning_control", "record", "-o", file]
        command += ["--topic=/workcell/joint_states"]
        command += ["--command-topic=/workcell/mujoco_driver/commands"]
        ISOLATION["ROS_DOMAIN_ID"] = str(self.cell.probe.context.get_domain_id())
        recorder = Process(command, Path("record.log").absolute())
        try:
            while not Path(file).exists():
                assert recorder.child.poll() is None, recorder.output
                self.cell.run(0.01)
                time.sleep(0.05)
            self.cell.run(RECORDED_SECONDS)
        finally:
            assert recorder.stop() == 0, recorder.output
        assert self.cell.is_enabled, self.cell.problems()


def test_the_tutorial_leads_from_an_untouched_arm_to_a_goal(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(data_file("small_arm.urdf"), "arm.urdf")
    blocks = re.findall(r"^```console\n(.*?)^```", PAGE.read_text("utf-8"), re.M | re.S)
    with ExitStack() as launches:
        rehearsal = Rehearsal(launches)
        for line in "".join(blocks).replace("\\\n", " ").splitlines():
            rehearsal.do(line)
        first, second = read_profile("first.yaml"), read_profile("arm.yaml")
        assert first["look_ahead"] == 0.01 and 0.002 <= second["look_ahead"] < 0.005
        assert np.all(np.array(second["kp"]) > first["kp"])

        from support.actions import Client  # which skips the rest without control_msgs

        (point,) = rehearsal.goal["points"]
        seconds, target = point["time_from_start"]["sec"], point["positions"]
        message = trajectory(rehearsal.goal["joint_names"], [target], [seconds])
        assert Client(rehearsal.cell).follow(message)[1:] == (0, "the goal was reached")
        assert rehearsal.cell.arm.position == pytest.approx(target, abs=0.003)


def test_a_profile_meets_a_forward_controller_and_robot_description(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Workcell(robot="ur5") as cell:
        description = Path(cell.plan.values["feedforward"]["urdf"]).read_text()
        latched = Output(String, "/robot_description", "", latched=True).open(cell.probe)
        latched.publish(String(data=description))
        commands = cell.watch(Float64MultiArray, "/forward_effort_controller/commands")
        cell.probe.declare_parameter("joints", list(cell.arm.names[::-1]))
        cell.probe.declare_parameter("interface_name", "effort")
        cell.each_tick.append(cell.serve)
        setup = ["setup", "--profile=ur", "-o", "ur.yaml", "--duration=0.3"]
        Output(JointState, "/other_arm/joint_states", "").open(cell.probe)
        with pytest.raises(InputError, match="one of: /other_arm/joint_states, /workcell/joint_"):
            beside(cell, "setup", "-o", "ur.yaml")
        assert not list(tmp_path.iterdir())
        beside(cell, *setup, "--state-topic=/workcell/joint_states", "--direct-drive")
        with pytest.raises(InputError, match="exists already"):
            beside(cell, *setup)
        beside(cell, "setup", "--profile=ur.yaml", "-o", "again.yaml", "--duration=0.3")
        assert "with no rotors" in " ".join(Path("again.yaml").read_text().replace("#", "").split())
        assert not commands
        written = read_profile("ur.yaml")
        assert written["joints"] == list(cell.arm.names[::-1])
        assert written["compensates_friction"] == [0.8, 0.8, 0.8, 0.7, 0.8, 0.8]
        assert Path(written["urdf"]).read_text() == description


@pytest.mark.parametrize(
    ("option", "words"),
    [("--topic=/states", "--state-topic"), ("--urdf=no.urdf", "no such"), ("--delay=10", "0.5")],
)
def test_a_wrong_option_is_refused_before_listening(option, words, tmp_path):
    with pytest.raises(InputError, match=words):
        build_app()(["setup", option, "-o", str(tmp_path / "arm.yaml")], standalone_mode=False)


@pytest.mark.parametrize("name", ["franka", "gen3", "so101", "ur", "xarm"])
def test_each_profile_is_a_params_file_that_says_it_is_untried(name):
    file = config_file(f"profiles/{name}.yaml")
    assert {"joints", "state_topic", "command_topic", "command_interface"} <= {
        *read_profile(str(file))
    }
    profile = read_profile(str(file))
    assert profile.get("geared", False) == (profile["command_interface"] == "effort")
    assert "Not tried on a physical arm" in file.read_text("utf-8")


def test_without_control_msgs_the_node_says_so_and_the_topic_works(monkeypatch, capfd):
    monkeypatch.setitem(sys.modules, "control_msgs.action", None)
    with Workcell(robot="") as cell:
        assert "follow_joint_trajectory is absent, since control_msgs" in capfd.readouterr().err
        assert "control_msgs" in cell.nodes["trajectory_publisher"].status()["action"]
        cell.enable(0.05)
        target = cell.arm.position + 0.2 * np.eye(4)[0]
        cell.send([target], [0.4])
        cell.run(0.6)
        assert cell.arm.position[0] == pytest.approx(target[0], abs=0.03)
