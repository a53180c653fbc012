"""From JointState messages, in which joints come in any order, to a log."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs.limits import check_joints, check_size
from learning_control.logs.log import Log, joint_names

MESSAGE_FIELDS = ("position", "velocity", "effort")


class Batch(NamedTuple):
    """The messages that list the same joints in the same order and fill the same fields."""

    names: Sequence[str]
    rows: Array
    """Where each message comes in the log."""
    fields: Mapping[str, Array]
    """By quantity, (messages, joints); of no width where the field is empty."""


def from_batches(batches: Sequence[Batch], rows: int) -> Log:
    """Joints in the order in which they first appear, with NaN where a message lacks one."""
    batches = [
        batch
        if batch.names
        else batch._replace(names=joint_names(batch.fields["position"].shape[1]))
        for batch in batches
    ]
    names = list(dict.fromkeys(name for batch in batches for name in batch.names))
    check_joints(len(names))
    check_size(rows, len(MESSAGE_FIELDS) * len(names))
    arrays: dict[str, Any] = {}
    for batch in batches:
        if len(set(batch.names)) < len(batch.names):
            raise InputError("a message names one joint twice; mend the node that publishes it")
        for quantity, values in batch.fields.items():
            if values.shape[1] != len(batch.names) or not batch.names:
                continue  # nothing says which joints these few values are of
            if quantity not in arrays:
                arrays[quantity] = np.full((rows, len(names)), np.nan, order="F")
            for name, column in zip(batch.names, values.T, strict=True):
                arrays[quantity][batch.rows, names.index(name)] = column
    if "position" not in arrays:
        raise InputError("its messages lack a position for each name; choose another with --topic")
    return Log(names=names, **arrays)
