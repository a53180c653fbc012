"""A real headless Chromium on the page of a running demo."""

import re
import shutil
from contextlib import contextmanager

import pytest

from support.ros import wait_until

playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
pytest.importorskip("viser", reason="viser is not installed")

NAMES = ("chromium", "chromium-browser", "google-chrome")
FLAGS = [
    "--enable-unsafe-swiftshader",  # WebGL without a graphics card
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",  # asked for, but never reached
]
FEW_FRAMES = """
window.requestAnimationFrame = (draw) => setTimeout(() => draw(performance.now()), 150);
window.cancelAnimationFrame = (id) => clearTimeout(id);
"""
TWO_FRAMES = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


@contextmanager
def chromium():
    program = next(filter(None, map(shutil.which, NAMES)), None)
    if program is None:
        pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=FLAGS)
        yield browser
        browser.close()


def address_of(process):
    """The address that a `demo` or `view` process has printed."""
    pattern = r"The page is at (\S+)\n"
    return wait_until(lambda: re.search(pattern, process.output), 60, "the page's address")[1]


class Tab:
    """One page. `requested` lists every address that it or its workers asked for.

    Software draws the 3D view, at the cost of both cores. A `draft` has fewer frames and pixels.
    """

    def __init__(self, browser, address, draft=False):
        self.address, self.requested, self.errors = address, [], []
        self.context = browser.new_context(viewport={"width": 1280, "height": 720})
        self.context.set_default_timeout(40_000)
        self.context.on("request", lambda request: self.requested.append(request.url))
        self.page = self.context.new_page()
        self.page.on("websocket", lambda socket: self.requested.append(socket.url))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        if draft:
            self.page.add_init_script(FEW_FRAMES)
        self.page.goto(f"{address}/?fixedDpr={0.25 if draft else 1}")
        # viser warns of software rendering, over our figures.
        self.page.add_style_tag(content=".mantine-Notifications-root { display: none }")

    def is_own(self, url):
        host = self.address.removeprefix("http://")
        return re.match(rf"data:|(blob:)?(http|ws)://{re.escape(host)}/", url) is not None

    def control(self, label):
        """The input beside `label`; for a slider, its number box."""
        own = self.page.locator("label", has_text=re.compile(f"^{re.escape(label)}$"))
        return own.locator("xpath=ancestor::div[.//input][1]").locator("input:visible").first

    def choose(self, label, option):
        self.control(label).click()
        self.page.get_by_role("option", name=option, exact=True).click()

    def type(self, label, value):
        self.control(label).fill(str(value))

    def wait_for_text(self, text):
        self.page.get_by_text(text).filter(visible=True).first.wait_for()

    def wait_for_frames(self):
        """Until what the page was last told has been drawn."""
        self.page.evaluate(TWO_FRAMES)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.context.close()
