import numpy as np
import pytest

from learning_control.control.gain_trial import SILENT, GainTrial, Guards
from learning_control.control.laws import PD, Gains, Setpoint
from learning_control.control.safety.guards import CommandLimiter, Envelope
from learning_control.plants.limits import JointLimits

DT, ONE = 0.001, np.ones(1)
GUARDS = Guards(("elbow",), JointLimits(-2 * ONE, 2 * ONE, 3 * ONE, 40 * ONE), 0.1 * ONE, 1e3 * ONE)


class Joint:
    """1 kg m² on a sine, with 10 ms of delay and an unknown load, behind the real guards."""

    def __init__(self, guards=GUARDS):
        self.trial = GainTrial(PD(100.0, 15.0, None), guards, DT)
        self._envelope = Envelope(guards.names, guards.limits, guards.error_limit)
        self._limiter = CommandLimiter(guards.names, guards.limits.effort, guards.torque_rate)
        self.time, self._q, self._qd, self._sent = 0.0, 0 * ONE, 0 * ONE, [0 * ONE] * 10

    def run(self, seconds, renew=True):
        """The largest change of the command in one tick."""
        steps = []
        for _ in range(round(seconds / DT)):
            self.time += DT
            if renew:
                self.trial.renew(self.time)
            self.trial.advance(self.time)
            sine, cosine = np.sin(2 * self.time) * ONE, np.cos(2 * self.time) * ONE
            setpoint = Setpoint(0.3 * (1 - cosine), 0.6 * sine, 1.2 * cosine)
            wanted = self.trial.command(self._q, self._qd, setpoint)
            self._sent.append(self._limiter.limit(wanted, DT))
            assert not self._limiter.breach
            assert not self._envelope.breach(self._q, self._qd, setpoint.position)
            steps.append(abs(self._sent[-1] - self._sent[-2])[0])
            self._qd = self._qd + DT * (self._sent.pop(0) - 2 * sine)
            self._q = self._q + DT * self._qd
        return max(steps)

    def attempt(self, kp, kd, seconds=np.pi):
        self.trial.begin(self.time, Gains(kp * ONE, kd * ONE), seconds)
        self.run(seconds + 0.5)
        return self.trial.result


def test_a_trial_measures_the_error_that_theory_gives():
    result = Joint().attempt(400, 30)
    error = 2 / abs(400 - 4 + 60j) / np.sqrt(2)
    assert (result.error, result.effort) == pytest.approx((error, np.sqrt(2)), rel=0.03)
    assert (result.speed, result.problem) == (pytest.approx(0.6 / np.sqrt(2), rel=0.01), "")


@pytest.mark.parametrize(
    ("kp", "kd", "cause"),
    [
        (400, 200, "rate limit"),
        (400, 5000, "rate limit"),
        (4000, 10, "elbow"),
        (1e5, 1, "elbow"),
        (5, 2, "error limit"),
    ],
)
def test_bad_gains_give_way_before_a_guard_trips(kp, kd, cause):
    joint = Joint()
    joint.run(0.5)
    assert cause in joint.attempt(kp, kd).problem
    assert joint.trial.is_over


def test_an_oscillation_ends_a_trial_where_there_are_no_guards():
    assert "elbow oscillated" in Joint(Guards.none(("elbow",))).attempt(4000, 10).problem


def test_the_good_gains_come_back_smoothly_when_the_tuner_falls_silent():
    joint = Joint()
    joint.trial.begin(0.0, Gains(1000 * ONE, 50 * ONE), seconds=60)
    joint.run(0.8)
    assert joint.run(1.3, renew=False) < 0.05
    assert (joint.trial.result.problem, joint.trial.is_over) == (SILENT, True)
