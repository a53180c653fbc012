"""Dragging the points of a scene: a goal, an obstacle, or an arm's tool."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.nodes.client import GraphClient
from learning_control.plots import Shape
from learning_control.viewer.description import DragPoint, View

_LEAST_RADIUS = 0.028  # of the view's span, which a finger can still hit
_RADIUS_PER_DIAMETER = 0.65  # so that the halo shows round the marker
_SKY_BLUE = (86, 180, 233)


class Grip:
    """The halo by which a point is dragged: parallel to the screen, or in a planar robot's plane.

    Args:
        server: viser's.
        graph: Publishes the point's position, if the page may.
        point: The marker that it sits on, and the topic.
        view: Gives the scale and the plane.
    """

    def __init__(self, server: Any, graph: GraphClient, point: DragPoint, view: View) -> None:
        self._server = server
        self._graph = graph
        self._point = point
        self._view = view
        self._halo = server.scene.add_icosphere(
            f"/grip {point.shape}",
            radius=1.0,
            color=_SKY_BLUE,
            opacity=0.35,
            side="back",  # so that it does not veil the marker
            cast_shadow=False,
            visible=False,
        )
        self._halo.on_drag(self._on_drag)
        self._offset_from_mouse = np.zeros(3)
        self._position_to_send: Array | None = None
        self._dragging_client: int | None = None

    def poll(self, shapes: Mapping[str, Shape], is_locked: bool) -> None:
        """Follow the marker, and publish where the user has dragged it.

        Args:
            shapes: Those in the scene, by name.
            is_locked: Whether the page is read-only, which hides the halo.
        """
        shape = shapes.get(self._point.shape)
        self._halo.visible = shape is not None and not is_locked
        if shape is None or is_locked:
            self._position_to_send = None
            return
        self._halo.position = shape.points[0]
        self._halo.scale = max(_LEAST_RADIUS * self._view.span, _RADIUS_PER_DIAMETER * shape.size)
        self._graph.advertise_points(self._point.topic)

        position = self._position_to_send
        if position is None:
            return
        # The simulated hand lets go when the messages stop, so a held point is sent each time.
        is_still_held = self._point.is_held and self._dragging_client in self._server.get_clients()
        if not is_still_held:
            self._position_to_send = None
        if self._view.planar:
            position[1] = shape.points[0, 1]
        with suppress(InputError):  # the page already says that it is read-only
            self._graph.publish_point(self._point.topic, tuple(position.tolist()))

    async def _on_drag(self, event: Any) -> None:
        """Runs in the server's thread. It is a coroutine, since viser keeps only those in order."""
        if event.phase == "start":
            self._offset_from_mouse = self._halo.position - np.array(event.start_position)
        self._position_to_send = np.array(event.end_position) + self._offset_from_mouse
        self._dragging_client = None if event.phase == "end" else event.client_id
