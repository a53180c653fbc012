import subprocess
import sys

import numpy as np
import pytest
from scipy.io import savemat

from learning_control import InputError, read_log
from learning_control.cli import build_app
from support.logs import assert_same, swing

LOG = swing(60)
T, Q, QD, TAU = LOG.time, LOG.position, LOG.velocity, LOG.effort
PLAIN = {"t": T, "q": Q, "qDot": QD, "tau": TAU}
TABLE = np.column_stack([T, Q, QD, TAU])


def save(path, variables):
    if path.suffix == ".mat":
        savemat(path, variables)
    else:
        np.savez(path, **variables)
    return path


@pytest.mark.parametrize("suffix", ["mat", "npz"])
@pytest.mark.parametrize(
    "variables",
    [
        PLAIN,
        {"Time": T[None], "Q": Q.T, "DQ": QD.T, "Torque": TAU},
        {"times": T, "target_positions": QD, "positions": Q, "velocities": QD, "torques": TAU},
        {"dt": 0.01, "joint_pos": Q, "joint_vel": QD, "joint_torque": TAU, "Kp": np.eye(2)},
        {"t": T, "q_meas": Q, "q_ref": QD, "dq_meas": QD, "tau_meas": TAU, "ee_pos": TABLE[:, :3]},
        dict(zip(["t", "q1", "q2", "q1Dot", "q2Dot", "tau1", "tau2"], TABLE.T, strict=True)),
        {"data": TABLE, "columns": ["t", "q1", "q2", "v1", "v2", "u1", "u2"]},
    ],
)
def test_ways_of_saving(tmp_path, suffix, variables):
    assert_same(read_log(save(tmp_path / f"log.{suffix}", variables)), LOG)


def test_structs_and_joint_names(tmp_path):
    run = {**PLAIN, "joint_names": np.array(["hip", "knee"], dtype=object)}
    log = read_log(save(tmp_path / "log.mat", {"run": run}))
    assert_same(log, LOG.replace(names=["hip", "knee"]))


def test_simulink_structures_with_time(tmp_path):
    signals = {k: {"time": T, "signals": {"values": PLAIN[k]}} for k in ("q", "qDot", "tau")}
    assert_same(read_log(save(tmp_path / "log.mat", signals)), LOG)


def test_two_runs_in_one_file_need_a_choice(tmp_path):
    path = save(tmp_path / "log.mat", {"slow": {k: 2 * v for k, v in PLAIN.items()}, "fast": PLAIN})
    with pytest.raises(InputError, match="--topic with one of: slow, fast"):
        read_log(path)
    assert_same(read_log(path, topic="fast"), LOG)


def test_a_bare_matrix_needs_a_layout(tmp_path):
    np.save(tmp_path / "log.npy", TABLE.T)
    with pytest.raises(InputError, match=r"7 columns.*--layout"):
        read_log(tmp_path / "log.npy")
    assert_same(read_log(tmp_path / "log.npy", layout="time,q,qd,tau"), LOG)


def test_matlab_73(tmp_path):
    pytest.importorskip("pymatreader")
    import h5py

    with h5py.File(tmp_path / "log.mat", "w", userblock_size=512) as file:
        for name, values in PLAIN.items():
            file[name] = np.atleast_2d(values.T)
            file[name].attrs["MATLAB_class"] = np.bytes_("double")
    with (tmp_path / "log.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    assert_same(read_log(tmp_path / "log.mat"), LOG)


def test_effort_of_another_length_is_refused(tmp_path):
    with pytest.raises(InputError, match="tau has 59 rows but the positions have 60"):
        read_log(save(tmp_path / "log.npz", {**PLAIN, "tau": TAU[1:]}))


def test_pickled_members_are_never_loaded(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    assert_same(read_log(save(tmp_path / "log.npz", {**PLAIN, "extra": np.array([Trap()])})), LOG)
    assert not (tmp_path / "sprung").exists()


def test_matrix_files_need_no_slow_or_optional_import(tmp_path):
    paths = [str(save(tmp_path / name, PLAIN)) for name in ("log.mat", "log.npz")]
    script = (
        f"import sys, learning_control as lc; [lc.read_log(path) for path in {paths}]; "
        "assert not {'pandas', 'pymatreader', 'rosbags', 'scipy.signal'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_classic_layout_is_in_radians(tmp_path):
    spinning = {"q": Q + 30 * T[:, None], "qDot": QD + 30, "qDDot": LOG.acceleration, "tau": TAU}
    assert not read_log(save(tmp_path / "log.mat", spinning)).doubts


@pytest.mark.parametrize("option", ["--data", "--trajectory"])
def test_a_study_reads_its_files_with_the_options(tmp_path, option):
    path = save(tmp_path / "log.mat", PLAIN)
    arguments = ["study", "gpr", f"--out={tmp_path}", f"{option}={path}", "--joints=joint1"]
    with pytest.raises(InputError, match=r"log\.mat: has (1 joints|joints joint1);"):
        build_app()(arguments)


def test_a_matrix_that_is_whole_and_in_si_units_is_not_copied(tmp_path):
    path = save(tmp_path / "log.npz", PLAIN)
    assert read_log(path).position.flags.c_contiguous  # as saved; a copy is laid out by column
    np.testing.assert_allclose(read_log(path, degrees=True).position, np.radians(Q))
    np.testing.assert_allclose(read_log(path, joints="joint2,joint1").effort, TAU[:, ::-1])
