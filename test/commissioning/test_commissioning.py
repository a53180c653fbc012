"""What `setup` makes of an arm, from made-up states."""

import numpy as np
import pytest
import yaml
from scipy.signal import lfilter

from learning_control import InverseDynamics, Log
from learning_control.commissioning import (
    Controller,
    ParameterEntry,
    Survey,
    choose_controller,
    command_delay,
    parameter_text,
    suggest_parameters,
)
from learning_control.control import gain_margin, least_inertias
from learning_control.control.laws import Gains
from learning_control.errors import InputError
from learning_control.plants import UrdfModel
from learning_control.storage import data_file

URDF = data_file("small_arm.urdf")
NAMES = ("base", "shoulder", "elbow", "wrist")
UNCARRIED = {"compensates_gravity": False, "geared": True}
FORWARD = [
    Controller(f"/{kind}/commands", "array", ("b", "a"), kind)
    for kind in ("effort", "position", "velocity")
]


def survey(rate=500.0, noise=0.01, effort_scale=1.0, interface="effort"):
    pose, time = np.array([0.0, 1.0, 0.5, 0.0]), np.arange(0, 2, 1 / rate)
    still = np.ones((len(time), 1))
    velocity = noise * np.random.default_rng(0).standard_normal((len(time), 4))
    effort = still * effort_scale * UrdfModel(URDF).gravity(pose)
    states = Log(still * pose, velocity, None, effort, time, NAMES)
    return Survey("/joint_states", Controller("/commands", "array", NAMES, interface), states)


def values(*arguments, **options):
    return {entry.name: entry.value for entry in suggest_parameters(*arguments, **options)}


