"""Which signal is read for each quantity of each joint. Every other one gets a reason."""

import re

import numpy as np

from learning_control.errors import InputError
from learning_control.logs.columns.aliases import is_nameless, joint_key, joint_number
from learning_control.logs.columns.mapping import COLUMNS_EXAMPLE
from learning_control.logs.columns.signals import (
    DESIRED_ROLES,
    MEASURED_ROLES,
    ROLES,
    Signal,
    Source,
)
from learning_control.logs.columns.unit_names import lacks_si_factor
from learning_control.logs.limits import check_joint_count
from learning_control.logs.log import QUANTITIES, SIGNALS
from learning_control.logs.wording import listing, number_order

_MISS_AT_REST = 0.01  # rad or m; by which a joint that stands still may miss its command

# Text in a column of numbers is left out if it is as rare as a footer or a stray remark.
FEW_BAD_ROWS = 3
FEW_BAD_ROWS_SHARE = 0.05

ByJoint = dict[str, Signal]
"""By the joint's name in the log."""


def select_signals(source: Source) -> dict[str, ByJoint]:
    """The chosen signals of each quantity. The positions are in the order of the log's joints."""
    for quantity in SIGNALS:
        if any(signal.is_mapped for signal in source.of(quantity)):
            for signal in source.of(quantity):
                if not signal.is_mapped and signal.role not in DESIRED_ROLES:
                    signal.ignore(f"--columns names others for the {quantity}")
    _sort_out_roles(source)
    positions = _joints(source)
    chosen = {"position": positions}
    for quantity in SIGNALS[1:]:
        if signals := _of_joints(source.of(quantity), positions, source.notes):
            chosen[quantity] = signals
    _check_commands(chosen)
    for signals in chosen.values():
        for signal in signals.values():
            check_cells(signal, source.notes)
    return {quantity: signals for quantity, signals in chosen.items() if signals}


def _sort_out_roles(source: Source) -> None:
    """Beside measured positions, desired ones are the commands. Without, they are the motion."""
    is_measured = any(signal.role in MEASURED_ROLES for signal in source.of("position"))
    for signal in source.signals:
        quantity = signal.quantity
        if signal.role == "unrelated":
            signal.ignore(f"it is an error, a limit or a part, and not the {quantity} itself")
        elif quantity in ("velocity", "acceleration") and lacks_si_factor(signal.unit, quantity):
            signal.ignore(f"it is in {signal.unit}, so the {quantity} is derived")
        elif is_measured and quantity in QUANTITIES and signal.role in DESIRED_ROLES:
            if quantity == "position":
                signal.quantity = "command"
            elif (quantity, signal.role) != ("effort", "commanded"):
                signal.ignore(f"it is a desired {quantity}, and the motion is measured")


def _joints(source: Source) -> ByJoint:
    """The best position of each joint."""
    signals = source.of("position")
    if not signals:
        names = [signal.name for signal in source.signals if signal.name]
        remedy = "give --rate"
        if any(source.of(quantity) for quantity in (*SIGNALS, "time")):
            remedy = "give --columns 'position=*'"
        raise InputError(
            f"has no joint positions among {listing(names)}; give their file with this one, name "
            f"them as in {COLUMNS_EXAMPLE}, or if each column is a joint, {remedy}"
        )
    rivals: dict[object, list[Signal]] = {}
    for signal in signals:
        key = signal.joint if signal.is_exact else joint_key(signal.joint)
        rivals.setdefault(key, []).append(signal)
    check_joint_count(len(rivals))
    best = [_best(group) for group in rivals.values()]
    # Joints that differ only in a number go by that number, since an export may have q1, q10, q2.
    keys = {signal: " ".join(joint_key(signal.joint)) for signal in best}
    stems = {re.sub(r"\d+$", "", key) for key in keys.values()}
    if len(stems) == 1 and not any(signal.is_exact or signal.is_mapped for signal in best):
        best.sort(key=lambda signal: number_order(keys[signal]))
    return dict(zip(_names(best), best, strict=True))


def _names(positions: list[Signal]) -> list[str]:
    """Joints that are only numbered become joint1, joint2, ..., even if counted from 0."""
    numbers = [None if signal.is_exact else joint_number(signal.joint) for signal in positions]
    shift = 1 if 0 in numbers else 0
    names = []
    for signal, number in zip(positions, numbers, strict=True):
        if len(positions) == 1 and not signal.is_exact and is_nameless(signal.joint):
            names.append("joint1")
        elif number is None or re.fullmatch(r"joint_?\d+", signal.joint):
            names.append(signal.joint or signal.name)
        elif None in numbers and not signal.joint.isdecimal():  # j2 beside named joints
            names.append(signal.joint)
        else:
            names.append(f"joint{number + shift}")
    if len(set(names)) < len(names):
        listed = listing([signal.name for signal in positions])
        raise InputError(f"two of {listed} name the same joint; rename one")
    return names


