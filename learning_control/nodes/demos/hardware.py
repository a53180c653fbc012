"""The settings of the hardware launch that follow from the others."""

from collections.abc import Mapping
from contextlib import suppress

from learning_control.nodes.demos.description import Values
from learning_control.storage.resources import find_file

_LOOKING_AHEAD = ("trajectory_publisher", "primitive_player", "feedforward", "pd_feedback")
_FIRST_TOUCH = 10.0  # N, with which a guarded move may meet a hard surface
_LONGEST_LOOK_AHEAD = 0.2  # s, as those nodes allow


def complete(given: Mapping[str, str], values: Values) -> None:
    """Fill in those of the parameters `values` that the user has not given."""
    _allow_contact(values)
    _look_ahead(values)


def _allow_contact(values: Values) -> None:
    """The contact that a primitive is to make is no collision."""
    if "trajectory_publisher" in values:  # any player is on standby, and makes none yet
        return
    with suppress(ValueError):  # the player says what is wrong with a force that is no number
        if force := float(values.get("primitive_player", {}).get("contact_force", 0)):
            values["feedforward"].setdefault("allowed_force", f"{force + _FIRST_TOUCH:g}")


def _look_ahead(values: Values) -> None:
    """A servo model needs the reference as far ahead as the arm's delay."""
    feedforward = values["feedforward"]
    if feedforward.get("command_interface") != "position" or "look_ahead" in feedforward:
        return
    from learning_control.servo import SERVO_FORMAT

    file = find_file(feedforward.get("model", "none"))
    if SERVO_FORMAT.describes(file):  # the node says what is wrong with any other
        with SERVO_FORMAT.open(file, header_only=True) as (header, _):
            delay = min(float(header["delay"]), _LONGEST_LOOK_AHEAD)
        for node in values.keys() & _LOOKING_AHEAD:
            values[node].setdefault("look_ahead", f"{delay:g}")
