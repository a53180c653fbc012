"""Recordings that others made."""

import numpy as np
import pytest

from learning_control import InputError, read_log, read_logs
from learning_control.logs import check_learnable, prepare

UR10E = {"layout": "time,q:6,qd:6,tau:6", "effort_scale": "14.87 13.26 11.13 10.62 11.03 11.47"}


@pytest.fixture
def read(outside_data):
    def read(name, **options):
        if name.startswith("bags") or "v73" in name:
            pytest.importorskip("pymatreader" if "v73" in name else "rosbags")
        return read_log(outside_data / name, **options)

    return read


@pytest.mark.parametrize(
    ("name", "options", "shape", "seconds"),
    [
        ("course/desiredtrajectory.mat", {}, (2001, 2), 2),
        ("kuka/measurements_1.npz", {}, (5027, 7), 25.13),
        ("bags/ur10_exciting_trajectory.db3", {}, (3441, 6), 27.52),
        ("bags/gazebo_rover_mcap", {}, (2084, 12), 104.15),
        ("bags/panda_joint_states.bag", {}, (988, 9), 32.9),
        ("exports/rostopic_echo_p_fake_joints.csv", {}, (2725, 6), 2.72),
        ("grasps/tripod_large_closed.txt", {"degrees": True}, (68, 20), 2.47),
    ],
)
def test_sizes_and_durations(read, name, options, shape, seconds):
    log = read(name, **options)
    assert log.position.shape == shape
    assert np.ptp(log.time) == pytest.approx(seconds, abs=0.01)
    assert not log.doubts


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("course/doublependulumdata.mat", {}),
        ("sarcos/sarcos_inv_test.mat", {"layout": "q,qd,qdd,tau"}),
    ],
)
def test_rows_without_time_pass_through(read, name, options):
    log = read(name, **options)
    assert len(log.quantities) == 4
    assert prepare(log).joined() is log


def test_real_arms_are_smoothed_at_5_to_15_hertz(read, outside_data):
    logs = [read(f"dfki/{path.name}") for path in outside_data.glob("dfki/*.csv")]
    logs += [read(f"ur10e/{path.name}", **UR10E) for path in outside_data.glob("ur10e/*.csv")]
    assert len(logs) == 6
    for log in logs:
        check_learnable(log)
        prepared = prepare(log)
        assert 5 <= prepared.cutoff <= 15
        assert len(prepared.stretches) == 1
        assert not prepared.repairs.unusable_rates


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("bags/panda_joint_states.bag", "never moves"),
        ("exports/rostopic_echo_p_fake_joints.csv", "effort is zero"),
        ("exports/plotjuggler_take6_joint_trajectory.csv", "holds no JointState"),
        ("exports/v73_not_a_log.mat", "no joint positions"),
        ("sarcos/sarcos_inv_test.mat", "28 columns.*--layout"),
        ("ur10e/ur-20_02_19_14harm50sec.csv", "31 columns.*--layout"),
        ("grasps/tripod_large_closed.txt", "--degrees"),
    ],
)
def test_refusals(read, name, reason):
    with pytest.raises(InputError, match=reason):
        check_learnable(read(name))


@pytest.mark.parametrize(
    ("name", "options", "episodes", "shape", "signals"),
    [
        ("gen3/opti_traj_testing1.csv", {}, 1, (4741, 7), "position velocity effort"),
        ("tiago", {}, 1, (8022, 8), "position velocity effort"),
        ("lerobot", {"degrees": True}, 4, (373, 6), "position command"),
        ("poses/openbox.npy", {"layout": "position", "degrees": False}, 9, (1000, 7), "position"),
    ],
)
def test_layouts_of_public_data(outside_data, name, options, episodes, shape, signals):
    if name == "lerobot":
        pytest.importorskip("pyarrow")
    logs = read_logs(outside_data / name, **options)
    assert (len(logs), logs[0].position.shape) == (episodes, shape)
    assert list(logs[0].signals) == signals.split()
    assert not logs[0].doubts
