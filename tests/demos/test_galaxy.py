import numpy as np
from numpy.testing import assert_allclose
from support.demos import COUNT, fields, load

SOFTENING = 0.6


def bodies(scene, name):
    return fields(scene[name], "position", "velocity")


def pull(on, cores):
    offsets = cores[None] - on[:, None]
    return (offsets / ((offsets**2).sum(2, keepdims=True) + SOFTENING**2) ** 1.5).sum(1)


def energy_and_spin(scene):
    position, velocity = bodies(scene, "cores")
    potential = -1 / np.sqrt(((position[0] - position[1]) ** 2).sum() + SOFTENING**2)
    return 0.5 * (velocity**2).sum() + potential, np.cross(position, velocity).sum(0)[2]


def test_orbits_match_runge_kutta():
    """A different integrator, and both cores free, where the scene mirrors one."""
    scene = load("galaxy", friction=0, speed=0.6)
    state = np.concatenate([bodies(scene, "cores"), bodies(scene, "stars")], axis=1)

    def slope(state):
        return np.stack([state[1], pull(state[0], state[0, :2])])

    dt = 0.02
    for _ in range(100):
        a = slope(state)
        b = slope(state + dt / 2 * a)
        c = slope(state + dt / 2 * b)
        state = state + dt / 6 * (a + 2 * b + 2 * c + slope(state + dt * c))
    scene.step(200)
    assert_allclose(bodies(scene, "cores"), state[:, :2], atol=1e-4)
    assert_allclose(bodies(scene, "stars"), state[:, 2:], atol=3e-3)


def test_stars_start_on_circular_orbits_around_one_core_each():
    scene = load("galaxy")
    (position, velocity), (cores, drift) = bodies(scene, "stars"), bodies(scene, "cores")
    home = np.arange(COUNT) // 16 % 2
    offset, velocity = position - cores[home], velocity - drift[home]
    inward = -(pull(offset, np.zeros((1, 3))) * offset).sum(1)
    assert_allclose((velocity**2).sum(1), inward, atol=1e-4)
    assert_allclose((offset * velocity).sum(1), 0, atol=1e-4)


def test_without_friction_the_cores_keep_energy_and_angular_momentum():
    scene = load("galaxy", 64, friction=0, speed=2)
    start = energy_and_spin(scene)
    for _ in range(8):
        scene.step(25)
        assert_allclose(energy_and_spin(scene), start, rtol=2e-3)


def test_the_galaxies_throw_out_tails_merge_and_start_again():
    scene = load("galaxy", fps=20, speed=2)
    start = bodies(scene, "stars")
    scene.step(140)
    assert np.linalg.norm(bodies(scene, "cores")[0][0]) < 0.2
    assert 0.02 < (np.linalg.norm(bodies(scene, "stars")[0], axis=1) > 4).mean() < 0.4
    while scene["clock"].numpy() > 0:
        scene.step()
        assert scene.frame < 160
    assert_allclose(bodies(scene, "stars"), start, atol=1e-5)
