"""Unit quaternions (..., 4) in ROS's order x, y, z, w, and their rotation vectors (..., 3)."""

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError


def unit(quaternions: Array) -> Array:
    length = np.linalg.norm(quaternions, axis=-1, keepdims=True)
    if np.abs(length - 1).max() > 0.1:
        raise InputError("the last four values must be a unit quaternion x, y, z, w")
    return quaternions / length


def continuous(quaternions: Array) -> Array:
    """A sequence (n, 4) without the flips of sign that mean nothing; the last keeps its sign."""
    flips = np.where((quaternions[1:] * quaternions[:-1]).sum(axis=1) < 0, -1.0, 1.0)
    signs = np.cumprod(np.r_[1.0, flips])
    return quaternions * (signs * signs[-1])[:, None]


def multiply(first: Array, second: Array) -> Array:
    x, y, z, w = second.T
    by_second = np.array([[w, z, -y, x], [-z, w, x, y], [y, -x, w, z], [-x, -y, -z, w]])
    return np.einsum("...j,ij...->...i", first, by_second)


def between(quaternions: Array, origin: Array) -> Array:
    """The rotation that takes `origin` to `quaternions`, in the fixed frame."""
    return multiply(quaternions, origin * [-1, -1, -1, 1])


def logarithm(quaternions: Array) -> Array:
    """Rotation vectors of up to a full turn: q and -q give the two ways round."""
    sine = np.linalg.norm(quaternions[..., :3], axis=-1, keepdims=True)
    return quaternions[..., :3] * 2 * np.arctan2(sine, quaternions[..., 3:]) / sine.clip(1e-300)


def exponential(vector: Array, rate: Array) -> Array:
    """The quaternions of rotation vectors, and their derivatives: (2, ..., 4)."""
    angle = np.linalg.norm(vector, axis=-1, keepdims=True)
    scale, cosine = np.sinc(angle / (2 * np.pi)) / 2, np.cos(angle / 2)
    growth = (vector * rate).sum(axis=-1, keepdims=True)
    bend = (cosine / 2 - scale) / angle.clip(1e-6) ** 2
    return np.stack(
        [
            np.concatenate([vector * scale, cosine], axis=-1),
            np.concatenate([rate * scale + vector * growth * bend, -scale * growth / 2], axis=-1),
        ]
    )


def angular_velocity(quaternions: Array, rates: Array) -> Array:
    """In rad/s in the fixed frame (..., 3), from quaternions and their derivatives."""
    return 2 * between(rates, quaternions)[..., :3]


def mean(quaternions: Array, weights: Array) -> Array:
    """The weighted mean (4,) of orientations (n, 4) that lie near each other."""
    heaviest = quaternions[weights.argmax()]
    total = (weights * np.where(quaternions @ heaviest < 0, -1.0, 1.0)) @ quaternions
    return total / np.linalg.norm(total)


def matrix(quaternion: Array) -> Array:
    """The rotation matrix (3, 3) of one unit quaternion."""
    vector, w = quaternion[:3], quaternion[3]
    skew = np.cross(np.eye(3), vector)
    return np.eye(3) + 2 * w * skew + 2 * skew @ skew
