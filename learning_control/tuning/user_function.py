"""Loading the function that a user names on the command line, and recognising it again later."""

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
from learning_control.tuning.batch_search import Objective

_FINGERPRINT_DIGITS = 16  # hexadecimal: enough to tell edits apart, and short enough to read


class UserFunction(NamedTuple):
    """A user's objective, with the code that it is made of.

    Attributes:
        call: The function itself.
        sources: Its file, and the modules that this imported from its own folder.
    """

    call: Objective
    sources: list[Path]

    @classmethod
    def load(cls, target: str, parameters: Iterable[str]) -> "UserFunction":
        """Run the user's file, as an import would, and take a function from it.

        A function from a file is sent to workers whole, so they need only what it imports.

        Args:
            target: FILE.py:NAME or MODULE:NAME.
            parameters: The names that the function must take by keyword.

        Raises:
            InputError: If the file cannot be imported, or has no such function.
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
            cause = f"{type(error).__name__}: {error}"
            raise InputError(
                f"{source}: cannot be imported ({cause}); check it with python"
            ) from error

        function = members.get(name)
        if not callable(function):
            raise InputError(f"{source}: has no function {name}; check the name after the colon")
        try:
            inspect.signature(function).bind(**dict.fromkeys(parameters))
        except (TypeError, ValueError) as error:
            raise InputError(f"{target}: {error}; give one --range for each argument") from error
        own_file = Path(members.get("__file__") or "").resolve()
        files = [own_file, *_modules_imported_from(folder)]
        return cls(function, [file for file in files if file.suffix == ".py"])

    def fingerprint(self, run_file: Path) -> str:
        """A digest of the code, to which comments and layout make no difference.

        Code that looks at `__file__` may read what lies beside it, so its place counts too. That
        is taken relative to the `run_file`, so that a folder with both can be moved.
        """
        digest = hashlib.sha256()
        for source in self.sources:
            code = ast.unparse(ast.parse(source.read_bytes()))
            if "__file__" in code:
                code += os.path.relpath(source, run_file.resolve().parent)
            digest.update(code.encode())
        return digest.hexdigest()[:_FINGERPRINT_DIGITS]


def _modules_imported_from(folder: Path) -> list[Path]:
    """The files of the modules that were found in `folder`, and not in an installation."""
    files = []
    for name, module in sorted(sys.modules.items()):
        package = name.partition(".")[0]
        # Asking a lazy module for an attribute would import more, so its dictionary is read.
        file = Path(getattr(module, "__dict__", {}).get("__file__") or "")
        is_local = file == folder / f"{package}.py" or file.is_relative_to(folder / package)
        if is_local and package != "learning_control":
            files.append(file)
    return files
