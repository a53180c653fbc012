"""A viser server that stays on this machine."""

import io
import json
import os
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from http import HTTPStatus
from importlib.resources import files
from typing import Any
from urllib.parse import urlsplit

import viser
import websockets.asyncio.server
from viser._messages import RunJavascriptMessage

from learning_control.terminal import has_display

_HOST = "127.0.0.1"
_LOCAL_NAMES = (_HOST, "localhost", "::1")  # under which a browser may have loaded the page
_BRAND_COLOUR = (0, 114, 178)  # the blue of the plots


class LocalServer(viser.ViserServer):
    """A viser server that cannot be shared, and that sends our own script and style."""

    @property
    def address(self) -> str:
        """The URL of the page."""
        return f"http://{_HOST}:{self.get_port()}"

    def request_share_url(self, verbose: bool = True) -> None:
        """Do nothing. Even with its button hidden, a client could ask viser for a public tunnel."""

    def add_script_and_style(self) -> None:
        """Send page.js and page.css to each browser. viser has no public way to do that."""
        script = files(__package__).joinpath("page.js").read_text("utf-8")
        style = files(__package__).joinpath("page.css").read_text("utf-8")
        element = json.dumps(f"<style>{style}</style>")
        script += f'document.head.insertAdjacentHTML("beforeend", {element});'
        self._websock_server.queue_message(RunJavascriptMessage(script))

    def open_in_browser(self) -> None:
        """Open the page in the user's browser, without waiting for that."""
        # Without a display, webbrowser would take over the terminal with a text browser.
        if has_display() or os.environ.get("BROWSER"):
            threading.Thread(target=webbrowser.open, args=[self.address], daemon=True).start()


@contextmanager
def serving(port: int) -> Iterator[LocalServer]:
    """A running server on 127.0.0.1, at `port` or the next free one; 0 takes any."""
    with _refusing_other_sites(), redirect_stdout(io.StringIO()):  # which hides viser's banner
        server = LocalServer(_HOST, port, verbose=False)
    server.gui.configure_theme(show_logo=False, show_share_button=False, brand_color=_BRAND_COLOUR)
    server.add_script_and_style()
    try:
        yield server
    finally:
        with redirect_stdout(io.StringIO()):
            server.stop()


@contextmanager
def _refusing_other_sites() -> Iterator[None]:
    """Make a viser server that starts within this block check the Origin of each request.

    A browser lets any site open a websocket to 127.0.0.1, and names that site in this header. viser
    has no option for the check, so it is added to the function with which viser starts its server.
    """
    serve = websockets.asyncio.server.serve

    def serve_with_check(*arguments: Any, process_request: Any, **options: Any) -> Any:
        def check_origin(connection: Any, request: Any) -> Any:
            origin = request.headers.get("Origin")
            if origin is not None and urlsplit(origin).hostname not in _LOCAL_NAMES:
                return connection.respond(HTTPStatus.FORBIDDEN, "Other sites may not connect.\n")
            return process_request(connection, request)

        return serve(*arguments, process_request=check_origin, **options)

    websockets.asyncio.server.serve = serve_with_check  # type: ignore[assignment,misc]
    try:
        yield
    finally:
        websockets.asyncio.server.serve = serve  # type: ignore[misc]
