"""The atoms and their force field, checked, in float64 on the host."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..._model.errors import ArgumentError
from ..._model.layout import AnyArray
from ..._model.values import as_array, converted

#: In units of the smallest sigma. Both methods keep their precision up to here.
WIDEST = 1e7
_SMALLEST, _LARGEST = 1e-6, 1e6
_MOST_SPECIES = 1024
_F8 = np.dtype("f8")


def _floats(value: object, label: str) -> AnyArray:
    array = as_array(value, label)
    if array.dtype.kind == "b":
        raise ArgumentError(f"'{label}' takes numbers, not True or False.")
    return converted(array, _F8, label)


def _require(array: AnyArray, fine: AnyArray, label: str, rule: str) -> None:
    if not fine.all():
        index = [int(i) for i in np.unravel_index(np.argmin(fine), array.shape)]
        raise ArgumentError(f"'{label}{index or ''}' is {array[tuple(index)]}, but must be {rule}.")


def number(value: object, label: str, *, may_be_zero: bool = False) -> float:
    array = _floats(value, label)
    if array.ndim:
        raise ArgumentError(f"'{label}' takes one number, not shape {array.shape}.")
    fine = (array >= 0 if may_be_zero else array > 0) & (array < 1e30)
    _require(array, fine, label, "finite and " + ("0 or more" if may_be_zero else "more than 0"))
    return float(array)


def vectors(value: object, label: str, count: int | None = None) -> AnyArray:
    array = _floats(value, label)
    array = array.reshape(0, 3) if array.shape == (0,) else array
    if array.shape[1:] != (3,) or count not in (None, len(array)):
        rows = "n" if count is None else count
        raise ArgumentError(
            f"'{label}' needs x, y and z for each atom, in shape ({rows}, 3), not {array.shape}."
        )
    _require(array, np.isfinite(array), label, "finite")
    return array


def _parameter(value: object, label: str, *, axes: int, may_be_zero: bool = False) -> AnyArray:
    array = _floats(value, label)
    if array.ndim > axes or not array.size or array.shape[1:] not in ((), array.shape[:1]):
        table = ", or a square table of them for each two" * (axes == 2)
        raise ArgumentError(
            f"'{label}' takes one number, or one for each species{table}; not shape {array.shape}."
        )
    fine = (array >= _SMALLEST) & (array <= _LARGEST) | (array == 0) & may_be_zero
    _require(array, fine, label, f"from {_SMALLEST:g} to {_LARGEST:g}, in reduced units")
    return array


def _cutoffs(value: object) -> AnyArray:
    array = _floats(math.inf if value is None else value, "cutoff")
    if array.shape not in ((), array.shape[:1] * 2) or not array.size:
        raise ArgumentError(
            "'cutoff' takes one number, or a square table of them for each two species; "
            f"not shape {array.shape}."
        )
    _require(array, array > 0, "cutoff", "more than 0")
    return array


def _species(value: object, atoms: int, given: dict[str, AnyArray]) -> tuple[AnyArray, int]:
    """Each atom's species, and how many there are."""
    sizes = {label: len(array) for label, array in given.items() if array.ndim}
    listed = ", ".join(f"'{label}' has {size}" for label, size in sizes.items())
    if len(set(sizes.values())) > 1 or max(sizes.values(), default=1) > _MOST_SPECIES:
        raise ArgumentError(
            f"Parameters need one entry for each species, of at most {_MOST_SPECIES}, but {listed}."
        )
    count = max(sizes.values(), default=1)
    if value is None:
        if count > 1:
            raise ArgumentError(
                f"{listed} entries, one for each species. Pass species= with each atom's number."
            )
        return np.zeros(atoms, np.int32), 1
    species = converted(as_array(value, "species"), np.dtype("i4"), "species")
    if species.shape != (atoms,):
        raise ArgumentError(
            f"'species' needs one number for each atom, in shape ({atoms},), not {species.shape}."
        )
    _require(species, species >= 0, "species", "0 or more")
    if not sizes:
        return np.zeros(atoms, np.int32), 1
    _require(species, species < count, "species", f"less than {count}, since {listed} entries")
    return species.copy(), count


def _table(array: AnyArray, label: str, count: int) -> AnyArray:
    if array.ndim == 1:  # The Lorentz-Berthelot rules.
        column = array[:, None]
        return np.asarray((column + array) / 2 if label == "sigma" else np.sqrt(column * array))
    table = np.broadcast_to(array, (count, count))
    _require(table, np.isclose(table, table.T, 1e-9, 0), label, "equal to its mirror image")
    return np.asarray(np.minimum(table, table.T))


