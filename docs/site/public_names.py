"""A Sphinx extension that gets every name of a package's `__all__` into the Python reference."""

from importlib import import_module
from pathlib import Path
from types import ModuleType

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging


def packages(app: Sphinx) -> list[ModuleType]:
    pages = sorted(Path(app.srcdir, "reference", "python").glob("*.rst"))
    return [import_module(f"learning_control.{page.stem}") for page in pages]


def is_our_code(member: object) -> bool:
    """False for plain data, and for what a class inherits from a library."""
    function = getattr(member, "fget", member)  # a property has its code there
    return str(getattr(function, "__module__", "")).startswith("learning_control")


def skip_foreign(
    app: Sphinx, kind: str, name: str, member: object, is_skipped: bool, options: object
) -> bool:
    return is_skipped or not is_our_code(member)


def load_lazy_exports(app: Sphinx) -> None:
    """Autodoc silently leaves out a name that has not been loaded yet."""
    for package in packages(app):
        vars(package).update({name: getattr(package, name) for name in package.__all__})


def report_missing(app: Sphinx, environment: BuildEnvironment) -> None:
    documented = environment.domains["py"].objects
    for package in packages(app):
        for name in package.__all__:
            value = getattr(package, name)
            full_name = f"{package.__name__}.{name}"
            if is_our_code(value) and callable(value) and full_name not in documented:
                logging.getLogger(__name__).warning("%s is not in the reference", full_name)


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", load_lazy_exports)
    app.connect("autodoc-skip-member", skip_foreign)
    app.connect("env-check-consistency", report_missing)
