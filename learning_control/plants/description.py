"""URDF of a planar chain, so that robot_state_publisher and RViz's RobotModel can show it."""

import math
from collections.abc import Sequence


def planar_chain_urdf(
    name: str, lengths: Sequence[float], ranges: Sequence[tuple[float, float]] | None = None
) -> str:
    """Links of `lengths` m in the x-z plane of `world`, on joint1, joint2, ..., anticlockwise.

    Without `ranges` (rad) the joints turn freely.
    """
    parts = ['<link name="world"/>']
    parent, offset = "world", 0.0
    for index, length in enumerate(lengths):
        link, kind, limit = f"link{index + 1}", "continuous", ""
        if ranges is not None:
            lower, upper = ranges[index]
            kind = "revolute"
            limit = f'<limit lower="{lower}" upper="{upper}" effort="0" velocity="0"/>'
        parts.append(
            f'<link name="{link}"><visual>'
            f'<origin xyz="{length / 2} 0 0" rpy="0 {math.pi / 2} 0"/>'
            f'<geometry><cylinder radius="{sum(lengths) / 100}" length="{length}"/></geometry>'
            '<material name="grey"><color rgba="0.5 0.5 0.5 1"/></material></visual></link>'
            f'<joint name="joint{index + 1}" type="{kind}"><parent link="{parent}"/>'
            f'<child link="{link}"/><origin xyz="{offset} 0 0"/><axis xyz="0 -1 0"/>{limit}</joint>'
        )
        parent, offset = link, length
    return f'<robot name="{name}">{"".join(parts)}</robot>'
