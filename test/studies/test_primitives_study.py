import json

import pytest


def test_the_primitives_study(cli, tmp_path):
    pytest.importorskip("daqp")
    result = json.loads(cli("study", "primitives", "--out", "out", "--json").stdout)
    assert result["clearance"] > -1e-6
    assert result["top_speed"] == pytest.approx(0.7, abs=1e-6)
    assert result["weights_after_push"]["low sweep"] > 0.6
    assert result["left_out_error"]["blend"] < 0.5 * result["left_out_error"]["one_dmp"]
    for name in ("generalisation", "push", "weights", "obstacle"):
        assert f"{name}.png" in (tmp_path / "out" / "index.html").read_text()


def test_the_placing_study(cli, tmp_path):
    result = json.loads(cli("study", "placing", "--out", "out", "--trials", "5", "--json").stdout)
    worst = result["worst_first_try"]
    assert result["peak_force"][4] <= 2.5
    assert (
        worst["term from the GP"] <= 2.5 < worst["nearest learned term"] < worst["feedback alone"]
    )
    for name in ("force_by_trial", "force_by_height"):
        assert (tmp_path / "out" / f"{name}.png").stat().st_size > 5000


def test_a_table_that_makes_no_sense_is_refused(cli, tmp_path):
    assert (
        "--height must be"
        in cli("study", "placing", "--out", "out", "--height", "5", status=2).stderr
    )
    assert not (tmp_path / "out").exists()
