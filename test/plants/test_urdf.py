import re
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from learning_control.errors import InputError
from learning_control.plants import UrdfRobot, read_description
from support.arms import arm_urdf

STATE = np.random.default_rng(0).uniform(-3, 3, (3, 3))
ARM = arm_urdf("zyy")
TEMPLATE = """<robot name="arm" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="mass" default="2"/>
  <xacro:include filename="parts.xacro"/>
  <link name="base"><visual><geometry><box size="1 1 1"/></geometry></visual></link>
  <xacro:forearm mass="${2 * $(arg mass)}"/>
</robot>"""
PARTS = """<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
<xacro:macro name="forearm" params="mass">
  <link name="arm"><inertial><origin xyz="0.2 0 0"/><mass value="${mass}"/></inertial></link>
  <joint name="elbow" type="continuous">
    <parent link="base"/><child link="arm"/><axis xyz="0 1 0"/>
  </joint>
</xacro:macro></robot>"""


def test_holding_a_level_link_takes_its_weight_times_its_arm():
    robot = UrdfRobot(arm_urdf("y", up=False))
    assert robot.torque(*np.zeros((3, 1))) == pytest.approx([-4.0 * 9.81 * 0.2])


def test_joint_order_and_continuous_joints_do_not_change_the_dynamics():
    plain, order = UrdfRobot(arm_urdf("zyy")), [2, 0, 1]
    text = arm_urdf("zyy").replace("revolute", "continuous", 2)
    other = UrdfRobot(text, [plain.names[index] for index in order])
    torque = other.torque(*STATE[:, order])
    np.testing.assert_allclose(torque, plain.torque(*STATE)[order])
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
        (
            '<robot xmlns:xacro="http://ros.org/wiki/xacro"><xacro:arm/></robot>',
            None,
            "unknown macro.*xacro FILE",
        ),
        (arm_urdf("zy")[:200], None, "not valid XML"),
        ("", None, "is empty"),
        ("<sdf/>", None, "not <robot>"),
        ('<robot name="r"><link name="a"/></robot>', None, "no joint moves"),
        (arm_urdf("zy").replace('<link name="link0"/>', ""), None, "not a valid URDF"),
        (arm_urdf("zy").replace('"4.0"', '"4,0"'), None, "4,0"),
        (arm_urdf("zy"), ["elbow"], "no moving joint elbow.*joint1, joint2"),
    ],
    ids=["xacro", "cut off", "empty", "sdf", "rigid", "no base", "decimal comma", "unknown joint"],
)
def test_bad_files_are_refused_in_one_line(tmp_path, capfd, text, joints, message):
    (tmp_path / "arm.urdf").write_text(text)
    with pytest.raises(InputError, match=f"arm.urdf: .*{message}"):
        UrdfRobot(tmp_path / "arm.urdf", joints)
    assert not capfd.readouterr().err


def with_part(part):
    return ARM.replace("</robot>", f"{part}</robot>")


@pytest.mark.parametrize(
    "text",
    [
        with_part("<!-- ---- für a ---- -->"),
        ARM.replace("<robot", '<robot xmlns="http://www.ros.org"'),
        ARM.replace("<robot", '<robot xmlns:xacro="http://www.ros.org/wiki/xacro"'),
        with_part('<gazebo><sensor:camera drake:on="a < b & c" file="${HOME}"/></gazebo>'),
        f'<!-- first -->\n<?xml version="1.0"?>{ARM}',
        f'<?xml version="1.0" encoding="utf-16"?>{ARM}',
        ARM.replace('" type=', '"type=') + "\0",
        "exported <?xml?><meta/>" + with_part("<! note >< gazebo a='<>'b='é'>]]></gazebo>"),
        with_part("<gazebo>\x1b &#1; &nbsp; Müller</gazebo>"),
        with_part('<xacro:include filename="$(find gone)/arm.gazebo"/>'),
        with_part(
            '<link name="tool"/><joint name="tool" type="fixed"><parent link="link3"/>'
            '<child link="tool"/></joint><link name="jaw"/><joint name="jaw" type="continuous">'
            '<parent link="tool"/><child link="jaw"/></joint>'
        ),
    ],
    ids=lambda text: str(len(text)),
)
def test_what_pinocchio_loads_loads_and_is_handed_on_as_plain_xml(tmp_path, text):
    (tmp_path / "arm.urdf").write_text(text, "latin-1")
    robot = UrdfRobot(tmp_path / "arm.urdf", ["joint1", "joint2", "joint3"])
    np.testing.assert_allclose(robot.torque(*STATE), UrdfRobot(ARM).torque(*STATE))
    assert ElementTree.fromstring(read_description(tmp_path / "arm.urdf")).tag == "robot"


def test_xacro_is_expanded_with_its_includes_and_defaults(tmp_path, monkeypatch):
    pytest.importorskip("xacro")
    path = tmp_path / "arm.urdf.xacro"
    path.write_text(TEMPLATE)
    (tmp_path / "parts.xacro").write_text(PARTS)
    robot = UrdfRobot(path)
    assert robot.torque(*np.zeros((3, 1))) == pytest.approx([-4.0 * 9.81 * 0.2])
    assert not re.search(r"xacro|\$", robot.text + read_description(path))
    assert "<visual>" in read_description(path)

    monkeypatch.setitem(sys.modules, "xacro", None)
    with pytest.raises(InputError, match=r"arm.urdf.xacro: .*pip install xacro"):
        UrdfRobot(path)


@pytest.mark.parametrize(
    ("soft", "expected"),
    [
        ('soft_lower_limit="-2" soft_upper_limit="2.5"', (-2.0, 2.5)),
        ('soft_lower_limit="-9" soft_upper_limit="1"', (-3.0, 1.0)),
        ('soft_lower_limit="0" soft_upper_limit="0"', (-3.0, 3.0)),
        ("", (-3.0, 3.0)),
    ],
)
def test_soft_limits_narrow_the_limits(soft, expected):
    safety = f'<safety_controller k_velocity="10" {soft}/><limit'
    robot = UrdfRobot(ARM.replace("<limit", safety, 1), ["joint2", "joint1"])
    assert (robot.limits.lower[1], robot.limits.upper[1]) == expected
    assert robot.hard_limits.upper.tolist() == [3.0, 3.0] and robot.limits.upper[0] == 3.0
