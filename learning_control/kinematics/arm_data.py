"""The file of a user's arm: recorded pairs of joints and tip, and perhaps a forward model."""

from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array, finite
from learning_control.errors import InputError
from learning_control.kinematics.encoding import Encoding
from learning_control.kinematics.network import Layer, Network
from learning_control.kinematics.samples import Samples
from learning_control.logs.limits import check_file_size
from learning_control.logs.readers.matrix_files import load_mat, load_npz
from learning_control.logs.wording import listing
from learning_control.plants.arm import classic_limits
from learning_control.storage.atomic import PathLike
from learning_control.storage.formats import FileFormat

_FORMAT = FileFormat("MATLAB or NumPy", 1)
_LOADERS = {".mat": load_mat, ".npz": load_npz}
_WEIGHTS = ("fwd_Weight1", "fwd_Weight2")
_WEIGHT_LAYOUT = (
    "tip = fwd_Weight2 [tanh(fwd_Weight1 [qnet; 1]); 1], with fwd_Weight1 (hidden, joints + 1) "
    "and fwd_Weight2 (2, hidden + 1)"
)
_WORST_FORWARD_MISS = 0.15  # of the workspace's radius; a wrong layout misses by far more
_ROWS_CHECKED = 2000  # enough for a mean miss, however long the file is
# Room for numbers that were rounded when they were saved.
_ANGLE_TOLERANCE = 1e-3  # rad
_CODE_TOLERANCE = 0.01


class ArmData(NamedTuple):
    """What such a file holds.

    Attributes:
        samples: The pairs.
        forward: A network from the classic cosine codes to the tip in m, if the file has one.
    """

    samples: Samples
    forward: Network | None


def read_arm_data(path: PathLike) -> ArmData:
    """Read the pairs of an arm from a .mat or .npz file. Each matrix may also be transposed.

    Args:
        path: A file with `train_x` (rows, 2) in m and `train_q` (rows, joints) in rad. It may also
            have the classic codes `train_qnet`, which are checked, and a forward model's
            `fwd_Weight1` and `fwd_Weight2`.

    Raises:
        InputError: A variable is missing, or does not agree with the others.
    """
    file = Path(path).expanduser()
    with _FORMAT.reading(path):
        check_file_size(file.stat().st_size)
        if file.suffix.lower() not in _LOADERS or not file.is_file():
            raise InputError("is no .mat or .npz file; save train_x and train_q in one")
        found = _LOADERS[file.suffix.lower()](file)
        # The variables may be fields of a struct.
        variables = {name.rpartition(".")[2]: value for name, value in found.items()}
        samples = _samples(variables)
        if any(name in variables for name in _WEIGHTS):
            return ArmData(samples, _forward_model(variables, samples))
        return ArmData(samples, None)


def _matrix(variables: Mapping[str, Array], name: str) -> Array:
    if name not in variables:
        raise InputError(f"has no {name}; add it (found: {listing(variables) or 'nothing'})")
    matrix = finite(variables[name], name)
    if matrix.ndim != 2:
        raise InputError(f"{name} is {matrix.shape}; give a matrix")
    return matrix


def _table(variables: Mapping[str, Array], name: str) -> Array:
    """A matrix with one pair in each row. There are always more pairs than joints."""
    matrix = _matrix(variables, name)
    return matrix if len(matrix) >= matrix.shape[1] else matrix.T


def _samples(variables: Mapping[str, Array]) -> Samples:
    """The pairs. They have the classic limits if the file uses the classic code."""
    tips = _table(variables, "train_x")
    joints = _table(variables, "train_q")
    if tips.shape != (len(joints), 2):
        raise InputError(
            f"train_x is {tips.shape} and train_q {joints.shape}; give (rows, 2) and (rows, joints)"
        )
    samples = Samples(joints, tips)
    if "train_qnet" not in variables and _WEIGHTS[0] not in variables:
        return samples
    lower, upper = classic_limits(joints.shape[1])
    overshoot = np.maximum(lower - samples.lower, samples.upper - upper)
    if (overshoot > _ANGLE_TOLERANCE).any():
        raise InputError(
            "train_q leaves the ranges that qnet can encode (q1 in ±π/2, the others in 0 to π); "
            "leave out train_qnet and the fwd_Weights"
        )
    samples = Samples(joints, tips, (lower, upper))
    if "train_qnet" in variables:
        _check_codes(_table(variables, "train_qnet"), samples)
    return samples


def _check_codes(codes: Array, samples: Samples) -> None:
    expected = Encoding.of(samples, cosine=True).encode_joints(samples.joints)
    if codes.shape != expected.shape:
        raise InputError(f"train_qnet is {codes.shape} but train_q {expected.shape}; match them")
    wrong = np.argwhere(abs(codes - expected) > _CODE_TOLERANCE)
    if wrong.size:
        row, column = wrong[0]
        raise InputError(
            f"train_qnet({row + 1}, {column + 1}) is {codes[row, column]:.3f}, but "
            f"(cos(q1 + π/2), cos q2, ...) gives {expected[row, column]:.3f}; mend it or omit it"
        )


def _forward_model(variables: Mapping[str, Array], samples: Samples) -> Network:
    """Of the usual ways to lay the weights out, the one that reproduces train_x."""
    first, second = (_matrix(variables, name) for name in _WEIGHTS)
    inputs = samples.joints.shape[1]
    candidates = []
    for hidden, output in product((first, first.T), (second, second.T)):
        if hidden.shape[1] == inputs + 1 and output.shape == (2, len(hidden) + 1):
            for bias_first, logistic in product((False, True), repeat=2):
                candidates.append(_as_network(hidden, output, bias_first, logistic))
    if not candidates:
        raise InputError(
            f"fwd_Weight1 is {first.shape} and fwd_Weight2 {second.shape}; give {_WEIGHT_LAYOUT}"
        )
    encoding = Encoding.of(samples, cosine=True)
    joints, tips = samples.shuffled(np.random.default_rng(0), _ROWS_CHECKED)
    codes = encoding.encode_joints(joints)
    misses = [np.linalg.norm(network(codes) - tips, axis=1).mean() for network in candidates]
    if not min(misses) < _WORST_FORWARD_MISS * encoding.radius:
        raise InputError(
            f"its forward model misses train_x by {min(misses):.3g} on average; "
            f"leave it out, or give {_WEIGHT_LAYOUT}"
        )
    return candidates[int(np.argmin(misses))]


def _as_network(hidden: Array, output: Array, bias_first: bool, logistic: bool) -> Network:
    """The same function as a network of ours, which has tanh units and the bias last."""
    if bias_first:
        hidden = np.roll(hidden, -1, axis=1)
        output = np.roll(output, -1, axis=1)
    if logistic:  # logistic(u) = (1 + tanh(u / 2)) / 2
        hidden = hidden / 2
        halved = output[:, :-1] / 2
        output = np.column_stack([halved, output[:, -1] + halved.sum(axis=1)])
    return Network((Layer(hidden, "tanh"), Layer(output, "linear")))
