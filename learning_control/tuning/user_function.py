"""Finding the function that a user names on the command line."""

import inspect
import runpy
import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from learning_control.errors import InputError
from learning_control.tuning.workers import Objective


def load_function(target: str, parameters: Iterable[str]) -> Objective:
    """The function FILE.py:NAME or MODULE:NAME, which must take `parameters` by keyword.

    This runs the user's file, as an import would. A function from a file is sent to workers
    whole, so they need only what it imports.
    """
    source, _, name = target.rpartition(":")
    if not source or not name.isidentifier():
        raise InputError(f"{target}: names no function; write FILE.py:NAME or MODULE:NAME")
    is_file = source.endswith(".py")
    sys.path.insert(0, str(Path(source).resolve().parent if is_file else Path.cwd()))
    try:
        members = runpy.run_path(source) if is_file else vars(import_module(source))
    except (Exception, SystemExit) as error:
        raise InputError(
            f"{source}: cannot be imported ({type(error).__name__}: {error}); check it with python"
        ) from error
    function = members.get(name)
    if not callable(function):
        raise InputError(f"{source}: has no function {name}; check the name after the colon")
    try:
        inspect.signature(function).bind(**dict.fromkeys(parameters))
    except (TypeError, ValueError) as error:
        raise InputError(f"{target}: {error}; give one --range for each argument") from error
    return function
