"""Finding the learners and control laws in a user's file or module."""

import importlib.util
import inspect
import sys
from collections.abc import Collection
from dataclasses import dataclass, field
from types import ModuleType

from learning_control.errors import InputError
from learning_control.plugins.guard import describe
from learning_control.storage.resources import find_file

# The same in each process, so that a fitted learner can be sent from one to another.
_MODULE_PREFIX = "learning_control_plugins_"


@dataclass(frozen=True)
class Plugins:
    """The classes of one file or module, by name.

    Attributes:
        source: The file or module; "" for none.
        learners: Those with `fit` and `predict`.
        laws: Those with `command`.
    """

    source: str = ""
    learners: dict[str, type] = field(default_factory=dict)
    laws: dict[str, type] = field(default_factory=dict)

    @classmethod
    def load(cls, source: str, taken: Collection[str] = ()) -> "Plugins":
        """Import `source`, which is FILE.py or a module's name. That runs the user's code.

        Its classes are those in its `__all__`, or else the public ones that it defines itself.
        None may have one of the names that are `taken`.
        """
        if not source:
            return cls()
        classes = _public_classes(_imported(source))
        learners = {name: kind for name, kind in classes.items() if _has(kind, "fit", "predict")}
        laws = {name: kind for name, kind in classes.items() if _has(kind, "command")}
        if not (learners or laws):
            raise InputError(
                f"{source}: has no plug-in; define a class with fit and predict, or with command"
            )
        for name in sorted({*learners, *laws} & {*taken}):
            raise InputError(f"{source}: {name} is the name of a built-in one; rename the class")
        return cls(source, learners, laws)


def _imported(source: str) -> ModuleType:
    is_file = source.endswith(".py")
    if is_file and not find_file(source).is_file():
        raise InputError(f"{source}: no such file; check the path of the plug-ins")
    try:
        return _imported_file(source) if is_file else importlib.import_module(source)
    except (Exception, SystemExit) as error:
        raise InputError(
            f"{source}: cannot be imported ({describe(error)}); check it with python"
        ) from error


def _imported_file(source: str) -> ModuleType:
    path = find_file(source).resolve()
    name = _MODULE_PREFIX + path.stem.replace(".", "_")
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # last, so that no file beside it hides a package
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _public_classes(module: ModuleType) -> dict[str, type]:
    classes = dict(inspect.getmembers(module, inspect.isclass))
    if listed := getattr(module, "__all__", None):
        return {name: kind for name, kind in classes.items() if name in listed}
    return {
        name: kind
        for name, kind in classes.items()
        if kind.__module__ == module.__name__ and not name.startswith("_")
    }


def _has(kind: type, *methods: str) -> bool:
    has_all = all(callable(getattr(kind, method, None)) for method in methods)
    return has_all and not inspect.isabstract(kind)
