"""Run `learning-control ARGUMENTS`, and work its results view through the X server.

It watches the screen until the walker has moved, clicks the picker's top right cell, and closes the
window by its key. It prints the scene's title before and after, and how many pictures it saw.
"""

import atexit
import json
import subprocess
import threading
import time

from matplotlib import pyplot
from PIL import ImageGrab

from learning_control.cli import main

seen = {}


def wait_for(condition):
    while not condition():
        time.sleep(0.05)


def work(figure, corner):
    picker = next(axes for axes in figure.axes if axes.get_ylabel().startswith("Disturbance"))
    scene = next(axes for axes in figure.axes if axes.get_title().startswith("Evaluation"))

    def on_screen(x, y):
        return round(corner[0] + x), round(corner[1] + figure.bbox.height - y)

    left, bottom, right, top = scene.bbox.extents
    area, pictures = (*on_screen(left, top), *on_screen(right, bottom)), set()
    wait_for(lambda: pictures.add(ImageGrab.grab(area).tobytes()) or len(pictures) > 3)
    seen.update(before=scene.get_title(), frames=len(pictures))
    x, y = on_screen(*picker.transAxes.transform((0.9, 0.95)))
    subprocess.run(["xdotool", "mousemove", str(x), str(y), "click", "1"], check=True)
    wait_for(lambda: scene.get_title() != seen["before"])
    seen["after"] = scene.get_title()
    subprocess.run(["xdotool", "key", "q"], check=True)


def show(show=pyplot.show):
    figure = pyplot.gcf()
    widget = figure.canvas.get_tk_widget()

    def begin():
        if not widget.winfo_viewable():
            widget.after(100, begin)
            return
        widget.update()
        widget.focus_force()  # there is no window manager to give it the keys
        corner = widget.winfo_rootx(), widget.winfo_rooty()
        threading.Thread(target=work, args=(figure, corner), daemon=True).start()

    widget.after(100, begin)
    show()


if __name__ == "__main__":
    pyplot.switch_backend("tkagg")
    pyplot.show = show
    atexit.register(lambda: print(json.dumps(seen)))
    main()
