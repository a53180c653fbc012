"""The ROS side of `tune live`: a safe search whose trials run on another node.

A `Tuner` runs an `Experiment`, which reaches the graph through a `Connection`. `GainExperiment` is
for our own controller, and `ParameterExperiment` for any other node.
"""

from learning_control.nodes.live_tuning.connection import Connection
from learning_control.nodes.live_tuning.gain_experiment import GainExperiment
from learning_control.nodes.live_tuning.parameter_experiment import Measurement, ParameterExperiment
from learning_control.nodes.live_tuning.parameter_file import (
    is_tuned_parameter_file,
    write_parameter_file,
)
from learning_control.nodes.live_tuning.tuner import Experiment, Tuner

__all__ = [
    "Connection",
    "Experiment",
    "GainExperiment",
    "Measurement",
    "ParameterExperiment",
    "Tuner",
    "is_tuned_parameter_file",
    "write_parameter_file",
]
