"""The learned inverse kinematics of a planar arm, and its file."""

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
_NETWORKS = ("forward", "direct", "distal")  # as they are named in the file

# Distances in radii of the workspace.
_REACHED = 1e-3  # about a millimetre on the classic arm
_FAR_OUT_OF_REACH = 0.05  # nearer to the workspace than this, a controller still extrapolates well
_FARTHEST = 1e3  # beyond this only a target's direction matters, and its square might overflow

_BATCH_ROWS = 2048  # so that the signals stay in the cache, and memory does not grow with the rows


class Solution(NamedTuple):
    """The result of `InverseKinematics.solve`. For a batch, each field has a row for each target.

    Attributes:
        joints: (joints,) in rad.
        tip: Where the forward model expects the tip in that pose, (2,) in m.
        reached: Whether that is on the target.
    """

    joints: Array
    tip: Array
    reached: Array


@dataclass(frozen=True)
class InverseKinematics:
    """A learned forward model of a planar arm, and two controllers that invert it.

    Get one from `load`, or from `learn(samples).model`. Each method takes one point or a batch of
    rows, and answers in the same form.

    Attributes:
        encoding: Converts between SI units and the codes in which the networks work.
        forward: From the joints to the tip.
        direct: From the tip to the joints, trained on the error of the joints.
        distal: From the tip to the joints, trained on the error of the tip.
        anchors: Poses (rows, joints) in rad, whose tips are spread over the workspace.
    """

    encoding: Encoding
    forward: Network
    direct: Network
    distal: Network
    anchors: Array

    def tip(self, joints: ArrayLike) -> Array:
        """Predict the tip's position with the forward model.

        Args:
            joints: (joints,) or (rows, joints), in rad.

        Returns:
            (2,) or (rows, 2), in m.
        """
        poses = _as_rows(joints, len(self.encoding.lower), "joint angles")
        codes = [self.forward(self.encoding.encode_joints(batch)) for batch in _batches(poses)]
        return _shaped_like(joints, self.encoding.decode_tips(np.vstack(codes)))

    def predict(self, targets: ArrayLike, controller: str = "distal") -> Array:
        """Choose the joints by one pass through a controller, with no refinement.

        A controller knows nothing beyond the workspace. So for a target that is well out of reach,
        it is asked for the nearest point that the arm can reach. `solve` tells which those are.

        Args:
            targets: (2,) or (rows, 2), in m.
            controller: "distal" or "direct".

        Returns:
            (joints,) or (rows, joints), in rad and within the limits.
        """
        choose(controller, ("distal", "direct"), "controller")
        network = self.distal if controller == "distal" else self.direct
        codes = self._encode_targets(targets)
        poses = [self._one_pass(network, batch) for batch in _batches(codes)]
        return _shaped_like(targets, self.encoding.decode_joints(np.vstack(poses)))

    def solve(self, targets: ArrayLike) -> Solution:
        """Refine the distal controller's answer through the forward model.

        Args:
            targets: (2,) or (rows, 2), in m.

        Returns:
            The pose for each target. For one out of reach, it is the pose that comes nearest.
        """
        codes = self._encode_targets(targets)
        poses = [self._refined(batch) for batch in _batches(codes)]
        joints = self.encoding.decode_joints(np.vstack(poses))
        tips = self.tip(joints)
        misses = np.linalg.norm(self.encoding.encode_tips(tips) - codes, axis=1)
        return Solution(
            joints=_shaped_like(targets, joints),
            tip=_shaped_like(targets, tips),
            reached=_shaped_like(targets, misses < _REACHED),
        )

    def save(self, path: PathLike) -> None:
        """Write the model to exactly `path`, all or nothing."""
        encoding = self.encoding
        arrays = {"lower": encoding.lower, "upper": encoding.upper, "centre": encoding.centre}
        activations = {}
        for name in _NETWORKS:
            layers = getattr(self, name).layers
            activations[name] = [layer.activation for layer in layers]
            for index, layer in enumerate(layers):
                arrays[f"{name}{index}"] = layer.weights
        arrays["anchors"] = self.anchors
        fields = {"radius": encoding.radius, "cosine": encoding.cosine, "activations": activations}
        FORMAT.save(path, fields, arrays)

    @classmethod
    def load(cls, path: PathLike | None = None) -> "InverseKinematics":
        """Open a saved model.

        Args:
            path: A file from `save`. By default it is the shipped model of the classic arm.

        Raises:
            InputError: The file is missing, damaged or of another kind.
        """
        with FORMAT.open(data_file("arm.npz") if path is None else path) as (header, stored):
            arrays = {name: finite(array, name) for name, array in stored.items()}
            encoding = Encoding(
                lower=arrays["lower"],
                upper=arrays["upper"],
                centre=arrays["centre"],
                radius=float(header["radius"]),
                cosine=header["cosine"],
            )
            if not ((encoding.lower < encoding.upper).all() and 0 < encoding.radius < np.inf):
                raise ValueError("a range is empty")
            forward, direct, distal = (
                _stored_network(name, header["activations"][name], arrays) for name in _NETWORKS
            )
            model = cls(encoding, forward, direct, distal, arrays["anchors"])
            # Use every part once, so that parts that do not fit fail here and not in a node.
            model.solve(encoding.centre + 2 * encoding.radius)
            model.tip(model.predict(encoding.centre, "direct"))
            return model

    def _encode_targets(self, targets: ArrayLike) -> Array:
        """The codes (rows, 2) of targets, with none farther out than `_FARTHEST`."""
        offsets = _as_rows(targets, 2, "targets") - self.encoding.centre
        least_scale = abs(offsets).max(axis=1, keepdims=True) / _FARTHEST
        return offsets / np.maximum(least_scale, self.encoding.radius)

    def _refined(self, targets: Array) -> Array:
        """The codes of the poses that come nearest to the codes `targets`."""
        anchors = self.encoding.encode_joints(self.anchors)
        return refine(self.forward, targets, self.distal(targets), anchors)

    def _one_pass(self, controller: Network, targets: Array) -> Array:
        """The codes of a controller's poses, for `targets` or else the nearest points in reach."""
        poses = controller(targets)
        # Only a target that the controller misses can be out of reach.
        missed = np.flatnonzero(_is_far(self.forward(poses), targets))
        if missed.size:
            nearest = self.forward(self._refined(targets[missed]))
            is_out_of_reach = _is_far(nearest, targets[missed])
            poses[missed[is_out_of_reach]] = controller(nearest[is_out_of_reach])
        return poses


def _is_far(tips: Array, targets: Array) -> Array:
    return np.linalg.norm(tips - targets, axis=1) > _FAR_OUT_OF_REACH


def _stored_network(name: str, activations: list[str], arrays: dict[str, Array]) -> Network:
    layers = [
        Layer(arrays[f"{name}{index}"], activation) for index, activation in enumerate(activations)
    ]
    return Network(tuple(layers))


def _as_rows(values: ArrayLike, width: int, what: str) -> Array:
    """One point or a batch as (rows, width). `what` names it in an error."""
    array = finite(values, what)
    if array.ndim not in (1, 2) or array.shape[-1] != width:
        raise InputError(f"{what} must be ({width},) or (rows, {width}), not {array.shape}")
    return array.reshape(-1, width)


def _batches(rows: Array) -> list[Array]:
    """At least one batch, so that no rows give an empty answer of the right width."""
    starts = range(0, max(len(rows), 1), _BATCH_ROWS)
    return [rows[start : start + _BATCH_ROWS] for start in starts]


def _shaped_like(question: ArrayLike, answers: Array) -> Array:
    """The only row of `answers` if the question was one point, and else all of them."""
    return answers[0] if np.ndim(question) == 1 else answers
