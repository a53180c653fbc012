"""The bookkeeping of goals and their interpolation, which need no ROS."""

from types import SimpleNamespace

import numpy as np
import pytest

from learning_control import Log
from learning_control.control import MotionCheck, Player, Trajectory, at_rest
from learning_control.control.reference.goals import ErrorCode, Goal, GoalFollower, Tolerances
from learning_control.control.reference.interpolation import Interpolator
from learning_control.errors import InputError
from learning_control.plants.limits import JointLimits
from support.plans import time_optimal

NAMES, DT = ("a", "b"), 0.001
LIMITS = JointLimits(*np.outer([-7.0, 7.0, 2.0, 50.0], np.ones(2)))
FLYWHEELS = SimpleNamespace(torque=lambda q, qd, qdd: 2 * qdd, gravity=np.zeros_like)
CHECK = MotionCheck(NAMES, LIMITS, FLYWHEELS)
DEFAULTS = Tolerances(NAMES, np.array([[0.1, 0.1], [0, 0]]), np.array([[0, 0], [0.01, 0.01]]))
REST = at_rest(np.zeros(2))


def plan(start=(0.0, 0.0), acceleration=20.0):
    start = np.array(start)
    time, states = time_optimal(start, start + np.array([1.5, -0.7]), 2.0, acceleration)
    return Log(*states, time=time)


def interpolated(waypoints, state=REST, torque_rate=np.inf):
    return Interpolator(CHECK, np.full(2, torque_rate)).motion(state, waypoints)


def dense(motion):
    return motion.along(np.arange(0, motion.duration + 0.01, DT))


def entry(name, position=0.0, velocity=0.0):
    return SimpleNamespace(name=name, position=position, velocity=velocity)


class Inline:
    """A worker that does its job when it is polled."""

    def request(self, job):
        self.job = job

    def poll(self):
        return self.job()


def test_a_goal_keeps_overrules_or_lifts_each_default_tolerance():
    own = DEFAULTS.overruled([entry("b", 0.5, 2.0), entry("a", -1)], [entry("a", 0.2)], 3.0)
    assert own.path.tolist() == [[0, 0.5], [0, 2.0]]
    assert own.goal.tolist() == [[0.2, 0], [0.01, 0.01]] and own.goal_time == 3.0
    assert own.overruled([], [], 0.0).goal_time == 3 and own.overruled([], [], -1.0).goal_time == 0
    assert not own.violation(np.array([[9.0, 0.4], [9.0, -1.9]]), has_ended=False)
    assert "velocity of b is off by -2.1" in own.violation(np.diag([0, -2.1]), has_ended=False)
    for senseless in (entry("c", 0.1), entry("a", -0.5), entry("a", np.nan)):
        with pytest.raises(InputError, match="tolerance"):
            DEFAULTS.overruled([senseless], [], 0.0)


def test_a_goal_waits_for_its_stamp_and_then_for_the_arm_to_settle():
    player, failures = Player(np.zeros(2), DT, np.ones(2), CHECK), []
    interpolator = Interpolator(CHECK, np.full(2, np.inf))
    follower = GoalFollower(player, interpolator, Inline(), 0.0, lambda: None, failures.append)
    goal, dropped = (Goal(Log([[0.2, 0.2]], time=[1.0]), 5.0, DEFAULTS) for _ in range(2))
    follower.submit(dropped, 4.0)
    follower.submit(goal, 4.0)
    assert dropped.result.code is ErrorCode.INVALID_GOAL
    follower.advance(4.9)
    assert follower.active is None
    follower.advance(5.0)
    assert (goal.started_at, goal.ends_at) == (5.0, 6.0)
    still, creeping = np.zeros((2, 2)), np.array([[0, 0], [0, 0.02]])
    follower.observe(5.5, still, still)
    follower.observe(600.0, still, creeping)  # with no goal_time, it may take for ever
    assert goal.result is None
    follower.observe(601.0, still, still)
    assert goal.result.code is ErrorCode.SUCCESSFUL and not failures


def test_a_gentle_plan_is_played_through_its_points_at_their_times():
    gentle = plan(start=(0.004, -0.002), acceleration=3.0)
    motion = interpolated(gentle, torque_rate=1000.0)
    assert motion.duration == gentle.time[-1]
    assert motion.at(0.0) == pytest.approx(REST)
    assert motion.along(gentle.time[3:])[0] == pytest.approx(gentle.position[3:])


