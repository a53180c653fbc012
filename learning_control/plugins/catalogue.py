"""Finding the learners and control laws in a user's file or module."""

import importlib.util
import inspect
import sys
from collections.abc import Collection
from dataclasses import dataclass, field
from types import ModuleType

from learning_control.errors import InputError
from learning_control.plugins.guard import describe_error
from learning_control.storage.resources import find_file

# The same in each process, so that a fitted learner can be sent from one to another.
_MODULE_PREFIX = "learning_control_plugins_"


@dataclass(frozen=True)
class Plugins:
    """The classes of one file or module, by name.

    Attributes:
        source: The file or module; "" for none.
        learners: The classes that have `fit` and `predict`.
        laws: The classes that have `command`.
    """

    source: str = ""
    learners: dict[str, type] = field(default_factory=dict)
    laws: dict[str, type] = field(default_factory=dict)

    @classmethod
    def load(cls, source: str, taken: Collection[str] = ()) -> "Plugins":
        """Import a user's file or module, which runs its code.

        Its plug-ins are the classes in its `__all__`, or else the public ones that it defines.

        Args:
            source: FILE.py or a module's name; "" gives no plug-ins.
            taken: The names of built-in learners and laws, which no plug-in may have.

        Raises:
            InputError: It cannot be imported, has no plug-in, or uses a name that is taken.
        """
        if not source:
            return cls()
        classes = _public_classes(_import(source))
        learners = {
            name: kind for name, kind in classes.items() if _implements(kind, "fit", "predict")
        }
        laws = {name: kind for name, kind in classes.items() if _implements(kind, "command")}
        if not (learners or laws):
            raise InputError(
                f"{source}: has no plug-in; define a class with fit and predict, or with command"
            )
        if clashes := {*learners, *laws} & {*taken}:
            raise InputError(
                f"{source}: {min(clashes)} is the name of a built-in one; rename the class"
            )
        return cls(source, learners, laws)


def _import(source: str) -> ModuleType:
    is_file = source.endswith(".py")
    if is_file and not find_file(source).is_file():
        raise InputError(f"{source}: no such file; check the path of the plug-ins")
    try:
        return _import_file(source) if is_file else importlib.import_module(source)
    except (Exception, SystemExit) as error:
        raise InputError(
            f"{source}: cannot be imported ({describe_error(error)}); check it with python"
        ) from error


def _import_file(source: str) -> ModuleType:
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


def _implements(kind: type, *methods: str) -> bool:
    has_all = all(callable(getattr(kind, method, None)) for method in methods)
    return has_all and not inspect.isabstract(kind)
