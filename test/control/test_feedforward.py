import numpy as np
import pytest

from learning_control import InputError, InverseDynamics, Log
from learning_control.control import (
    Blend,
    Drives,
    LearnedFeedforward,
    NoFeedforward,
    PhysicsFeedforward,
    desired_states,
    track,
)
from learning_control.control.feedforward.online_learning import (
    MEASURED_WINDOW,
    ContactFilter,
    Sampler,
)
from learning_control.control.tasks import excitation
from learning_control.plants.pendulum import Pendulum

PENDULUM = Pendulum()
REFERENCE = excitation(PENDULUM.home, PENDULUM.limits, duration=10).sample(dt=0.02)
STATE = np.array([values[200] for values in desired_states(REFERENCE)])


def weight(q):
    return PENDULUM.torque(q, 0 * q, 0 * q)


@pytest.mark.parametrize("logged_with_gravity", [True, False])
def test_gravity_is_applied_once_whatever_the_conventions(logged_with_gravity):
    q, qd, qdd = desired_states(REFERENCE)
    effort = PENDULUM.torque(q, qd, qdd) - (not logged_with_gravity) * weight(q)
    model = InverseDynamics.fit(Log(q, qd, qdd, effort), includes_gravity=logged_with_gravity)
    for compensated in (True, False):
        source = LearnedFeedforward(model, PENDULUM.names, Drives(compensated), PENDULUM)
        from_arm = compensated * weight(STATE[0])
        assert source.predict(STATE, True)[0] + from_arm == pytest.approx(
            PENDULUM.torque(*STATE), abs=0.1
        )
        assert source.support(STATE[0]) + from_arm == pytest.approx(weight(STATE[0]), abs=0.1)
    if logged_with_gravity:
        swapped = LearnedFeedforward(model, PENDULUM.names[::-1], Drives())
        torque, _ = swapped.predict(STATE[:, ::-1], False)
        assert torque[::-1] == pytest.approx(PENDULUM.torque(*STATE), abs=0.1)
    else:
        with pytest.raises(InputError, match="learned without gravity"):
            LearnedFeedforward(model, PENDULUM.names, Drives())


def test_swaps_at_every_tick_never_jump():
    sources = {"none": NoFeedforward(), "exact": PhysicsFeedforward(PENDULUM)}
    blend, torques = Blend("none", sources["none"]), []
    for name in [*np.random.default_rng(0).choice(list(sources), 3000), *["exact"] * 1001]:
        blend.swap(name, sources[name])
        blend.advance(0.001)
        torques.append(blend.predict(STATE, True)[0])
    assert torques[-1] == pytest.approx(PENDULUM.torque(*STATE))
    assert np.all(np.abs(np.diff(torques, axis=0)) <= 0.0031 * np.abs(torques[-1]))


def test_a_real_arms_noise_and_jitter_stay_out_of_the_acceleration():
    random, sampler, time = (
        np.random.default_rng(0),
        Sampler(MEASURED_WINDOW),
        np.arange(0, 9, 0.008),
    )
    velocity = time + random.normal(0, 0.005, len(time))
    arrivals = (1e9 * (time + random.uniform(0, 0.004, len(time)))).astype(int)
    samples = [
        sampler.add(t, np.array([[0], [v], [1]])) for t, v in zip(arrivals, velocity, strict=True)
    ]
    assert np.array([s[2] for s in samples if s is not None]) == pytest.approx(1, abs=0.1)


def test_live_samples_obey_the_dynamics_and_skip_a_gap():
    reference = excitation(PENDULUM.home, PENDULUM.limits, duration=4).sample()
    run, sampler = track(PENDULUM, reference, 0 * reference.position), Sampler(0.008)
    states = np.stack([run.position[1:], run.velocity[1:], run.effort[:-1]], axis=1)
    ticks = [*range(1000), *range(2000, 3000)]
    samples = [s for tick in ticks if (s := sampler.add(tick * 10**6, states[tick])) is not None]
    q, qd, qdd, effort = np.array(samples).transpose(1, 0, 2)
    assert len(q) == 2 * 124
    assert effort == pytest.approx(PENDULUM.torque(q, qd, qdd), abs=0.01)


def test_online_learning_cannot_drift_past_its_limit():
    q, qd, qdd = desired_states(REFERENCE)
    model = InverseDynamics.fit(Log(q, qd, qdd, PENDULUM.torque(q, qd, qdd)))
    source = LearnedFeedforward(model, PENDULUM.names, Drives(), drift_limit=np.full(2, 2.0))
    for _ in range(100):
        source.learn(np.array([*STATE, PENDULUM.torque(*STATE) + 30]))
    assert source.predict(STATE, False)[0] == pytest.approx(PENDULUM.torque(*STATE) + 2, abs=0.1)
    assert source.support(STATE[0]) == pytest.approx(weight(STATE[0]), abs=0.1)


def test_a_surprise_is_learned_only_once_it_has_travelled_with_the_arm():
    contacts = ContactFilter()

    def admitted(position, speed, innovation):
        return len(contacts.admit(np.array([[position], [speed], [0], [0]]), innovation))

    assert [admitted(0.0, 0.5, 1), admitted(0.0, 0.0, 1)] == [1, 0]
    assert [admitted(position, 0.5, 9) for position in (0, 0.1, 0.2, 0.35, 0.5)] == [0, 0, 0, 3, 1]
    assert [admitted(0.5, 0.0, 9), admitted(0.6, 0.5, 9), admitted(0.7, 0.5, 9)] == [0, 0, 0]


def test_a_stated_share_of_friction_is_left_to_the_drives():
    rough, (q, qd, qdd) = Pendulum(viscous=2.0, coulomb=1.0), desired_states(REFERENCE)
    model = InverseDynamics.fit(Log(q, qd, qdd, rough.torque(q, qd, qdd)))
    source = LearnedFeedforward(model, PENDULUM.names, Drives(friction_share=np.array([0.8, 0.0])))
    friction = rough.torque(*STATE) - PENDULUM.torque(*STATE)
    assert np.abs(friction).min() > 1
    sent = source.predict(STATE, False)[0] - PENDULUM.torque(*STATE)
    assert sent == pytest.approx([0.2, 1.0] * friction, abs=0.1)