def _best(rivals: list[Signal]) -> Signal:
    """Of the signals for one quantity of one joint, the one that is read."""

    def order(signal: Signal) -> tuple[bool, bool, int, int, bool]:
        return (
            not signal.is_mapped,  # the user's choice comes first
            lacks_si_factor(signal.unit, str(signal.quantity)),  # then a torque before a current
            ROLES.index(signal.role),
            signal.rank,
            not signal.unit,
        )

    best, *others = sorted(rivals, key=order)
    for other in others:
        if order(other) == order(best) and other.unit == best.unit:
            raise InputError(
                f"has two columns for the same {best.quantity}, {best.name} and {other.name}; "
                "rename one, skip one with --columns, or give --layout"
            )
        other.ignore(f"{best.name} is read in its place; --columns would choose this one")
    return best


def _of_joints(signals: list[Signal], positions: ByJoint, notes: list[str]) -> ByJoint:
    """The best of `signals` for each joint: by name, or by order where q0 meets tau1."""
    joints = {signal: _joint_of(signal, positions) for signal in signals}
    named = {joint for joint in joints.values() if joint}
    if len(named) < len(positions) and (in_order := _matched_by_order(joints, positions)):
        joints |= in_order
        notes.append(f"{listing([signal.name for signal in in_order])} go to the joints in order")

    has_numbered_joints = any(joint_number(signal.joint) for signal in positions.values())
    rivals: dict[str, list[Signal]] = {}
    for signal, joint in joints.items():
        is_numbered_effort = signal.quantity == "effort" and joint_number(signal.joint) is not None
        if joint is not None:
            rivals.setdefault(joint, []).append(signal)
        elif signal.is_mapped or (is_numbered_effort and has_numbered_joints):
            raise InputError(
                f"has {signal.name} but no position of that joint; add it, or say what the column "
                f"is, as in --columns {signal.quantity}:{next(iter(positions))}={signal.name} "
                f"or skip={signal.name}"
            )
        else:
            signal.ignore("it names no joint that has a position")
    return {joint: _best(group) for joint, group in rivals.items()}


def _matched_by_order(joints: dict[Signal, str | None], positions: ByJoint) -> dict[Signal, str]:
    """The joints of signals that can go to them only in order. `joints` is what their names say.

    So can as many as there are joints, if the user listed them, or if they are numbered and the
    positions are either named or counted from the other of 0 and 1.
    """
    mapped = [signal for signal in joints if signal.is_mapped]
    if len(mapped) == len(positions) and not any(joints[signal] for signal in mapped):
        return dict(zip(mapped, positions, strict=True))
    numbers = {one: number for one in joints if (number := joint_number(one.joint)) is not None}
    series = sorted(set(numbers.values()))
    own = [joint_number(signal.joint) for signal in positions.values()]
    if len(series) == len(positions) and (set(own) == {None} or {series[0], own[0]} == {0, 1}):
        joint_of_number = dict(zip(series, positions, strict=True))
        return {signal: joint_of_number[number] for signal, number in numbers.items()}
    return {}


def _joint_of(signal: Signal, positions: ByJoint) -> str | None:
    """The joint that `signal` names: to the letter, or in a spelling that fits only one."""
    if len(positions) == 1 and not signal.is_exact and is_nameless(signal.joint):
        return next(iter(positions))
    found = [name for name, one in positions.items() if one.joint == signal.joint]
    if not found and not (signal.is_exact and any(one.is_exact for one in positions.values())):
        key = joint_key(signal.joint)
        found = [name for name, one in positions.items() if joint_key(one.joint) == key]
    return found[0] if len(found) == 1 else None


def _check_commands(chosen: dict[str, ByJoint]) -> None:
    """Ignore commands that the positions do not follow.

    A policy's action may as well be a step or a torque, and a column of targets may be unused.
    """
    commands = chosen.get("command", {})
    unsure = {
        joint: signal
        for joint, signal in commands.items()
        if not signal.is_mapped and (not signal.is_exact or signal.name.startswith("action"))
    }
    far = [joint for joint in unsure if _is_far(commands[joint], chosen["position"][joint])]
    if len(far) > len(unsure) / 2:
        for joint in unsure:
            commands.pop(joint).ignore("the positions do not follow it, so it commands no position")


def _is_far(command: Signal, position: Signal) -> bool:
    """Whether the RMS distance between the two is more than the position's own spread."""
    if len(position.values) != len(command.values):
        return False
    errors = command.values - position.values
    known = np.isfinite(errors)
    if not known.any():
        return False
    return bool(np.sqrt(np.mean(errors[known] ** 2)) > position.values[known].std() + _MISS_AT_REST)


def check_cells(signal: Signal, notes: list[str]) -> None:
    """Refuse a column with much text among its numbers, and make a note of a little."""
    if cells := signal.unread:
        rows = len(signal.values)
        found = (
            f"{signal.name} has text such as {cells[0][:40]!r} in {len(cells):,} of {rows:,} rows"
        )
        if len(cells) > max(FEW_BAD_ROWS, FEW_BAD_ROWS_SHARE * rows) or len(cells) == rows:
            raise InputError(f"{found}; write plain numbers, or skip it with --columns or --layout")
        if not any(note.endswith("which is left out") for note in notes):
            notes.append(f"{found}, which is left out")
