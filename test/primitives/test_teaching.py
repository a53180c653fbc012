"""Demonstrations as people really record them."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from learning_control import InputError, Log
from learning_control.control.trajectory import minimum_jerk
from learning_control.primitives import PoseDMP, load_primitive, teach
from learning_control.storage.resources import find_file

TIME = np.arange(0, 3.001, 0.02)
RISE = minimum_jerk(TIME / 3)
POSE = np.column_stack([0.4 + 0.2 * RISE, 0.3 * RISE, 0.3 - 0.1 * RISE])
POSE = np.hstack([POSE, Rotation.from_rotvec(np.outer(RISE, [0.2, 0, 1])).as_quat()])


def lift(along, noise=0.0):
    position = np.column_stack([along, 0.4 * np.sin(np.pi * along) ** 4])
    return Log(position + np.random.default_rng(0).normal(0, noise, position.shape), time=TIME)


def default_path(*logs, **options):
    return teach(logs, **options).primitive.rollout()


@pytest.mark.parametrize("noise", [0.0, 0.001])
def test_idle_ends_are_trimmed(noise):
    path = default_path(
        *(lift(minimum_jerk((TIME - idle) / 1.5), noise) for idle in (0.3, 0.7, 1.1))
    )
    assert path.position[:, 1].max() == pytest.approx(0.4, abs=0.005)
    assert path.time[-1] == pytest.approx(1.55, abs=0.1)


def test_timings_are_aligned_and_each_demonstration_keeps_its_own(tmp_path):
    paused = 0.3 * minimum_jerk(TIME / 0.7) + 0.7 * minimum_jerk((TIME - 1.7) / 1.3)
    logs = [lift(along) for along in (minimum_jerk((TIME / 3) ** 0.7), RISE**1.5, paused)]
    for index, log in enumerate(logs):
        log.position[:, 0] += 0.02 * index**2 * (1 - log.position[:, 0])
    primitive, errors = teach(logs)
    primitive.save(tmp_path / "lift.npz")
    path = load_primitive(tmp_path / "lift.npz").rollout()
    assert path.position[:, 1].max() == pytest.approx(0.4, abs=0.005)
    assert max(errors) < 0.003
    sharpest = max(np.abs(default_path(log).acceleration).max() for log in logs)
    assert np.abs(path.acceleration).max() < 1.5 * sharpest


def test_corners_are_aligned_where_the_legs_differ_in_length():
    def up_and_over(height, width):
        up, over = minimum_jerk(TIME / 1.5), minimum_jerk(TIME / 1.5 - 1)
        return Log(np.column_stack([width * over, height * up]), time=TIME)

    x, z = default_path(up_and_over(0.3, 0.5), up_and_over(0.4, 0.3)).position.T
    assert np.hypot(x, z - 0.35).min() < 0.02


def test_a_rhythm_with_idle_ends_and_a_drifting_pace_keeps_its_size():
    def stirring(idle, start):
        time = np.arange(0, 12, 0.01)
        moving = (time - idle).clip(0, 8)
        angle = start + 2 * np.pi * (moving + 0.25 * np.sin(moving * np.pi / 4))
        return Log(0.3 * np.column_stack([np.cos(angle), np.sin(angle)]), time=time)

    for logs in ([stirring(1.5, 0)], [stirring(1.5, 0), stirring(3, 2)]):
        primitive, errors = teach(logs, "rhythmic")
        assert np.hypot(*primitive.rollout().position.T) == pytest.approx(0.3, abs=0.005)
        assert primitive.period == pytest.approx(1.0, abs=0.02)
        assert max(errors) < 0.015


def test_angles_on_both_sides_of_pi_are_one_motion():
    logs = [Log(start - 0.5 * RISE, time=TIME) for start in (3.13, 3.15 - 2 * np.pi)]
    assert default_path(*logs).position[[0, -1], 0] == pytest.approx([3.14, 2.64], abs=1e-3)


@pytest.mark.parametrize(
    "names",
    [
        "x y z qw qx qy qz",
        "pos_x pos_y pos_z quat_w quat_x quat_y quat_z",
        "pose.position.x pose.position.y pose.position.z orientation.w orientation.x "
        "orientation.y orientation.z",
    ],
)
def test_the_columns_of_a_pose_are_found_by_name(names):
    log = Log(POSE[:, [0, 1, 2, 6, 3, 4, 5]], time=TIME, names=names.split())
    assert default_path(log).position == pytest.approx(POSE, abs=1e-4)


def test_half_a_pose_is_refused():
    with pytest.raises(InputError, match="no column qw"):
        teach([Log(POSE, time=TIME, names=["x", "y", "z", "qx", "qy", "qz", "s"])], "pose")


@pytest.mark.parametrize("rows", [[0], [-1], [0, 1, 2, 3, 4, 5, 6], [70, 71]])
def test_rows_of_zeros_are_dropped(rows):
    log = Log(np.outer(RISE, [1, -0.5]) + np.array([0.8, 0.05]), time=TIME)
    log.position[rows] = 0.0
    path = default_path(log)
    assert path.position[[0, -1]] == pytest.approx(np.array([[0.8, 0.05], [1.8, -0.45]]), abs=2e-3)
    assert np.abs(path.acceleration).max() < 1.2


def test_a_stale_first_reading_is_dropped_and_a_jump_is_refused():
    log = Log(RISE + 1, time=TIME)
    log.position[:10] = 0.3
    assert default_path(log).position[0] == pytest.approx(1, abs=0.01)
    log.position[80:] += 0.7
    with pytest.raises(InputError, match=r"jumps after 1\.6 s"):
        teach([log])


@pytest.mark.parametrize(("sensor", "rate"), [(25, 1000), (30, 100), (10, 500)])
def test_a_slow_sensor_that_is_republished_gives_a_smooth_motion(sensor, rate):
    time = np.arange(0, 2.0001, 1 / rate)
    held = np.floor(time * sensor + 1e-9) / sensor
    path = default_path(Log(np.outer(minimum_jerk(held / 2), [1, 0.4, 0]), time=time))
    assert np.abs(path.acceleration).max() < 2.0  # the true peak is 1.44
    assert path.position[-1] == pytest.approx([1, 0.4, 0], abs=1e-3)


@pytest.mark.parametrize("apart", [0.0, 0.01, 0.2])
def test_demonstrations_on_both_sides_of_an_obstacle_are_not_averaged(apart):
    bump = np.sin(np.pi * RISE)
    logs = [
        Log(np.column_stack([RISE, side * (0.3 * bump + apart * (1 - RISE))]), time=TIME)
        for side in (1, -1, 0.9, -1.1)
    ]
    primitive = teach(logs).primitive
    starts = [None] if apart > 0.1 else [None, [0, 0], [0.02, -0.003]]
    for start in starts:
        assert np.abs(primitive.rollout(start).position[:, 1]).max() > 0.26


def test_numbered_joints_in_another_order_are_matched_by_name():
    first = Log(np.outer(RISE, [1, -0.5]), time=TIME)
    path = default_path(first, first.joints(["joint2", "joint1"]))
    assert path.position[-1] == pytest.approx([1, -0.5])


def test_poses_blend_as_joints_do():
    def shown(height, turn):
        pose = POSE.copy()
        pose[:, 2] += height * (1 - RISE + np.sin(np.pi * RISE))
        pose[:, 3:] = Rotation.from_rotvec(np.outer(RISE, [0, 0, turn])).as_quat()
        return pose

    primitive = PoseDMP.blend(
        [(TIME, shown(0.0, 1.0)), (TIME, shown(0.1, 1.4) * [1, 1, 1, -1, -1, -1, -1])]
    )
    for pose in (shown(0.0, 1.0), shown(0.05, 1.2)):
        assert primitive.rollout(pose[0], pose[-1]).position == pytest.approx(pose, abs=1e-3)
    assert np.abs(primitive.goal) == pytest.approx(shown(0.05, 1.2)[-1])


def test_joint_logs_become_the_pose_of_a_frame(tmp_path):
    mujoco = pytest.importorskip("mujoco")
    pytest.importorskip("pinocchio")
    from learning_control.plants.urdf import UrdfRobot

    urdf = find_file("package://learning_control/data/small_arm.urdf")
    robot = UrdfRobot(urdf)
    joints = 0.2 + np.outer(RISE, np.linspace(0.8, -0.6, len(robot.names)))
    log = Log(np.column_stack([joints, RISE]), time=TIME, names=[*robot.names, "gripper"])
    teach([log.joints(log.names[::-1])], urdf=urdf).primitive.save(tmp_path / "tool.npz")
    primitive = load_primitive(tmp_path / "tool.npz")

    spec = mujoco.MjSpec.from_string(robot.text)
    spec.compiler.fusestatic = False
    model = spec.compile()
    data = mujoco.MjData(model)
    data.qpos = joints[-1]
    mujoco.mj_kinematics(model, data)
    body = data.body(primitive.frame)
    assert primitive.goal[:3] == pytest.approx(body.xpos)
    assert abs(primitive.goal[3:] @ np.roll(body.xquat, -1)) == pytest.approx(1)
    assert primitive.posture == pytest.approx(dict.fromkeys(robot.names, 0.2))
    with pytest.raises(InputError, match="unknown frame 'paw'"):
        teach([log], urdf=urdf, frame="paw")
    with pytest.raises(InputError, match="has no joint base"):
        teach([log.joints(log.names[1:])], urdf=urdf)
