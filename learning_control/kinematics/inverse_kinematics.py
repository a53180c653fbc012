"""A learned inverse of a planar arm, and its file."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from learning_control.arrays import Array, finite
from learning_control.errors import InputError, choose
from learning_control.kinematics.encoding import Encoding
from learning_control.kinematics.network import Layer, Network
from learning_control.kinematics.refinement import refine
from learning_control.storage.atomic import PathLike
from learning_control.storage.formats import FileFormat
from learning_control.storage.resources import data_file

FORMAT = FileFormat("kinematics model", 1)
NETWORKS = ("forward", "direct", "distal")
REACHED = 1e-3  # of the workspace's radius
FAR = 1e3  # radii; beyond this only a target's direction matters
BATCH = 2048  # rows at a time: keeps the signals in cache, and memory flat


class Solution(NamedTuple):
    """`joints` in rad; the forward model's `tip` for them in m; whether that is on the target."""

    joints: Array
    tip: Array
    reached: Array


@dataclass(frozen=True)
class InverseKinematics:
    """A forward model and two controllers, which work in the codes of `encoding`.

    `anchors` are poses (rows, joints) in rad whose tips spread over the workspace. Each method
    takes one point or a batch of rows, and answers likewise.
    """

    encoding: Encoding
    forward: Network
    direct: Network
    distal: Network
    anchors: Array

    def tip(self, joints: ArrayLike) -> Array:
        """Where the forward model expects the tip, in m."""
        poses = _rows(joints, len(self.encoding.lower), "joint angles")
        tips = [self.forward(self.encoding.encode_joints(batch)) for batch in _batches(poses)]
        return _like(joints, self.encoding.decode_tips(np.vstack(tips)))

    def predict(self, targets: ArrayLike, controller: str = "distal") -> Array:
        """Joints from one pass through a controller; meaningful for targets within reach."""
        network = getattr(self, choose(controller, ("distal", "direct"), "controller"))
        poses = [network(batch) for batch in _batches(self._encode(targets))]
        return _like(targets, self.encoding.decode_joints(np.vstack(poses)))

    def solve(self, targets: ArrayLike) -> Solution:
        """The distal answer, refined through the forward model; out of reach, the nearest pose."""
        codes, anchors = self._encode(targets), self.encoding.encode_joints(self.anchors)
        poses = [refine(self.forward, part, self.distal(part), anchors) for part in _batches(codes)]
        joints = self.encoding.decode_joints(np.vstack(poses))
        tips = self.tip(joints)
        reached = np.linalg.norm(self.encoding.encode_tips(tips) - codes, axis=1) < REACHED
        return Solution(*(_like(targets, part) for part in (joints, tips, reached)))

    def save(self, path: PathLike) -> None:
        code = self.encoding
        arrays = {"lower": code.lower, "upper": code.upper, "centre": code.centre}
        activations = {}
        for name in NETWORKS:
            layers = getattr(self, name).layers
            activations[name] = [layer.activation for layer in layers]
            arrays |= {f"{name}{index}": layer.weights for index, layer in enumerate(layers)}
        fields = {"radius": code.radius, "cosine": code.cosine, "activations": activations}
        FORMAT.save(path, fields, {**arrays, "anchors": self.anchors})

    @classmethod
    def load(cls, path: PathLike | None = None) -> "InverseKinematics":
        """Open a saved model; without a path, the shipped one of the classic arm."""
        with FORMAT.open(data_file("arm.npz") if path is None else path) as (header, stored):
            arrays = {name: finite(array, name) for name, array in stored.items()}
            lower, upper, centre = arrays["lower"], arrays["upper"], arrays["centre"]
            encoding = Encoding(lower, upper, centre, float(header["radius"]), header["cosine"])
            if not ((lower < upper).all() and 0 < encoding.radius < np.inf):
                raise ValueError("a range is empty")
            forward, direct, distal = (
                _stored_network(name, header["activations"][name], arrays) for name in NETWORKS
            )
            model = cls(encoding, forward, direct, distal, arrays["anchors"])
            # Parts that do not fit together should fail here, not in a running node.
            model.solve(centre + 2 * encoding.radius)
            model.tip(model.predict(centre, "direct"))
            return model

    def _encode(self, targets: ArrayLike) -> Array:
        offsets = _rows(targets, 2, "targets") - self.encoding.centre
        excess = abs(offsets).max(axis=1, keepdims=True) / FAR
        return offsets / np.maximum(excess, self.encoding.radius)


def _stored_network(name: str, activations: list[str], arrays: dict[str, Array]) -> Network:
    return Network(tuple(Layer(arrays[f"{name}{i}"], kind) for i, kind in enumerate(activations)))


def _rows(values: ArrayLike, width: int, what: str) -> Array:
    array = finite(values, what)
    if array.ndim not in (1, 2) or array.shape[-1] != width:
        raise InputError(f"{what} must be ({width},) or (rows, {width}), not {array.shape}")
    return array.reshape(-1, width)


def _batches(rows: Array) -> list[Array]:
    return [rows[start : start + BATCH] for start in range(0, len(rows) or 1, BATCH)]


def _like(question: ArrayLike, answers: Array) -> Array:
    return answers[0] if np.ndim(question) == 1 else answers