@pytest.mark.parametrize("fields", [{}, {"acceleration": None}], ids=["quintic", "velocities"])
def test_steps_in_acceleration_are_rounded_to_the_torque_rate_on_the_same_line(fields):
    harsh = plan().replace(**fields)
    motion = interpolated(harsh, torque_rate=1000.0)
    q, qd, qdd = dense(motion)
    assert np.abs(np.diff(2 * qdd, axis=0)).max() / DT < 1000
    assert np.abs(2 * qdd).max() <= 50 and np.abs(qd).max() < 2.05
    assert q[:, 1] == pytest.approx(q[:, 0] * -0.7 / 1.5, abs=1e-9)
    assert q[[0, -1]] == pytest.approx(harsh.position[[0, -1]], abs=1e-9)
    assert harsh.time[-1] < motion.duration <= harsh.time[-1] + 0.2


def test_a_light_joint_is_rounded_for_the_rotor_that_its_model_lacks():
    upright = SimpleNamespace(
        torque=lambda q, qd, qdd: 0.1 * qdd + 20, gravity=lambda q: np.full_like(q, 20.0)
    )
    interpolator = Interpolator(MotionCheck(NAMES, LIMITS, upright), np.full(2, 500.0))
    qdd = dense(interpolator.motion(REST, plan()))[2]
    assert np.abs(np.diff((0.1 + 0.5) * qdd, axis=0)).max() / DT < 500


def test_the_bare_positions_of_a_plan_at_the_speed_limit_are_followed_within_their_range():
    bare = plan().replace(velocity=None, acceleration=None)
    q, qd, _ = dense(interpolated(bare))
    assert np.abs(qd).max() <= 2.1 and np.all(np.diff(q[:, 0]) > -1e-9)
    assert q[[0, -1]] == pytest.approx(bare.position[[0, -1]], abs=1e-9)


def test_rounding_starts_from_a_moving_reference_and_excuses_no_broken_limit():
    moving = np.array([[0.0, 0.0], [1.0, 0.0], [0.0, 0.0]])
    motion = interpolated(Log([[0.3, 0.2]], [[0, 0]], time=[0.35]), moving, torque_rate=200.0)
    assert motion.duration > 0.36 and motion.at(0.0) == pytest.approx(moving)
    fast = plan()
    fast = Log(fast.position, 1.02 * fast.velocity, time=fast.time / 1.02)
    with pytest.raises(InputError, match=r"2\.04 rad/s"):
        interpolated(fast, torque_rate=1000.0)
    with pytest.raises(InputError, match="N m"):
        interpolated(Log([[0.04, 0]], time=[0.04]), torque_rate=1000.0)


@pytest.mark.parametrize(
    "ahead",
    [Log([[0.8, 0]], time=[1.0]), Log([[0.4, 0], [1.2, 0]], [[2, 0], [0, 0]], time=[0.2, 1.0])],
)
def test_a_reference_in_the_ripple_above_the_speed_limit_can_be_pre_empted(ahead):
    player = Player(np.zeros(2), DT, np.ones(2), CHECK)
    player.follow(Trajectory.between(np.zeros(2), np.array([3.0, 0.0]), 2.04))
    while player.state[1, 0] < 2.039:
        player.step()
    ahead = ahead.replace(position=player.state[0] + ahead.position)
    motion = interpolated(ahead, player.state)
    for _ in range(5):  # while it is checked
        player.step()
    assert player.joined(motion, 5 * DT).knots[-1, 0] == pytest.approx(ahead.position[-1])


def test_a_plan_from_a_wrapped_angle_takes_no_extra_turn():
    unwrapped = at_rest(np.array([3.5, 0.0]))
    motion = interpolated(plan(start=(3.5 - 2 * np.pi, 0.0), acceleration=3.0), unwrapped)
    assert motion.knots[-1, 0] == pytest.approx([5.0, -0.7])


def test_the_moving_average_is_that_of_the_samples():
    motion = Trajectory.between(np.zeros(1), np.ones(1), 2.0)
    time = np.arange(0, 1.2, 1e-4)
    mean = np.convolve(motion.along(time + 5e-5)[0, :, 0], np.full(1000, 1e-3))[: len(time)]
    assert motion.averaged(0.1).along(time + 1e-4)[0, :, 0] == pytest.approx(mean, abs=1e-6)
