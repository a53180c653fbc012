"""The hardware launch and the workcell with `primitive_player` in place of the trajectories."""

from collections.abc import Iterable
from dataclasses import replace

from learning_control.nodes.demos.description import Argument, Demo

PLAYER, TEACHER, _REPLACED = "primitive_player", "teacher", "trajectory_publisher"
_OWN_ARGUMENTS = (
    Argument.for_all(
        "primitive", "A file from `teach`, to play in place of trajectories.", [PLAYER]
    ),
    Argument.for_all("contact_force", "The N with which it ends on a surface.", [PLAYER]),
    Argument.for_all("force_topic", "A wrist sensor's; by default the observer's.", [PLAYER]),
)
# The settings that the player has in common with the node that it replaces.
_SHARED = (
    *("urdf", "joints", "state_topic", "command_interface", "compensates_gravity", "rate"),
    *("position_min", "position_max", "velocity_limit", "torque_limit", "torque_rate_limit"),
    *("floor", "boxes", "look_ahead", "tool_frame"),
)


def offering_player(demo: Demo) -> Demo:
    """`demo`, in which the launch argument `primitive` starts the player."""

    def swapped(executables: Iterable[str]) -> tuple[str, ...]:
        kept = (name for name in executables if name != TEACHER)  # which sends trajectories
        return tuple(PLAYER if name == _REPLACED else name for name in kept)

    def retargeted(argument: Argument) -> Argument:
        others = [target for target in argument.targets if not target.startswith(_REPLACED)]
        own = [f"{PLAYER}.{argument.name}"] if argument.name in _SHARED else []
        return replace(argument, targets=(*others, *own))

    with_player = replace(
        demo,
        executables=swapped(demo.executables),
        apart=tuple(map(swapped, demo.apart)),
        arguments=(*map(retargeted, demo.arguments), *_OWN_ARGUMENTS),
    )
    offered = (replace(argument, targets=()) for argument in _OWN_ARGUMENTS)
    return replace(demo, arguments=(*demo.arguments, *offered), with_player=with_player)
