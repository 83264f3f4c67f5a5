"""Every atom against every other, as stream passes. The shaders are in shaders/md/all_pairs."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from ..._compute.array import DeviceArray
from ..._compute.device import Device
from ..._compute.stream.kernel import Backend, StreamKernel
from ..._model.files import SHADERS
from ..._model.layout import AnyArray
from .method import RunawayError, Sums, with_fourth
from .system import System

# Few enough for llvmpipe's loop cap, and for the watchdog of a GPU that drives a screen.
_ATOMS_A_PASS = 4096
_STEPS_BETWEEN_CARRIES = 8


def _kernel(device: Device, backend: Backend, name: str, **defines: int) -> StreamKernel:
    key = ("md", backend, name, *defines.items())
    if key not in device._cache:
        path = SHADERS / "md" / "all_pairs" / f"{name}.glsl"
        device._cache[key] = StreamKernel.from_file(
            path, backend=backend, defines=defines, device=device
        )
    kernel: StreamKernel = device._cache[key]
    return kernel


class _State(NamedTuple):
    whole: DeviceArray
    part: DeviceArray
    velocity: DeviceArray
    force: DeviceArray
    steps: int


class AllPairs:
    def __init__(self, system: System, velocities: AnyArray, device: Device, backend: Backend):
        self._system = system
        self._kernel = partial(_kernel, device, backend)
        self._units_in_box = round(system.box / system.length_scale) if system.box else 0
        self._unit = system.box / self._units_in_box if system.box else system.length_scale
        self._upload = upload = self._kernel("kick").to_device
        self._pairs = upload(system.pairs)
        self._inverse_masses = upload(np.repeat(1 / system.masses[:, None], 4, axis=1))
        self._zeros = upload(np.zeros((system.atoms, 4), np.float32))
        units = system.positions / self._unit
        whole = upload(with_fourth(units.round(), system.species, "f4"))
        part = upload(with_fourth(units - units.round(), 0, "f4"))
        velocity = upload(with_fourth(velocities, 0, "f4"))
        self._state = _State(whole, part, velocity, self._over_pairs(whole, part), 0)

    def _over_pairs(self, whole: DeviceArray, part: DeviceArray, measure: int = 0) -> DeviceArray:
        system = self._system
        kernel = self._kernel("force", MIXTURE=int(system.is_mixture), MEASURE=measure)
        total = self._zeros
        for first in range(0, system.atoms, _ATOMS_A_PASS):
            total = kernel(
                whole=whole,
                part=part,
                earlier=total,
                wholes=whole,
                parts=part,
                pairs=self._pairs,
                species=len(system.masses),
                first=first,
                last=min(first + _ATOMS_A_PASS, system.atoms),
                unit=self._unit,
                box=self._units_in_box,
            )
        return total

    def advance(self, steps: int, dt: float, decay: float) -> None:
        whole, part, velocity, force, done = self._state
        drift, carry = self._kernel("drift"), self._kernel("carry")
        kick = partial(
            self._kernel("kick"),
            inverse_masses=self._inverse_masses,
            dt=dt,
            longest_move=self._system.longest_move,
        )
        for step in range(done + 1, done + steps + 1):
            velocity = kick(velocity=velocity, force=force, whole=whole, decay=decay)
            part = drift(part=part, velocity=velocity, dt_per_unit=dt / self._unit)
            if step % _STEPS_BETWEEN_CARRIES == 0:
                whole = carry(target=whole, part=part, direction=1.0)
                part = carry(target=part, part=part, direction=-1.0)
            force = self._over_pairs(whole, part)
            velocity = kick(velocity=velocity, force=force, whole=whole, decay=1.0)
        alarms = np.flatnonzero(velocity.numpy()[:, 3])
        if alarms.size:
            raise RunawayError(int(alarms[0]))
        self._state = _State(whole, part, velocity, force, done + steps)

    def sums(self) -> Sums:
        shares = self._over_pairs(self._state.whole, self._state.part, measure=1).numpy()
        potential, virial = shares[:, :2].sum(axis=0, dtype=np.float64).tolist()
        masses = self._system.masses[self._system.species]
        twice = masses @ np.square(self.velocities(), dtype=np.float64).sum(axis=1)
        return Sums(potential, virial, float(twice) / 2)

    def positions(self) -> AnyArray:
        units = self._state.whole.numpy().astype(np.float64) + self._state.part.numpy()
        return units[:, :3] * self._unit

    def velocities(self) -> AnyArray:
        return self._state.velocity.numpy()[:, :3].copy()

    def forces(self) -> AnyArray:
        return self._state.force.numpy()[:, :3].copy()

    def set_velocities(self, velocities: AnyArray) -> None:
        self._state = self._state._replace(velocity=self._upload(with_fourth(velocities, 0, "f4")))
