import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from learning_control import DMP, InputError, MultiDMP
from learning_control.control.trajectory import minimum_jerk

TIME = np.linspace(0, 1, 201)
RISE = minimum_jerk(TIME)
BUMP = np.sin(np.pi * TIME) ** 2


def blend_of_twins(time, position):
    return MultiDMP.fit([(time, position), (time, position)])


@pytest.fixture(params=[DMP.fit, blend_of_twins], ids=["dmp", "blend"])
def fit(request):
    return request.param


def play(motion, steps, dt=0.001, **measured):
    """(steps, 3, joints)."""
    return np.array([motion.step(dt, **measured) for _ in range(steps)])


@pytest.mark.parametrize("origin", [5.0, 1.7e9])
def test_times_may_start_anywhere_and_repeat(fit, origin):
    rows = np.sort(np.r_[np.arange(201), 0, 50, 50, 200])
    path = fit(origin + TIME[rows], RISE[rows]).rollout(dt=0.005)
    assert path.time == pytest.approx(TIME, abs=1e-6)
    assert path.position[:, 0] == pytest.approx(RISE, abs=1e-6)


@pytest.mark.parametrize("goal", [0.05, -0.001])
def test_a_motion_that_returns_is_neither_blown_up_nor_mirrored(fit, goal):
    path = fit(TIME, BUMP + 0.001 * RISE).rollout(goal=goal).position
    assert path.max() == pytest.approx(1, abs=0.03)
    assert path.min() > -0.0011
    assert path[-1] == pytest.approx(goal)


@pytest.mark.parametrize("shown", [RISE, minimum_jerk(2 * TIME - 0.9)], ids=["plain", "late"])
def test_a_nearer_goal_gives_no_dip_and_no_overshoot(fit, shown):
    path = fit(TIME, shown).rollout(goal=0.3).position[:, 0]
    assert path == pytest.approx(0.3 * shown, abs=2e-4)


def test_a_shorter_duration_gives_the_whole_motion(fit):
    path = fit(TIME, RISE).rollout(duration=0.5)
    assert path.time == pytest.approx(TIME / 2)
    assert path.position[:, 0] == pytest.approx(RISE, abs=1e-9)
    assert path.velocity.max() == pytest.approx(2 * 1.875)


def test_a_farther_goal_gives_no_jump_in_acceleration(fit):
    acceleration = fit(TIME, RISE).rollout(goal=2, dt=0.001).acceleration[:, 0]
    assert np.abs(np.diff(np.r_[0, acceleration, 0])).max() <= 2 * 60 * 0.001


def test_a_goal_moved_midway_gives_no_jump_in_acceleration(fit):
    motion = fit(TIME, RISE).begin()
    before = play(motion, 500)
    motion.move_goal(1.5)
    states = np.vstack([before, play(motion, 500)])[..., 0]
    assert np.abs(np.diff(states[:, 2])).max() < 0.31  # the jerk of both minimum-jerk moves
    assert states[-1] == pytest.approx([1.5, 0, 0], abs=1e-9)
    assert motion.finished


def test_a_goal_that_keeps_moving_is_followed():
    motion, states = DMP.fit(TIME, RISE).begin(), []
    for tick in range(400):
        motion.move_goal(1 + 0.002 * tick)
        states.append(motion.step(0.01)[:, 0])
    assert states[-1][:2] == pytest.approx([1.8, 0.2], abs=0.07)
    assert np.abs(np.diff(states, axis=0)[:, 2]).max() < 0.7


def test_the_reference_waits_for_a_held_robot_and_then_goes_on(fit):
    motion = fit(TIME, RISE).begin()
    held = play(motion, 2000, measured=[0.0])[..., 0]
    assert held[:, 0].max() < 0.13
    assert held[-1, 1:] == pytest.approx([0, 0], abs=1e-6)
    assert np.gradient(held[:, 0], 0.001) == pytest.approx(held[:, 1], abs=0.01)
    for _ in range(1000):
        motion.step(0.001, measured=motion.state[0])
    assert motion.state[0] == pytest.approx(1)


def test_a_joint_that_never_moves_stays_still(fit):
    primitive = fit(TIME, np.column_stack([RISE, np.full(201, 0.7)]))
    path = primitive.rollout(goal=[3.0, 0.7])
    assert path.position[:, 1] == pytest.approx(0.7, abs=1e-12)
    assert primitive.rollout(goal=[1.0, 1.7]).position[:, 1] == pytest.approx(0.7 + RISE)


