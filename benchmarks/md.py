"""Molecular dynamics on LAMMPS's Lennard-Jones benchmark, beside LAMMPS where it is installed."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import time
from functools import partial

import harness
import numpy as np

import glcompute as glc
from glcompute import algorithms

DENSITY, TEMPERATURE = 0.8442, 1.44
PUBLISHED_ENERGY = -6.7733681
# LAMMPS's own benchmark rebuilds every 20 steps without checking, and so misses some pairs.
LAMMPS_LISTS = {"as published": "every 20 check no", "no pair missed": "every 1 check yes"}
LAMMPS_SCRIPT = """
units lj
lattice fcc {density}
region box block 0 {cells} 0 {cells} 0 {cells}
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create {temperature} 87287 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0 2.5
neighbor 0.3 bin
neigh_modify delay 0 {lists}
fix 1 all nve
run {warm_up}
run {steps}
"""


def crystal(cells: int, **options: object) -> algorithms.Simulation:
    side = (4 / DENSITY) ** (1 / 3)
    corners = np.indices((cells,) * 3).reshape(3, -1).T
    basis = np.array([[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]]) / 2
    positions = (corners[:, None] + basis).reshape(-1, 3) * side
    return algorithms.Simulation(positions, box=cells * side, temperature=TEMPERATURE, **options)


def rate(cells: int, warm_up: int, steps: int, repeat: int = 3, **options: object) -> float:
    """Atom-steps a second by the wall clock. `run` returns only when the device has finished."""
    liquid, atoms = crystal(cells, **options), 4 * cells**3
    assert abs(liquid.potential_energy / atoms - PUBLISHED_ENERGY) < 1e-5
    start = liquid.total_energy
    liquid.run(warm_up)
    seconds = harness.median_seconds({"run": partial(liquid.run, steps)}, repeat, 0)["run"]
    assert abs(liquid.total_energy - start) / atoms < 0.02
    return atoms * steps / seconds


def lammps_rate(cells: int, warm_up: int, steps: int, lists: str, cores: int) -> float:
    script = LAMMPS_SCRIPT.format(
        density=DENSITY,
        temperature=TEMPERATURE,
        cells=cells,
        warm_up=warm_up,
        steps=steps,
        lists=lists,
    )
    mpi = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-np", str(cores)]
    output = subprocess.run(
        [*mpi, "lmp", "-log", "none"],
        input=script,
        env={**os.environ, "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    return 4 * cells**3 * steps / float(re.findall(r"Loop time of (\S+)", output)[-1])


def scaling(sizes: list[int], warm_up: int, steps: int) -> list[harness.Row]:
    rates = {4 * cells**3: rate(cells, warm_up, steps) for cells in sizes}
    return [
        {"atoms": f"{atoms:,}", "atom-steps a second": speed, "ns per atom-step": 1e9 / speed}
        for atoms, speed in rates.items()
    ]


def methods(cells: int, steps: int) -> list[harness.Row]:
    ways = {
        "cells": {"method": "cells"},
        "all-pairs, compute": {"backend": "compute"},
        "all-pairs, fragment": {"backend": "fragment"},
    }
    return [
        {"method": name, "ms a step": 4e3 * cells**3 / rate(cells, 2, steps, **options)}
        for name, options in ways.items()
    ]


def beside_lammps(warm_up: int, steps: int) -> list[harness.Row]:
    ours, cores = rate(20, warm_up, steps), len(os.sched_getaffinity(0))
    rates = {"glcompute": ours} | {
        f"LAMMPS, {cores} MPI ranks, {name}": lammps_rate(20, warm_up, 3 * steps, lists, cores)
        for name, lists in LAMMPS_LISTS.items()
    }
    return [
        {"program": name, "atom-steps a second": speed, "times glcompute's": speed / ours}
        for name, speed in rates.items()
    ]


def drift(cells: int) -> list[harness.Row]:
    """Measured on the liquid: melting itself moves many pairs across the unshifted cutoff."""
    liquid, atoms = crystal(cells), 4 * cells**3
    liquid.run(1000)
    energies = [liquid.total_energy / atoms]
    start = time.perf_counter()
    for _ in range(100):
        liquid.run(100)
        energies.append(liquid.total_energy / atoms)
    line = np.polyfit(np.linspace(0, 1, len(energies)), energies, 1)
    row = {
        "atoms": f"{atoms:,}",
        "energy per atom": f"{energies[0]:.5f}",
        "drift (fitted)": float(line[0]),
        "standard deviation": float(np.std(energies)),
        "momentum per atom": float(np.abs(liquid.momentum).max() / atoms),
        "seconds": time.perf_counter() - start,
    }
    return [row]


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--drift", action="store_true", help="measure energy drift, not speed")
    options = parser.parse_args()
    on_cpu = glc.default_device().is_software
    if options.drift:
        tables = {"Over 10,000 steps": drift(6 if on_cpu else 20)}
    elif on_cpu:
        tables = {"Cells": scaling([9, 20], 50, 50), "2,048 atoms": methods(8, 5)}
        if shutil.which("lmp") and shutil.which("mpirun"):
            tables["32,000 atoms"] = beside_lammps(50, 50)
    else:
        tables = {"Cells": scaling([20, 30, 63, 136], 500, 200), "32,000 atoms": methods(20, 5)}
    harness.report(tables, options.json)


if __name__ == "__main__":
    main()
