"""The manual's examples run, its links lead somewhere, and its reference is current."""

import re
import shlex
from pathlib import Path

import pytest

from learning_control.cli._main import build_app
from learning_control.errors import MissingPackageError

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def text(page):
    return page.read_text("utf-8")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if EXAMPLE.search(text(p))], ids=lambda p: p.stem
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    try:
        for language, code in EXAMPLE.findall(text(page)):
            if language == "python":
                exec(compile(code, page.name, "exec"), names)
                continue
            for line in code.replace("\\\n", " ").splitlines():
                program, *arguments = shlex.split(line, comments=True)
                assert program == "learning-control", "show other commands in a console block"
                assert not build_app()(arguments, standalone_mode=False), line
    except MissingPackageError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(([^)#:]+)[)#]", text(page)):
        assert (page.parent / target).exists(), target


def test_the_reference_is_current():
    pytest.importorskip("rclpy", reason="rclpy is not installed")
    from learning_control.nodes.runtime.reference import reference

    assert text(ROOT / "docs" / "reference" / "nodes.md") == reference(), "run: make reference"
