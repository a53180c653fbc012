"""No command destroys a file that the user did not ask it to replace."""

import numpy as np
import pytest
from matplotlib.figure import Figure

from learning_control import DMP, InputError, read_log
from learning_control.cli import build_app
from learning_control.logs import write_csv
from learning_control.storage import OutputGuard, data_file
from learning_control.studies.report import Report
from support.logs import states_of, swing, write_bag

LOG = swing(200)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("run1.csv", "run2.csv"):
        write_csv(LOG, name)
    np.savez("run3.npz", time=LOG.time, **LOG.quantities)
    DMP.fit(LOG.time, LOG.position).save("reach.npz")
    for name in ("index.html", "pendulum_circle.mat"):
        (tmp_path / name).write_text("precious")


def run(line):
    build_app()(line.split(), standalone_mode=False)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "fit -o run1.csv run2.csv",  # what the shell makes of fit -o run*.csv
        "fit run1.csv -o run3.npz",
        "fit run1.csv -o reach.npz",
        "fit run1.csv -o new.npz --out .",  # and no model is written either
        "teach run1.csv -o run2.csv",
        "rollout reach.npz -o run1.csv",
        "record -o run1.csv",
        "study arm --out new --save reach.npz",
        "study pendulum-data --out .",
        *(f"study {name} --out ." for name in ("gpr", "arm", "bo1d", "slip", "placing")),
        "study primitives --out .",
    ],
)
def test_a_file_of_another_kind_stays(tmp_path, line):
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"exists already.*--overwrite"):
        run(line)
    assert contents(tmp_path) == before


def test_overwrite_replaces_it():
    run("rollout reach.npz -o run1.csv --duration 1 --overwrite")
    assert read_log("run1.csv").time[-1] == pytest.approx(1)


def test_results_give_way_to_their_own_kind(tmp_path):
    run("teach run1.csv -o reach.npz --bases 12")
    assert DMP.load("reach.npz").bases == 12
    training = data_file("pendulum_training.mat")
    for _ in range(2):
        run(f"fit {training} -o model.npz --method lwr")
        run(f"evaluate model.npz {training} --out report")
    with pytest.raises(InputError, match=r"index\.html: exists already"):
        run(f"evaluate model.npz {training} --out .")
    assert (tmp_path / "index.html").read_text() == "precious"


def test_an_input_is_never_replaced(tmp_path):
    write_bag(tmp_path / "bag", states_of(LOG))
    (tmp_path / "link.csv").symlink_to("run1.csv")
    (tmp_path / "twin.csv").hardlink_to("run1.csv")
    before = contents(tmp_path)
    for line in (
        "teach bag -o bag/bag.db3",
        "teach bag/metadata.yaml -o bag/bag.db3",
        "fit run1.csv -o link.csv",
        "fit run1.csv -o twin.csv",
        "fit run1.csv --urdf index.html -o index.html",
        "rollout reach.npz -o reach.npz",
    ):
        with pytest.raises(InputError, match=r"is (also an input|one of the demonstrations)"):
            run(f"{line} --overwrite")
    assert contents(tmp_path) == before
    for _ in range(2):  # a result may be kept in the bag's folder, and made again
        run("teach bag -o bag/reach.npz")


def test_a_report_writes_nothing_if_one_image_is_in_the_way(tmp_path):
    def write(guard=None):
        report = Report("out", "Title", guard)
        for name in ("first", "second"):
            report.figure(name, Figure(), "Caption")
        report.write()

    photo = tmp_path / "out" / "second.png"
    photo.parent.mkdir()
    photo.write_text("precious")
    with pytest.raises(InputError, match=r"second\.png: exists already"):
        write()
    assert contents(photo.parent) == {photo: b"precious"}
    write(OutputGuard(overwrite=True))
    assert photo.read_bytes().startswith(b"\x89PNG")
