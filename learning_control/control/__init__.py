"""References, control laws, feedforward and the supervisor of a real arm, free of ROS."""

from typing import TYPE_CHECKING

from learning_control.exports import lazy_exports

if TYPE_CHECKING:
    from learning_control.control.excitation import Excitation, design_excitation
    from learning_control.control.iterative_learning import IterativeLearner, Outcome
    from learning_control.control.repertoire import Repertoire

__all__ = ["Excitation", "IterativeLearner", "Outcome", "Repertoire", "design_excitation"]

__getattr__ = lazy_exports(
    __name__,
    {
        "Excitation": "excitation",
        "design_excitation": "excitation",
        "IterativeLearner": "iterative_learning",
        "Outcome": "iterative_learning",
        "Repertoire": "repertoire",
    },
)
