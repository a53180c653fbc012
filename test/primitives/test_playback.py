import numpy as np
import pytest

from learning_control import DMP, InputError
from learning_control.plants.pendulum import Pendulum
from learning_control.primitives.examples import reaching
from learning_control.primitives.playback import PredictivePlayback, space_for

pytest.importorskip("daqp")

PENDULUM, DT = Pendulum(), 0.005


def playback_of(primitive, at=PENDULUM.home):
    space = space_for(primitive.names, PENDULUM.names, PENDULUM, PENDULUM.limits)
    playback = PredictivePlayback(primitive, space, DT, constrained=True)
    playback.task.repeat = False
    playback.rest_at(at)
    return playback


def run(playback, seconds):
    """(ticks, 3, joints), for a robot that follows exactly."""
    return np.array([playback.step(playback.position) for _ in range(round(seconds / DT))])


def tips(states):
    return np.array([PENDULUM.skeleton(q)[-1, ::2] for q in states[:, 0]])


@pytest.mark.parametrize("at", [PENDULUM.home, np.array([-1.5, -0.5])], ids=["home", "fallen"])
def test_from_anywhere_it_goes_to_the_start_and_plays_without_a_jump(at):
    playback = playback_of(reaching(), at)
    states = run(playback, 7.5)
    assert states[0, 0] == pytest.approx(at)
    assert np.abs(states[:, 2]).max() < 12
    assert tips(states)[-1] == pytest.approx([0.5, 0.75], abs=1e-4)
    assert playback.plays == 1


def test_a_drifting_obstacle_is_avoided():
    playback = playback_of(reaching(), PENDULUM.angles(np.array([-0.5, 0.75])))
    task = playback.task
    task.obstacle_radius, task.obstacle, task.obstacle_velocity = (
        0.1,
        np.array([0, 0.35]),
        np.array([0, 0.2]),
    )
    path = tips(run(playback, 4))
    centres = np.array([0, 0.35]) + np.outer(DT * (np.arange(len(path)) - 1), [0, 0.2])
    assert np.linalg.norm(path - centres, axis=1).min() == pytest.approx(0.1, abs=2e-3)
    assert path[-1] == pytest.approx([0.5, 0.75], abs=1e-3)


def test_without_a_measurement_it_pauses():
    playback = playback_of(reaching())
    assert all((playback.step(None)[0] == PENDULUM.home).all() for _ in range(50))
    run(playback, 0.5)
    paused = np.array([playback.step(None) for _ in range(100)])
    assert np.abs(paused[0, 1]).max() > 0.5
    assert np.abs(paused[-1, 1]).max() < 1e-4


def test_joints_are_matched_by_name():
    swapped = DMP.fit([0, 1], [[2.0, 0.7], [1.5, 1.0]], names=["joint2", "joint1"])
    assert run(playback_of(swapped), 3)[-1, 0] == pytest.approx([1.0, 1.5])
    space = space_for(PENDULUM.names, PENDULUM.names[::-1], None, PENDULUM.limits)
    assert space.to_joints(np.array([1.0, 2.0])) == pytest.approx([2.0, 1.0])
    with pytest.raises(InputError, match="the robot has joint1, joint2"):
        playback_of(DMP.fit([0, 1], [[0, 0], [1, 1]], names=["hip", "knee"]))
