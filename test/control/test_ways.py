"""The ways to a repeated motion's start, for a flat arm of three links that turn about z."""

import numpy as np
import pytest

from learning_control import InputError
from learning_control.control.reference.ways import Surroundings
from learning_control.control.trajectory import Trajectory
from learning_control.plants import Box
from support.arms import arm_urdf

pytest.importorskip("pinocchio", reason="Pinocchio is not installed")

JOINTS = ("joint1", "joint2", "joint3")
WALL = Box((0.8, 0.0, -1.0), (2.0, 0.0, 1.0))  # with no thickness, across the outstretched arm


def check(position, start, end=None, boxes=(), floor=-1.0, axes="zzz"):
    motion = Trajectory.between(np.array(start), np.array(end or start), 1.0)
    surroundings = Surroundings(arm_urdf(axes, up=False), JOINTS, {}, floor, boxes)
    surroundings.require_clear_ways(np.array(position), motion)


@pytest.mark.parametrize("angle", [0.5, 1.3, 2.9])
def test_a_thin_wall_between_two_free_poses_is_found(angle):
    check([angle, 0, 0], [-0.5, 0, 0])
    with pytest.raises(InputError, match=r"way to its start, link\d would come too close to box 1"):
        check([angle, 0, 0], [-0.5, 0, 0], boxes=[WALL])


def test_the_way_back_from_the_end_is_checked_too():
    with pytest.raises(InputError, match=r"way back from its end.*box 1"):
        check([0.5, 0, 0], [0.5, 0, 0], [-0.5, 0, 0], boxes=[WALL])


def test_the_arm_may_not_pass_through_itself():
    with pytest.raises(InputError, match="link3 would come too close to link1"):
        check([0, 2.5, 0], [0, 2.5, 5.0])


def test_a_start_may_lie_at_the_floor_but_not_in_it():
    check([-0.5, 0, 0], [0.0, 0, 0], floor=-0.03, axes="yyy")
    with pytest.raises(InputError, match="too close to the floor"):
        check([-0.5, 0, 0], [0.2, 0, 0], floor=-0.03, axes="yyy")
