"""Telling a collision from the model's own error, and from the force that a task allows."""

from collections.abc import Sequence

import numpy as np

from learning_control.arrays import Array
from learning_control.control.contact.observer import Observation, tool_wrench

# In standard deviations. Held-out free motion of a real KUKA's training log reaches 4.2.
COLLISION_THRESHOLD = 6.0
# A task's force acts on what the tool holds, so it may have a lever of this length about the tool.
_LEVER = 0.15  # m


def without_allowed_force(observation: Observation, jacobian: Array, force: float) -> Observation:
    """The observation less the torque that a task's own force at the tool may cause.

    Args:
        observation: The external torque.
        jacobian: The tool's, (6, joints), at the observed pose.
        force: The largest force in N that the task is allowed.
    """
    wrench = tool_wrench(observation, jacobian)
    allowed_force = clip_norm(wrench[:3], force)
    allowed_moment = clip_norm(wrench[3:], _LEVER * force)
    allowed_torque = np.concatenate([allowed_force, allowed_moment]).dot(jacobian)
    return observation._replace(torque=observation.torque - allowed_torque)


def collides(observation: Observation, threshold: float = COLLISION_THRESHOLD) -> bool:
    """Whether a joint's external torque is over `threshold` of its standard deviations."""
    return bool((np.abs(observation.torque) > threshold * observation.deviation).any())


def describe_collision(names: Sequence[str], torque: Array, limit: Array) -> str:
    """The cause of a stop, from the external `torque` and its `limit`, each (joints,) in N m."""
    j = int(np.argmax(np.abs(torque) / limit))
    return (
        f"collision: {names[j]} feels {abs(torque[j]):.3g} N m, over its {limit[j]:.3g}; "
        "if that was meant, raise allowed_force or call announce_payload"
    )


def clip_norm(vector: Array, length: float) -> Array:
    """`vector`, scaled down to `length` if it is longer."""
    norm = float(np.linalg.norm(vector))
    return vector if norm <= length else vector * (length / norm)
