"""Errors that the user can correct, and the checks that raise them throughout the package.

Commands and nodes print such an error as one line, and exit with status 2.
"""

import os
from collections.abc import Collection
from importlib import import_module
from typing import Any


class InputError(ValueError):
    """Bad input. The message names the file or value, the cause and the remedy."""


class MissingPackageError(InputError, ImportError):
    """A feature needs an optional package that is not installed."""


def choose(value: str, valid: Collection[str], what: str) -> str:
    """Check that the user chose one of the valid values, and return it.

    Args:
        value: The user's choice.
        valid: The choices, in the order in which the error lists them.
        what: What is being chosen, such as "method".

    Raises:
        InputError: The value is not among them.
    """
    if value not in valid:
        raise InputError(f"unknown {what} {value!r}; use one of: {', '.join(valid)}")
    return value


def is_true(name: str, given: object) -> bool:
    """Read a setting that is true or false.

    Args:
        name: The setting's name, for the error.
        given: A bool, or one of YAML's words for one: true, yes, on, false, no or off.

    Raises:
        InputError: It is anything else.
    """
    import yaml  # Every command imports this module, and few of them need YAML.

    flag = yaml.SafeLoader.bool_values.get(str(given).lower())
    if flag is None:
        raise InputError(f"{name} must be true or false, not {given!r}")
    return bool(flag)


def require(module: str, purpose: str, package: str | None = None) -> Any:
    """Import and return a module of an optional package.

    Args:
        module: Its full name, such as "pyarrow.parquet".
        purpose: The feature that needs it, such as "reading a Parquet file".
        package: Its name for pip, if that is not the first part of `module`.

    Raises:
        MissingPackageError: It cannot be imported. The message says how to install it.
    """
    try:
        return import_module(module)
    except ImportError as error:
        package = package or module.partition(".")[0]
        raise MissingPackageError(
            f"{purpose} needs {package} ({error}); {install_advice(package)}"
        ) from error


def install_advice(package: str) -> str:
    """Say how to install a package, for the end of a message. `package` is its name for pip."""
    if "ROS_DISTRO" in os.environ:
        # Ubuntu refuses a plain `pip install`, and rosdep has some of the packages.
        return f"follow docs/install.md for ROS 2, or use its pip: pip install {package}"
    return f"install it with: pip install {package} (or in a clone: make setup)"
