"""The example notebooks, cell by cell, and the summaries that they show."""

import ast
import json
import re

import matplotlib
import numpy as np
import pytest

from learning_control import Log, Optimizer
from support.plugins import EXAMPLES


def shown_by(notebook):
    """The HTML of each cell that ends in an expression which has some."""
    names, pages = {}, []
    for cell in json.loads((EXAMPLES.parent / notebook).read_text("utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            *statements, last = ast.parse("".join(cell["source"])).body
            is_shown = isinstance(last, ast.Expr)
            body = statements if is_shown else [*statements, last]
            exec(compile(ast.Module(body, []), notebook, "exec"), names)
            value = is_shown and eval(compile(ast.Expression(last.value), notebook, "eval"), names)
            if hasattr(value, "_repr_html_"):
                pages.append(value._repr_html_())
    return "".join(pages), names


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("Agg")
    monkeypatch.setattr("matplotlib.pyplot.show", lambda: matplotlib.pyplot.close("all"))


def test_the_lab_scores_the_students_learner():
    html, names = shown_by("pendulum_lab.ipynb")
    assert all(words in html for words in ("501 rows", "within ±2σ", "<td>Mine</td>"))
    assert names["result"]["gpr"].tip_error_mm < names["result"]["Mine"].tip_error_mm < 195


def test_a_log_becomes_a_urdf(tmp_path):
    pytest.importorskip("mujoco", reason="mujoco is not installed")
    pytest.importorskip("pinocchio", reason="pinocchio is not installed")
    html, names = shown_by("log_to_urdf.ipynb")
    assert "The model on these logs" in html
    true_mass = float(re.search(r"([\d.]+) kg", names["task"].description)[1])
    assert names["payload"].mass == pytest.approx(true_mass, rel=0.15)
    assert "<dynamics" in (tmp_path / "identified.urdf").read_text()


def test_the_primitive_keeps_clear_of_its_obstacle():
    pytest.importorskip("daqp", reason="daqp is not installed")
    _, names = shown_by("primitives.ipynb")
    assert np.linalg.norm(names["path"].position - [0.5, 0.27], axis=1).min() > 0.099


def test_names_stay_text_in_a_summary():
    log = Log([[1.0], [np.nan], [3.0]], names=["<b>"], time=[0, 1, 2])
    assert "<td>&lt;b&gt;</td><td>1 to 3</td>" in log._repr_html_()
    optimizer = Optimizer({"<i>": (0.0, 1.0)})
    assert "0 evaluations" in optimizer._repr_html_()
    optimizer.tell(optimizer.ask(), 2.5)
    assert all(words in optimizer._repr_html_() for words in ("&lt;i&gt;", "use this", "2.5"))
