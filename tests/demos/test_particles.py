import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from support.demos import COUNT, HEIGHT, WIDTH, fields, from_pixels, histogram, load

DT, LIFETIME, DRAG, RING = 1 / 60, 6.0, 1.1, 0.38
#: Wave vector, phase and phase speed of each eddy.
WAVES = [(4.1, 1.9, 0, 0.5), (-2.7, 4.7, 1, -0.7), (7.1, -4.3, 0, 0.9), (3.1, 9.7, 2, -1.1)]


@pytest.fixture(scope="module")
def scene():
    return load("particles")


def state(scene):
    return fields(scene["particles"], "position", "velocity")


def ages(time):
    return (time + LIFETIME * np.arange(COUNT) / COUNT) % LIFETIME


def eddies(positions, time):
    """The curl of a stream function, by differences, so it has no divergence by construction."""

    def stream(p):
        return sum(
            np.cos(p @ (x, y) + phase + rate * time) / (x * x + y * y)
            for x, y, phase, rate in WAVES
        )

    dx, dy = ((stream(positions + h) - stream(positions - h)) / 2e-5 for h in 1e-5 * np.eye(2))
    return np.stack([dy, -dx], axis=1)


@given(
    st.integers(0, 5),
    st.tuples(st.integers(0, WIDTH), st.integers(0, HEIGHT), st.integers(0, 1), st.integers(0, 1)),
    st.floats(0, 3),
    st.floats(0, 3),
)
def test_a_step_matches_numpy(scene, frames, mouse, wind, pull):
    scene.reset()
    scene.mouse, scene["wind"], scene["pull"] = mouse, wind, pull
    scene.step(frames)
    (position, velocity), time = state(scene), scene.time
    scene.step()

    air = wind * 1.3 * eddies(position, time) + position * (0.2, -0.16)
    offset = from_pixels(*mouse[:2]) - position
    tug = pull * (mouse[2] - mouse[3]) * offset / ((offset**2).sum(1, keepdims=True) + 0.04)
    velocity = velocity + DT * (DRAG * (air - velocity) + tug)
    survivors = (ages(time) > 1e-4) & (ages(time) < LIFETIME - DT - 1e-4)
    for actual, expected in zip(state(scene), (position + DT * velocity, velocity), strict=True):
        assert_allclose(actual[survivors], expected[survivors], atol=1e-5)


@pytest.mark.parametrize("fps", [10, 60])
def test_each_particle_is_born_on_the_ring_once_a_lifetime(fps):
    scene = load("particles", fps=fps)
    births, before = np.zeros(COUNT, int), state(scene)[0]
    for _ in range(int(LIFETIME * fps)):
        scene.step()
        position, velocity = state(scene)
        jumped = abs(position - before - velocity / fps).max(axis=1) > 1e-5
        assert_allclose(np.hypot(*position[jumped].T), RING, atol=0.6 / fps)
        births, before = births + jumped, position
    assert (births[1:] == 1).all()  # Particle 0 has its birthday just as the test starts and ends.


def test_the_left_button_attracts_and_the_right_repels():
    def crowd(buttons):
        scene = load("particles")
        scene.mouse = (100, 45, *buttons)
        scene.step(90)
        return (np.hypot(*(state(scene)[0] - from_pixels(100, 45)).T) < 0.3).sum()

    assert crowd((1, 0)) / 2 > crowd((0, 0)) > 2 * crowd((0, 1))


def test_each_particle_is_drawn_once_where_it_is():
    scene = load("particles")
    scene.step(3)
    left = np.clip(2 - 2 * ages(scene.time) / LIFETIME, 0, 1)
    expected = histogram(state(scene)[0], np.floor(100 * left**2 * (3 - 2 * left)))
    drawn = scene["hits"].numpy().reshape(4, HEIGHT, WIDTH).sum(axis=0)
    # A particle within a rounding error of a pixel's edge may land on either side.
    assert abs(drawn - expected).sum() < 0.002 * expected.sum()


def lone_spot(speed):
    """The picture of particles that are all within 5 pixels of the middle, and all as fast."""
    scene = load("particles", fps=1000, wind=0)
    particles = np.zeros(COUNT, scene["particles"].dtype)
    particles["position"] = np.random.default_rng(0).uniform(-0.1, 0.1, (COUNT, 2))
    particles["velocity"] = speed, 0
    scene["particles"] = particles
    scene.step()
    return scene.picture()[HEIGHT // 2, WIDTH // 2 :].astype(int)


def test_colour_shows_speed_and_glows_beyond_the_particles():
    (slow_red, _, slow_blue), (fast_red, _, fast_blue) = (lone_spot(v)[8] for v in (0.0, 1.5))
    assert slow_blue > slow_red + 10
    assert fast_red > fast_blue + 10
    red = lone_spot(1.5)[:, 0]
    assert red[0] > red[8] > red[14] > red[60]
