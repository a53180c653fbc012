"""Setting up a real arm: from what it reports, and its model, to the launch's parameters."""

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
