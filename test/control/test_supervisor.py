import numpy as np
import pytest

from learning_control.control import (
    TRANSITIONS,
    Event,
    Gains,
    SafetySettings,
    Setpoint,
    State,
    Supervisor,
    TorqueInterface,
)
from learning_control.control.safety.guards import CommandLimiter, Envelope
from learning_control.control.safety.hold import firm_gains, holding_gains
from learning_control.plants.limits import JointLimits

ONE, ZERO, NAMES = np.ones(2), np.zeros(2), ("hip", "knee")
LIMITS = JointLimits(-ONE, ONE, 2 * ONE, 10 * ONE)
STILL = Setpoint(ZERO, ZERO, 3 * ONE)


class Desk:
    """A supervisor whose arm stands where the test puts it, and needs 3 N m."""

    def __init__(self, torque_rate=1e4):
        settings = SafetySettings(NAMES, LIMITS, 0.1 * ONE)
        self.torques = TorqueInterface(settings, torque_rate * ONE, Gains(20 * ONE, ONE))
        self.setpoint = STILL
        self.supervisor, self.now = Supervisor(settings, self.torques), 0.0
        self.run(0.02)

    def run(self, seconds, position=ZERO, has_states=True, velocity=ZERO):
        for _ in range(round(1000 * seconds)):
            self.now += 0.001
            if has_states:
                self.supervisor.observe(self.now, np.array([position, velocity, ZERO]))
                self.torques.report_support(3 * ONE, position)
            command = self.supervisor.step(self.now, self.setpoint)
        return command


def test_only_an_enable_leads_to_tracking_and_every_state_is_reached():
    assert {event for (_, event), to in TRANSITIONS.items() if to is State.TRACKING} == {
        Event.ENABLE
    }
    assert set(TRANSITIONS.values()) == set(State)


def test_the_states_of_a_session():
    desk = Desk()
    supervisor = desk.supervisor
    assert desk.run(0.01) is None
    assert supervisor.enable() == ""
    assert desk.run(1.0, 0.005 * ONE) == pytest.approx(2.9)
    assert desk.run(0.06, has_states=False) == pytest.approx(2.9, abs=1e-3)
    assert (supervisor.state, supervisor.enable()) == (State.BLIND, "no fresh state")
    assert desk.run(0.01, 0.1 * ONE) == pytest.approx(2.9, abs=1e-3)
    assert supervisor.state is State.HOLDING
    assert desk.run(0.01, 0.11 * ONE) == pytest.approx(2.7, abs=1e-3)
    assert "tracking error" in supervisor.enable()
    supervisor.shut_down()
    assert supervisor.state is State.LEAVING


def test_an_enable_right_after_a_stop_waits_for_a_step():
    desk = Desk()
    desk.supervisor.enable()
    desk.supervisor.stop()
    assert desk.supervisor.enable() == "stop was called"
    desk.run(0.001)
    assert desk.supervisor.enable() == ""


@pytest.mark.parametrize("state", [State.TRACKING, State.GUIDING])
def test_taking_back_the_torque_that_braked_a_pushed_arm_is_no_fault(state):
    desk = Desk(torque_rate=100)
    supervisor = desk.supervisor
    supervisor.enable()
    desk.run(0.01)
    supervisor.stop()
    for position in np.linspace(0, 0.09, 50):
        desk.run(0.001, position * ONE, velocity=1.8 * ONE)
    assert supervisor.command.max() < 0  # which takes over 30 ms to get back to 3 N m
    desk.setpoint = Setpoint(0.09 * ONE, ZERO, 3 * ONE)
    assert not (supervisor.enable() if state is State.TRACKING else supervisor.guide(ZERO))
    assert desk.run(0.1, 0.09 * ONE) == pytest.approx(3)
    assert supervisor.state is state


def test_another_law_is_bounded_and_never_holds():
    class Wild:
        torque = 1e6

        def command(self, position, velocity, setpoint):
            return self.torque * ONE

    desk, law = Desk(), Wild()
    desk.torques.control_law = law
    desk.supervisor.enable()
    assert desk.run(0.01) == pytest.approx(10)
    desk.run(0.02)
    assert desk.supervisor.cause == "torque of knee is over its limit"
    law.torque = np.nan
    assert desk.supervisor.enable() == ""
    assert np.isfinite(desk.run(0.001)).all()
    assert desk.supervisor.cause == "the control law gave no finite command"


@pytest.mark.parametrize(
    ("q", "qd", "desired", "words"),
    [
        (1.1, 0, 1.1, "position of knee"),
        (0, -2.4, 0, "velocity of knee"),
        (0, 0, 0.2, "tracking error of knee"),
    ],
)
def test_each_breach_is_named(q, qd, desired, words):
    envelope, knee = Envelope(NAMES, LIMITS, 0.1 * ONE), np.array([0.0, 1.0])
    assert words in envelope.breach(q * knee, qd * knee, desired * knee)
    assert not envelope.breach(0.4 * q * knee, 0.4 * qd * knee, 0.4 * desired * knee)


@pytest.mark.parametrize(
    ("wanted", "words"), [(9.0, "torque rate of knee"), (99, "torque of knee")]
)
def test_commands_are_bounded_and_a_lasting_cut_is_a_breach(wanted, words):
    limiter = CommandLimiter(NAMES, 10 * ONE, 100 * ONE)
    sent, breaches = [limiter.limit(ZERO, 0.001)], []
    for _ in range(200):
        sent.append(limiter.limit(np.array([0.0, wanted]), 0.001))
        breaches.append(limiter.breach)
    assert np.abs(np.diff(sent, axis=0)).max() == pytest.approx(0.1)
    assert np.max(sent) == min(wanted, 10)
    assert not any(breaches[:19])
    assert words in breaches[21]


def test_brief_cuts_in_different_joints_do_not_add_up():
    limiter = CommandLimiter(NAMES, 10 * ONE, 1e6 * ONE)
    for wanted in np.tile(11 * np.eye(2), (50, 1)):
        limiter.limit(wanted, 0.001)
        assert not limiter.breach


@pytest.mark.parametrize(
    ("launch", "present", "expected"),
    [
        ((200, 20), (2000, 200), (200, 20)),
        ((200, 20), (50, 5), (50, 5)),
        ((200, 20), (0, 0), (200, 20)),
        ((0, 0), (0, 0), (80, 8)),
    ],
)
def test_a_holds_gains_are_never_raised_ones_and_never_nothing(launch, present, expected):
    limit = np.array([80.0])
    firm = firm_gains(Gains(*np.array(launch)[:, None]), limit)
    gains = holding_gains(Gains(*np.array(present)[:, None]), firm, limit)
    assert np.ravel(gains) == pytest.approx(expected)