def torque_log(delay, velocity_filter=0.0):
    """At 500 Hz. The effort is reversed, in amperes, and has a weight that was not commanded."""
    random, time = np.random.default_rng(0), np.arange(0, 5, 0.001)
    position = np.sin(np.outer(time, [4.0, 9.0]))
    command = np.repeat(random.normal(0, 0.2, (len(time) // 2, 2)), 2, axis=0) + position
    effort = -0.1 * (np.roll(command, round(delay * 1000), axis=0) + 20 * np.cos(position))
    effort += random.normal(0, 0.015, effort.shape)
    pole = velocity_filter / (velocity_filter + 0.001)
    velocity = lfilter([1 - pole], [1, -pole], np.gradient(position, time, axis=0), axis=0)
    return Log(position, velocity, None, effort, time, command=command).rows(slice(500, None, 2))


@pytest.mark.parametrize(("delay", "velocity_filter"), [(0, 0), (0.004, 0), (0.01, 0.005)])
def test_the_delay_of_torques_is_found_whatever_the_efforts_unit(delay, velocity_filter):
    found = command_delay(torque_log(delay, velocity_filter))
    assert found == pytest.approx(delay + velocity_filter + 0.001, abs=0.0007)


def test_the_lag_of_a_servo_is_found_between_its_samples():
    time = np.arange(0, 20, 1 / 30)
    wanted, followed = (np.sin(np.outer(time - lag, [2.0, 3.1])) for lag in (0, 0.115))
    log = Log(followed - 0.05, time=time, command=wanted)
    assert command_delay(log, takes_positions=True) == pytest.approx(0.115, abs=0.003)


def test_a_log_that_cannot_show_the_delay_is_refused():
    log = torque_log(0.004)
    unrelated = np.random.default_rng(1).normal(size=log.effort.shape)
    for useless, words in (
        (log.replace(command=None), "--command-topic"),
        (log.replace(effort=None), "no effort"),
        (log.replace(effort=unrelated), "do not follow"),
        (log.rows(slice(400)), "record over 2 s"),
        (torque_log(0.1), "do not follow"),
    ):
        with pytest.raises(InputError, match=words):
            command_delay(useless)


def test_gains_fall_with_delay_slow_states_noise_and_light_rotors():
    usual = values(survey(), UNCARRIED, URDF)
    assert (usual["look_ahead"], usual["rate"], usual["timeout"]) == (0.01, 500, 0.05)
    assert np.all(values(survey(), UNCARRIED, URDF, delay=0.002)["kp"] > 1.5 * usual["kp"])
    assert np.all(values(survey(rate=50), UNCARRIED, URDF)["kd"] < 0.6 * usual["kd"])
    assert values(survey(), UNCARRIED | {"geared": False}, URDF)["kd"][-1] < usual["kd"][-1]
    noisy = values(survey(noise=0.3), UNCARRIED, URDF)
    assert np.any(noisy["kd"] < 0.5 * usual["kd"])
    assert noisy["stopped_velocity_tolerance"] == pytest.approx(0.9, rel=0.15)


def test_a_profiles_facts_are_kept_and_its_gains_are_not():
    given = UNCARRIED | {"kp": [9e3], "torque_rate_limit": [5.0], "velocity_limit": [0.5]}
    found = values(survey(), given, URDF)
    assert found["torque_rate_limit"] == [5.0] and found["velocity_limit"].tolist() == [0.5] * 4
    assert found["kp"].max() < 10  # since noise would use up so low a rate


def test_an_arm_that_takes_positions_needs_no_gains_and_no_urdf():
    found = values(survey(rate=30, interface="position"), {}, None)
    assert not {"kp", "compensates_gravity", "torque_limit"} & {*found}
    assert found["timeout"] == 0.1 and found["error_limit"].tolist() == [0.25] * 4
    assert found["position_min"].tolist() == [-0.5, 0.5, 0.0, -0.5]
    assert found["position_max"].tolist() == [0.5, 1.5, 1.0, 0.5]


def learned(folder, urdf=URDF, still_wrist=False):
    """The file of a model of the arm, whose rotors have no inertia."""
    arm, time = UrdfModel(URDF), np.arange(0, 12, 0.02)
    rates = np.array([[1.1, 1.7, 2.3, 2.9], [4.3, 3.7, 5.9, 7.1]])
    phases, size = time[:, None, None] * rates, [0.3, 0.3, 0.3, 0.0 if still_wrist else 0.3]
    q = arm.home + size * np.sin(phases).sum(axis=1)
    qd = size * (rates * np.cos(phases)).sum(axis=1)
    qdd = size * (-(rates**2) * np.sin(phases)).sum(axis=1)
    effort = arm.torque(q, qd, qdd) + np.random.default_rng(0).normal(0, 0.01, q.shape)
    InverseDynamics.fit(Log(q, qd, qdd, effort, time, NAMES), urdf=urdf).save(folder / "arm.npz")
    return {"model": str(folder / "arm.npz")}


@pytest.mark.parametrize("stated", [{}, {"geared": True}])
def test_gains_count_on_no_rotors_that_the_model_rules_out(stated, tmp_path):
    found = values(survey(), {"compensates_gravity": False} | learned(tmp_path) | stated, URDF)
    bare = least_inertias(UrdfModel(URDF), geared=False)
    assert gain_margin(bare, Gains(found["kp"], found["kd"]), 0.012) > 1.5


def test_a_joint_that_never_moved_may_run_only_on_a_urdfs_values(tmp_path):
    assert values(survey(), UNCARRIED | learned(tmp_path, still_wrist=True), URDF)
    given = UNCARRIED | learned(tmp_path, urdf=None, still_wrist=True)
    with pytest.raises(InputError, match=r"does not trust \w+ .*allow_untrusted_model"):
        values(survey(), given, URDF)
    assert values(survey(), given | {"allow_untrusted_model": True}, URDF)


@pytest.mark.parametrize(("scale", "words"), [(1, "in N m"), (-1, "reversed"), (0.1, "a current")])
def test_the_effort_is_compared_with_gravity(scale, words):
    entries = suggest_parameters(survey(effort_scale=scale), UNCARRIED, URDF)
    assert words in next(one.reason for one in entries if one.name == "compensates_gravity")


def test_a_load_that_the_soft_gains_will_let_sag_is_told_of():
    for scale in (1.0, 1.9):
        entries = suggest_parameters(survey(effort_scale=scale), UNCARRIED, URDF)
        assert any("may sag by" in entry.reason for entry in entries) == (scale > 1)


def test_what_cannot_be_heard_is_asked_for():
    for arguments, words in (
        ((survey(), {}, URDF), "--compensates-gravity"),
        ((survey(), {"compensates_gravity": False}, URDF), "--geared, --direct-drive"),
        ((survey(), UNCARRIED, None), "--urdf"),
        ((survey(rate=30), UNCARRIED, URDF), "30 Hz.*--state-topic"),
    ):
        with pytest.raises(InputError, match=words):
            suggest_parameters(*arguments)


def test_the_controller_says_what_it_takes_and_in_which_order():
    given = {"command_interface": "effort", "joints": ["a", "b"]}
    assert choose_controller(FORWARD, given, ["a", "b"]) == FORWARD[0]
    assert choose_controller(FORWARD[1:], {}, ["a", "b"]) == FORWARD[1]
    assert choose_controller([], given | {"command_topic": "/later"}, []).is_assumed
    for found, stated, words in (
        (FORWARD, {}, "one of: /effort/commands, /position/commands$"),
        (FORWARD[2:], {}, "no controller"),
        (FORWARD, given | {"command_topic": "/position/commands"}, "takes position, not effort"),
        (FORWARD, {"command_topic": "/velocity/commands"}, "takes velocity"),
        ([Controller("/commands")], {}, "--command-interface"),
        ([Controller("/commands")], {"command_interface": "effort"}, "--joints"),
    ):
        with pytest.raises(InputError, match=words):
            choose_controller(found, stated, ["a", "b"])


def test_names_and_paths_stay_text_in_the_file():
    odd = ["no", "01", "a: b # c", "é\nkp: 9"]
    entries = [
        ParameterEntry("joints", odd, "From\nkd: 9"),
        ParameterEntry("urdf", "/a, [b].urdf", ""),
    ]
    read = yaml.safe_load(parameter_text(entries, "x\n- y"))
    assert read == {"/**": {"ros__parameters": {"joints": odd, "urdf": "/a, [b].urdf"}}}
