"""The pose and the Jacobian of one link of an arm that has a URDF."""

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import choose
from learning_control.plants.urdf_model import UrdfModel, parent_joint


class ToolKinematics:
    """Forward kinematics of one link, in the URDF's root frame. `update` sets the pose.

    Args:
        model: The arm.
        frame: The link's name; by default the one at the arm's tip.

    Attributes:
        frame: The link's name.
        root: The name of the URDF's root link.
        position: (3,) in m.
        rotation: (3, 3), whose columns are the link's axes.
        jacobian: (6, joints): the link's velocity and then its angular velocity, per joint speed.
        moved_by: The controlled joints that move the link, from the base outward.
    """

    def __init__(self, model: UrdfModel, frame: str = "") -> None:
        self.model = model
        self._robot = robot = model.whole_robot
        self.pin = robot.pin
        self._data = robot.model.createData()

        links = robot.link_frames()
        self.root = next(iter(links))
        self.frame = choose(frame or model.tip_link, links, "frame")
        self._frame_id = robot.model.getBodyId(self.frame)

        _universe, *chain = robot.model.supports[parent_joint(links[self.frame])]
        names = [robot.model.names[joint] for joint in chain]
        self.moved_by = tuple(name for name in names if name in model.names)
        self._selection = model.selection[robot.to_model]
        self.update(model.home)

    def update(self, q: Array) -> None:
        """Compute `position`, `rotation` and `jacobian` for the joint positions `q` (joints,)."""
        pin, model, data = self.pin, self._robot.model, self._data
        configuration = self._robot.configuration(self.model.all_positions(q))
        pin.computeJointJacobians(model, data, configuration)
        placement = pin.updateFramePlacement(model, data, self._frame_id)
        self.position = placement.translation.copy()
        self.rotation = placement.rotation.copy()
        jacobian = pin.getFrameJacobian(model, data, self._frame_id, pin.LOCAL_WORLD_ALIGNED)
        self.jacobian = jacobian.reshape(6, -1).dot(self._selection)

    @property
    def pose(self) -> Array:
        """The link's pose (7,): x, y and z in m, and the quaternion x, y, z, w."""
        return np.concatenate([self.position, self.pin.Quaternion(self.rotation).coeffs()])

    def poses(self, positions: Array) -> Array:
        """The pose (samples, 7) at each of `positions` (samples, joints)."""
        poses = np.empty((len(positions), 7))
        for row, q in enumerate(positions):
            self.update(q)
            poses[row] = self.pose
        return poses

    def error_to(self, position: Array, rotation: Array) -> Array:
        """The displacement that would bring the link to a pose.

        Args:
            position: (3,) in m.
            rotation: (3, 3).

        Returns:
            (6,): the translation in m and the rotation vector in rad, in the root frame's axes.
        """
        turn = self.pin.log3(rotation.dot(self.rotation.T))
        return np.concatenate([position - self.position, turn])
