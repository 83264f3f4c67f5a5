"""The sizes of tiles, cells and lists, which space.glsl and grid.glsl explain."""

from __future__ import annotations

import math
from dataclasses import dataclass

from .system import System

#: In units of the smallest sigma. A tile is several cutoffs wide, and a wider one is less precise.
LONGEST_CUTOFF = 256
# Both were chosen by measuring the liquid on an H200. The skin is in units of sigma.
_SKIN = 0.45
_ROWS_IN_RANGE = 2


@dataclass(frozen=True)
class Grid:
    #: The side of a tile, and how many make the side of the box: 0 for open space.
    tile: float
    tiles_in_box: int
    cells: tuple[int, int, int]
    #: How far the lists reach, as a distance and in rows of cells.
    range: float
    reach: int
    #: How far an atom may move before the lists are stale.
    leash: float
    #: A first guess at the longest list.
    capacity: int

    @classmethod
    def fitting(cls, system: System) -> Grid:
        sigma, box, atoms = system.length_scale, system.box, system.atoms
        skin = _SKIN * sigma
        range = float(system.cutoff.max()) + skin
        # Room for ten times the atoms as a liquid, so that folding seldom stacks them up.
        tile = max(4 * range, math.cbrt(10 * atoms) * sigma)
        tiles_in_box = max(int(box // tile), 1) if box else 0
        tile = box / tiles_in_box if box else tile
        # About one cell for each atom, and enough that a search need not go round a folded tile.
        cells = max(atoms, 64)
        rows = max(int(min(tile / range * _ROWS_IN_RANGE, math.cbrt(cells))), 1)
        reach = math.ceil(range * rows / tile)
        if rows < 2 * reach + 1:  # In so small a box, the search would meet the same row twice.
            rows, reach = 1, 0
        along = max(int(min(cells / rows**2, 8 * tile / sigma)), 1)
        density = min(atoms / box**3, sigma**-3) if box else 0.0
        capacity = roomy(min(4 / 3 * math.pi * range**3 * density, atoms))
        # Just under half the skin, which leaves room for every rounding error.
        return cls(tile, tiles_in_box, (along, rows, rows), range, reach, 0.499 * skin, capacity)

    @property
    def is_folded(self) -> bool:
        return self.tiles_in_box != 1

    @property
    def unit(self) -> float:
        return self.tile / 2**32


def roomy(neighbours: float) -> int:
    """A capacity with room for fluctuations, in whole uvec4s."""
    return 4 * math.ceil((neighbours + 2.5 * math.sqrt(neighbours) + 1) / 4)
