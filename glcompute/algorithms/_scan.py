"""Running sums."""

from __future__ import annotations

from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from .._compute.array import DeviceArray, zeros
from .._compute.device import Device, DeviceLike
from .._model.errors import ArgumentError
from .._model.layout import AnyArray
from . import _operands as operands
from ._operands import TYPE_NAMES, Operand, as_input, new_array, quads
from ._reduce import chunk_totals
from ._tuning import Tuning, groups_for, shader, tuning_of

_LAST_STAMP = 0xFFFF


@overload
def scan(  # type: ignore[overload-overlap]
    x: DeviceArray, exclusive: bool = ..., *, device: DeviceLike = ...
) -> DeviceArray: ...
@overload
def scan(x: ArrayLike, exclusive: bool = ..., *, device: DeviceLike = ...) -> AnyArray: ...
def scan(x: Operand, exclusive: bool = False, *, device: DeviceLike = None) -> Any:
    """The running sums of all elements in C order, as a flat array like `np.cumsum(x)`.

    An `exclusive` scan leaves out each element itself, and so starts with 0. A NaN makes every
    sum that includes it NaN. Sums of int32 and uint32 wrap around.
    """
    if not isinstance(exclusive, bool | np.bool_):
        raise ArgumentError(f"exclusive takes True or False, not {exclusive!r:.60}.")
    array = operands.checked(x, "x")
    owner, dtype = operands.device_for(device, x=array), operands.working_type(array)
    with owner._context:
        values = operands.resident(array, dtype, "x", owner)
        operands.refuse_overflow(array, dtype, running=True)
        result = new_array(owner, (array.size,), dtype)
        scan_into(values, result, bool(exclusive))
        return result if values is array else result.numpy()


def scan_into(values: DeviceArray, result: DeviceArray, exclusive: bool) -> None:
    """`result` is flat, has the size and type of `values`, and shares no memory with it."""
    tuning = tuning_of(values.device)
    if values.size:
        with values.device._context:
            (_in_tiles if tuning.tiled else _in_chunks)(values, result, exclusive, tuning)


def _fresh_board(device: Device, notes: int) -> tuple[DeviceArray, int]:
    """A board, and a stamp that is nowhere on it. A new stamp is cheaper than clearing it."""
    board, stamp = device._cache.get("scan board", (None, 0))
    if board is None or len(board) < notes or stamp == _LAST_STAMP:
        board, stamp = zeros((notes, 2), "u4", device=device), 0
    device._cache["scan board"] = (board, stamp + 1)
    return board, stamp + 1


def _in_tiles(values: DeviceArray, result: DeviceArray, exclusive: bool, tuning: Tuning) -> None:
    group = tuning.scan_group
    kernel = shader(
        values.device,
        "scan",
        TYPE=TYPE_NAMES[values.dtype],
        SUBGROUPS=tuning.subgroups,
        GROUP=group,
        QUADS=tuning.scan_quads,
    )
    tiles = groups_for(values.size, 4 * group * tuning.scan_quads)
    board, stamp = _fresh_board(values.device, tiles + tiles // group)
    kernel(
        tiles * group,
        **as_input(values),
        result_quads=quads(result),
        result=result,
        exclusive=exclusive,
        board=board,
        stamp=stamp,
        patience=tuning.scan_patience,
    )


def _in_chunks(values: DeviceArray, result: DeviceArray, exclusive: bool, tuning: Tuning) -> None:
    device, dtype = values.device, values.dtype
    chunks = groups_for(values.size, 4 * tuning.chunk_quads)
    starts = values  # A lone chunk does not read it.
    if chunks > 1:
        starts = new_array(device, (chunks,), dtype)
        _in_chunks(chunk_totals(values, "sum", tuning), starts, True, tuning)
    kernel = shader(device, "chunk_scan", TYPE=TYPE_NAMES[dtype], QUADS=tuning.chunk_quads)
    kernel(
        chunks,
        **as_input(values),
        result_quads=quads(result),
        result=result,
        exclusive=exclusive,
        starts=operands.flat(starts),
    )
