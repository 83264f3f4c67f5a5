"""Atoms sorted by cell, and their neighbour lists. The shaders are in shaders/md/cells."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import NamedTuple

from ..._compute.array import DeviceArray, empty
from ..._compute.bound import BoundKernel
from ..._compute.device import Device
from ..._compute.kernel import Kernel
from ..._model.errors import DeviceError, byte_size
from ..._model.files import SHADERS
from .._scan import scan_into
from .grid import Grid, roomy

_INTERLEAVED = 32
_LARGEST_BLOCK = 2**30
# A software driver takes the host's memory, and running out of that ends the process.
_MOST_BYTES = {True: 2**32, False: 2**35}


def kernel(device: Device, name: str, **defines: int) -> Kernel:
    key = ("md", name, *defines.items())
    if key not in device._cache:
        path = SHADERS / "md" / "cells" / f"{name}.comp"
        device._cache[key] = Kernel.from_file(path, defines=defines, device=device)
    found: Kernel = device._cache[key]
    return found


class Atoms(NamedTuple):
    """All that there is to know about the atoms. move.comp says what each array holds."""

    positions: DeviceArray
    velocities: DeviceArray
    tiles: DeviceArray
    anchors: DeviceArray

    def copy(self) -> Atoms:
        return Atoms(*(array.copy() for array in self))

    def write(self, source: Atoms) -> None:
        for array, other in zip(self, source, strict=True):
            array.write(other)


class Lists:
    def __init__(self, atoms: Atoms, status: DeviceArray, grid: Grid) -> None:
        self._atoms, self._status, self._grid = atoms, status, grid
        self._device = device = status.device
        self._count = count = len(atoms.positions)
        # One cell more, so that the last has an end.
        self._starts = empty(math.prod(grid.cells) + 1, "u4", device=device)
        self._lengths = empty(count, "u4", device=device)
        self._sorting = self._bind_sorting()
        #: For each buffer of lists: how many atoms it serves, and the arguments that describe it.
        self._parts: list[tuple[int, dict[str, object]]] = []
        self._allocate(grid.capacity)

    def grow(self, longest: int) -> None:
        self._allocate(roomy(longest))

    def _allocate(self, capacity: int) -> None:
        device, count = self._device, self._count
        block = min(device._context.limits["storage_block_bytes"], _LARGEST_BLOCK)
        each = block // (4 * capacity) // _INTERLEAVED * _INTERLEAVED
        size, most = 4 * capacity * count, _MOST_BYTES[device.is_software]
        if size > most or not each:
            raise DeviceError(
                f"Lists of {capacity:,} neighbours for {count:,} atoms would take "
                f"{byte_size(size)}, past the limit of {byte_size(most)}. Use a shorter cutoff, "
                "or method='all-pairs'."
            )
        parts: list[tuple[int, dict[str, object]]] = []
        for first in range(0, count, each):
            atoms = min(each, count - first)
            padded = -(-atoms // _INTERLEAVED) * _INTERLEAVED
            lists = empty((padded * capacity // 4, 4), "u4", device=device)
            described = {"first": first, "capacity": capacity, "lengths": self._lengths}
            parts.append((atoms, {"lists": lists, **described}))
        self._parts = parts
        self._listing = self._bind_listing()

    def _bind_sorting(self) -> list[Callable[[], object]]:
        """The steps that sort the atoms by cell, and note where each cell starts."""
        device, count, atoms = self._device, self._count, self._atoms
        counts = empty(self._starts.shape, "u4", device=device)
        tickets = empty((count, 2), "u4", device=device)
        members = empty(count, "u4", device=device)
        cells = {"tickets": tickets, "starts": self._starts, "members": members}
        positions, velocities, tiles = (empty(a.shape, a.dtype, device=device) for a in atoms[:3])
        new = {"new_positions": positions, "new_velocities": velocities, "new_tiles": tiles}
        return [
            counts.clear,
            kernel(device, "bin").bind(
                count,
                positions=atoms.positions,
                counts=counts,
                tickets=tickets,
                cells=self._grid.cells,
            ),
            partial(scan_into, counts, self._starts, exclusive=True),
            kernel(device, "place").bind(count, **cells),
            kernel(device, "sort").bind(count, **cells, **atoms._asdict(), **new),
            partial(atoms.write, Atoms(positions, velocities, tiles, anchors=positions)),
        ]

    def _bind_listing(self) -> list[BoundKernel]:
        grid = self._grid
        return self.bind(
            kernel(self._device, "list", FOLDED=int(grid.tiles_in_box != 1)),
            positions=self._atoms.positions,
            tiles=self._atoms.tiles,
            starts=self._starts,
            status=self._status,
            cells=grid.cells,
            reach=grid.reach,
            range=grid.range,
            unit=grid.unit,
            tiles_in_box=grid.tiles_in_box,
        )

    def rebuild(self) -> None:
        """Lists that do not fit are noted in the status."""
        for step in chain(self._sorting, self._listing):
            step()

    def bind(self, kernel: Kernel, **arguments: object) -> list[BoundKernel]:
        """The steps that run `kernel` on every atom and its list, until the lists next grow."""
        return [kernel.bind(count, **part, **arguments) for count, part in self._parts]
