"""The node that predicts what the reference needs, from a model of the robot."""

from typing import Any

from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from learning_control.nodes.parts.feedforward.learning import Learning
from learning_control.nodes.parts.feedforward.models import Models
from learning_control.nodes.parts.feedforward.sensing import Sensing
from learning_control.nodes.parts.feedforward.servo_prediction import ServoPrediction
from learning_control.nodes.parts.feedforward.torque_prediction import TorquePrediction
from learning_control.nodes.parts.robot import Robot
from learning_control.nodes.runtime.node import LoopNode
from learning_control.nodes.runtime.topics import Input


class Feedforward(LoopNode):
    """Predicts the torque of each reference, with its variance. The service `~/save` stores the
    learned model in use, and `~/announce_payload` tells it that the tool takes something up or puts
    it down. `~/learn` collects motion and fits it, and `~/reset` undoes online learning. For an arm
    that takes positions, it predicts their correction instead.
    """

    NAME = "feedforward"
    PARTS = (Robot, Models, Learning, Sensing, TorquePrediction, ServoPrediction)

    references = Input(JointTrajectory, "reference", "The state to predict at.", depth=256)
    states = Input(JointState, "{state_topic}", "For gravity support and learning.", depth=64)

    def setup(self) -> None:
        robot = Robot(self)
        self._prediction: TorquePrediction | ServoPrediction
        if robot.takes_positions:
            self._prediction = ServoPrediction(self, robot)
        else:
            self._prediction = TorquePrediction(self, robot)

    def start(self) -> None:
        self._prediction.start()

    def step(self, now: int) -> None:
        self._prediction.step(now)

    def status(self) -> dict[str, Any]:
        return self._prediction.status()
