"""References, control laws, feedforward and the supervisor of a real arm, free of ROS."""

from typing import TYPE_CHECKING

from learning_control.exports import lazy_exports

if TYPE_CHECKING:
    from learning_control.control.excitation import Excitation, design_excitation
    from learning_control.control.practice.iterative_learning import IterativeLearner, TrialOutcome
    from learning_control.control.practice.repertoire import Repertoire

__all__ = ["Excitation", "IterativeLearner", "Repertoire", "TrialOutcome", "design_excitation"]

__getattr__ = lazy_exports(
    __name__,
    {
        "Excitation": "excitation",
        "design_excitation": "excitation",
        "IterativeLearner": "practice.iterative_learning",
        "TrialOutcome": "practice.iterative_learning",
        "Repertoire": "practice.repertoire",
    },
)
