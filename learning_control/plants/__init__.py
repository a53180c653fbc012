"""Robots' models and shapes, and the physics of the simulated ones."""

from typing import TYPE_CHECKING

from learning_control.exports import lazy_exports

if TYPE_CHECKING:
    from learning_control.plants.collision import Ball, Box, CollisionModel
    from learning_control.plants.urdf_model import UrdfModel

__all__ = ["Ball", "Box", "CollisionModel", "UrdfModel"]

__getattr__ = lazy_exports(
    __name__,
    {
        "Ball": "collision",
        "Box": "collision",
        "CollisionModel": "collision",
        "UrdfModel": "urdf_model",
    },
)
