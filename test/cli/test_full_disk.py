import numpy as np
import pytest

from learning_control import Log
from learning_control.logs import write_csv
from learning_control.storage import data_file


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (["fit", data_file("pendulum_training.mat")], ["--method=lwr"]),
        (["teach", "shown.csv"], []),
        (["tune", "gains", "--evaluations=2"], ["--evaluations=3"]),
    ],
    ids=["fit", "teach", "tune"],
)
def test_a_full_disk_keeps_what_was_stored(cli, tmp_path, small_disk, first, second):
    time = np.linspace(0, 1, 50)
    write_csv(Log(np.sin(time)[:, None], time=time), tmp_path / "shown.csv")
    path = small_disk.folder / "stored"
    cli(*first, "-o", path)
    stored = path.read_bytes()
    small_disk.fill()
    assert "No space left" in cli(*first, *second, "-o", path, status=2).stderr
    assert path.read_bytes() == stored
    assert {file.name for file in small_disk.folder.iterdir()} == {"stored", "ballast"}
