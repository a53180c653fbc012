"""A viser server that stays on this machine."""

import io
import json
import os
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib.resources import files

import viser
from viser._messages import RunJavascriptMessage

from learning_control.terminal import has_display

HOST = "127.0.0.1"


class LocalServer(viser.ViserServer):
    @property
    def address(self) -> str:
        return f"http://{HOST}:{self.get_port()}"

    def request_share_url(self, verbose: bool = True) -> None:
        """Hiding the button is not enough: any client could still ask viser for a public tunnel."""

    def add_script_and_style(self) -> None:
        """Each browser gets page.js and page.css. viser has no public way to send a script."""
        script, style = (
            files(__package__).joinpath(name).read_text("utf-8") for name in ("page.js", "page.css")
        )
        element = json.dumps(f"<style>{style}</style>")
        script += f'document.head.insertAdjacentHTML("beforeend", {element});'
        self._websock_server.queue_message(RunJavascriptMessage(script))

    def open_in_browser(self) -> None:
        # Without a display, webbrowser would take over the terminal with a text browser.
        if has_display() or os.environ.get("BROWSER"):
            threading.Thread(target=webbrowser.open, args=[self.address], daemon=True).start()


@contextmanager
def serving(port: int) -> Iterator[LocalServer]:
    with redirect_stdout(io.StringIO()):  # viser's banner
        server = LocalServer(HOST, port, verbose=False)
    server.gui.configure_theme(show_logo=False, show_share_button=False, brand_color=(0, 114, 178))
    server.add_script_and_style()
    try:
        yield server
    finally:
        with redirect_stdout(io.StringIO()):
            server.stop()
