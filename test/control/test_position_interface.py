"""The supervisor of an arm that takes positions, and the unwrapping of angles."""

import numpy as np
import pytest

from learning_control.control import PositionInterface, SafetySettings, Setpoint, State, Supervisor
from learning_control.control.safety.unwrapping import Unwrapper
from learning_control.plants.limits import JointLimits

ONE, DT, SAG = np.ones(1), 0.01, 0.03


class Desk:
    """A servo that lags by 50 ms and sags, with a reference that follows it while it is held."""

    def __init__(self, correction=0.0):
        limits = JointLimits(-ONE, ONE, 2 * ONE, np.inf * ONE)
        settings = SafetySettings(["hip"], limits, 0.2 * ONE, longest_step=DT)
        self.supervisor = Supervisor(settings, PositionInterface(settings, 0.1 * ONE))
        self.now = self.position = self.reference = 0.0
        self.target, self.correction, self.wall = SAG, correction, np.inf
        self.run(0.2)
        assert self.supervisor.enable() == ""

    def run(self, seconds, speed=0.0, dragged=0.0):
        """The commands of each tick, and NaN where there was none."""
        commands = []
        for _ in range(round(seconds / DT)):
            self.now += DT
            step = dragged * DT or (self.target - SAG - self.position) * DT / 0.05
            self.position = min(self.position + step, self.wall)
            is_tracking = self.supervisor.state is State.TRACKING
            self.reference = self.reference + speed * DT if is_tracking else self.position
            self.supervisor.observe(self.now, np.array([[self.position], [0.0], [0.0]]))
            setpoint = Setpoint(self.reference * ONE, speed * ONE, self.correction * ONE)
            command = self.supervisor.step(self.now, setpoint)
            commands.append(np.nan if command is None else command[0])
            self.target = self.target if command is None else command[0]
        return np.array(commands)


def test_corrections_fade_in_and_keep_to_their_limit():
    commands = Desk(correction=0.5).run(1.5)
    assert 0 < commands[0] < 0.01
    assert (np.diff(commands) >= 0).all()
    assert commands[-1] == pytest.approx(0.1, abs=1e-4)


def test_no_command_passes_the_limits_of_position_or_speed():
    desk = Desk()
    desk.run(0.45, speed=2.0)
    desk.correction = 0.1
    commands = desk.run(0.05, speed=2.0)
    assert np.diff(commands).max() <= 1.05 * 2.0 * DT + 1e-12
    assert desk.run(0.2).max() == 1.0


def test_stops_and_enables_do_not_make_a_sagging_servo_creep():
    desk = Desk()
    desk.run(1.0)
    for _ in range(5):
        desk.supervisor.stop()
        assert desk.run(1.0) == pytest.approx(0.0, abs=1e-6)
        assert desk.supervisor.enable() == ""
        assert desk.run(1.0) == pytest.approx(0.0, abs=1e-6)


def test_a_fault_in_motion_freezes_the_last_command():
    desk = Desk(correction=0.08)
    last = desk.run(0.5, speed=1.0)[-1]
    desk.supervisor.fault("a cable came loose")
    assert set(desk.run(2.0)) == {last}


def test_after_a_collision_only_the_sag_is_left_of_the_command():
    desk = Desk(correction=SAG)
    desk.run(1.5)
    desk.wall = 0.1
    commands = desk.run(1.0, speed=1.0)
    assert "tracking error" in desk.supervisor.cause
    assert commands[-50:] == pytest.approx(0.1 + SAG, abs=1e-3)


def test_an_arm_that_is_dragged_away_is_not_pulled_back():
    desk = Desk()
    desk.run(1.0)
    desk.supervisor.stop()
    desk.run(1.0)
    assert np.isnan(desk.run(0.3, dragged=-0.5)[12:]).all()
    desk.target = desk.position + SAG
    assert np.isnan(desk.run(0.1)).all()
    assert desk.supervisor.enable() == ""
    assert desk.run(0.01) == pytest.approx(-SAG - 0.15)


def test_a_correction_that_is_not_finite_is_never_sent():
    desk = Desk()
    desk.correction = np.nan
    assert desk.run(0.1) == pytest.approx(0.0, abs=1e-9)
    assert "no finite command" in desk.supervisor.cause


@pytest.mark.parametrize("lowest", [-np.pi, 0.0])
def test_angles_that_wrap_are_continued_and_other_jumps_stay(lowest):
    unwrapper, turning = Unwrapper(), lowest + 1 + 9 * np.sin(np.linspace(0, 6, 600))
    wrapped = (turning - lowest) % (2 * np.pi) + lowest
    found = [unwrapper.unwrap(["a", "b"], np.array([[q, 1.0]]))[0] for q in wrapped]
    np.testing.assert_allclose(found, np.column_stack([turning, np.ones(600)]), atol=1e-12)
    for angles in ([0.0, 6.2], [1.0, 1.0 + 2 * np.pi], [3.1, -1.0]):
        unwrapper = Unwrapper()
        assert [unwrapper.unwrap(["a"], np.array([[q]]))[0, 0] for q in angles] == angles
