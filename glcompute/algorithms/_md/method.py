"""What a simulation asks of either method."""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np

from ..._model.layout import AnyArray


class Sums(NamedTuple):
    potential: float
    virial: float
    kinetic: float


class RunawayError(Exception):
    """An atom became too fast for the time step."""

    def __init__(self, atom: int) -> None:
        self.atom = atom


class Method(Protocol):
    """Arrays are (n, 3), on the host, and in the caller's order of atoms."""

    def advance(self, steps: int, dt: float, decay: float) -> None:
        """Take all of the steps, or raise and take none."""

    def sums(self) -> Sums: ...

    def positions(self) -> AnyArray: ...

    def velocities(self) -> AnyArray: ...

    def forces(self) -> AnyArray: ...

    def set_velocities(self, velocities: AnyArray) -> None: ...


def with_fourth(xyz: AnyArray, w: AnyArray | float, dtype: str) -> AnyArray:
    rows = np.empty((len(xyz), 4), dtype)
    rows[:, :3], rows[:, 3] = xyz, w
    return rows
