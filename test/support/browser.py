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
    "--disable-gpu-compositing",  # or the panels too would go through that slow emulation
    "--disable-accelerated-2d-canvas",  # and so would the plots
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",  # asked for, but never reached
]
FEW_FRAMES = """
window.requestAnimationFrame = (draw) => setTimeout(() => draw(performance.now()), 250);
window.cancelAnimationFrame = (id) => clearTimeout(id);
"""
# The scene is still built, and the mouse still hits it, but no triangle is turned into pixels.
PIXELS_ON_DEMAND = """
const gl = WebGL2RenderingContext.prototype;
for (const name of Object.keys(gl).filter((key) => /^(clear$|drawArrays|drawElements)/.test(key))) {
    const draw = gl[name];
    gl[name] = function (...values) { if (window.wantsPixels) draw.apply(this, values); };
}
"""
TWO_FRAMES = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
TITLES = """
window.titles = [];
new MutationObserver(() => titles.push(document.title)).observe(
    document.querySelector("title"), {childList: true});
"""
# Where the grip of a point is on the screen, once it is drawn, and how many pixels 1 m is there.
GRIP = """(name) => {
    const {camera, canvas, nodeRefFromName} = window.__viserMutable;
    const grip = nodeRefFromName[`/grip ${name}`];
    if (!grip?.visible) return null;
    const box = canvas.getBoundingClientRect();
    const place = grip.getWorldPosition(camera.position.clone());
    const depth = -place.clone().applyMatrix4(camera.matrixWorldInverse).z;
    const {x, y} = place.project(camera);
    const scale = box.height / (2 * depth * Math.tan((camera.fov * Math.PI) / 360));
    return [box.x + (box.width * (1 + x)) / 2, box.y + (box.height * (1 - y)) / 2, scale];
}"""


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

    Software draws the 3D view, at the cost of both cores. So a `draft` has few frames, and leaves
    that view blank but for a `screenshot`. `pixel_ratio` scales the view's resolution.
    """

    def __init__(self, browser, address, draft=False, pixel_ratio=1):
        self.address, self.requested, self.errors = address, [], []
        self.context = browser.new_context(viewport={"width": 1280, "height": 720})
        self.context.set_default_timeout(40_000)
        self.context.on("request", lambda request: self.requested.append(request.url))
        self.page = self.context.new_page()
        self.page.on("websocket", lambda socket: self.requested.append(socket.url))
        self.page.on("pageerror", lambda error: self.errors.append(error.stack))
        if draft:
            self.page.add_init_script(FEW_FRAMES + PIXELS_ON_DEMAND)
        self.page.goto(f"{address}/?fixedDpr={pixel_ratio}")
        # viser warns of software rendering, over our figures.
        self.page.add_style_tag(content=".mantine-Notifications-root { display: none }")
        self.page.evaluate(TITLES)

    def is_own(self, url):
        host = self.address.removeprefix("http://")
        return re.match(rf"data:|(blob:)?(http|ws)://{re.escape(host)}/", url) is not None

    def control(self, label):
        """The box, the list or the checkbox of a parameter."""
        return self.page.get_by_label(label, exact=True).filter(visible=True).first

    def choose(self, label, option):
        self.control(label).click(force=True)
        self.page.get_by_role("option", name=option, exact=True).dispatch_event("click")

    def options(self, label):
        self.control(label).click(force=True)
        options = self.page.get_by_role("option")
        options.first.wait_for()
        texts = options.all_inner_texts()
        self.page.keyboard.press("Escape")
        return texts

    def type(self, label, value, end="Enter"):
        """Key by key, as a person does, but much faster. `end` is the key that ends it."""
        box = self.control(label)
        playwright.expect(box).to_be_enabled(timeout=40_000)
        box.press("Control+A")
        self.page.keyboard.type(str(value))
        self.page.keyboard.press(end)

    def press(self, button):
        self.page.get_by_role("button", name=button, exact=True).dispatch_event("click")

    @contextmanager
    def holding(self, name):
        """Hold the mouse on a point. It gives a function that moves it (right, up) in m."""
        self.page.wait_for_function(GRIP, arg=name)
        self.wait_for_frames()
        x, y, per_metre = self.page.evaluate(GRIP, name)
        mouse = self.page.mouse
        mouse.move(x, y)
        mouse.down()
        try:
            yield lambda to: mouse.move(x + per_metre * to[0], y - per_metre * to[1], steps=3)
        finally:
            mouse.up()

    def titles(self, keep_last=False):
        """The titles that the tab has had. `keep_last` forgets all but the present one."""
        return self.page.evaluate("titles = [document.title]" if keep_last else "titles")

    def wait_for_text(self, text, seconds=40):
        self.page.get_by_text(text).filter(visible=True).first.wait_for(timeout=1000 * seconds)

    def wait_for_frames(self):
        """Until what the page was last told has been drawn."""
        self.page.evaluate(TWO_FRAMES)

    def screenshot(self):
        """The whole page with its 3D view, as the content of a PNG file."""
        self.wait_for_frames()
        self.page.evaluate("window.wantsPixels = true; window.__viserMutable.requestRender()")
        self.wait_for_frames()
        picture = self.page.screenshot(timeout=0)
        self.page.evaluate("window.wantsPixels = false")
        return picture

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.context.close()
