"""Runs that are spread over several files, and files that hold several episodes."""

import gzip
import json

import numpy as np
import pytest
from scipy.io import savemat

from learning_control import InputError, Log, read_log, read_logs
from learning_control.logs import prepare, write_csv
from support.logs import assert_same, swing, write_table

NUMBERED = swing(100)
LOG = NUMBERED.replace(names=["hip", "knee"])
T, Q, QD, TAU = LOG.time, LOG.position, LOG.velocity, LOG.effort


@pytest.mark.parametrize("form", ["hip_{0},knee_{0}", "- hip_{0},- knee_{0}", "hip,knee"])
def test_a_file_for_each_quantity(tmp_path, form):
    files = [
        write_table(tmp_path / f"arm_{name}.csv", {"t": T, form.format(name): getattr(LOG, name)})
        for name in ("effort", "position", "velocity")
    ]
    (tmp_path / "README.txt").write_text("Recorded on Monday")
    for given in (files, tmp_path):
        assert_same(read_log(given), LOG)


@pytest.mark.parametrize("suffix", ["npy", "txt"])
def test_files_without_names_for_their_columns(tmp_path, suffix):
    for name, values in {"q": Q, "dq": QD, "tau": TAU, "t": T}.items():
        (np.save if suffix == "npy" else np.savetxt)(tmp_path / f"{name}.{suffix}", values)
    assert_same(read_log(tmp_path), NUMBERED)


def test_the_files_of_two_runs_are_paired_by_name(tmp_path):
    for run in (1, 2):
        write_table(tmp_path / f"run{run}_pos.csv", {"t": T, "q1,q2": run * Q})
        write_table(tmp_path / f"run{run}_torque.csv", {"t": T, "tau1,tau2": run * TAU})
    for run, log in enumerate(read_logs(tmp_path), 1):
        np.testing.assert_allclose([log.position, log.effort], [run * Q, run * TAU])
    assert run == 2
    with pytest.raises(InputError, match="separate runs"):
        read_log(tmp_path)
    (tmp_path / "run2_torque.csv").rename(tmp_path / "torque.csv")
    with pytest.raises(InputError, match=r"torque\.csv: .*which run"):
        read_logs(tmp_path)


def test_demonstrations_named_after_a_quantity_stay_positions(tmp_path):
    files = [write_table(tmp_path / f"speed_{n}.csv", {"t": T, "hip,knee": Q}) for n in (1, 2)]
    assert [list(log.signals) for log in read_logs(files)] == [["position"]] * 2


def test_separate_clocks(tmp_path):
    fast = swing(300, rate=330)
    position = write_table(tmp_path / "a.csv", {"time": 1.7e9 + T, "q1,q2": Q})
    columns = {"stamp": 1e9 * (1.7e9 + fast.time), "tau2,tau1": fast.effort[:, ::-1]}
    log = read_log([position, write_table(tmp_path / "b.csv", columns)])
    np.testing.assert_allclose(log.effort[1:90], TAU[1:90], atol=2e-3)
    assert np.isnan(log.effort[92:]).all()
    assert "own clock" in log.notes[0]
    write_table(tmp_path / "b.csv", {"time": fast.time, "tau1,tau2": fast.effort})
    with pytest.raises(InputError, match="does not run with that of the positions"):
        read_log(tmp_path)


def test_separate_clocks_in_a_matrix_file(tmp_path):
    fast = swing(400, rate=330)
    savemat(tmp_path / "log.mat", {"t_q": T, "q": Q, "t_tau": fast.time, "tau": fast.effort})
    np.testing.assert_allclose(read_log(tmp_path / "log.mat").effort, TAU, atol=2e-3)


def test_gzip(tmp_path):
    write_csv(LOG, tmp_path / "log.csv")
    packed = gzip.compress((tmp_path / "log.csv").read_bytes())
    (tmp_path / "log.csv.gz").write_bytes(packed)
    assert_same(read_log(tmp_path / "log.csv.gz"), LOG)
    (tmp_path / "log.csv.gz").write_bytes(packed[:-99])
    with pytest.raises(InputError, match="cannot be unpacked"):
        read_log(tmp_path / "log.csv.gz")


