"""The manual's examples run, its links lead somewhere, and what it takes from the code is current.

`make docs` checks the rest: links to headings, and the Python reference.
"""

import re
import runpy
import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest
import typer

from learning_control.cli import build_app
from learning_control.errors import MissingPackageError

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(DOCS.rglob("*.md"))]
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
SVG = "{http://www.w3.org/2000/svg}"


def text(page):
    return page.read_text("utf-8")


def name_of(page):
    return page.relative_to(ROOT).with_suffix("").as_posix()


@pytest.mark.parametrize("page", [p for p in PAGES if EXAMPLE.search(text(p))], ids=name_of)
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


def test_every_command_that_is_shown_has_its_options():
    """Console blocks need a robot or ROS, so they cannot be run here."""
    program = typer.main.get_command(build_app())
    for page in PAGES:
        joined = text(page).replace("\\\n", " ")
        for line in re.findall(r"^(?:\$ )?learning-control (.*)", joined, re.MULTILINE):
            command, words = program, shlex.split(line, comments=True)
            while hasattr(command, "commands"):
                command = command.commands[words.pop(0)]
            known = {name for one in command.params for name in (*one.opts, *one.secondary_opts)}
            shown = {word.split("=")[0] for word in words if word.startswith("-")}
            assert shown <= known, f"{name_of(page)}: {line}"


def test_every_command_is_listed():
    listed = re.findall(r"^\| `([a-z-]+)` \|", text(DOCS / "reference/commands.md"), re.MULTILINE)
    assert sorted(listed) == sorted(typer.main.get_command(build_app()).commands)


def test_names_are_imported_from_packages():
    for page in PAGES:
        for module in re.findall(r"^from (learning_control\S*) import", text(page), re.MULTILINE):
            assert ROOT.joinpath(*module.split(".")).is_dir(), f"{name_of(page)}: {module}"


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#:]+)[)#]", text(page)):
            assert (page.parent / target).exists(), f"{name_of(page)}: {target}"


def test_the_readme_has_the_measured_figures():
    measured = text(DOCS / "benchmarks.md").split("\n## rig\n")[1].split("\n## ")[0]
    shown = re.findall(r"\| ([\d.]+ mm) \| ([\d.]+ mm) \|", text(ROOT / "README.md"))
    assert shown
    for nominal, learned in shown:
        assert f"| {learned} | {nominal} |" in measured, "copy the figures of `rig` to the README"


def test_the_reference_is_current():
    pytest.importorskip("rclpy", reason="rclpy is not installed")
    from learning_control.nodes.runtime.reference import reference

    assert text(DOCS / "reference" / "nodes.md") == reference(), "run: make reference"


@pytest.mark.parametrize("name", ["supervisor.svg", "nodes.svg"])
def test_the_diagram_is_current(name):
    pytest.importorskip("rclpy", reason="rclpy is not installed")
    drawn = {}
    for group in ElementTree.parse(DOCS / "diagrams" / name).iterfind(f".//{SVG}g[@class='edge']"):
        ends = tuple(group.find(f"{SVG}title").text.split("->"))
        drawn[ends] = [label.text.strip() for label in group.iterfind(f"{SVG}text")]

    arrows = runpy.run_path(str(DOCS / "diagrams" / "rebuild.py"))["DIAGRAMS"][name]()
    assert drawn == arrows, "run: python docs/diagrams/rebuild.py"
