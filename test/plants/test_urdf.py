import numpy as np
import pytest

from learning_control.errors import InputError
from learning_control.plants.urdf import UrdfRobot
from support.arms import arm_urdf

STATE = np.random.default_rng(0).uniform(-3, 3, (3, 3))


def test_holding_a_level_link_takes_its_weight_times_its_arm():
    robot = UrdfRobot(arm_urdf("y", up=False))
    assert robot.torque(*np.zeros((3, 1))) == pytest.approx([-4.0 * 9.81 * 0.2])


def test_joint_order_and_continuous_joints_do_not_change_the_dynamics():
    plain, order = UrdfRobot(arm_urdf("zyy")), [2, 0, 1]
    text = arm_urdf("zyy").replace("revolute", "continuous", 2)
    other = UrdfRobot(text, [plain.names[index] for index in order])
    torque = other.torque(*STATE[:, order])
    np.testing.assert_allclose(torque, plain.torque(*STATE)[order])
    np.testing.assert_allclose(other.acceleration(*STATE[:2, order], torque), STATE[2, order])
    linear = other.regressor(*STATE[:, order]) @ other.inertial_parameters().ravel()
    np.testing.assert_allclose(linear, torque)
    q, qd, qdd = STATE[:, order]
    np.testing.assert_allclose(other.mass_matrix(q) @ qdd, torque - other.torque(q, qd, 0 * qdd))
    assert other.limits.upper.tolist() == [3.0, np.inf, np.inf]
    assert other.limits.effort.tolist() == [200.0] * 3


def test_joints_left_out_are_locked_at_zero_and_still_weigh():
    whole = UrdfRobot(arm_urdf("zyy"))
    part = UrdfRobot(arm_urdf("zyy"), ["joint2"])
    expected = whole.torque(*(STATE * [0, 1, 0]))[1]
    assert part.torque(*STATE[:, 1:2]) == pytest.approx([expected])
    assert part.regressor(*STATE[:, 1:2]).shape == (1, 10)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_editors_save_them(tmp_path, encoding):
    (tmp_path / "arm.urdf").write_text(arm_urdf("zy"), encoding, newline="\r\n")
    assert UrdfRobot(tmp_path / "arm.urdf").names == ("joint1", "joint2")


@pytest.mark.parametrize(
    ("text", "joints", "message"),
    [
        ('<robot xmlns:xacro="http://ros.org/wiki/xacro"><xacro:arm/></robot>', None, "xacro FILE"),
        (arm_urdf("zy")[:200], None, "not valid XML"),
        ("<sdf/>", None, "not <robot>"),
        ('<robot name="r"><link name="a"/></robot>', None, "no joint moves"),
        (arm_urdf("zy").replace('<link name="link0"/>', ""), None, "not a valid URDF"),
        (arm_urdf("zy").replace('"4.0"', '"4,0"'), None, "4,0"),
        (arm_urdf("zy"), ["elbow"], "no moving joint elbow.*joint1, joint2"),
    ],
    ids=["xacro", "cut off", "sdf", "rigid", "no base", "decimal comma", "unknown joint"],
)
def test_bad_files_are_refused_in_one_line(tmp_path, capfd, text, joints, message):
    (tmp_path / "arm.urdf").write_text(text)
    with pytest.raises(InputError, match=f"arm.urdf: .*{message}"):
        UrdfRobot(tmp_path / "arm.urdf", joints)
    assert not capfd.readouterr().err
