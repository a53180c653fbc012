"""How a model is learned from logs.

`TrainingLogs` checks and smooths the logs. `identify` then fits one `Candidate` structure after
another, keeps each addition that predicts held-out motion better, learns the residual, and
calibrates the variance.
"""

from learning_control.dynamics.identification.model_selection import Progress, identify
from learning_control.dynamics.identification.summary import fit_summary
from learning_control.dynamics.identification.training_logs import TrainingLogs

__all__ = ["Progress", "TrainingLogs", "fit_summary", "identify"]
