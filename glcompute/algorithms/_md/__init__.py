"""Lennard-Jones molecular dynamics, as stream passes and with neighbour lists."""

from .simulation import Simulation, lennard_jones

__all__ = ["Simulation", "lennard_jones"]
