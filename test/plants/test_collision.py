import numpy as np
import pytest

pin = pytest.importorskip("pinocchio", reason="pinocchio is not installed")

from learning_control import InputError
from learning_control.plants import Ball, Box, CollisionModel, UrdfModel
from support.arms import arm_urdf

CUBE = "".join(f"v {x} {y} {z}\n" for x in (-1, 1) for y in (-1, 1) for z in (-1, 1))
CUBE += "f 1 2 4\nf 1 4 3\nf 5 6 8\nf 5 8 7\nf 1 2 6\nf 3 4 8\n"


def lever(geometry):
    """One joint about y, 1 m above the floor, with `geometry` 0.5 m along its x."""
    return f"""<robot name="lever"><link name="base"/>
    <link name="arm"><inertial><origin xyz="0.25 0 0"/><mass value="1"/></inertial>
      <collision><origin xyz="0.5 0 0"/><geometry>{geometry}</geometry></collision></link>
    <joint name="pivot" type="continuous"><parent link="base"/><child link="arm"/>
      <origin xyz="0 0 1"/><axis xyz="0 1 0"/></joint></robot>"""


def test_distances_to_the_floor_a_box_and_a_ball_that_moves():
    obstacles = [Box((2, 1, 2), (1, -1, 0)), Ball((0.5, 0, 2), 0.2)]
    model = CollisionModel(lever('<sphere radius="0.1"/>'), obstacles=obstacles, floor=0.25)
    assert model.pairs == [("arm", "box 1"), ("arm", "ball 2"), ("arm", "the floor")]
    distance, gradient, normal = model.distances(np.zeros(1))
    assert distance == pytest.approx([0.4, 0.7, 0.65])
    assert gradient[:, 0] == pytest.approx([0.0, 0.5, -0.5], abs=1e-6)
    assert normal == pytest.approx(np.array([[-1, 0, 0], [0, 0, -1], [0, 0, 1]]), abs=1e-6)
    model.move_obstacle(1, np.array([0.5, 0, 1.25]))
    assert model.distances(np.zeros(1)).distance[1] == pytest.approx(-0.05)


@pytest.mark.parametrize("name", ["package://cell/meshes/cube.obj", "../meshes/cube.obj"])
def test_a_mesh_is_found_and_scaled_and_a_missing_one_is_a_rod(tmp_path, name):
    urdf, mesh = tmp_path / "cell/urdf/arm.urdf", tmp_path / "cell/meshes/cube.obj"
    urdf.parent.mkdir(parents=True)
    urdf.write_text(lever(f'<mesh filename="{name}" scale="0.1 0.1 0.2"/>'))
    assert CollisionModel(urdf, floor=0.0).guessed_links == ("arm",)
    mesh.parent.mkdir()
    mesh.write_text(CUBE)
    model = CollisionModel(urdf, floor=0.0)
    assert not model.guessed_links
    assert model.distances(np.zeros(1)).distance == pytest.approx([0.8], abs=1e-5)


def test_gradients_hold_for_joints_in_another_order_and_skipped_pairs_are_far():
    urdf = arm_urdf("zyyxy")
    arm = UrdfModel(urdf, ["joint5", "joint2", "joint1", "joint3"])
    arm.place_other_joints({"joint4": 0.7})
    model = CollisionModel(urdf, arm, [Ball((0.5, 0.3, 0.5), 0.1)], floor=0.0)
    assert ("link5", "link2") in model.pairs and ("link5", "link3") not in model.pairs
    q = np.array([1.2, 0.8, 0.3, 1.5])
    distance, gradient, _ = model.distances(q)
    moved = np.array([model.distances(q + step).distance for step in 1e-3 * np.eye(4)])
    assert pytest.approx(gradient, abs=0.01) == (moved - distance).T / 1e-3
    assert np.abs(gradient[~model.joints_between]).max() < 1e-12
    quick = model.distances(q, within=0.2).distance
    assert (quick <= distance + 1e-9).all() and (quick[quick < distance - 1e-9] > 0.2).all()


@pytest.mark.parametrize(
    "obstacle", [Box((0, 0), (1, 1)), Box((1, 1, 1), (1, 1, 1)), Ball((0,) * 3, 0)]
)
def test_a_bad_obstacle_is_refused(obstacle):
    with pytest.raises(InputError, match="1 needs"):
        CollisionModel(arm_urdf("y"), obstacles=[obstacle])
