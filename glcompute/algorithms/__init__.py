"""Tuned kernels to call and to learn from. Their GLSL is in `shaders/`.

A host array in gives a host array out, and a device array in gives a device array out.
"""

from ._gravity import gravity
from ._md import Simulation, lennard_jones
from ._pooling import max_pool, mean_pool
from ._reduce import reduce
from ._scan import scan

__all__ = ["Simulation", "gravity", "lennard_jones", "max_pool", "mean_pool", "reduce", "scan"]
