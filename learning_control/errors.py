"""Errors that the user can mend. Commands print them as one line and exit with status 2."""

import os
from collections.abc import Collection
from importlib import import_module
from typing import Any


class InputError(ValueError):
    """Bad input. The message names the file or value, the cause and the remedy."""


class MissingPackageError(InputError, ImportError):
    """A feature needs a package that is not installed."""


def choose(value: str, valid: Collection[str], what: str) -> str:
    """Return `value` if it is one of `valid`; otherwise name the valid ones."""
    if value not in valid:
        raise InputError(f"unknown {what} {value!r}; use one of: {', '.join(valid)}")
    return value


def is_true(name: str, given: object) -> bool:
    """The value of the setting `name`, given as a bool or in any of YAML's spellings."""
    import yaml  # not above: every command imports this module

    flag = yaml.SafeLoader.bool_values.get(str(given).lower())
    if flag is None:
        raise InputError(f"{name} must be true or false, not {given!r}")
    return bool(flag)


def require(module: str, purpose: str, package: str | None = None) -> Any:
    """Import an optional module, or say which `package` to install for `purpose`."""
    try:
        return import_module(module)
    except ImportError as error:
        name = package or module.partition(".")[0]
        where = ", where the README's ROS install does" if "ROS_DISTRO" in os.environ else ""
        raise MissingPackageError(
            f"{purpose} needs {name} ({error}); install it with: pip install {name}{where}"
        ) from error
