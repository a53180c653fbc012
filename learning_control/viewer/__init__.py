"""Showing a running demo: the page in the browser, and RViz and rqt_plot on a ROS 2 desktop.

Both are clients of the demo's topics. `views` says how each demo is shown.
"""

from typing import TYPE_CHECKING

from learning_control.exports import lazy_exports

if TYPE_CHECKING:
    from learning_control.viewer.description import View
    from learning_control.viewer.desktop import Desktop
    from learning_control.viewer.feeds import CurveFeed, DiagnosticsFeed, SceneFeed
    from learning_control.viewer.server import serving
    from learning_control.viewer.session import Session
    from learning_control.viewer.views import find_view

__all__ = [
    "CurveFeed",
    "Desktop",
    "DiagnosticsFeed",
    "SceneFeed",
    "Session",
    "View",
    "find_view",
    "serving",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "CurveFeed": "feeds",
        "Desktop": "desktop",
        "DiagnosticsFeed": "feeds",
        "SceneFeed": "feeds",
        "Session": "session",
        "View": "description",
        "find_view": "views",
        "serving": "server",
    },
)
