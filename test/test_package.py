import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main

import learning_control
from learning_control.cli import build_app

PACKAGE = Path(learning_control.__file__).parent
LAYERS = [
    "errors",
    "exports",
    "arrays",
    "terminal",
    "notebook",
    "storage",
    "regression",
    "plants",
    "logs",
    "dynamics",
    "servo",
    "control",
    "commissioning",
    "plugins",
    "kinematics",
    "tuning",
    "primitives",
    "plots",
    "studies",
    "nodes",
    "viewer",
    "cli",
]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module


@pytest.mark.parametrize("layer", LAYERS[3:])
def test_imports_point_up_and_only_nodes_know_ros(layer):
    for path in (PACKAGE / layer).rglob("*.py"):
        for module in imports(path):
            top, below, *_ = (*module.split("."), "")
            assert top != "rclpy" or layer == "nodes", path
            if top == "learning_control" and below:
                assert LAYERS.index(below) <= LAYERS.index(layer), f"{path} imports {module}"


def test_every_public_name_loads():
    assert [getattr(learning_control, n).__name__ for n in dir(learning_control)] == sorted(
        learning_control.__all__
    )


def test_the_help_introduces_every_command_and_each_has_an_example():
    program = typer.main.get_command(build_app())
    assert set(program.commands) <= set(re.findall(r"\w+", program.help))
    pending = list(program.commands.values())
    while pending:
        command = pending.pop()
        pending += getattr(command, "commands", {}).values()
        assert "Example" in command.help, command.name


def test_help_imports_nothing_heavy():
    code = "import sys, learning_control.cli as cli; cli.build_app(); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"numpy", "rclpy", "matplotlib"} & set(done.stdout.split())
