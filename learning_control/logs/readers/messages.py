"""From messages, in which joints come in any order, to a signal for each field of each joint."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs.limits import check_size
from learning_control.logs.log import SIGNALS, joint_names
from learning_control.logs.readers.signals import Signal

JOINT_STATE_FIELDS = ("position", "velocity", "effort")
# (quantity, role, unit) of the fields and the ros2_control interfaces that are read.
_MEANINGS = {
    **{quantity: (quantity, "measured", "") for quantity in SIGNALS},
    "torque": ("effort", "raw", ""),
    "force": ("effort", "raw", ""),
    "current": ("effort", "raw", "A"),
    "feedback.positions": ("position", "measured", ""),
    "feedback.velocities": ("velocity", "measured", ""),
    "feedback.accelerations": ("acceleration", "measured", ""),
    "feedback.effort": ("effort", "measured", ""),
    "reference.positions": ("command", "desired", ""),
    "output.effort": ("effort", "commanded", ""),
}


class Block(NamedTuple):
    """One field of the messages that list the same joints in the same order."""

    field: str
    joints: Sequence[str]
    """Empty if the messages name none."""
    rows: Array
    """Where each message comes in the log."""
    values: Array
    """(messages, joints); of no width where the field is empty."""


def from_blocks(
    blocks: Sequence[Block], rows: int, units: Mapping[str, str] | None = None
) -> list[Signal]:
    """Joints in the order in which they first appear, with NaN where a message lacks one.

    `units` are those that a table's header gives for its fields.
    """
    signals: dict[tuple[str, str], Signal] = {}
    for block in blocks:
        joints = block.joints or joint_names(block.values.shape[1])
        if len(set(joints)) < len(joints):
            raise InputError("a message names one joint twice; mend the node that publishes it")
        if block.values.shape[1] != len(joints):
            continue  # nothing says which joints these few values are of
        for joint, values in zip(joints, block.values.T, strict=True):
            if len(block.rows) == rows:
                signals[joint, block.field] = _signal(joint, block.field, values, units or {})
                continue
            if (joint, block.field) not in signals:
                check_size(rows, len(signals) + 1)
                empty = np.full(rows, np.nan)
                signals[joint, block.field] = _signal(joint, block.field, empty, units or {})
            signals[joint, block.field].values[block.rows] = values
    return list(signals.values())


def _signal(joint: str, field: str, values: Array, units: Mapping[str, str]) -> Signal:
    signal = Signal(f"{joint}/{field}", values, joint=joint, is_exact=True)
    if field in _MEANINGS:
        quantity, role, unit = _MEANINGS[field]
        signal.mean(quantity, joint, units.get(field, unit), role)
    else:
        signal.ignore("it is no field of a joint's measured motion")
    return signal
