"""From a URDF's visuals, through markers, to triangles on the page."""

import numpy as np
import pytest

pytest.importorskip("pinocchio", reason="Pinocchio is not installed")
pytest.importorskip("rclpy", reason="rclpy is not installed")
trimesh = pytest.importorskip("trimesh", reason="viser is not installed")

from visualization_msgs.msg import Marker

from learning_control.errors import InputError
from learning_control.nodes.runtime.markers import MarkerWriter
from learning_control.plants.example_robots import example_robot
from learning_control.plants.urdf_model import UrdfModel
from learning_control.plants.visuals import Visuals
from learning_control.plots.tracking_scene import solid_arm
from learning_control.viewer.feeds import read_marker
from learning_control.viewer.meshes import read_surfaces

URDF = """<robot name="lever"><material name="red"><color rgba="1 0 0 1"/></material>
<link name="base"><visual><geometry><box size="0.1 0.2 0.3"/></geometry></visual></link>
<joint name="turn" type="continuous"><parent link="base"/><child link="rod"/>
<origin xyz="0 0 1"/><axis xyz="0 0 1"/></joint>
<link name="rod"><inertial><mass value="1"/></inertial></link>
<joint name="mount" type="fixed"><parent link="rod"/><child link="tool"/>
<origin xyz="1 0 0"/></joint>
<link name="tool"><visual><origin xyz="0.5 0 0"/><material name="red"/>
<geometry><mesh filename="package://lever/tool ä.stl" scale="0.001 0.001 0.002"/></geometry>
</visual></link></robot>"""


@pytest.fixture
def urdf(tmp_path):
    trimesh.creation.box((10, 10, 10)).export(tmp_path / "tool ä.stl")
    (path := tmp_path / "lever.urdf").write_text(URDF, "utf-8")
    return path


def markers_of(visuals, q, desired):
    class Sent(list):
        publish = list.append

    MarkerWriter(sent := Sent()).publish(0, solid_arm(visuals, np.array(q), np.array(desired), 1.0))
    return {(marker.ns, marker.id): marker for marker in sent[0].markers}


def test_the_arm_stands_at_its_state_and_its_ghost_at_the_reference(urdf):
    visuals = Visuals(urdf, UrdfModel(urdf))
    markers = markers_of(visuals, [np.pi / 2], [0.0])
    assert visuals.is_whole
    assert [markers["arm", number].type for number in (1, 2)] == [Marker.CUBE, Marker.MESH_RESOURCE]
    tool, ghost = read_marker(markers["arm", 2]), read_marker(markers["ghost", 2])
    np.testing.assert_allclose(tool.pose, [0, 1.5, 1, 0, 0, 0.5**0.5, 0.5**0.5], atol=1e-12)
    np.testing.assert_allclose(ghost.pose, [1.5, 0, 1, 0, 0, 0, 1], atol=1e-12)
    assert (tool.colour, tool.opacity) == ("#FF0000", 1) and 0.2 < ghost.opacity < 0.5
    assert read_marker(markers["ghost", 1]).opacity == 0  # it lies just where the base does
    (surface,) = read_surfaces(tool.file)
    np.testing.assert_allclose(np.ptp(surface.vertices * tool.size, axis=0), [0.01, 0.01, 0.02])


@pytest.mark.parametrize("fault", [("tool ä", "lost"), ("0.1 0.2 0.3", "big")])
def test_a_fault_in_the_looks_leaves_the_rest(urdf, fault):
    urdf.write_text(URDF.replace(*fault), "utf-8")
    visuals = Visuals(urdf, UrdfModel(urdf))
    assert len(visuals.parts) == 1 and not visuals.is_whole


def test_a_broken_mesh_is_named(tmp_path):
    (path := tmp_path / "cut.glb").write_bytes(b"glTF")
    with pytest.raises(InputError, match=r"cannot draw .*cut\.glb"):
        read_surfaces(str(path))


@pytest.mark.parametrize(("robot", "width"), [("panda", 0.21), ("ur5", 0.18)])
def test_a_collada_mesh_keeps_its_colours_and_comes_in_metres(robot, width):
    pytest.importorskip("collada", reason="pycollada is not installed")
    example = example_robot(robot)
    visuals = Visuals(example.urdf, UrdfModel(example.urdf, example.joints))
    number = 1 + next(
        i for i, p in enumerate(visuals.parts) if p.file[-8:] in ("hand.dae", "base.dae")
    )
    marker = markers_of(visuals, example.home, example.home)["arm", number]
    assert visuals.is_whole and marker.mesh_use_embedded_materials and marker.color.a == 0
    surfaces = read_surfaces(read_marker(marker).file)
    assert len({surface.colour for surface in surfaces}) > 1
    vertices = np.vstack([surface.vertices for surface in surfaces])
    assert np.ptp(vertices, axis=0).max() == pytest.approx(width, abs=0.015)
