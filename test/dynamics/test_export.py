import json
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml

pin = pytest.importorskip("pinocchio", reason="pinocchio is not installed")
mujoco = pytest.importorskip("mujoco", reason="mujoco is not installed")

from learning_control import InputError, InverseDynamics, Log
from learning_control.dynamics import export_model
from learning_control.dynamics.export.xml_text import XmlText
from learning_control.plants import UrdfRobot
from support.learning import is_physical, rms, waves

URDF = """\
<?xml version="1.0" encoding="ISO-8859-1"?>
<!-- Müller's arm -- <link name="upper"> in a comment -->
<robot name="a &amp; b" xmlns:sim="http://example.com/sim">
\t<link name="world"/>
\t<joint name="shoulder" type="revolute">
\t\t<parent link="world"/><child link="upper"/><origin xyz="0 0 1" rpy="0.3 0 0"/>
\t\t<axis xyz="0 1 0"/><limit lower="-3" upper="3" effort="90" velocity="4"/>
\t\t<dynamics   friction = '0.1' sim:stiffness="7"/>
\t</joint>
\t<link name="upper">
\t\t<inertial>  <!-- from CAD -->
\t\t\t<mass value="2"/>
\t\t\t<origin rpy="0.2 0.4 0" xyz="0.2 0 0"/>
\t\t\t<inertia ixx="0.01" iyy="0.04" izz="0.04" ixy="0" ixz="0" iyz="0"/>
\t\t</inertial>
\t\t<collision><geometry><cylinder radius="0.05" length="0.2"/></geometry></collision>
\t</link>
\t<joint name="elbow" type="continuous">
\t\t<parent link="upper"/><child link="fore"/><origin xyz="0.4 0 0"/><axis xyz="0 0.6 0.8"/>
\t</joint>
\t<link name="fore"/>
\t<joint name="flange" type="fixed">
\t\t<parent link="fore"/><child link="tool"/><origin xyz="0.3 0 0" rpy="0 1 0"/>
\t</joint>
\t<link name="tool">
\t\t<inertial><mass value="1.5"/>
\t\t<inertia ixx="0.004" iyy="0.004" izz="0.004" ixy="0" ixz="0" iyz="0"/></inertial>
\t\t<collision><geometry><mesh filename="package://tools/tool.obj"/></geometry></collision>
\t</link>
\t<transmission name="gears"><joint name="elbow"/></transmission>
</robot>
""".replace("\n", "\r\n")
NAMES = ("elbow", "shoulder")
COULOMB, VISCOUS, ARMATURE = np.array([[0.3, 0.8], [0.2, 0.5], [0.03, 0.2]])
TRUE = UrdfRobot(URDF.replace('"2"', '"2.4"').replace('"1.5"', '"1.1"'), NAMES)
OTHER = waves(2, seed=5, rows=200)


