import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from support.demos import convolved, load

LAPLACIAN = np.array([[1, 4, 1], [4, -20, 4], [1, 4, 1]]) / 20


@pytest.fixture(scope="module")
def scene():
    return load("reaction-diffusion", resolution=(40, 120))


@settings(max_examples=10)
@given(st.floats(0.01, 0.08), st.floats(0.045, 0.07), st.floats(0, 0.01), st.integers(1, 9))
def test_steps_match_numpy(scene, feed, kill, tide, steps):
    scene["feed"], scene["kill"], scene["tide"], scene["steps"] = feed, kill, tide, steps
    start = np.random.default_rng(steps).random(scene["chemicals"].shape, "f4") * np.float32(0.6)
    scene["chemicals"] = start
    u, v = start.astype("f8").transpose(2, 0, 1)
    y, x = (np.arange(side) + 0.5 - side / 2 for side in u.shape)
    kill = kill - tide * np.cos(0.025 * np.hypot(x, y[:, None]) - 0.2 * scene.time)
    for _ in range(steps):
        u, v = (
            u + 0.7 * convolved(u, LAPLACIAN, "edge") - u * v * v + feed * (1 - u),
            v + 0.35 * convolved(v, LAPLACIAN, "edge") + u * v * v - (feed + kill) * v,
        )
    scene.step()
    assert_allclose(scene["chemicals"].numpy(), np.dstack([u, v]), atol=1e-5)


def test_with_no_feed_or_kill_the_total_is_conserved():
    scene = load("reaction-diffusion", resolution=(40, 120), feed=0, kill=0, tide=0)
    before = scene["chemicals"].numpy().sum((0, 1), "f8")
    scene.step(3)
    after = scene["chemicals"].numpy().sum((0, 1), "f8")
    assert after[1] > 1.5 * before[1]
    assert after.sum() == pytest.approx(before.sum(), rel=1e-5)


def test_a_drop_from_the_mouse_grows_into_a_pattern_and_can_be_wiped():
    scene = load("reaction-diffusion", resolution=(30, 270), tide=0, steps=50)

    def grown():
        return (scene["chemicals"].numpy()[..., 1] > 0.2).sum()

    scene["chemicals"] = np.broadcast_to(np.float32([1, 0]), scene["chemicals"].shape)
    scene.mouse = (15, 100, 1, 0)
    scene.step()
    drop = grown()
    scene.mouse = (15, 100, 0, 0)
    scene.step(12)
    assert grown() > 1.5 * drop > 0
    scene.mouse = (15, 100, 0, 1)
    scene.step()
    assert grown() == 0
