"""The shape `excitation`: a motion to learn from."""

from functools import partial
from typing import Any

from learning_control.arrays import Array
from learning_control.control import tasks
from learning_control.control.excitation import design_excitation
from learning_control.control.trajectory import Trajectory
from learning_control.nodes.parts.reference.obstacles import Obstacles
from learning_control.nodes.parts.robot import LimitSettings, Robot
from learning_control.nodes.runtime.background import call_apart
from learning_control.nodes.runtime.declarations import Part
from learning_control.nodes.runtime.settings import Setting

_SPEED_RESERVE = 1.1  # a simulated arm's sines are slowed until they could be this much faster


class ExcitationShape(Part):
    """Designed for the arm if it has a URDF, and otherwise a sum of sines.

    The defaults suit a real arm's first motion, which it follows on a model that is still wrong.
    """

    swing = Setting(1.2, "The excitation's largest amplitude in rad.", limits=(0, 3))
    excitation_speed = Setting(
        0.25, "The share of each speed limit that a designed excitation uses.", limits=(0.01, 1)
    )
    excitation_acceleration = Setting(2.0, "Its top acceleration in rad/s².", limits=(0.1, 50))

    def __init__(
        self, node: Any, robot: Robot, limits: LimitSettings, obstacles: Obstacles
    ) -> None:
        super().__init__(node)
        self._robot = robot
        self._limits = limits
        self._obstacles = obstacles

    def about(self, centre: Array) -> Trajectory:
        """The motion about the pose `centre`, (joints,) in rad. Designing it takes some seconds.

        Raises:
            InputError: If there is no room for one, or no URDF by which to keep clear of obstacles.
        """
        surroundings = self._obstacles.surroundings()
        if surroundings is None or not self.swing:
            return self.sines(centre)
        design = partial(
            design_excitation,
            surroundings.urdf,
            centre,
            joints=surroundings.joints,
            swing=self.swing,
            speed_share=self.excitation_speed,
            acceleration=self.excitation_acceleration,
            floor=surroundings.floor,
            boxes=surroundings.boxes,
            limits=self._limits.joints,
            other_joints=surroundings.other_joints,
            carries_weight=bool(self._robot.carries_weight),
            trust_home=True,
        )
        excitation = call_apart(design, self.node.host.lockstep)
        for note in excitation.notes:
            self.node.get_logger().info(f"excitation: {note}")
        return excitation.motion

    def sines(self, centre: Array) -> Trajectory:
        """The motion for an arm of which only the limits are known."""
        motion = tasks.excitation(centre, self._limits.joints, swing=self.swing)
        if self._robot.is_real:
            return motion
        # A simulated arm of any strength is to have something to do.
        headroom = self._limits.motions.headroom(motion)
        return motion.slowed(max(1.0, _SPEED_RESERVE / headroom.speed))
