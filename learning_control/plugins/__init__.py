"""A user's own learners and control laws, from a file that is named at the launch."""

from learning_control.plugins.catalogue import Plugins
from learning_control.plugins.feedforward import PluginFeedforward
from learning_control.plugins.guard import PluginError
from learning_control.plugins.laws import JointStates, PluginLaw, Reference
from learning_control.plugins.learners import Learner, training_rows
from learning_control.plugins.worker import Worker

__all__ = [
    "JointStates",
    "Learner",
    "PluginError",
    "PluginFeedforward",
    "PluginLaw",
    "Plugins",
    "Reference",
    "Worker",
    "training_rows",
]
