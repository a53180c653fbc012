import numpy as np
import pytest

from learning_control import InputError, Log
from learning_control.control import (
    MotionCheck,
    Player,
    at_rest,
    desired_states,
    read_motion,
    starting_from,
    tasks,
    tip_error,
    track,
)
from learning_control.logs.writing import write_csv
from learning_control.plants.limits import JointLimits
from learning_control.plants.pendulum import Pendulum
from learning_control.storage.resources import data_file

PENDULUM = Pendulum()
CIRCLE = tasks.circle(PENDULUM)
CHECK = MotionCheck(PENDULUM.names, PENDULUM.limits, PENDULUM)


def play(player, seconds):
    return np.array([player.step() for _ in range(round(1000 * seconds))])


def test_the_circle_gives_the_classic_figures():
    reference = CIRCLE.sample()
    exact = PENDULUM.torque(*desired_states(reference))
    assert np.abs(exact).max() == pytest.approx(164, abs=0.5)
    assert tip_error(PENDULUM, reference, track(PENDULUM, reference, exact)) < 1e-9
    alone = track(PENDULUM, reference, 0 * exact)
    assert tip_error(PENDULUM, reference, alone) == pytest.approx(0.195, abs=0.001)


def test_the_shipped_circle_is_the_task():
    shipped = read_motion(data_file("pendulum_circle.mat"), PENDULUM.names).sample()
    assert shipped.acceleration == pytest.approx(CIRCLE.sample().acceleration, abs=1e-3)


def test_changes_of_shape_and_speed_never_jump():
    player = Player(np.zeros(2), 0.001, np.full(2, 2.0), CHECK)
    player.repeat(CIRCLE)
    states = [play(player, 2.2)]
    player.speed = 0.5
    states.append(play(player, 0.1))
    player.repeat(eight := tasks.figure_of_eight(PENDULUM))
    states.append(play(player, 8.0))
    q, qd, qdd = np.concatenate(states).transpose(1, 0, 2)
    assert np.diff(q, axis=0) == pytest.approx(0.001 * qd[:-1])
    assert np.abs(qdd).max() < 170
    assert np.abs(qd[:1900]).max() <= 2.0
    assert np.abs(qd[-5000:]).max() == pytest.approx(np.abs(eight.knots[:, 1]).max() / 2, rel=0.01)


def test_a_trajectory_takes_over_in_motion_and_ends_at_rest():
    player = Player(PENDULUM.home, 0.001, np.ones(2), CHECK)
    player.repeat(CIRCLE)
    before = play(player, 0.2)
    player.follow(starting_from(player.state, Log([[1.0, 1.0]], time=[1.0])))
    after = play(player, 1.1)
    assert after[:3, 2] == pytest.approx(np.tile(before[-1, 2], (3, 1)), abs=4.0)
    assert after[-1] == pytest.approx(at_rest(np.ones(2)))


def test_limits_hold_between_waypoints_too():
    limits = JointLimits(np.array([-1.0]), np.array([1.0]), np.array([50.0]), np.array([1.0]))
    overshoot = Log([[0.9], [0.9]], velocity=[[5.0], [0.0]], time=[1.0, 2.0])
    with pytest.raises(InputError, match="elbow would span"):
        MotionCheck(["elbow"], limits).require(starting_from(at_rest(np.zeros(1)), overshoot))
    with pytest.raises(InputError, match="ends in motion"):
        starting_from(at_rest(np.zeros(1)), overshoot.rows(slice(1)))


def test_the_check_finds_the_speed_at_which_the_torque_meets_its_limit():
    fastest = CHECK.headroom(CIRCLE).speed
    states = desired_states(CIRCLE.slowed(1 / fastest).sample(dt=1e-4))
    assert np.abs(PENDULUM.torque(*states)).max() == pytest.approx(300, rel=0.002)
    with pytest.raises(InputError, match=r"joint1 would need 3.* slow it to 90% of this speed"):
        CHECK.require(CIRCLE, speed=1.1 * fastest)


@pytest.mark.parametrize("seed", range(5))
def test_bare_positions_are_joined_within_their_range(seed):
    random = np.random.default_rng(seed)
    time, position = np.array([1.0, 6, 7]), np.array([[0.5], [0.5], [0.0]])
    if seed:
        time, position = np.cumsum(10 ** random.uniform(-2, 1, 30)), random.integers(-2, 3, (30, 1))
    motion = starting_from(at_rest(np.zeros(1)), Log(position, time=time))
    for start, end in zip(motion.time, motion.time[1:], strict=False):
        q = motion.along(np.linspace(start, end, 50))[0, :, 0]
        assert min(q[0], q[-1]) - 1e-9 <= q.min() <= q.max() <= max(q[0], q[-1]) + 1e-9


def test_a_motion_that_took_time_to_check_is_joined_without_a_jump():
    player = Player(PENDULUM.home, 0.001, np.ones(2), CHECK)
    player.follow(starting_from(player.state, Log([[1.5, 1.5]], time=[1.0])))
    before = play(player, 0.4)
    planned = starting_from(player.state, Log([[1.4, 1.4], [1.0, 1.0]], time=[0.5, 1.5]))
    meanwhile = play(player, 0.03)
    player.follow(player.joined(planned, 0.03))
    states = np.concatenate([before, meanwhile, play(player, 1.48)])
    assert np.abs(np.diff(states[:, 2], axis=0)).max() < 0.5
    assert states[-1] == pytest.approx(at_rest(np.ones(2)))


def test_excitation_keeps_to_tight_limits():
    limits = JointLimits(
        np.array([-0.1, 0.0]), np.array([0.1, 9.0]), np.array([5.0, 0.2]), np.ones(2)
    )
    run = tasks.excitation(np.array([0.0, 3.0]), limits, duration=20).sample()
    assert np.abs(run.position[:, 0]).max() == pytest.approx(0.08, rel=0.02)
    assert np.abs(run.velocity[:, 1]).max() == pytest.approx(0.14, rel=0.02)


def test_a_file_that_starts_in_motion_gets_a_run_up(tmp_path):
    time = 1.7e9 + np.arange(300) / 100
    position = np.column_stack([np.sin(time - time[0]), 1 + 0 * time])
    write_csv(Log(position, time=time, names=("joint2", "joint1")), tmp_path / "wave.csv")
    run = read_motion(tmp_path / "wave.csv", PENDULUM.names).sample()
    assert run.position[:, 0] == pytest.approx(1.0)
    assert np.abs(run.velocity[[0, -1]]).max() < 1e-3
    assert np.abs(run.acceleration).max() < 10
