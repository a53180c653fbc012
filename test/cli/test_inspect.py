import json

import numpy as np

from support.logs import swing, write_table

LOG = swing(200)
COLUMNS = {
    "Time (ms)": 1000 * LOG.time,
    "hip_angle [deg],knee_angle [deg]": np.degrees(LOG.position),
    "hip_current,knee_current": LOG.effort,
    "temp\x1b[2J": LOG.effort[:, 0],
}


def test_each_column_with_its_meaning_or_a_reason(cli, tmp_path):
    write_table(tmp_path / "run.csv", {name: np.delete(v, 50, 0) for name, v in COLUMNS.items()})
    with (tmp_path / "run.csv").open("a") as file:
        file.write("1990,0,0,0,0,0\n")
    done = cli("inspect", "run.csv")
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert (
        lines[0] == "run.csv: 200 rows at 100 Hz, 1.99 s; position, effort of 2 joints: hip, knee"
    )
    assert {
        "Time (ms) time ms",
        "knee_angle [deg] position knee deg",
        "hip_current effort hip A",
        r"temp\x1b[2J ignored its name has no word for a quantity",
        "To mend: repeated stamps: 1",
    } <= set(lines)
    assert "--effort-scale" in done.stderr
    (log,) = json.loads(cli("inspect", "run.csv", "--json").stdout)["logs"]
    assert [column["quantity"] for column in log["columns"]][::2] == ["time", "position", "effort"]


def test_fit_and_teach_say_what_they_read(cli, tmp_path):
    for name, values in (("position", LOG.position), ("effort", LOG.effort)):
        columns = {"t": LOG.time, f"hip_{name},knee_{name}": values, "mode": 0 * LOG.time}
        write_table(tmp_path / f"{name}.csv", columns)
    for command in ("fit", "teach"):
        done = cli(command, "effort.csv", "position.csv", "-o", f"{command}.npz")
        first, second, *_ = done.stdout.splitlines()
        assert first.startswith("position.csv + effort.csv: 200 rows at 100 Hz")
        assert "ignored mode" in second


def test_a_file_that_makes_no_log_still_shows_its_columns(cli, tmp_path):
    write_table(tmp_path / "run.csv", {"t": LOG.time, "tau1,load": LOG.position})
    done = cli("inspect", "run.csv", status=2)
    assert [line.split()[1] for line in done.stdout.splitlines()[1:]] == [
        "time",
        "effort",
        "ignored",
    ]
    assert "no joint positions" in done.stderr
