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
from learning_control.logs.columns.unit_names import is_foreign
from learning_control.logs.limits import check_joints
from learning_control.logs.log import QUANTITIES, SIGNALS
from learning_control.logs.wording import listing, number_order

_MISS_AT_REST = 0.01  # rad or m; by which a joint that stands still may miss its command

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
            _check_cells(signal, source.notes)
    return {quantity: signals for quantity, signals in chosen.items() if signals}


def _sort_out_roles(source: Source) -> None:
    """Beside measured positions, desired ones are the commands. Without, they are the motion."""
    is_measured = any(signal.role in MEASURED_ROLES for signal in source.of("position"))
    for signal in source.signals:
        quantity = signal.quantity
        if signal.role == "unrelated":
            signal.ignore(f"it is an error, a limit or a part, and not the {quantity} itself")
        elif quantity in ("velocity", "acceleration") and is_foreign(signal.unit, quantity):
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
    check_joints(len(rivals))
    best = [_best(group) for group in rivals.values()]
    stems = {re.sub(r"\d+$", "", " ".join(joint_key(signal.joint))) for signal in best}
    if len(stems) == 1 and not any(signal.is_exact or signal.is_mapped for signal in best):
        best.sort(key=lambda signal: number_order(" ".join(joint_key(signal.joint))))  # q1, q10, q2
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
        elif None in numbers and not signal.joint.isdecimal():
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
        is_odd = is_foreign(signal.unit, str(signal.quantity))
        return not signal.is_mapped, is_odd, ROLES.index(signal.role), signal.rank, not signal.unit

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
    numbered = {s: number for s in signals if (number := joint_number(s.joint)) is not None}
    series = sorted(set(numbered.values()))
    own = [joint_number(signal.joint) for signal in positions.values()]
    if len(set(filter(None, joints.values()))) < len(positions):
        mapped = [signal for signal in signals if signal.is_mapped]
        in_order = {}
        if len(mapped) == len(positions) and not any(joints[signal] for signal in mapped):
            in_order = dict(zip(mapped, positions, strict=True))
        elif len(series) == len(positions) and (
            set(own) == {None} or {series[0], own[0]} == {0, 1}
        ):
            in_order = {s: list(positions)[series.index(n)] for s, n in numbered.items()}
        if in_order:
            joints |= in_order
            notes.append(f"{listing([s.name for s in in_order])} go to the joints in order")
    rivals: dict[str, list[Signal]] = {}
    for signal, joint in joints.items():
        if joint is not None:
            rivals.setdefault(joint, []).append(signal)
        elif signal.is_mapped or (signal.quantity == "effort" and signal in numbered and any(own)):
            raise InputError(
                f"has {signal.name} but no position of that joint; add it, or say what the column "
                f"is, as in --columns {signal.quantity}:{next(iter(positions))}={signal.name} "
                f"or skip={signal.name}"
            )
        else:
            signal.ignore("it names no joint that has a position")
    return {joint: _best(group) for joint, group in rivals.items()}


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
    far = 0
    for joint, command in unsure.items():
        position = chosen["position"][joint].values
        if len(position) == len(command.values):
            known = np.isfinite(command.values - position)
            miss = np.sqrt(np.mean((command.values - position)[known] ** 2)) if known.any() else 0.0
            far += bool(miss and miss > position[known].std() + _MISS_AT_REST)
    if 2 * far > len(unsure):
        for joint in unsure:
            commands.pop(joint).ignore("the positions do not follow it, so it commands no position")


def _check_cells(signal: Signal, notes: list[str]) -> None:
    if cells := signal.unread:
        rows = len(signal.values)
        found = (
            f"{signal.name} has text such as {cells[0][:40]!r} in {len(cells):,} of {rows:,} rows"
        )
        if len(cells) > max(3, 0.05 * rows) or len(cells) == rows:
            raise InputError(f"{found}; write plain numbers, or skip it with --columns or --layout")
        if not any(note.endswith("which is left out") for note in notes):
            notes.append(f"{found}, which is left out")
