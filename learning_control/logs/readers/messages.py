"""From messages, in which joints come in any order, to a signal for each field of each joint."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.logs.columns.aliases import is_nameless, readings
from learning_control.logs.columns.signals import Signal
from learning_control.logs.limits import check_size
from learning_control.logs.log import joint_names

JOINT_STATE_FIELDS = ("position", "velocity", "effort")


class Block(NamedTuple):
    """One field of the messages that list the same joints in the same order."""

    field: str
    joints: Sequence[str]
    """Empty if the messages name none."""
    rows: Array
    """Where each message comes in the log."""
    values: Array
    """(messages, joints); of no width where the field is empty."""


def from_blocks(blocks: Sequence[Block], rows: int) -> list[Signal]:
    """Joints in the order in which they first appear, with NaN where a message lacks one."""
    signals: dict[tuple[str, str], Signal] = {}
    for block in blocks:
        joints = block.joints or joint_names(block.values.shape[1])
        if len(set(joints)) < len(joints):
            raise InputError("a message names one joint twice; mend the node that publishes it")
        if block.values.shape[1] != len(joints):
            continue  # nothing says which joints these few values are of
        for joint, values in zip(joints, block.values.T, strict=True):
            if len(block.rows) == rows:
                signals[joint, block.field] = _signal(joint, block.field, values)
                continue
            if (joint, block.field) not in signals:
                check_size(rows, len(signals) + 1)
                signals[joint, block.field] = _signal(joint, block.field, np.full(rows, np.nan))
            signals[joint, block.field].values[block.rows] = values
    return list(signals.values())


def _signal(joint: str, field: str, values: Array) -> Signal:
    """A field is read if it is named by aliases alone, as `effort` or `feedback.positions` is."""
    signal = Signal(f"{joint}/{field}", values, is_exact=True)
    found = readings(field.replace("output.effort", "commanded effort"))
    if found and is_nameless(found[0].joint):
        signal.mean(found[0].quantity, joint, found[0].unit, found[0].role, found[0].rank)
    else:
        signal.ignore("it is no field of a joint's measured motion")
    return signal
