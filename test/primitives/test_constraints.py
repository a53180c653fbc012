import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from learning_control import DMP, InputError, MultiDMP
from learning_control.control.trajectory import minimum_jerk
from learning_control.primitives import HalfSpace, InfeasibleError, Limits, Obstacle
from learning_control.primitives.examples import grasps

pytest.importorskip("daqp")

TIME = np.linspace(0, 1, 101)
RISE, BUMP = minimum_jerk(TIME), np.sin(np.pi * TIME) ** 2
LINE = DMP.fit(TIME, np.column_stack([RISE, 0 * RISE]))


def test_constraints_that_do_not_bind_change_nothing():
    path = LINE.rollout(constraints=[Limits(-5, 5, 10), Obstacle((0.5, 1), 0.3)])
    assert path.position[:101] == pytest.approx(LINE.rollout().position, abs=1e-9)


@settings(max_examples=6)
@given(st.integers(0, 999), st.sampled_from([0.5, 2.0]))
def test_seven_blended_joints_keep_their_limits_at_every_millisecond(seed, duration):
    random = np.random.default_rng(seed)
    shapes = random.normal(size=(2, 7)) + 0.2 * random.normal(size=(3, 2, 7))
    blend = MultiDMP.fit([(duration * TIME, np.column_stack([RISE, BUMP]) @ s) for s in shapes])
    free = blend.rollout()
    lower, upper = np.sort([blend.start, blend.goal], axis=0)
    speed, acceleration = 0.6 * np.abs(free.velocity).max(), 0.7 * np.abs(free.acceleration).max()
    path = blend.rollout(constraints=[Limits(lower, upper, speed, acceleration)], dt=0.001)
    assert max((lower - path.position).max(), (path.position - upper).max()) < 1e-6
    assert np.abs(path.velocity).max() < speed + 1e-6
    assert np.abs(path.acceleration[1:]).max() < acceleration + 1e-6
    assert path.position[-1] == pytest.approx(blend.goal, abs=1e-3)


