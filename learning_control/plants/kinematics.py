"""Where a link of a URDF arm is, and how the joints move it."""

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
        position: (3,) in m.
        rotation: (3, 3), whose columns are the link's axes.
        jacobian: (6, joints): the link's velocity and then its angular velocity, per joint speed.
        moved_by: The controlled joints that move the link, from the base outward.
    """

    def __init__(self, model: UrdfModel, frame: str = "") -> None:
        self.model, self._whole = model, model.whole_robot
        self.pin, self._bodies = self._whole.pin, self._whole.model
        self._data = self._bodies.createData()
        links = {f.name: f for f in self._bodies.frames if f.type == self.pin.FrameType.BODY}
        if not frame:
            joint, tip = model.tip
            own = [link for link in links.values() if parent_joint(link) == joint]
            frame = min(own, key=lambda f: np.linalg.norm(f.placement.translation - tip)).name
        self.frame, self.root = choose(frame, links, "frame"), next(iter(links))
        self._id = self._bodies.getBodyId(frame)
        chain = list(self._bodies.supports[parent_joint(links[frame])])[1:]
        names = (self._bodies.names[joint] for joint in chain)
        self.moved_by = tuple(name for name in names if name in model.names)
        self._selection = model.selection[self._whole.to_model]
        self.update(model.home)

    def update(self, q: Array) -> None:
        """Move to the joint positions `q` (joints,)."""
        pin, bodies, data = self.pin, self._bodies, self._data
        configuration = self._whole.configuration(self.model.all_positions(q))
        pin.computeJointJacobians(bodies, data, configuration)
        placement = pin.updateFramePlacement(bodies, data, self._id)
        self.position, self.rotation = placement.translation.copy(), placement.rotation.copy()
        jacobian = pin.getFrameJacobian(bodies, data, self._id, pin.LOCAL_WORLD_ALIGNED)
        self.jacobian = jacobian.reshape(6, -1).dot(self._selection)

    @property
    def pose(self) -> Array:
        """(7,): x, y, z and the quaternion x, y, z, w."""
        return np.concatenate([self.position, self.pin.Quaternion(self.rotation).coeffs()])

    def poses(self, positions: Array) -> Array:
        """The pose (samples, 7) at each of `positions` (samples, joints)."""
        poses = np.empty((len(positions), 7))
        for row, q in enumerate(positions):
            self.update(q)
            poses[row] = self.pose
        return poses

    def error_to(self, position: Array, rotation: Array) -> Array:
        """(6,): the shift in m and the turn in rad that would bring the link to this pose."""
        turn = self.pin.log3(rotation.dot(self.rotation.T))
        return np.concatenate([position - self.position, turn])
