"""The `learning-control` program.

Each public module of this package is a command, by its function `command`, and each subpackage
is a group of them. They import their work inside that function, so that --help stays quick.
"""

import pkgutil
import sys
from importlib import import_module
from types import ModuleType

import typer

from learning_control import cli
from learning_control.errors import InputError
from learning_control.terminal import printable


def build_app(package: ModuleType = cli) -> typer.Typer:
    app = typer.Typer(
        help=package.__doc__,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    app.callback()(lambda: None)  # keeps a lone command a subcommand
    for entry in pkgutil.iter_modules(package.__path__):
        if entry.name.startswith("_"):
            continue
        module = import_module(f"{package.__name__}.{entry.name}")
        name = entry.name.replace("_", "-")
        if entry.ispkg:
            app.add_typer(build_app(module), name=name)
        else:
            app.command(name)(module.command)
    return app


def main() -> None:
    try:
        build_app()(prog_name="learning-control")
    except (InputError, OSError) as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
