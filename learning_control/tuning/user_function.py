"""Finding the function that a user names on the command line, and knowing it again later."""

import ast
import hashlib
import inspect
import os
import runpy
import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from learning_control.errors import InputError
from learning_control.tuning.workers import Objective


class UserFunction(NamedTuple):
    """`sources` are its file, and the modules that this imported from its own folder."""

    call: Objective
    sources: list[Path]

    def fingerprint(self, run_file: Path) -> str:
        """A digest of the code, to which comments and layout make no difference.

        Code that looks at `__file__` may read what lies beside it, so its place counts too.
        """
        digest = hashlib.sha256()
        for source in self.sources:
            code = ast.unparse(ast.parse(source.read_bytes()))
            if "__file__" in code:
                code += os.path.relpath(source, run_file.resolve().parent)
            digest.update(code.encode())
        return digest.hexdigest()[:16]


def load_function(target: str, parameters: Iterable[str]) -> UserFunction:
    """The function FILE.py:NAME or MODULE:NAME, which must take `parameters` by keyword.

    This runs the user's file, as an import would. A function from a file is sent to workers
    whole, so they need only what it imports.
    """
    source, _, name = target.rpartition(":")
    if not source or not name.isidentifier():
        raise InputError(f"{target}: names no function; write FILE.py:NAME or MODULE:NAME")
    is_file = source.endswith(".py")
    folder = Path(source).resolve().parent if is_file else Path.cwd()
    sys.path.insert(0, str(folder))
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
    files = [Path(members.get("__file__") or "").resolve(), *_imported_from(folder)]
    return UserFunction(function, [file for file in files if file.suffix == ".py"])


def _imported_from(folder: Path) -> list[Path]:
    """The files of the modules that were found in `folder`, and not in an installation."""
    files = []
    for name, module in sorted(sys.modules.items()):
        top = name.partition(".")[0]
        file = Path(getattr(module, "__dict__", {}).get("__file__") or "")
        is_local = file == folder / f"{top}.py" or file.is_relative_to(folder / top)
        if is_local and top != "learning_control":
            files.append(file)
    return files