def test_limits_that_bind_on_many_joints_are_kept_beside_an_obstacle():
    blend = MultiDMP.fit([(log.time, log.position) for log in grasps(count=3, joints=16)])
    free = blend.rollout()
    limits = Limits(upper=blend.goal - 0.1, speed=0.6 * np.abs(free.velocity).max())
    ball = Obstacle(free.position[len(free) // 2, :3] - 0.05, 0.15)
    motion = blend.begin(constraints=[limits, ball])
    position, velocity, _ = np.stack([motion.step(0.01) for _ in range(220)], axis=1)
    assert not motion.problem
    assert limits.allows(position).all()
    assert ball.allows(position).all()
    assert np.abs(velocity).max() < limits.speed + 1e-6
    assert position[-1] == pytest.approx(limits.upper, abs=0.05)


def test_a_constraint_holds_only_for_its_span():
    window = Limits(lower=[-np.inf, 0.2], during=(0.4, 0.6))
    gate = HalfSpace([1, 1], 0.8, during=(0.0, 2.5))
    path = LINE.rollout(constraints=[window, gate], dt=0.001)
    assert path.position[400:601, 1].min() > 0.2 - 1e-6
    assert path.position[:2501].sum(axis=1).max() < 0.8 + 1e-6
    assert path.position[-1] == pytest.approx([1, 0], abs=1e-3)


def test_a_span_of_no_length_is_a_via_point():
    path = LINE.rollout(constraints=[Limits([0.3, 0.2], [0.3, 0.2], during=(0.5, 0.5))])
    assert path.position[50] == pytest.approx([0.3, 0.2], abs=1e-6)


@pytest.mark.parametrize(
    "ball",
    [
        Obstacle((0.5, 0), 0.15),
        Obstacle((0.5, -0.5), 0.1, (0, 1)),
        Obstacle((1.5, 0), 0.1, (-2, 0)),
    ],
    ids=["dead ahead", "crossing", "oncoming"],
)
def test_an_obstacle_is_passed_gently(ball):
    path = LINE.rollout(constraints=[ball], dt=0.001)
    centres = ball.centre + np.outer(path.time, np.broadcast_to(ball.velocity, 2))
    gap = np.linalg.norm(path.position - centres, axis=1).min() - ball.radius
    assert -1e-6 < gap < 0.01
    assert np.abs(path.acceleration).max() < 25
    assert path.position[-1] == pytest.approx([1, 0], abs=1e-3)


def test_an_impossible_demand_stops_within_the_limits_and_says_so():
    impossible = [Limits(speed=1.0, acceleration=8.0), Limits(lower=[3, -9], during=(0.8, 0.9))]
    with pytest.raises(InfeasibleError, match="no motion meets") as refusal:
        LINE.rollout(constraints=impossible)
    path = refusal.value.path
    assert 0.5 < np.abs(path.velocity).max() <= 1 + 1e-6
    assert np.abs(np.diff(path.velocity, axis=0)).max() <= 8 * 0.01 + 1e-6
    assert not path.velocity[-1].any()


def test_an_obstacle_dropped_on_the_robot_stops_it_until_it_is_gone():
    motion = LINE.begin(constraints=[])
    motion.step(0.5)
    motion.constrain([Obstacle((0.5, 0), 0.2)])
    position, velocity, _ = motion.step(1.0)
    assert "inside an obstacle" in motion.problem
    assert not motion.finished
    assert not velocity.any()
    assert 0.5 < position[0] < 0.55
    motion.constrain([])
    assert motion.step(2.0)[0] == pytest.approx([1, 0], abs=1e-4)
    assert not motion.problem


def test_a_goal_past_a_limit_ends_at_the_limit_and_a_joint_can_be_confined():
    path = LINE.rollout(goal=[1, 1], constraints=[Limits([0, 0], [0.6, 0.001])])
    assert path.position[-1] == pytest.approx([0.6, 0.001], abs=1e-4)
    assert np.ptp(path.position[:, 1]) < 0.001 + 1e-6
    assert "past a limit" in path.notes[0]


@pytest.mark.parametrize(("duration", "speed"), [(0.5, 1.5), (0.2, 0.5), (0.3, 3.0)])
def test_a_motion_that_is_too_fast_for_its_limits_goes_slower(duration, speed):
    arc = DMP.fit(TIME, np.column_stack([RISE, 0.3 * np.sin(np.pi * RISE)]))
    ball = Obstacle((0.5, 0.3), 0.1)
    for during in ((0, np.inf), (0, 30)):  # the second is left to the planner alone
        path = arc.rollout(
            duration=duration, constraints=[Limits(speed=speed, during=during), ball]
        )
        assert np.abs(path.velocity).max() < speed + 1e-6
        assert ball.allows(path.position).all()
        assert path.position[-1] == pytest.approx([1, 0], abs=1e-3)


def test_a_slowed_motion_keeps_its_shape():
    arc = DMP.fit(TIME, np.column_stack([RISE, 0.3 * np.sin(np.pi * RISE)]))
    x, y = arc.rollout(duration=0.3, constraints=[Limits(speed=1.0)]).position.T
    assert y == pytest.approx(0.3 * np.sin(np.pi * x), abs=0.015)


@pytest.mark.parametrize(
    "trap",
    [
        [Limits(lower=[-1, -0.02]), Obstacle((0.6, 0.05), 0.1)],
        [Obstacle((0.5, 0.09), 0.1), Obstacle((0.5, -0.09), 0.1)],
    ],
    ids=["between a ball and a limit", "between two balls"],
)
def test_it_finds_the_way_out_of_a_pocket(trap):
    path = LINE.rollout(constraints=trap)
    assert all(constraint.allows(path.position).all() for constraint in trap)
    assert path.position[-1] == pytest.approx([1, 0], abs=1e-3)


@pytest.mark.parametrize(
    ("trap", "message"),
    [
        ([Obstacle((0.98, 0.01), 0.1)], "the goal is inside an obstacle"),
        ([Limits([-1, -0.05], [2, 0.05]), Obstacle((0.5, 0.01), 0.1)], "blocks every way"),
    ],
)
def test_a_goal_that_cannot_be_reached_is_named(trap, message):
    with pytest.raises(InfeasibleError, match=message):
        LINE.rollout(constraints=trap)


@pytest.mark.parametrize(
    ("constraint", "message"),
    [
        (Limits(1, 0), "swap"),
        (Limits(speed=0), "positive"),
        (Limits(upper=[1, 2, 3]), "2 values"),
        (Limits(upper=np.nan), "finite"),
        (Limits(during=(2, 1)), "during"),
        (HalfSpace([0, 0], 1), "normal"),
        (Obstacle((0, 0, 0), 1), "centre"),
        (Obstacle((0, 0), -1), "radius"),
        (Limits(lower=0.5), "already past a limit"),
    ],
)
def test_bad_constraints_are_named(constraint, message):
    with pytest.raises(InputError, match=message):
        LINE.rollout(constraints=[constraint])
