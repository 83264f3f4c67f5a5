"""A plain float64 reference for Lennard-Jones dynamics, and systems to try it on."""

import numpy as np

#: Every way to run, as keywords.
WAYS = {
    "cells": {"method": "cells"},
    "fragment": {"method": "all-pairs", "backend": "fragment"},
    "compute": {"method": "all-pairs", "backend": "compute"},
}


def fcc(cells, density=0.8442):
    """The positions and the box of 4 * cells^3 atoms."""
    side = (4 / density) ** (1 / 3)
    corners = np.indices((cells,) * 3).reshape(3, -1).T
    basis = np.array([[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]]) / 2
    return (corners[:, None] + basis).reshape(-1, 3) * side, cells * side


def shaken(cells, seed=0, density=0.8442, by=0.12):
    positions, box = fcc(cells, density)
    rng = np.random.default_rng(seed)
    return rng.permutation(positions + rng.uniform(-by, by, positions.shape)), box


def reference(positions, box=None, cutoff=2.5, species=None, epsilon=1.0, sigma=1.0):
    """Forces, energy and virial. Parameters are numbers, or tables for each two species."""
    positions = np.asarray(positions, np.float64)
    d = positions[:, None] - positions
    if box:
        d -= box * np.round(d / box)
    r = np.linalg.norm(d, axis=-1)
    np.fill_diagonal(r, np.inf)
    epsilon, sigma, cutoff = (
        np.asarray(value)[np.ix_(species, species)] if np.ndim(value) else value
        for value in (epsilon, sigma, cutoff)
    )
    s = np.where(r < cutoff, sigma / r, 0.0)
    energy = 4 * epsilon * (s**12 - s**6)
    virial = 24 * epsilon * (2 * s**12 - s**6)
    return np.einsum("ij,ijk->ik", virial / r**2, d), energy.sum() / 2, virial.sum() / 2


def verlet(positions, velocities, steps, dt=0.005, masses=1.0, **field):
    """`masses` is a number, or one for each atom."""
    x, v = np.array(positions, np.float64), np.array(velocities, np.float64)
    per_mass = 1 / np.reshape(masses, (-1, 1))
    force = reference(x, **field)[0]
    for _ in range(steps):
        v += dt / 2 * force * per_mass
        x += dt * v
        force = reference(x, **field)[0]
        v += dt / 2 * force * per_mass
    return x, v


def assert_matches(result, expected, tolerance=2e-5):
    forces, energy, virial = expected
    assert result.forces.shape == forces.shape
    scale = max(np.abs(forces).max(initial=0), 1.0)
    np.testing.assert_allclose(result.forces, forces, rtol=0, atol=tolerance * scale)
    np.testing.assert_allclose(
        result.energy, energy, rtol=tolerance, atol=1e-6 * max(len(forces), 20)
    )
    np.testing.assert_allclose(result.virial, virial, rtol=tolerance, atol=tolerance * scale)
