"""Setting up a real arm: from what it reports, and its model, to the launch's parameters.

`learning-control setup` listens to the arm and makes a `Survey`. `suggest_parameters` derives each
parameter from that, with its reason, and `parameter_text` writes them as a `params_file`.
"""

from learning_control.commissioning.delay import command_delay
from learning_control.commissioning.entries import ParameterEntry, parameter_text
from learning_control.commissioning.parameters import BUILT_IN_MODELS, suggest_parameters
from learning_control.commissioning.survey import Controller, Survey, choose_controller

__all__ = [
    "BUILT_IN_MODELS",
    "Controller",
    "ParameterEntry",
    "Survey",
    "choose_controller",
    "command_delay",
    "parameter_text",
    "suggest_parameters",
]
