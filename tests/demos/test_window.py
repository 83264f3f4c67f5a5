"""`glcompute demo particles` in a real window, driven by real input."""

import os
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import ImageGrab

WIDTH, HEIGHT = 480, 270
#: Off centre on both axes, so that a flipped axis shows, and where particles pass by themselves.
X, Y = 330, 90


class Window:
    def __init__(self, display, process):
        self.display, self.process = display, process
        self.id = self.wait_for(lambda: self.send("search", "--name", "particles.comp.*fps"))
        self.send("windowmove", self.id, 0, 0, "windowfocus", "--sync", self.id)

    def send(self, *words):
        environment = {**os.environ, "DISPLAY": self.display}
        command = ["xdotool", *map(str, words)]
        result = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=30
        )
        return result.stdout.strip()

    def wait_for(self, condition):
        deadline = time.monotonic() + 60
        while not (value := condition()):
            assert self.process.poll() is None, self.process.stderr.read()
            assert time.monotonic() < deadline, "the window did not respond"
            time.sleep(0.05)
        return value

    def brightness(self, x, y, reach):
        box = (x - reach, y - reach, x + reach, y + reach)
        return np.asarray(ImageGrab.grab(box, xdisplay=self.display).convert("L")).mean()


@pytest.fixture
def window(display, tmp_path):
    """With no wind, so that only the mouse can gather the particles or clear them away."""
    options = ["--resolution", f"{WIDTH}x{HEIGHT}", "-D", "COUNT=30000", "--set", "wind=0"]
    with subprocess.Popen(
        [sys.executable, "-m", "glcompute", "demo", "particles", *options],
        cwd=tmp_path,
        env={**os.environ, "DISPLAY": display, "WAYLAND_DISPLAY": ""},
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield Window(display, process)
        finally:
            process.kill()


def test_the_mouse_attracts_and_repels(window):
    def at_pointer():
        return window.brightness(X, Y, 10)

    def is_as_if_untouched():
        return 45 < at_pointer() < 130

    window.send("key", "Tab", "mousemove", X, Y)
    window.wait_for(is_as_if_untouched)

    window.send("mousedown", 1)
    window.wait_for(lambda: at_pointer() > 235 and window.brightness(X, HEIGHT - Y, 10) < 150)
    window.send("mouseup", 1, "key", "r")
    window.wait_for(is_as_if_untouched)

    window.send("mousedown", 3)
    window.wait_for(lambda: at_pointer() < 22 and window.brightness(WIDTH - X, Y, 30) > 35)
    window.send("mouseup", 3, "key", "space")
    window.wait_for(lambda: "paused" in window.send("getwindowname", window.id))

    window.send("key", "Escape")
    assert window.process.wait(30) == 0
    assert "Traceback" not in window.process.stderr.read()
