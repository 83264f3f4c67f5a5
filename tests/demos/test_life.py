import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.demos import load


@pytest.fixture(scope="module")
def scene():
    """With one generation in each frame, and a time step that floats hold exactly."""
    return load("life", fps=32, speed=32, sow=False)


def generation(alive):
    around = sum(np.roll(alive.astype(int), (y, x), (0, 1)) for y in (-1, 0, 1) for x in (-1, 0, 1))
    return (around == 3) | (alive & (around == 4))


@given(st.integers(0, 2**32 - 1), st.floats(0, 1), st.integers(1, 8))
def test_generations_and_ages_match_numpy(scene, seed, density, generations):
    alive = np.random.default_rng(seed).random(scene["cells"].shape) < density
    scene["cells"] = ages = alive.astype("u4")
    scene.step(generations)
    for _ in range(generations):
        ages = (ages + 1) * generation(ages > 0)
    assert np.array_equal(scene["cells"].numpy(), ages)


@pytest.mark.parametrize(("fps", "speed"), [(32, 32), (64, 8), (16, 8)])
def test_a_glider_crosses_the_corner_at_the_set_speed(fps, speed):
    scene = load("life", fps=fps, speed=speed, sow=False)
    cells = np.zeros(scene["cells"].shape, "u4")
    cells[-3:, -3:] = [[0, 1, 0], [0, 0, 1], [1, 1, 1]]
    scene["cells"] = cells
    scene.step(16 * fps // speed)
    assert np.array_equal(scene["cells"].numpy() > 0, np.roll(cells, (4, 4), (0, 1)))


def test_sowing_revives_an_empty_world_and_keeps_it_mirrored():
    scene = load("life", resolution=(320, 180), fps=32, speed=32)
    scene["cells"].clear()
    scene.step(120)
    alive = scene["cells"].numpy() > 0
    assert alive.any()
    assert np.array_equal(alive, alive[::-1])
    assert np.array_equal(alive, alive[:, ::-1])


def test_the_left_button_sows_and_the_right_erases():
    scene = load("life", speed=1, sow=False)
    scene["cells"].clear()
    scene.mouse = (50, 30, 1, 0)
    scene.step()
    sown = np.argwhere(scene["cells"].numpy())
    assert len(sown) > 5
    assert np.hypot(*(sown + 0.5 - (6, 10)).T).max() < 4
    scene.mouse = (50, 30, 0, 1)
    scene.step()
    assert not scene["cells"].numpy().any()
