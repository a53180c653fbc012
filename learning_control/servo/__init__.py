"""Arms that take positions: what to command so that they follow a wanted path."""

from learning_control.servo.model import SERVO_FORMAT, ServoModel
from learning_control.servo.rewriting import corrected_trajectory

__all__ = ["SERVO_FORMAT", "ServoModel", "corrected_trajectory"]
