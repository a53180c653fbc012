"""Unit quaternions (..., 4) in ROS's order x, y, z, w, and their rotation vectors (..., 3).

SciPy's Rotation takes q and -q for the same. A primitive must keep them apart, since they are the
two ways round, and it needs derivatives too.
"""

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError

_LENGTH_TOLERANCE = 0.1  # passes a quaternion typed with one decimal, but not other columns
_CONJUGATE = np.array([-1.0, -1.0, -1.0, 1.0])


def unit(quaternions: Array) -> Array:
    """Scale `quaternions` (..., 4) to a length of one.

    Raises:
        InputError: If one is so far from that length that it is no orientation.
    """
    length = np.linalg.norm(quaternions, axis=-1, keepdims=True)
    if np.abs(length - 1).max() > _LENGTH_TOLERANCE:
        raise InputError("the last four values must be a unit quaternion x, y, z, w")
    return quaternions / length


def continuous(quaternions: Array) -> Array:
    """The sequence `quaternions` (samples, 4) without flips of sign. The last keeps its sign."""
    flips = np.where((quaternions[1:] * quaternions[:-1]).sum(axis=1) < 0, -1.0, 1.0)
    signs = np.cumprod(np.append(1.0, flips))
    return quaternions * (signs * signs[-1])[:, None]


def multiply(first: Array, second: Array) -> Array:
    """The Hamilton product (..., 4), which turns by `second` and then by `first`."""
    x, y, z, w = second.T
    times_second = np.array([[w, z, -y, x], [-z, w, x, y], [y, -x, w, z], [-x, -y, -z, w]])
    return np.einsum("...j,ij...->...i", first, times_second)


def between(quaternions: Array, origin: Array) -> Array:
    """The rotations (..., 4) that take `origin` to `quaternions`, in the fixed frame."""
    return multiply(quaternions, origin * _CONJUGATE)


def logarithm(quaternions: Array) -> Array:
    """The rotation vectors (..., 3) in rad, up to a full turn. q and -q give the two ways round."""
    sine = np.linalg.norm(quaternions[..., :3], axis=-1, keepdims=True)
    angle = 2 * np.arctan2(sine, quaternions[..., 3:])
    return quaternions[..., :3] * angle / sine.clip(1e-300)


def exponential(vector: Array, rate: Array) -> Array:
    """The quaternions of rotation vectors r, and their derivatives.

        q = (r s, cos(|r| / 2)),    s = sin(|r| / 2) / |r|

    Args:
        vector: r (..., 3), in rad.
        rate: Its derivative (..., 3), in rad/s.

    Returns:
        (2, ..., 4) of q and its derivative.
    """
    angle = np.linalg.norm(vector, axis=-1, keepdims=True)
    scale = np.sinc(angle / (2 * np.pi)) / 2
    cosine = np.cos(angle / 2)
    growth = (vector * rate).sum(axis=-1, keepdims=True)  # |r| times its derivative
    scale_rate = growth * (cosine / 2 - scale) / angle.clip(1e-6) ** 2
    quaternion = np.concatenate([vector * scale, cosine], axis=-1)
    derivative = np.concatenate([rate * scale + vector * scale_rate, -scale * growth / 2], axis=-1)
    return np.stack([quaternion, derivative])


def angular_velocity(quaternions: Array, rates: Array) -> Array:
    """The angular velocity, which is the vector part of 2 q' conj(q).

    Args:
        quaternions: q (samples, 4) or (4,).
        rates: Their derivatives in 1/s, such as the last four columns of a pose's velocity.

    Returns:
        (samples, 3) or (3,) in rad/s, in the fixed frame.
    """
    return 2 * between(rates, quaternions)[..., :3]


def mean(quaternions: Array, weights: Array) -> Array:
    """The mean (4,), with `weights` (n,), of `quaternions` (n, 4) that lie near each other."""
    heaviest = quaternions[weights.argmax()]
    signs = np.where(quaternions @ heaviest < 0, -1.0, 1.0)
    total = (weights * signs) @ quaternions
    return total / np.linalg.norm(total)


def matrix(quaternion: Array) -> Array:
    """The rotation matrix (3, 3) of one unit `quaternion` (4,)."""
    x, y, z, w = quaternion
    skew = np.array([[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]])
    return np.eye(3) + 2 * w * skew + 2 * skew @ skew
