"""A user's file of learners and laws, of which the nodes of one process share one copy."""

from learning_control.nodes.runtime.host import Host
from learning_control.plugins import Plugins

# The values of the settings `model` and `law` that no class of a user's may hide.
METHODS = ("gpr", "lwr")  # which learn from `data`
PHYSICS_MODELS = ("exact", "nominal")
BUILT_IN_MODELS = (*METHODS, *PHYSICS_MODELS, "none")
BUILT_IN_LAWS = ("pd", "impedance")


def load_plugins(host: Host, source: str) -> Plugins:
    """The classes in the file or module `source`, whose code runs once for all of the `host`."""
    if source not in host.plugins:
        host.plugins[source] = Plugins.load(source, (*BUILT_IN_MODELS, *BUILT_IN_LAWS))
    return host.plugins[source]
