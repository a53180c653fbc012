"""The hardware nodes on arms that take positions, and practice on both kinds, in lockstep."""

import numpy as np
import pytest

from support.lockstep import Workcell  # isort: skip

from std_msgs.msg import Bool
from trajectory_msgs.msg import JointTrajectory

from learning_control import InputError, ServoModel
from learning_control.nodes.mujoco_driver import MujocoDriver
from support.servo_arms import ServoArm, error
from support.servo_rig import ServoCell, follow

pytestmark = pytest.mark.xdist_group("position_mode")
SMALL = {"robot": "so101"}
THERE_AND_BACK = np.array([[0.4, 0.3, -0.3, 0.3, -0.4, 0.0, 0.0], np.zeros(7)])
SPINNER = """<robot name="spinner"><link name="base"/><link name="disc"><inertial><mass value="2"/>
<origin xyz="0.1 0 0"/><inertia ixx="0.1" iyy="0.1" izz="0.1" ixy="0" ixz="0" iyz="0"/></inertial>
</link><joint name="spin" type="continuous"><parent link="base"/><child link="disc"/>
<axis xyz="0 1 0"/><limit effort="20" velocity="4"/></joint></robot>"""


class BareDriver(MujocoDriver):
    """Reports positions and nothing else."""

    def start(self):
        super().start()
        publish = self._writer.publish
        self._writer.publish = lambda now, position, *others: publish(now, position)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    arm, path = ServoArm("so101", delay=0.05), tmp_path_factory.mktemp("servo") / "servo.npz"
    ServoModel.fit(arm.sines(12), arm.urdf).save(path)
    return path


def trial(cell, seconds=0.7):
    return error(*follow(cell, THERE_AND_BACK, seconds, rest=0.15))


def test_a_model_cuts_the_error_and_fades_out_when_it_is_taken_away(model):
    with ServoCell(["mujoco_driver.delay=0.05"], model=model, **SMALL) as cell:
        assert cell.nodes["trajectory_publisher"].look_ahead == ServoModel.load(model).delay
        cell.enable(1.0)
        learned = trial(cell, 1.0)
        assert "Valid models" in cell.set("feedforward", "model", "gpr")
        assert "use practice" in cell.set("feedforward", "online", True)
        commands = cell.commands()
        assert not cell.set("feedforward", "model", "none")
        cell.run(0.7)
        sent = np.array([message.data for message in commands])
        assert np.abs(np.diff(sent, axis=0)).max() < np.ptp(sent, axis=0).max() / 20
        assert learned < trial(cell, 1.0) / 20


@pytest.mark.parametrize("command_type", ["array", "joint_state"])
def test_the_watchdog_freezes_the_last_command_of_a_dead_controller(command_type):
    arguments = {"command_type": command_type, "classes": {"mujoco_driver": BareDriver}}
    with ServoCell(["mujoco_driver.state_rate=50"], **arguments, **SMALL) as cell:
        cell.run(0.2)
        cell.enable(0.1)
        cell.send([cell.arm.position + 0.4], [1.0])
        cell.run(0.5)
        last = cell.nodes["pd_feedback"]._supervisor.command
        cell.kill("hardware_feedback")
        cell.run(0.7)
        held = cell.record(lambda: cell.arm.position, 0.5)
        assert np.ptp(held, axis=0).max() < 1e-3
        np.testing.assert_array_equal(cell.nodes["watchdog"]._supervisor.command, last)

        cell.start("hardware_feedback")
        cell.run(0.4)
        cell.enable(0.5)
        assert cell.is_enabled
        np.testing.assert_allclose(cell.arm.position, held[-1], atol=1e-3)


def test_a_model_in_degrees_is_refused(tmp_path):
    log = ServoArm("so101").sines(3)
    degrees = log.replace(position=np.degrees(log.position), command=np.degrees(log.command))
    ServoModel.fit(degrees).save(tmp_path / "degrees.npz")
    with pytest.raises(InputError, match="not in radians"):
        ServoCell(model=tmp_path / "degrees.npz", **SMALL)


@pytest.mark.parametrize("interface", ["effort", "position"])
def test_a_joint_whose_angle_wraps_turns_on_through_the_seam(interface, tmp_path):
    (urdf := tmp_path / "spinner.urdf").write_text(SPINNER)
    arguments = {"urdf": urdf, "home": 2.9, "command_interface": interface, "rate": 250}
    with Workcell(["mujoco_driver.wraps_angles=true"], **arguments) as cell:
        cell.enable(0.1)
        for goal in (3.5, 2.8):
            cell.send([[goal]], [0.7])
            cell.run(1.0)
            assert cell.is_enabled, cell.problems()
            assert cell.arm.position == pytest.approx([goal], abs=0.1)  # its sag, with no model
            cell.stop(0.1)
            cell.enable(0.1)


def test_the_publisher_is_silent_while_the_player_gives_the_reference():
    with ServoCell() as cell:
        references = cell.watch(JointTrajectory, "reference")
        player = cell.publisher(Bool, "primitive_active", latched=True)
        player.publish(Bool(data=True))
        cell.run(0.1)
        references.clear()
        cell.send([cell.arm.position], [1.0])
        cell.await_problem("trajectory_publisher", "primitive_player gives the reference")
        assert "standby" in cell.set("trajectory_publisher", "shape", "excitation")
        assert not references
        player.publish(Bool(data=False))
        cell.run(0.1)
        cell.enable()


def test_practice_is_learned_saved_replayed_and_refused(tmp_path):
    file = tmp_path / "corrections.npz"
    with ServoCell(practice="learn", practice_file=file, **SMALL) as cell:
        cell.enable(0.5)
        plain, *_, practised = (trial(cell, 1.0) for _ in range(5))
        assert practised < plain / 3
        cell.arm.push = np.array([0.0, 0.0, -10.0])
        trial(cell, 1.0)
        assert cell.nodes["trajectory_publisher"].status()["trials_disturbed"] == 1
        assert cell.call("trajectory_publisher/save_practice").message == str(file)

    with ServoCell(practice="replay", practice_file=file, **SMALL) as cell:
        cell.enable(0.5)
        assert trial(cell, 1.0) < plain / 3  # it starts from a pose that is not yet corrected
        assert trial(cell, 1.0) == pytest.approx(practised, rel=0.2)
        assert trial(cell, 0.9) > plain
        assert "no corrections for this speed" in cell.problems()["trajectory_publisher"]
    with pytest.raises(InputError, match="is for another arm"):
        Workcell(practice="replay", practice_file=file, **SMALL)


def test_practice_on_an_arm_that_takes_torques():
    with Workcell(practice="learn", rate=250, **SMALL) as cell:
        cell.enable(0.5)
        plain, *_, practised = (trial(cell) for _ in range(6))
        assert practised < plain / 2