def test_a_spreadsheet(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in [["Run 3"], [], ["time", "q1", "q2"], *np.column_stack([T, Q]).tolist()]:
        book.active.append(row)
    book.create_sheet("Read me", 0).append(["Recorded on 3 May"])
    book.save(tmp_path / "log.xlsx")
    assert_same(read_log(tmp_path / "log.xlsx"), NUMBERED, ["position"])


def assert_episodes(logs, numbers):
    assert [log.episode for log in logs] == numbers
    for number, log in zip(numbers, logs, strict=True):
        np.testing.assert_allclose(log.position, Q + number, atol=1e-6)
        np.testing.assert_allclose(log.time, T, atol=1e-6)
        assert log.source.endswith(f"episode {number}")


def test_a_column_of_episodes(tmp_path):
    columns = {"episode": np.repeat([3, 4], 100), "t": np.r_[T, T], "hip,knee": np.r_[Q + 3, Q + 4]}
    path = write_table(tmp_path / "log.csv", columns)
    assert_episodes(read_logs(path), [3, 4])
    assert_episodes([read_log(path, episodes=4)], [4])
    assert len(prepare(read_log(path)).stretches) == 2
    with pytest.raises(InputError, match="no episode 0:3"):
        read_logs(path, episodes="0:3")


def test_episodes_along_the_first_axis(tmp_path):
    np.save(tmp_path / "demos.npy", [Q, Q + 1, Q + 2])
    logs = read_logs(tmp_path / "demos.npy", names="hip,knee", rate=100)
    assert_episodes(logs, [0, 1, 2])
    assert logs[2].names == LOG.names


def test_hdf5_with_images_and_actions(tmp_path):
    with pytest.importorskip("h5py").File(tmp_path / "episode.hdf5", "w") as file:
        file.update({"observations/qpos": Q, "observations/qvel": QD, "observations/effort": TAU})
        file.update({"action": Q + 0.02, "observations/top": np.zeros((100, 4, 4, 3), np.uint8)})
        file.attrs.update(fps=100, joint_names=list(LOG.names))
    log = read_log(tmp_path / "episode.hdf5")
    assert_same(log, LOG)
    np.testing.assert_allclose(log.command, Q + 0.02)
    assert "observations/top" in log.notes[-1]


def test_hdf5_with_a_group_for_each_episode(tmp_path):
    with pytest.importorskip("h5py").File(tmp_path / "demos.h5", "w") as file:
        for number in (2, 10):
            group = file.create_group(f"data/demo_{number}")
            group.update({"obs/robot0_joint_pos": Q + number, "obs/robot0_eef_pos": QD})
            group.update({"actions": QD / 100, "obs/robot0_gripper_qpos": TAU[:, :1]})
    logs = read_logs(tmp_path / "demos.h5", rate=100)
    assert_episodes(logs, [2, 10])
    assert logs[0].command is None  # these actions are steps


@pytest.mark.parametrize("version", [2, 3])
def test_lerobot(tmp_path, version):
    arrow, parquet = map(pytest.importorskip, ("pyarrow", "pyarrow.parquet"))
    tables = [
        arrow.table(
            {
                "action": (Q + number + 0.02).tolist(),
                "observation.state": (Q + number).tolist(),
                "timestamp": T,
                "episode_index": [number] * 100,
                "task": ["reach"] * 100,
            }
        )
        for number in (0, 1)
    ]
    chunk = tmp_path / "data" / "chunk-000"
    for folder in (chunk, tmp_path / "meta"):
        folder.mkdir(parents=True)
    for number, table in enumerate(tables if version == 2 else [arrow.concat_tables(tables)]):
        parquet.write_table(table, chunk / f"file-00{number}.parquet")
    names = {"motors": ["hip", "knee"]} if version == 2 else ["hip.pos", "knee.pos"]
    features = {name: {"names": names} for name in ("action", "observation.state")}
    (tmp_path / "meta" / "info.json").write_text(json.dumps({"features": features}))
    logs = read_logs(tmp_path)
    assert_episodes(logs, [0, 1])
    np.testing.assert_allclose(logs[1].command, Q + 1.02)
    assert read_log(chunk / "file-000.parquet").names == logs[0].names == LOG.names


def test_a_plain_parquet_table(tmp_path):
    arrow, parquet = map(pytest.importorskip, ("pyarrow", "pyarrow.parquet"))
    columns = {"time": (1e9 * (1.7e9 + T)).astype("datetime64[ns]"), "q1": Q[:, 0], "q2": Q[:, 1]}
    parquet.write_table(arrow.table(columns), tmp_path / "log.parquet")
    assert_same(read_log(tmp_path / "log.parquet"), NUMBERED, ["position"])


def test_the_command_stays_with_its_rows(tmp_path):
    time = np.arange(400) / 100
    angle = np.c_[2 * time, np.sin(time)]
    wrapped = (np.array([angle, angle + 0.1]) + np.pi) % (2 * np.pi) - np.pi
    write_csv(Log(position=wrapped[0], command=wrapped[1], time=time), tmp_path / "log.csv")
    log = read_log(tmp_path / "log.csv").joints(["joint2", "joint1"]).rows(slice(5, None))
    prepared = prepare(log, cutoff=10).joined()
    np.testing.assert_allclose(prepared.command - prepared.position, 0.1, atol=1e-9)
    assert Log.joined([log, log.replace(command=None)]).command is None


@pytest.mark.parametrize(
    ("name", "header"), [("command", "hip,knee"), ("q_des", "hip_des,knee_des")]
)
def test_a_file_of_commands(tmp_path, name, header):
    write_table(tmp_path / "position.csv", {"t": T, "hip,knee": Q})
    write_table(tmp_path / f"{name}.csv", {"t": T, header: Q + 0.02})
    np.testing.assert_allclose(read_log(tmp_path).command, Q + 0.02)


@pytest.mark.parametrize("order", ["C", "F"])
def test_matrices_that_were_flattened_to_one_column(tmp_path, order):
    for name, values in {"positions": Q, "velocity": QD, "torques": TAU}.items():
        np.savetxt(tmp_path / f"run_{name}.txt", values.ravel(order))
    assert_same(read_log(tmp_path, names="hip,knee", rate=100), LOG)
    np.savetxt(tmp_path / "run_time.txt", T)
    assert_same(read_log(tmp_path), NUMBERED)


def test_one_joint_at_twice_the_clocks_rate_is_no_flattened_matrix(tmp_path):
    np.savez(tmp_path / "log.npz", t=T[::2], q=Q[:, 0])
    with pytest.raises(InputError, match="t has 50 rows but the positions have 100"):
        read_log(tmp_path / "log.npz")


def test_bare_names_are_no_positions_where_the_file_says_otherwise(tmp_path):
    rows = [f"current,{a},{b},{t}" for t, (a, b) in zip(T, TAU, strict=True)]
    (tmp_path / "log.csv").write_text("\n".join(["Trait,Axis #1,Axis #2,Time", *rows]))
    with pytest.raises(InputError, match="its column Trait says current, so Axis #1, Axis #2"):
        read_log(tmp_path / "log.csv")
    assert read_log(tmp_path / "log.csv", columns="position=Axis*").names == NUMBERED.names
    with pytest.raises(InputError, match="the file is called motor_currents, so hip, knee could"):
        read_log(write_table(tmp_path / "motor_currents.csv", {"t": T, "hip,knee": TAU}))
    plain = read_log(write_table(tmp_path / "reach.csv", {"t": T, "hip,knee": Q}))
    assert plain.notes == ("hip, knee name no quantity, and were taken as positions",)


def test_the_names_of_files_give_roles_and_units(tmp_path):
    files = {"pos_deg": np.degrees(Q), "pos_des": np.degrees(Q + 0.02), "tau_ext": QD}
    files["torque_mNm"] = 1000 * TAU
    for name, values in files.items():
        write_table(tmp_path / f"{name}.csv", {"t": T, "hip,knee": values})
    log = read_log(tmp_path)
    assert_same(log, LOG, ["position", "effort"])
    np.testing.assert_allclose(log.command, Q + 0.02)
    (tmp_path / "torque_mNm.csv").rename(tmp_path / "current.csv")
    assert "effort is in A" in read_log(tmp_path).doubts[0]
    write_table(tmp_path / "temperature.csv", {"t": T, "hip,knee": QD})
    with pytest.raises(InputError, match=r"temperature\.csv: it is not clear what it holds"):
        read_log(tmp_path)


@pytest.mark.parametrize("form", ["{}/run.csv", "test_set_{}.csv", "{}_30deg.csv"])
def test_other_names_for_the_files_of_a_run(tmp_path, form):
    files = [tmp_path / form.format(name) for name in ("position", "torque")]
    for file, values in zip(files, (Q, TAU), strict=True):
        file.parent.mkdir(exist_ok=True)
        write_table(file, {"t": T, "hip,knee": values})
    assert_same(read_log(files), LOG, ["position", "effort"])


def test_whole_logs_stay_apart_whatever_they_are_called(tmp_path):
    for name in ("ref_pos", "joint_pos", "pd_control", "torque_test"):
        write_csv(LOG, tmp_path / f"{name}.csv")
    assert [list(log.signals) for log in read_logs(tmp_path)] == [list(LOG.signals)] * 4


@pytest.mark.parametrize(
    "datasets",
    [
        {f"{group}/q": Q + number for number, group in enumerate(groups)}
        for groups in (["0", "1"], ["Episode_0", "Episode_1"])
    ]
    + [{"data/joint_pos": np.r_[Q, Q + 1], "meta/episode_ends": [100, 200]}],
)
def test_other_ways_to_mark_episodes(tmp_path, datasets):
    with pytest.importorskip("h5py").File(tmp_path / "demos.h5", "w") as file:
        file.update(datasets)
    assert_episodes(read_logs(tmp_path / "demos.h5", rate=100), [0, 1])


def test_units_in_the_attributes_of_hdf5(tmp_path):
    with pytest.importorskip("h5py").File(tmp_path / "log.h5", "w") as file:
        file.update({"q": np.degrees(Q), "time": 1000 * T})
        file["q"].attrs["units"], file["time"].attrs["unit"] = "deg", np.bytes_("ms")
    assert_same(read_log(tmp_path / "log.h5"), NUMBERED, ["position"])
