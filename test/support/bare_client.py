"""The page's websocket without a browser. It takes all that a browser would, and draws nothing."""

import threading
import time
from contextlib import suppress

import msgspec
import viser
import zstandard
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from support.ros import wait_until

# viser counts a client once it has told of its camera.
CAMERA = {
    "wxyz": (1, 0, 0, 0),
    "position": (0, -3, 0),
    "look_at": (0, 0, 0),
    "up_direction": (0, 0, 1),
    "fov": 1.0,
    "near": 0.01,
    "far": 100.0,
    "image_height": 720,
    "image_width": 1280,
}


class BareClient:
    """`packets` fills with what the server sends. `origin` is the site that it claims to be."""

    def __init__(self, address, origin=None):
        self.packets = []
        self._socket = connect(
            address.replace("http", "ws"),
            subprotocols=[f"viser-v{viser.__version__}"],
            origin=origin,
            max_size=None,
            proxy=None,
        )
        threading.Thread(target=self._receive, daemon=True).start()
        self.send("ViewerCameraMessage", **CAMERA)

    def send(self, kind, **fields):
        self._socket.send(msgspec.msgpack.encode({"type": kind, **fields}))

    def messages(self, since=0):
        """From packet `since`. Each is two lengths of 8 bytes, compressed messages and arrays."""
        for packet in self.packets[since:]:
            compressed = packet[16 : 16 + int.from_bytes(packet[8:16], "little")]
            yield from msgspec.msgpack.decode(zstandard.decompress(compressed))["messages"]

    def set(self, label, value):
        """Send `value` for a widget, whether or not the widget would allow it."""

        def widgets():
            return [m for m in self.messages() if m.get("props", {}).get("label") == label]

        uuid = wait_until(widgets, what=label)[-1]["uuid"]
        self.send("GuiUpdateMessage", uuid=uuid, updates={"value": value})

    def enter(self, label, text):
        """As a number box does."""
        self.set(label, f"{time.time()} {text}")

    def drag(self, name, shift):
        """Drag the point `name` by `shift` (x, y, z) in m, whether or not its grip is shown."""
        on_screen = {"start_screen_pos": (0, 0), "end_screen_pos": (0, 0), "instance_index": None}
        places = {"start_position": (0, 0, 0), "end_position": shift, **on_screen}
        for phase in ("start", "end"):
            mouse = {"phase": phase, "button": "left", "modifier": None}
            self.send("SceneNodeDragMessage", name=f"/grip {name}", **mouse, **places)

    def wait_for_text(self, text, since=0):
        wait_until(lambda: any(text in str(message) for message in self.messages(since)), what=text)

    def _receive(self):
        with suppress(ConnectionClosed):
            for packet in self._socket:
                self.packets.append(packet)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._socket.close()
