"""A user's own learners and control laws, from a file that is named at the launch."""

from learning_control.plugins.catalogue import Plugins
from learning_control.plugins.guard import PluginError
from learning_control.plugins.laws import JointStates, PluginLaw, Reference
from learning_control.plugins.learners import Learner

__all__ = ["JointStates", "Learner", "PluginError", "PluginLaw", "Plugins", "Reference"]
