import json

import numpy as np
import pytest

from learning_control import InputError, Log, read_log
from learning_control.control.trajectory import minimum_jerk
from learning_control.logs import write_csv
from learning_control.primitives import load_primitive, teach


def reach(rows, names=("hip", "knee"), goal=(1.0, -0.5)):
    phase = np.linspace(0, 1, rows)
    return Log(np.outer(minimum_jerk(phase), goal), time=1.7e9 + phase * rows / 100, names=names)


def test_teach_then_roll_out(cli, tmp_path):
    write_csv(reach(100), tmp_path / "a.csv")
    write_csv(reach(160, ("knee", "hip"), (-0.5, 1.0)), tmp_path / "b.csv")
    result = json.loads(cli("teach", "a.csv", "b.csv", "-o", "reach.npz", "--json").stdout)
    assert (result["kind"], result["joints"]) == ("blend", ["hip", "knee"])
    assert result["durations"] == pytest.approx([1.0, 1.6])
    assert max(result["errors"]) < 1e-5
    cli("rollout", "reach.npz", "-o", "path.csv", "--goal", "0.3,-1", "--duration", "2")
    path = read_log(tmp_path / "path.csv")
    assert path.position == pytest.approx(
        np.outer(minimum_jerk(path.time / 2), [0.3, -1]), abs=1e-5
    )


def test_joints_that_are_matched_by_order_are_printed(cli, tmp_path):
    write_csv(reach(100), tmp_path / "a.csv")
    write_csv(reach(160, None), tmp_path / "b.csv")
    printed = cli("teach", "a.csv", "b.csv", "-o", "reach.npz").stdout
    assert "b.csv: its joints were taken, in order, as hip, knee" in printed
    assert "a.csv: its joints" not in printed


def test_a_demonstration_is_never_overwritten(cli, tmp_path):
    write_csv(reach(100), tmp_path / "a.csv")
    assert "one of the demonstrations" in cli("teach", "a.csv", "-o", "a.csv", status=2).stderr
    assert len(read_log(tmp_path / "a.csv")) == 100


def test_missing_values_are_bridged_and_effort_is_ignored():
    log = reach(200)
    log.position[[40, 90, 91], 1] = np.nan
    log.effort = np.where(np.arange(200)[:, None] < 80, np.nan, log.position)
    path = teach([log]).primitive.rollout()
    assert path.position == pytest.approx(reach(200).position, abs=1e-4)


def test_rhythmic_and_pose_logs():
    time = np.sort(np.random.default_rng(0).uniform(0, 3, 600))
    assert teach([Log(np.sin(7 * time), time=time)], "rhythmic").errors[0] < 3e-3
    half = minimum_jerk(time / 3)
    turns = np.column_stack([0 * half, 0 * half, np.sin(half), np.cos(half)])
    turns[200:400] *= -1
    assert teach([Log(turns, time=time)], "pose").errors[0] < 1e-3


def test_logs_that_do_not_fit_together_are_named():
    other = reach(50, ("hip", "ankle"))
    other.source = "other.csv"
    with pytest.raises(InputError, match=r"other\.csv: has no joint knee, but hip, ankle"):
        teach([reach(50), other])


def test_angles_that_look_like_degrees_are_refused_until_the_unit_is_given(cli, tmp_path):
    shown = reach(100, goal=(90, -45))
    rows = np.column_stack([shown.time - shown.time[0], shown.position])
    np.savetxt(tmp_path / "a.csv", rows, delimiter=",", header="time,q1,q2", comments="")
    assert "--degrees" in cli("teach", "a.csv", "-o", "a.npz", status=2).stderr
    assert not (tmp_path / "a.npz").exists()
    cli("teach", "a.csv", "-o", "a.npz", "--degrees")
    assert load_primitive(tmp_path / "a.npz").goal == pytest.approx(np.radians([90, -45]))