def true_torque(q, qd, qdd):
    rigid = np.array(list(map(TRUE.torque, q, qd, qdd)))
    return rigid + COULOMB * np.sign(qd) + VISCOUS * qd + ARMATURE * qdd


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Its URDF file is gone by the time of the export."""
    urdf = tmp_path_factory.mktemp("arm") / "arm.urdf"
    urdf.write_bytes(URDF.encode("latin-1"))
    state = waves(2, seed=0, rows=800)
    noise = np.random.default_rng(0).normal(0, 0.02, (800, 2))
    fitted = InverseDynamics.fit(Log(*state, true_torque(*state) + noise, names=NAMES), urdf=urdf)
    urdf.unlink()
    fitted.save(urdf.with_suffix(".npz"))
    return InverseDynamics.load(urdf.with_suffix(".npz"))


def test_the_urdf_keeps_every_other_byte_and_gives_the_arms_torques(model, tmp_path):
    export = export_model(model, tmp_path / "new.urdf")
    text = (tmp_path / "new.urdf").read_bytes().decode("latin-1")
    ours = re.compile(r"\s*(<inertial>.*?</inertial>|<dynamics[^>]*>)", re.DOTALL)
    opened = URDF.replace('<link name="fore"/>', '<link name="fore">\r\n\t</link>')
    assert ours.sub("", text) == ours.sub("", opened) and "<!-- from CAD -->" in text
    assert re.search(
        r"""<dynamics   friction = '0\.[78]\d+' sim:stiffness="7" damping="0\.\d+"/>""", text
    )
    assert '\t<link name="fore">\r\n\t\t<inertial>\r\n\t\t\t<origin xyz=' in text

    robot = UrdfRobot(tmp_path / "new.urdf", NAMES)
    assert is_physical(robot.inertial_parameters())
    q, qd, qdd = OTHER
    torque = list(map(robot.torque, q, qd, qdd)) + robot.friction * np.sign(qd) + robot.damping * qd
    assert rms(torque - true_torque(*OTHER)) < 0.25 * rms(ARMATURE * qdd)
    assert "inertia of tool did not fit" in " ".join(export.notes)
    tool = ElementTree.fromstring(robot.text).find("link[@name='tool']/inertial/mass")
    assert 1.0 < float(tool.get("value")) < 1.5
    assert rms(export.errors["original"]) > 10 * rms(export.errors["file"])


def test_mujoco_loads_the_mjcf_and_gives_the_arms_torques(model, tmp_path):
    assert "meshes of tool were not found" in export_model(model, tmp_path / "arm.xml").notes[-1]
    loaded = mujoco.MjModel.from_xml_path(str(tmp_path / "arm.xml"))
    data, torque = mujoco.MjData(loaded), []
    # No log tells the first joint's rotor from its link.
    assert loaded.joint("elbow").armature == pytest.approx(ARMATURE[0], abs=0.005)
    assert loaded.dof_frictionloss[::-1] == pytest.approx(COULOMB, rel=0.1)
    assert loaded.jnt_limited.tolist() == [1, 0] and loaded.nu == 2
    loaded.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT
    for data.qpos, data.qvel, data.qacc in np.transpose(OTHER, (1, 0, 2))[..., ::-1]:
        mujoco.mj_inverse(loaded, data)
        torque.append((data.qfrc_inverse + loaded.dof_frictionloss * np.sign(data.qvel))[::-1])
    assert rms(torque - true_torque(*OTHER)) < 0.03


def test_a_mesh_that_is_found_goes_into_the_mjcf(model, tmp_path):
    (tmp_path / "arm.urdf").write_bytes(URDF.encode("latin-1"))
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/tool.obj").write_text(
        "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\nf 1 2 4\n"
    )
    export_model(model, tmp_path / "arm.xml", tmp_path / "arm.urdf")
    assert mujoco.MjModel.from_xml_string((tmp_path / "arm.xml").read_text("utf-8")).nmeshvert == 4


def test_the_command_writes_yaml_and_says_what_is_not_determined(model, cli, tmp_path):
    model.save(tmp_path / "arm.npz")
    answer = json.loads(cli("export", "arm.npz", "-o", "arm.yaml", "--json").stdout)
    written = yaml.safe_load((tmp_path / "arm.yaml").read_text("utf-8"))
    viscous = written["joints"]["shoulder"]["viscous"]
    assert viscous["determined"] and viscous["value"] == pytest.approx(0.5, abs=0.05)
    assert 0 < viscous["deviation"] < 0.05
    assert written["undetermined"] == answer["undetermined"]
    assert {"mass", "ixx"} <= set(answer["undetermined"]["shoulder"])
    assert answer["error"]["without_residual"] < 0.06
    assert "exists already" in cli("export", "arm.npz", "-o", "arm.yaml", status=2).stderr


def test_what_cannot_be_exported_is_refused(model, tmp_path):
    (other := tmp_path / "other.urdf").write_text(URDF.replace("0.4 0 0", "0.5 0 0"), "latin-1")
    for given, name, urdf, message in (
        (model, "arm.sdf", None, "use .urdf, .xml"),
        (model, "arm.urdf", other, "other.urdf: its joints are not where the model's are"),
        (replace(model, urdf=None), "arm.xml", None, "fit with --urdf"),
        (replace(model, urdf_source=str(other)), "arm.urdf", None, "not XML"),
    ):
        with pytest.raises(InputError, match=message):
            export_model(given, tmp_path / name, urdf)
    assert list(tmp_path.iterdir()) == [other]


def test_a_model_of_version_1_is_exported(tmp_path):
    old = InverseDynamics.load(Path(__file__).parents[1] / "samples/model_urdf_v1.npz")
    assert "loss of accuracy is not known" in export_model(old, tmp_path / "old.urdf").notes[-1]
    assert is_physical(UrdfRobot(tmp_path / "old.urdf").inertial_parameters())


def test_an_element_is_added_to_a_file_of_one_line():
    document = XmlText('<robot><joint name="a>b"></joint><joint name="&lt;c"/></robot> rest')
    for name in ("a>b", "<c"):
        document.set("joint", name, "dynamics", {"damping": "1"})
    added = '<dynamics damping="1"/></joint>'
    assert (
        document.text == f'<robot><joint name="a>b">{added}<joint name="&lt;c">{added}</robot> rest'
    )
