"""Watching and steering a running demo from another process: the ROS side of the page."""

from typing import TYPE_CHECKING

from learning_control.exports import lazy_exports

if TYPE_CHECKING:
    from learning_control.nodes.client.access import LiveParameter, NodeState, why_read_only
    from learning_control.nodes.client.graph import GraphClient, ServiceCall, client_node

__all__ = [
    "GraphClient",
    "LiveParameter",
    "NodeState",
    "ServiceCall",
    "client_node",
    "why_read_only",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "GraphClient": "graph",
        "LiveParameter": "access",
        "NodeState": "access",
        "ServiceCall": "graph",
        "client_node": "graph",
        "why_read_only": "access",
    },
)
