"""Where the two panels stand: on both sides of the scene, or in a narrow window on one."""

from typing import Any

_LEFT_WIDTH, _RIGHT_WIDTH, _STACKED_WIDTH = 390, 320, 350  # px
# Of the scene's width to its height. Stacking adds about 0.6, so it cannot flip back and forth.
_STACK_BELOW, _SPREAD_ABOVE = 0.5, 1.4


class Layout:
    """`figures` is the left panel's tab. The controls are in viser's main panel."""

    def __init__(self, server: Any, title: str) -> None:
        self._server, self._panel = server, server.gui.add_panel()
        self.figures = self._panel.add_tab(title)
        server.gui.set_panel_label("Controls")
        self._panel.dock_left()
        self._panel.expand()  # on a phone it would start closed
        self._arrange(stacked=False)

    def poll(self) -> None:
        """All browsers share one layout, which suits the narrowest."""
        aspects = [client.camera.aspect for client in self._server.get_clients().values()]
        if aspects and not self._is_stacked and min(aspects) < _STACK_BELOW:
            self._arrange(stacked=True)
        elif self._is_stacked and (not aspects or min(aspects) > _SPREAD_ABOVE):
            self._arrange(stacked=False)

    def _arrange(self, stacked: bool) -> None:
        self._is_stacked, controls = stacked, self._server.gui.main_panel
        if stacked:
            controls.dock_below(self._panel)
        else:
            controls.dock_right()
        self._panel.set_width(_STACKED_WIDTH if stacked else _LEFT_WIDTH)
        controls.set_width(_STACKED_WIDTH if stacked else _RIGHT_WIDTH)
