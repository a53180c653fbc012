import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from learning_control import InputError
from learning_control.control.trajectory import minimum_jerk
from learning_control.primitives import PoseDMP, angular_velocity

TIME = np.linspace(0, 1, 201)
RISE = minimum_jerk(TIME)
TILT = Rotation.from_rotvec([0.3, -0.8, 0.2])


def turning(vectors):
    return Rotation.from_rotvec(vectors) * TILT


def apart(quaternions, rotations):
    return (Rotation.from_quat(quaternions) * rotations.inv()).magnitude()


def poses():
    return np.hstack([np.outer(RISE, [1, 0, 0.5]), turning(np.outer(RISE, [0, 0, 1.5])).as_quat()])


def test_position_and_orientation_stay_in_step_when_both_goals_change():
    goal = Rotation.from_rotvec([1.0, 0.5, -0.7])
    path = PoseDMP.fit(TIME, poses()).rollout(goal=[0.2, 2, 0, *goal.as_quat()]).position
    assert path[:, :3] == pytest.approx(np.outer(RISE, [0.2, 2, 0]), abs=1e-9)
    whole = (goal * TILT.inv()).as_rotvec()
    assert apart(path[:, 3:], turning(np.outer(RISE, whole))).max() < 1e-7


def test_a_curved_turn_past_half_a_circle_with_flipping_signs_is_repeated():
    shown = turning(np.column_stack([4.5 * RISE, 0.5 * np.sin(np.pi * RISE), 0 * RISE]))
    signs = np.random.default_rng(0).choice([-1, 1], (201, 1))
    path = PoseDMP.fit(TIME, signs * shown.as_quat()).rollout()
    assert apart(path.position, shown).max() < 1e-4
    assert np.linalg.norm(path.position, axis=1) == pytest.approx(1)
    turned = (shown[2:] * shown[:-2].inv()).as_rotvec() / 0.01
    assert angular_velocity(path.position, path.velocity)[1:-1] == pytest.approx(turned, abs=0.01)


def test_a_goal_and_its_negative_are_the_same_goal():
    primitive, goal = PoseDMP.fit(TIME, poses()[:, 3:]), Rotation.from_rotvec([0, 1, 1]).as_quat()
    assert primitive.rollout(goal=goal).position == pytest.approx(
        -primitive.rollout(goal=-goal).position
    )


def test_stepping_follows_a_new_goal_and_waits_for_a_held_orientation():
    primitive, goal = PoseDMP.fit(TIME, poses()), Rotation.from_rotvec([1, 0, 1])
    motion = primitive.begin()
    assert motion.step(0.5)[0] == pytest.approx(poses()[100])
    motion.move_goal([0, 1, 0, *goal.as_quat()])
    pose = motion.step(0.6)[0]
    assert pose[:3] == pytest.approx([0, 1, 0], abs=1e-9)
    assert apart(pose[3:], goal) < 1e-7
    held, pose = primitive.begin(), poses()[0]
    for _ in range(300):
        pose = held.step(0.005, measured=[*pose[:3], *TILT.as_quat()])[0]
    assert apart(pose[3:], TILT) < 0.15


@pytest.mark.parametrize(
    ("shown", "message"),
    [
        (np.ones((201, 5)), "columns"),
        (np.ones((201, 4)), "unit quaternion"),
        (turning(np.outer(RISE, [0, 0, 7.0])).as_quat(), "in parts"),
    ],
)
def test_what_is_no_pose_is_refused(shown, message):
    with pytest.raises(InputError, match=message):
        PoseDMP.fit(TIME, shown)


def test_a_goal_without_its_orientation_is_told_the_columns():
    pose = PoseDMP.fit([0, 1], [[0, 0, 0, 0, 0, 0, 1], [1, 0, 0, 0, 0, 0, 1]])
    with pytest.raises(InputError, match="7 values x, y, z, qx, qy, qz, qw, not 3"):
        pose.rollout(goal=[1, 2, 3])
