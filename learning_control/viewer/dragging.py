"""Points of the scene that the user drags."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.nodes.client.graph import Graph
from learning_control.plots.shapes import Shape
from learning_control.viewer.description import Handle, View

_LEAST_RADIUS = 0.028  # of the view's span, which a finger can still hit
_HALO = 0.65  # the radius, as a share of the point's diameter


class Grip:
    """A halo round a point. It is dragged parallel to the screen; in a planar view, in that plane.

    The place is sent for as long as it is held, since a simulated hand lets go in silence.
    """

    def __init__(self, server: Any, graph: Graph, handle: Handle, view: View) -> None:
        self._server, self._graph, self._handle, self._view = server, graph, handle, view
        self._halo = server.scene.add_icosphere(
            f"/grip {handle.shape}",
            radius=1.0,
            color=(86, 180, 233),
            opacity=0.35,
            side="back",  # so that it does not veil the point
            cast_shadow=False,
            visible=False,
        )
        self._halo.on_drag(self._dragged)
        self._offset = np.zeros(3)
        self._place: Array | None = None
        self._holder: int | None = None

    def poll(self, shapes: Mapping[str, Shape], locked: bool) -> None:
        shape = shapes.get(self._handle.shape)
        self._halo.visible = shape is not None and not locked
        if shape is None or locked:
            self._place = None
            return
        self._graph.offer_points(self._handle.topic)
        self._halo.position = shape.points[0]
        self._halo.scale = max(_LEAST_RADIUS * self._view.span, _HALO * shape.size)
        if (place := self._place) is None:
            return
        if self._holder not in self._server.get_clients() or not self._handle.is_held:
            self._place = None
        if self._view.planar:
            place[1] = shape.points[0, 1]
        with suppress(InputError):  # the page already says that it is read-only
            self._graph.send_point(self._handle.topic, tuple(place.tolist()))

    async def _dragged(self, event: Any) -> None:
        """In the server's thread, which keeps coroutines in order."""
        if event.phase == "start":
            self._offset = self._halo.position - np.array(event.start_position)
        self._place = np.array(event.end_position) + self._offset
        self._holder = None if event.phase == "end" else event.client_id
