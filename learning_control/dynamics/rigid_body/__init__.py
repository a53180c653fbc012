"""The torques of an arm's rigid bodies, as a linear function of their inertial parameters.

`UrdfBodies` takes the geometry from a URDF. `Chain` needs only the directions of the joints' axes.
"""

from typing import TypeAlias

from learning_control.dynamics.rigid_body.chain import Chain
from learning_control.dynamics.rigid_body.urdf import UrdfBodies

RigidBodies: TypeAlias = UrdfBodies | Chain

__all__ = ["Chain", "RigidBodies", "UrdfBodies"]
