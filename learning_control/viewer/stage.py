"""The camera, the light and the grid around a scene."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from learning_control.plots.shapes import Shape, Solid
from learning_control.viewer.description import View
from learning_control.viewer.sliders import round_up

_FIELD_OF_VIEW = math.radians(15)  # a long lens keeps circles round
VIEW_HEIGHT = 1.25  # in spans; the view between the panels is taller than it is wide
_FRONT, _OBLIQUE = np.array([0.0, -1.0, 0.0]), np.array([0.55, -0.72, 0.42])
_USUAL_FILL = 0.8  # of the view, for a demo's own robot


class Stage:
    def __init__(self, server: Any, view: View) -> None:
        self._server, self._view = server, view
        server.scene.configure_environment_map(None)
        server.scene.configure_default_lights(cast_shadow=False)
        server.scene.add_light_hemisphere(
            "/light", ground_color=(110, 110, 120), intensity=2.0, position=(0.3, -0.6, 1.0)
        )
        self._fitted = False
        self.cell = self._frame(1.0)

    def fit(self, shapes: Sequence[Shape | Solid]) -> None:
        """Once, scale the view to a user's robot that is far larger or smaller than the demo's."""
        has_arm = any(shape.name in ("arm", "links") for shape in shapes)
        if self._fitted or not has_arm:
            return
        self._fitted = True
        extent = max(np.linalg.norm(shape.points, axis=1).max() for shape in shapes)
        fill = float(extent / (np.linalg.norm(self._view.centre) + self._view.span / 2))
        if fill and not self._view.planar and not 0.3 < fill < 1:
            self.cell = self._frame(fill / _USUAL_FILL)

    def _frame(self, scale: float) -> float:
        """Aim all cameras and lay the grid; return the size of its cells in m."""
        server, planar = self._server, self._view.planar
        centre, span = scale * np.array(self._view.centre), scale * self._view.span
        distance = VIEW_HEIGHT * span / 2 / math.tan(_FIELD_OF_VIEW / 2)
        for camera in (server.initial_camera, *(c.camera for c in server.get_clients().values())):
            camera.position = centre + distance * (_FRONT if planar else _OBLIQUE)
            camera.look_at, camera.fov = centre, _FIELD_OF_VIEW
        cell = round_up(span / 20)
        width = 2 * cell * round(span / cell) * (3 if planar else 0.5)
        server.scene.add_grid(
            "/grid",
            width,
            width,
            plane="xz" if planar else "xy",
            cell_size=cell,
            cell_color=(240, 240, 240),
            section_thickness=0.0,
            shadow_opacity=0.0,
            position=(0.0, 0.1 * span * planar, 0.0),
        )
        return cell
