import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.demos import (
    COUNT,
    HEIGHT,
    WIDTH,
    convolved,
    fields,
    from_pixels,
    histogram,
    load,
    to_pixels,
)


def agents(scene):
    """Positions and headings as complex numbers, so that a turn is a product."""
    return [pairs @ (1, 1j) for pairs in fields(scene["agents"], "position", "heading")]


def pairs(numbers):
    return np.stack([numbers.real, numbers.imag], axis=1)


@pytest.mark.parametrize("button", [0, 1])
@pytest.mark.parametrize(("reach", "spread", "agility"), [(0.05, 0.5, 0.3), (0.3, 1.2, 0.8)])
def test_agents_turn_to_the_strongest_scent_and_step(reach, spread, agility, button):
    scene = load("slime", reach=reach, spread=spread, agility=agility, stride=0.01, lifetime=50)
    scene["trail"] = trail = np.random.default_rng(1).random(scene["trail"].shape, "f4") * 2
    scene.mouse = (20, 60, button, 0)
    position, heading = agents(scene)
    scene.step()

    def smell(places):
        x, y = np.clip(to_pixels(pairs(places)), 0, (WIDTH - 1, HEIGHT - 1)).astype(int).T
        return trail[y, x, 0].astype("f8")

    size = (0.25 + 1.5 * (np.arange(COUNT) / COUNT) ** 2) * (0.05 + smell(position))
    ahead, left, right = (
        smell(position + size * reach * heading * np.exp(1j * angle))
        for angle in (0, spread, -spread)
    )
    side = np.select([(left > ahead) & (left > right), (right > ahead) & (right > left)], [1, -1])
    lure = from_pixels(20, 60) @ (1, 1j) - position
    heading = heading * np.exp(1j * agility * side) + 0.2 * button * lure / (abs(lure) + 0.1)
    heading /= abs(heading)
    expected = position + 0.01 * np.sqrt(size) * heading, heading
    agree = (abs(np.subtract(agents(scene), expected)) < 1e-4).all(axis=0)
    reborn = np.arange(COUNT) % 50 == 0
    assert set(side) == {-1, 0, 1}
    assert not agree[reborn].any()
    # A nose within a rounding error of a pixel's edge may smell either side.
    assert (~agree[~reborn]).sum() <= 5


def test_scent_spreads_fades_and_is_left_where_the_agents_are():
    scene = load("slime", decay=0.25)
    scene.step(20)
    scent = scene["trail"].numpy()[..., 0]
    scene.step()
    visits = scene["visits"].numpy()
    assert abs(visits - histogram(pairs(agents(scene)[0]))).sum() <= 4
    spread = convolved(scent, np.ones((3, 3)) / 9, "edge")
    expected = 0.75 * spread + 0.25 * np.sqrt(visits * HEIGHT**2 / COUNT)
    assert_allclose(scene["trail"].numpy()[..., 0], expected, atol=1e-5)


def test_veins_form_only_if_agents_follow_the_scent():
    def share_of_the_busiest_pixels(agility):
        scene = load("slime", 20_000, (240, 135), agility=agility, reach=0.12)
        scene.step(300)
        traffic = np.sort(scene["trail"].numpy()[..., 1], axis=None)
        return traffic[-len(traffic) // 10 :].sum() / traffic.sum()

    assert share_of_the_busiest_pixels(0.3) > 1.5 * share_of_the_busiest_pixels(0)
