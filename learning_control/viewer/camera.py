"""The camera, the light and the grid around a scene."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from learning_control.plots import Shape, Solid
from learning_control.viewer.description import View
from learning_control.viewer.widgets import round_up

_FIELD_OF_VIEW = math.radians(15)  # a long lens keeps circles round
_VIEW_HEIGHT = 1.25  # in spans; the view between the panels is taller than it is wide
# From the scene towards the camera: for a planar robot, and for an arm in space.
_FROM_THE_FRONT = np.array([0.0, -1.0, 0.0])
_FROM_AN_ANGLE = np.array([0.55, -0.72, 0.42])

# The share of the view that a robot fills: the demo's own, and the least that is left as it is.
_USUAL_FILL = 0.8
_LEAST_FILL = 0.3

_CELLS_PER_SPAN = 20
_WALL_WIDTH = 6  # in spans: behind a planar robot, the grid fills the widest window
_WALL_DISTANCE = 0.1  # in spans, so that the grid hides nothing


class Camera:
    """Aims every browser's camera as `view` says, and lights the scene of `server`.

    Attributes:
        grid_cell: The size of the grid's cells in m.
    """

    def __init__(self, server: Any, view: View) -> None:
        self._server = server
        self._view = view
        self._is_fitted = False
        server.scene.configure_environment_map(None)
        server.scene.configure_default_lights(cast_shadow=False)
        server.scene.add_light_hemisphere(
            "/light", ground_color=(110, 110, 120), intensity=2.0, position=(0.3, -0.6, 1.0)
        )
        self._frame(scale=1.0)

    def fit_once(self, scene: Sequence[Shape | Solid]) -> None:
        """Zoom to the first robot in a `scene`, if it is far larger or smaller than the demo's."""
        has_arm = any(part.name in ("arm", "links") for part in scene)
        if self._is_fitted or self._view.planar or not has_arm:
            return
        self._is_fitted = True
        extent = max(np.linalg.norm(part.points, axis=1).max() for part in scene)
        visible_extent = np.linalg.norm(self._view.centre) + self._view.span / 2
        fill = float(extent / visible_extent)
        if fill > 0 and not _LEAST_FILL < fill < 1:
            self._frame(scale=fill / _USUAL_FILL)

    def _frame(self, scale: float) -> None:
        """Show `scale` times as much as the view says."""
        centre = scale * np.array(self._view.centre)
        span = scale * self._view.span
        distance = _VIEW_HEIGHT * span / 2 / math.tan(_FIELD_OF_VIEW / 2)
        direction = _FROM_THE_FRONT if self._view.planar else _FROM_AN_ANGLE
        connected = [client.camera for client in self._server.get_clients().values()]
        for camera in (self._server.initial_camera, *connected):
            camera.position = centre + distance * direction
            camera.look_at = centre
            camera.fov = _FIELD_OF_VIEW
        self._lay_grid(span)

    def _lay_grid(self, span: float) -> None:
        """As a wall behind a planar robot, or as the floor under an arm in space."""
        self.grid_cell = round_up(span / _CELLS_PER_SPAN)
        width = self.grid_cell * round(span / self.grid_cell)
        if self._view.planar:
            width *= _WALL_WIDTH
            placement = {"plane": "xz", "position": (0.0, _WALL_DISTANCE * span, 0.0)}
        else:
            placement = {"plane": "xy", "position": (0.0, 0.0, 0.0)}
        self._server.scene.add_grid(
            "/grid",
            width,
            width,
            cell_size=self.grid_cell,
            cell_color=(240, 240, 240),
            section_thickness=0.0,
            shadow_opacity=0.0,
            **placement,
        )
