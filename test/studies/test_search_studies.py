import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib.backend_bases import MouseEvent
from PIL import Image

from learning_control import InputError, Optimizer
from learning_control.plots.search_history import history_figure
from learning_control.plots.slip_results import ResultsView
from learning_control.plots.slip_scene import walker_shapes
from learning_control.studies.report import Report
from learning_control.studies.slip import study_runs
from learning_control.tuning.gait_task import GaitTask

TASK = GaitTask(0.97, 1.2, max_distance=8)
WALK = {"stiffness": 13500, "walk_angle_deg": 67, "run_angle_deg": 60}


@pytest.fixture
def history():
    optimizer = TASK.optimizer()
    for point in (WALK | {"walk_angle_deg": 50}, WALK, WALK | {"stiffness": 2000}):
        optimizer.tell(point, TASK(**point))
    return optimizer


def test_study_bo1d_reaches_the_maximum(cli, tmp_path):
    result = json.loads(cli("study", "bo1d", "--out", "out", "--steps", 6, "--json").stdout)
    assert result["maximum"] == pytest.approx(15.371, abs=1e-3)
    assert result["value"] > 14
    with Image.open(tmp_path / "out" / "steps.gif") as gif:
        assert gif.n_frames == 6


def test_study_slip_draws_a_gait_search_and_any_other(cli, tmp_path, history):
    history.save(tmp_path / "walk.json")
    other = Optimizer({"<b>$\\bad$": (0, 1)})
    other.tell(other.ask(), 1.0)
    other.tell(other.ask(), None)
    other.save(tmp_path / "other.json")
    result = json.loads(cli("study", "slip", "walk.json", "other.json", "--out=.", "--json").stdout)
    walk = result["runs"]["walk"]
    assert (walk["evaluation"], walk["gait"], walk["limit_cycle"]["stable"]) == (2, "walk", True)
    assert walk["limit_cycle"]["period"] == pytest.approx(0.47015, abs=1e-5)
    drawn = {"walk_results.png", "walk_gait.gif", "walk_phase.png", "other_results.png"}
    assert set(result["files"]) == drawn | {"limit_cycles.png", "index.html"}
    assert "<b>" not in (tmp_path / "index.html").read_text()


def test_a_picked_evaluation_is_listed_with_its_own_parameters(tmp_path, history, capsys):
    history.save(tmp_path / "walk.json")
    study_runs(Report(tmp_path, "Gaits"), [tmp_path / "walk.json"], number=3)
    printed = capsys.readouterr().out
    assert re.search(r"Evaluation 3.*Best", printed) and re.search(r"2000\b.*13500", printed)


@pytest.mark.skipif(not all(map(shutil.which, ("xvfb-run", "xdotool"))), reason="no virtual screen")
def test_the_interactive_view_plays_and_takes_a_click_on_a_virtual_screen(tmp_path, history):
    pytest.importorskip("tkinter")
    history.save(tmp_path / "walk.json")
    driver = Path(__file__).parents[1] / "support" / "window_clicker.py"
    command = [sys.executable, driver, "study", "slip", "walk.json", "--out=.", "--interactive"]
    on_screen = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1600x1000x24", *command]
    done = subprocess.run(on_screen, cwd=tmp_path, capture_output=True, text=True, timeout=100)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    seen = json.loads(done.stdout.splitlines()[-1])
    assert seen["before"].startswith("Evaluation 2, speed +0%: walk")
    assert seen["after"].startswith("Evaluation 3, speed +10%")
    assert seen["frames"] > 1


def test_the_page_of_a_users_run_is_about_that_run(cli, tmp_path):
    bounds = {f"gain{index}": (0, 1) for index in range(11)} | {"kind": ["a", "b"]}
    run = Optimizer(bounds, minimise=True, objective={"name": "arm.py:cost"})
    for value, error in ((1408, ""), (None, "OSError: no arm"), (3, ""), (2e31, ""), (0.2, "")):
        run.tell(run.ask(), value, error)
    run.save(tmp_path / "cost.json")
    cli("study", "slip", "cost.json", "--out=.")
    page = (tmp_path / "index.html").read_text()
    assert "<h1>Tuning of arm.py:cost</h1>" in page
    assert "<td>OSError: no arm</td><td>1</td>" in page
    assert "<tr><td>kind</td><td>a, b</td>" in page
    axes = history_figure("", run).axes[1]
    assert (axes.get_yscale(), axes.get_ylim()[1] < 1e4) == ("log", True)


def test_an_evaluation_that_the_run_lacks_is_named(tmp_path, history):
    history.save(file := tmp_path / "walk.json")
    with pytest.raises(InputError, match=r"walk\.json: has no evaluation 9; pick 1 to 3"):
        study_runs(Report(tmp_path, "Gaits"), [file], number=9)


def test_a_click_in_the_picker_chooses_an_evaluation_and_a_disturbance(history):
    view = ResultsView("Walk", history, TASK)
    view.pick(2)
    canvas = view.figure.canvas
    canvas.draw()
    click = MouseEvent("button_press_event", canvas, *view.picker.transData.transform((3, 5)), 1)
    canvas.callbacks.process(click.name, click)
    assert (view.number, view.speed_change, view.run.fell) == (3, 3, True)
    assert view.run.sample(0)[0][0] == pytest.approx([0, 0.97, 1.2 * 1.03, 0])


def test_a_standing_leg_keeps_its_colour_and_its_place_on_the_ground():
    run = TASK.run(WALK)
    feet = []
    for time in (0.2, 0.5, 0.7):  # double, single and double stance on the second foot
        shapes = {shape.name: shape for shape in walker_shapes(run, time)}
        feet.append(shapes["leg1"].points[-1] + (run.sample(time)[0][0, 0], 0, 0))
    assert feet == pytest.approx(
        np.tile([0.20126 + np.cos(np.radians(67)), 0, 0], (3, 1)), abs=1e-4
    )
