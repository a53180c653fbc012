"""Points of the scene that the user drags."""

import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from learning_control.errors import InputError
from learning_control.nodes.client.graph import Graph
from learning_control.plots.shapes import Shape
from learning_control.viewer.controls import HANDS_OFF_SECONDS
from learning_control.viewer.views import Handle


class Grip:
    """Arrows in the x-z plane. Once let go, they return to where the node draws the point."""

    def __init__(self, scene: Any, graph: Graph, handle: Handle, span: float) -> None:
        self._graph, self._handle = graph, handle
        self._arrows = scene.add_transform_controls(
            f"/grip {handle.label}",
            scale=0.07 * span,
            line_width=4.0,
            active_axes=(True, False, True),
            disable_rotations=True,
            depth_test=False,
            visible=False,
        )
        self._seen, self._moved_at = self._place(), 0.0

    def poll(self, shapes: Mapping[str, Shape]) -> None:
        shape = shapes.get(self._handle.shape)
        self._arrows.visible = shape is not None and not self._graph.read_only
        if self._arrows.visible:
            self._graph.offer_points(self._handle.topic)
        if (place := self._place()) != self._seen:
            self._seen, self._moved_at = place, time.monotonic()
            with suppress(InputError):  # the page already says that it is read-only
                self._graph.send_point(self._handle.topic, place)
        elif shape and time.monotonic() > self._moved_at + HANDS_OFF_SECONDS:
            self._arrows.position = shape.points[0]
            self._seen = self._place()

    def _place(self) -> tuple[float, ...]:
        return tuple(map(float, self._arrows.position))
