"""`glcompute demo particles` in a real window, driven by real input."""

import numpy as np
from support.window import opened

WIDTH, HEIGHT = 480, 270
#: Off centre on both axes, so that a flipped axis shows, and where particles pass by themselves.
X, Y = 330, 90
#: With no wind, only the mouse can gather the particles or clear them away.
COMMAND = f"-m glcompute demo particles --resolution {WIDTH}x{HEIGHT} -D COUNT=30000 --set wind=0"


def brightness(picture, x, y, reach=10):
    return picture[y - reach : y + reach, x - reach : x + reach].mean((0, 1)) @ (0.3, 0.59, 0.11)


def is_untouched(picture):
    return 45 < brightness(picture, X, Y) < 130


def is_gathered(picture):
    return brightness(picture, X, Y) > 235 and brightness(picture, X, HEIGHT - Y) < 150


def is_cleared(picture):
    return brightness(picture, X, Y) < 22 and brightness(picture, WIDTH - X, Y, 30) > 35


def test_the_mouse_attracts_and_repels(display, tmp_path):
    with opened(display, tmp_path, *COMMAND.split()) as window:

        def expect(look):
            window.until(lambda: look(window.screenshot()), look.__name__)

        window.xdotool("key", "Tab", "mousemove", X, Y)
        expect(is_untouched)
        window.xdotool("mousedown", 1)
        expect(is_gathered)
        window.xdotool("mouseup", 1, "key", "r")
        expect(is_untouched)
        window.xdotool("mousedown", 3)
        expect(is_cleared)
        window.xdotool("mouseup", 3)
        assert window.close() == 0


def test_it_shows_its_frame_rate_follows_a_resize_and_pauses(display, tmp_path):
    def ring_is_round_and_centred():
        picture = window.screenshot()
        on_ring = [(180 + x, 200 + y) for x, y in [(82, 0), (-82, 0), (0, 82), (0, -82)]]
        return (
            picture.shape == (400, 360, 3)
            and min(brightness(picture, *place, 4) for place in on_ring) > 80
            and brightness(picture, 180, 200, 45) < 40
        )

    with opened(display, tmp_path, *COMMAND.split()) as window:
        window.until(lambda: " fps " in window.title, "the frame rate")
        window.xdotool("key", "Tab", "windowsize", window.id, 360, 400)
        window.until(ring_is_round_and_centred, "the ring at the new size")
        window.xdotool("key", "space")
        window.until(lambda: "paused" in window.title, "the pause")
        window.until(lambda: np.array_equal(window.screenshot(), window.screenshot()), "a still")
        assert window.close() == 0