def test_a_nearly_still_joint_does_not_magnify_its_tick():
    tick = 0.002 * (TIME > 0.5)
    path = DMP.fit(TIME, np.column_stack([RISE, tick])).rollout(goal=[1, 1])
    assert np.abs(path.acceleration[:, 1]).max() < 15


def test_steps_of_any_length_give_the_rollout_and_its_derivatives():
    dmp = DMP.fit(TIME, np.column_stack([RISE + BUMP, -RISE]))
    ends = {"start": [0.2, 0.1], "goal": [0.5, -2.0], "duration": 2.0}
    path = dmp.rollout(**ends, dt=0.001)
    states = play(dmp.begin(**ends), 19, dt=0.1)
    assert states[:, 0] == pytest.approx(path.position[100:-1:100])
    assert states[:, 2] == pytest.approx(path.acceleration[100:-1:100], abs=1e-7)
    assert np.gradient(path.position, 0.001, axis=0) == pytest.approx(path.velocity, abs=5e-3)
    assert np.gradient(path.velocity, 0.001, axis=0) == pytest.approx(path.acceleration, abs=2e-2)


def test_a_push_dies_away_as_a_critically_damped_spring():
    motion = DMP.fit(TIME, RISE).begin()
    motion.push(0.3)
    left = play(motion, 200, dt=0.005)[:, 0, 0] - RISE[1:]
    assert left == pytest.approx(0.3 * (1 + 12.5 * TIME[1:]) * np.exp(-12.5 * TIME[1:]), abs=1e-9)


def test_bases_grow_for_detail_but_not_for_noise():
    time = np.linspace(0, 60, 6001)
    waves = np.sin(3 * time) * np.sin(np.pi * time / 60) ** 2
    assert DMP.fit(time, waves).rollout().position[:, 0] == pytest.approx(waves, abs=0.01)
    noise = np.random.default_rng(0).normal(0, 0.02, 6001)
    assert DMP.fit(time, minimum_jerk(time / 60) + noise).bases == 30


def test_two_rows_give_minimum_jerk():
    assert DMP.fit([0, 1], [0, 1]).rollout(dt=0.005).position[:, 0] == pytest.approx(RISE)


@given(st.integers(0, 999), st.integers(2, 300), st.floats(1e-3, 1e3))
def test_any_demonstration_joins_its_ends_at_rest_in_any_order_of_joints(seed, rows, size):
    random = np.random.default_rng(seed)
    time, position = np.sort(random.uniform(0, 3, rows)), size * random.normal(size=(rows, 3))
    start, goal = size * random.normal(size=(2, 3))
    path = DMP.fit(time, position).rollout(start, goal)
    assert path.position[[0, -1]] == pytest.approx(np.array([start, goal]), abs=1e-7 * size)
    assert path.velocity[[0, -1]] * path.time[-1] == pytest.approx(0, abs=1e-6 * size)
    mirrored = DMP.fit(time, position[:, ::-1]).rollout(start[::-1], goal[::-1])
    assert mirrored.position[:, ::-1] == pytest.approx(path.position, abs=1e-7 * size)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: DMP.fit(None, RISE), "needs the time"),
        (lambda: DMP.fit(TIME[::-1], RISE), "backward at row 2"),
        (lambda: DMP.fit(0 * TIME, RISE), "two different times"),
        (lambda: DMP.fit([], []), "two different times"),
        (lambda: DMP.fit(TIME, RISE * np.nan), "finite"),
        (lambda: DMP.fit(TIME, np.zeros((3, 201))), "201 rows"),
        (lambda: DMP.fit(TIME, np.zeros((201, 257))), "1 to 256 joints"),
        (lambda: DMP.fit(TIME, RISE, bases=10**6), "bases"),
        (lambda: DMP.fit(TIME, RISE).rollout(goal=[1, 2]), "goal needs 1 values"),
        (lambda: DMP.fit(TIME, RISE).rollout(duration=0), "duration"),
        (lambda: DMP.fit(TIME, RISE).rollout(dt=1e-12), "limit"),
        (lambda: DMP.fit(TIME, RISE).begin().step(-1), "dt"),
        (lambda: MultiDMP.fit([]), "1 to 200"),
        (lambda: MultiDMP.fit([(TIME, RISE), RISE]), "demonstration 2"),
        (lambda: MultiDMP.fit([(TIME, RISE), (TIME, np.zeros((201, 2)))]), "same joints"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
