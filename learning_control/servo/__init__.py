"""Arms that take positions: what to command so that they follow a wanted path.

`ServoModel` learns the servos' error from a log and adds it to the command beforehand.
`corrected_trajectory` does that for a whole trajectory that the arm's own controller will play.
"""

from typing import TYPE_CHECKING

from learning_control.exports import lazy_exports

if TYPE_CHECKING:
    from learning_control.servo.model import SERVO_FORMAT, ServoModel
    from learning_control.servo.trajectory_correction import corrected_trajectory

__all__ = ["SERVO_FORMAT", "ServoModel", "corrected_trajectory"]

__getattr__ = lazy_exports(
    __name__,
    {
        "SERVO_FORMAT": "model",
        "ServoModel": "model",
        "corrected_trajectory": "trajectory_correction",
    },
)
