"""The program's entry point: it collects the commands, and reports bad input in one line."""

import gc
import pkgutil
import sys
from importlib import import_module

import typer

from learning_control.errors import InputError
from learning_control.terminal import printable

_BAD_INPUT_STATUS = 2  # the one that Typer gives for a wrong option

# A line that holds only \b keeps Typer from rewrapping the paragraph after it.
_HELP = """Robots that learn to move.

\b
To see it work:          demo, view, study, compare
From an arm to a model:  excite, record, inspect, fit, evaluate, export
To run your own arm:     setup, tune, correct
To teach it a motion:    teach, rollout

Each command has an example in its own --help.
"""


def main() -> None:
    """Run the command that `sys.argv` names, and exit with its status."""
    try:
        build_app()(prog_name="learning-control")
    except (InputError, OSError) as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        sys.exit(_BAD_INPUT_STATUS)
    finally:
        # As it exits, Python would search every imported library for garbage, several times over.
        gc.freeze()


def build_app() -> typer.Typer:
    """Return the whole program, which can be called with a list of arguments."""
    return _command_group("learning_control.cli", _HELP)


def _command_group(package_name: str, help_text: str | None) -> typer.Typer:
    """Make a command of each public module of a package, and a group of each subpackage."""
    group = typer.Typer(
        help=help_text,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for entry in pkgutil.iter_modules(import_module(package_name).__path__):
        if entry.name.startswith("_"):
            continue
        module = import_module(f"{package_name}.{entry.name}")
        name = entry.name.replace("_", "-")
        if entry.ispkg:
            group.add_typer(_command_group(module.__name__, module.__doc__), name=name)
        else:
            group.command(name)(module.command)
    return group
