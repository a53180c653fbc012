"""How `primitive_player` joins the hardware launch and the workcell."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from learning_control.nodes.demos.description import Argument, Demo

PLAYER = "primitive_player"
TEACHER = "teacher"
PUBLISHER = "trajectory_publisher"

_PLAYER_ARGUMENTS = (
    Argument.for_all(
        "primitive", "A file from `teach`, to play in place of trajectories.", [PLAYER]
    ),
    Argument.for_all("contact_force", "The N with which it ends on a surface.", [PLAYER]),
    Argument.for_all("force_topic", "A wrist sensor's; by default the observer's.", [PLAYER]),
    Argument.for_all("terms_file", "Where what it learns of that surface is kept.", [PLAYER]),
)

# The launch arguments of other nodes that the player takes too.
_SHARED_ARGUMENTS = (
    "urdf",
    "joints",
    "state_topic",
    "command_interface",
    "compensates_gravity",
    "rate",
    "position_min",
    "position_max",
    "velocity_limit",
    "torque_limit",
    "torque_rate_limit",
    "floor",
    "boxes",
    "look_ahead",
    "tool_frame",
)


def offering_player(demo: Demo, on_standby: bool = False) -> Demo:
    """Give a demo the argument `primitive`, with which the player replaces the publisher.

    Args:
        demo: One that has a `trajectory_publisher`.
        on_standby: Whether, without that argument, a player waits beside the publisher.
    """
    with_player = _regrouped(demo, _player_for_publisher)
    arguments = [_without_publisher(_with_player(argument)) for argument in demo.arguments]
    with_player = replace(with_player, arguments=(*arguments, *_PLAYER_ARGUMENTS))

    if on_standby:
        demo = _regrouped(demo, _player_beside_publisher)
        demo = replace(demo, arguments=tuple(map(_with_player, demo.arguments)))
    offered = [replace(argument, targets=()) for argument in _PLAYER_ARGUMENTS]
    return replace(demo, arguments=(*demo.arguments, *offered), with_player=with_player)


def _regrouped(demo: Demo, change: Callable[[Iterable[str]], tuple[str, ...]]) -> Demo:
    """The demo with a `change` to its executables, in each of its layouts."""
    return replace(demo, executables=change(demo.executables), apart=tuple(map(change, demo.apart)))


def _player_for_publisher(executables: Iterable[str]) -> tuple[str, ...]:
    """The teacher goes too, since it sends its motions to the publisher."""
    return tuple(PLAYER if name == PUBLISHER else name for name in executables if name != TEACHER)


def _player_beside_publisher(executables: Iterable[str]) -> tuple[str, ...]:
    names = list(executables)
    if PUBLISHER in names:
        names.insert(names.index(PUBLISHER) + 1, PLAYER)
    return tuple(names)


def _with_player(argument: Argument) -> Argument:
    if argument.name not in _SHARED_ARGUMENTS:
        return argument
    return replace(argument, targets=(*argument.targets, f"{PLAYER}.{argument.name}"))


def _without_publisher(argument: Argument) -> Argument:
    targets = [target for target in argument.targets if not target.startswith(f"{PUBLISHER}.")]
    return replace(argument, targets=tuple(targets))
