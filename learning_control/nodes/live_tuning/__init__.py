"""The ROS side of `tune live`: a safe search whose trials run on another node."""

from learning_control.nodes.live_tuning.connection import Connection
from learning_control.nodes.live_tuning.gain_experiment import GainExperiment
from learning_control.nodes.live_tuning.parameter_experiment import Measurement, ParameterExperiment
from learning_control.nodes.live_tuning.tuner import Experiment, Tuner

__all__ = [
    "Connection",
    "Experiment",
    "GainExperiment",
    "Measurement",
    "ParameterExperiment",
    "Tuner",
]
