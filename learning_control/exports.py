"""A package's public names, loaded on first use so that commands and nodes start quickly."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any


def lazy_exports(package: str, modules: Mapping[str, str]) -> Callable[[str], Any]:
    """Make a package import each of its public names only when it is asked for (PEP 562).

    Type checkers and editors cannot follow this, so the package also imports the same names
    under `if TYPE_CHECKING`.

    Args:
        package: The package's `__name__`.
        modules: For each public name, the module that holds it, relative to the package.

    Returns:
        The function to assign to the package's `__getattr__`.
    """

    def load(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{modules[name]}"), name)

    return load