def _refuse_coincident(positions: AnyArray) -> None:
    """Thousands of atoms in one place would take long to fail on the device."""
    keys = positions[:, 0] + math.pi * positions[:, 1] + math.e * positions[:, 2]
    ordered = np.sort(keys)
    for key in ordered[1:][ordered[1:] == ordered[:-1]][:4]:
        first, second = np.flatnonzero(keys == key)[:2]
        if (positions[first] == positions[second]).all():
            raise ArgumentError(
                f"Atoms {first} and {second} are in the same place, where the force is infinite. "
                "Remove one. In a periodic box, 0 and the box's side are the same place."
            )


@dataclass(frozen=True)
class System:
    #: Inside the box, or near the origin. Adding `shift` gives what the caller passed.
    positions: AnyArray
    shift: AnyArray
    species: AnyArray
    #: For each species.
    masses: AnyArray
    #: For each two species.
    epsilon: AnyArray
    sigma: AnyArray
    cutoff: AnyArray
    box: float | None

    @classmethod
    def checked(
        cls,
        positions: object,
        *,
        box: object,
        cutoff: object,
        species: object,
        masses: object,
        epsilon: object,
        sigma: object,
    ) -> System:
        given = vectors(positions, "positions")
        parameters = {
            "masses": _parameter(masses, "masses", axes=1),
            "epsilon": _parameter(epsilon, "epsilon", axes=2, may_be_zero=True),
            "sigma": _parameter(sigma, "sigma", axes=2),
            "cutoff": _cutoffs(cutoff),
        }
        kinds, count = _species(species, len(given), parameters)
        mass_table = np.broadcast_to(parameters.pop("masses"), count).copy()
        tables = {label: _table(array, label, count) for label, array in parameters.items()}
        side = None if box is None else number(box, "box")
        inside = _brought_in(given, side, tables["cutoff"].max(), tables["sigma"].min())
        _refuse_coincident(inside)
        return cls(inside, given - inside, kinds, mass_table, box=side, **tables)

    @property
    def atoms(self) -> int:
        return len(self.positions)

    @property
    def is_mixture(self) -> bool:
        return len(self.masses) > 1

    @property
    def length_scale(self) -> float:
        return float(self.sigma.min())

    @property
    def longest_move(self) -> float:
        return self.length_scale / 2

    @property
    def pairs(self) -> AnyArray:
        """The table that potential.glsl reads."""
        # Atoms that ignore each other may overlap, and 0 times an overflow is NaN.
        cutoff = np.minimum(self.cutoff, 1e18) * (self.epsilon > 0)
        columns = [self.sigma**2, 4 * self.epsilon, cutoff**2, np.zeros_like(cutoff)]
        return np.stack(columns, axis=-1).reshape(-1, 4).astype(np.float32)


def _brought_in(positions: AnyArray, box: float | None, cutoff: float, sigma: float) -> AnyArray:
    if box is None:
        with np.errstate(over="ignore"):
            width = np.ptp(positions, axis=0).max() if len(positions) else 0.0
        if width > WIDEST * sigma:
            raise ArgumentError(
                f"The atoms are spread over {width:g}, past the limit of {WIDEST:g} sigma. "
                "Leave out those that are far from all others."
            )
        centred: AnyArray = positions - positions[:1]
        return centred
    if cutoff > box / 2:
        raise ArgumentError(
            f"The cutoff {cutoff:g} is more than half the box, {box:g}, so an atom would meet two "
            f"images of another. Use a cutoff of at most {box / 2:g}, or a larger box."
        )
    if not 1 <= box / sigma <= WIDEST:
        raise ArgumentError(
            f"The box is {box:g}, but must be from 1 to {WIDEST:g} sigma. "
            "For open space, pass box=None."
        )
    wrapped: AnyArray = positions % box
    wrapped[wrapped == box] = 0  # A tiny negative number rounds to this.
    return wrapped


def thermal_velocities(masses: AnyArray, seed: int) -> AnyArray:
    """Maxwell-Boltzmann velocities with no total momentum, at a temperature near 1."""
    drawn = np.random.default_rng(seed).standard_normal((len(masses), 3)) / np.sqrt(masses)[:, None]
    velocities: AnyArray = drawn - (masses @ drawn / masses.sum() if len(masses) else 0)
    return velocities
