import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.demos import HEIGHT, WIDTH, convolved, load, path

import glcompute as glc


@pytest.fixture(scope="module")
def scene():
    return load("blur")


@settings(max_examples=15)
@given(st.floats(0.3, 6), st.integers(0, WIDTH), st.integers(0, HEIGHT))
def test_all_under_the_glass_matches_a_plain_convolution(scene, sigma, x, y):
    picture = np.random.default_rng(x).integers(0, 256, (HEIGHT, WIDTH, 4), "u1")
    picture[..., 3] = 255
    scene["picture"], scene["sigma"], scene.mouse = picture, sigma, (x, y, 1, 0)
    scene["blurred"].clear()
    scene.step()
    weights = np.exp(-(np.mgrid[-6:7, -6:7] ** 2).sum(0) / (2 * sigma**2))
    expected = convolved(picture, weights / weights.sum(), "edge")
    rows, columns = np.mgrid[:HEIGHT, :WIDTH] + 0.5
    under = np.hypot(columns - x, rows - y) < HEIGHT / 3
    # Each of the two directions rounds to a byte.
    assert abs(scene["blurred"].numpy() - expected)[under].max() < 1.1


def test_without_the_first_barrier_the_sanitizer_finds_the_race():
    source = path("blur").read_text().replace("barrier();", "", 1)
    scene = glc.Scene(source, resolution=(40, 40))
    with glc.sanitize(on_error="collect") as report:
        scene.step()
    races = [finding.variable for finding in report.findings if finding.kind == "race"]
    assert races
    assert all(variable.startswith("tile[") for variable in races)
