import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from learning_control import InputError
from learning_control.kinematics import InverseKinematics
from learning_control.kinematics.arm_control import SmoothMotion, arm_and_model, goal_pose, tour
from learning_control.kinematics.training import silent
from learning_control.plants import Arm

ARM, MODEL = Arm(), InverseKinematics.load()
TARGETS = ARM.tip(ARM.random_poses(5000, np.random.default_rng(7)))
anywhere = st.floats(allow_nan=False, allow_infinity=False) | st.floats(-1.5, 1.5)


def misses(joints, targets):
    return np.linalg.norm(ARM.tip(joints) - targets, axis=-1)


@pytest.fixture
def sample(pytestconfig):
    return pytestconfig.rootpath / "test" / "samples" / "kinematics_v1.npz"


def test_the_shipped_model_is_accurate():
    one_pass, solution = misses(MODEL.predict(TARGETS), TARGETS), MODEL.solve(TARGETS)
    assert one_pass.mean() < 0.001
    assert np.percentile(one_pass, 95) < 0.003
    assert np.percentile(misses(solution.joints, TARGETS), 99) < 1e-4
    assert solution.reached.mean() > 0.999
    assert misses(MODEL.predict(TARGETS, "direct"), TARGETS).mean() > 0.05


def test_out_of_reach_no_pose_of_a_fine_grid_is_nearer():
    grid = np.stack(np.meshgrid(*np.linspace(ARM.lower, ARM.upper, 41).T), axis=-1)
    tips = ARM.tip(grid.reshape(-1, 3))
    targets = np.random.default_rng(0).uniform(-2, 2, (200, 2))
    nearest = np.array([np.hypot(*(tips - target).T).min() for target in targets])
    solution = MODEL.solve(targets)
    assert (misses(solution.joints, targets) < nearest + 1e-3).all()
    assert not solution.reached[nearest > 0.05].any()


@given(anywhere, anywhere, st.sampled_from(["distal", "direct"]), st.booleans())
def test_any_finite_target_gives_a_pose_within_the_limits(x, y, controller, refine):
    joints, _ = goal_pose(MODEL, np.array([x, y]), controller, refine)
    assert ((joints >= ARM.lower) & (joints <= ARM.upper)).all()


@pytest.mark.parametrize("target", [(np.nan, 0), (0, np.inf), (1, 2, 3), "here"])
def test_bad_targets_are_refused(target):
    with pytest.raises(InputError, match="targets must be"):
        MODEL.solve(target)


def test_a_batch_may_be_empty():
    assert MODEL.solve(np.empty((0, 2))).joints.shape == (0, 3)


def test_the_tour_is_within_reach_and_covers_the_workspace():
    stops = np.array([stop for stop, _ in zip(tour(MODEL), range(24), strict=False)])
    assert MODEL.solve(stops).reached.all()
    assert np.linalg.norm(TARGETS[:, None] - stops, axis=2).min(axis=1).max() < 0.3


def test_motion_is_smooth_and_within_limits_however_the_goal_jumps():
    rng, motion, states = np.random.default_rng(0), SmoothMotion(ARM.lower), []
    for ticks in (*rng.integers(1, 60, 40), 200):
        goal = np.where(rng.random(3) < 0.5, ARM.lower, ARM.upper)
        for _ in range(ticks):
            motion.step(goal, speed=2.0, seconds=0.02)
            states.append((motion.position, motion.velocity))
    positions, velocities = np.transpose(states, (1, 0, 2))
    assert ((positions >= ARM.lower) & (positions <= ARM.upper)).all()
    assert abs(velocities).max() <= 2.0 + 1e-9
    assert abs(np.diff(velocities, axis=0)).max() / 0.02 < 25
    np.testing.assert_allclose(motion.position, goal, atol=1e-6)


def test_saving_keeps_every_answer(tmp_path):
    MODEL.save(tmp_path / "arm.npz")
    again = InverseKinematics.load(tmp_path / "arm.npz")
    for controller in ("distal", "direct"):
        np.testing.assert_array_equal(*(m.predict(TARGETS, controller) for m in (again, MODEL)))


def test_version_one_opens_and_tells_its_links(sample):
    arm, model = arm_and_model((), str(sample), silent)
    np.testing.assert_allclose(arm.links, [0.4, 0.3, 0.2, 0.1], atol=1e-4)
    np.testing.assert_allclose(arm.tip(model.predict((0.3, 0.5))), (0.3, 0.5), atol=0.003)
    with pytest.raises(InputError, match="model of other links"):
        arm_and_model((0.5, 0.5), str(sample), silent)


def test_cut_off_and_inconsistent_files_are_refused(sample, tmp_path):
    (tmp_path / "cut.npz").write_bytes(sample.read_bytes()[:3000])
    other = InverseKinematics.load(sample)
    dataclasses.replace(MODEL, direct=other.direct).save(tmp_path / "mixed.npz")
    for name in ("cut.npz", "mixed.npz"):
        with pytest.raises(InputError, match=f"{name}: is cut off, damaged"):
            InverseKinematics.load(tmp_path / name)


@pytest.mark.parametrize("target", [(2.0, 0.0), (0.0, 30.0), (-0.9, -0.9)])
def test_one_pass_aims_at_the_nearest_point_of_a_target_out_of_reach(target):
    assert misses(MODEL.predict(target), MODEL.solve(target).tip) < 0.02
