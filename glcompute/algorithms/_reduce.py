"""The sum, minimum or maximum of an array."""

from __future__ import annotations

from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from .._compute.array import DeviceArray, zeros
from .._compute.device import DeviceLike
from .._model.errors import ArgumentError, did_you_mean, quoted
from . import _operands as operands
from ._operands import TYPE_NAMES, Operand, as_input, new_array
from ._tuning import Tuning, groups_for, shader, tuning_of

Operation = Literal["sum", "min", "max"]
_OPERATIONS = ("sum", "min", "max")


@overload
def reduce(  # type: ignore[overload-overlap]
    x: DeviceArray, operation: Operation = ..., *, device: DeviceLike = ...
) -> DeviceArray: ...
@overload
def reduce(
    x: ArrayLike, operation: Operation = ..., *, device: DeviceLike = ...
) -> np.number[Any]: ...
def reduce(x: Operand, operation: Operation = "sum", *, device: DeviceLike = None) -> Any:
    """The "sum", "min" or "max" of all elements: a NumPy scalar, or a device array of shape ().

    Any NaN makes the result NaN. Sums of int32 and uint32 wrap around.
    """
    if not (isinstance(operation, str) and operation in _OPERATIONS):
        raise ArgumentError(
            f"The operation is {operation!r:.60}. Choose one of {quoted(_OPERATIONS)}."
            f"{did_you_mean(str(operation), _OPERATIONS)}"
        )
    array = operands.checked(x, "x")
    if not array.size and operation != "sum":
        raise ArgumentError(f"An empty array has no {operation}. Check its size first.")
    owner, dtype = operands.device_for(device, x=array), operands.working_type(array)
    tuning = tuning_of(owner)
    with owner._context:
        values = operands.resident(array, dtype, "x", owner)
        if operation == "sum":
            operands.refuse_overflow(array, dtype, running=False)
        if not array.size:
            result = zeros((), dtype, device=owner)
        else:
            result = (_in_tiles if tuning.tiled else _in_chunks)(values, operation, tuning)
        return result if values is array else result.numpy()[()]


def _in_tiles(values: DeviceArray, operation: str, tuning: Tuning) -> DeviceArray:
    device, dtype, group = values.device, values.dtype, tuning.reduce_group
    kernel = shader(
        device,
        "reduce",
        TYPE=TYPE_NAMES[dtype],
        OPERATION=operation.upper(),
        SUBGROUPS=tuning.subgroups,
        GROUP=group,
        QUADS=tuning.reduce_quads,
    )
    if "reduce counter" not in device._cache:
        device._cache["reduce counter"] = zeros((), "u4", device=device)
    groups = min(groups_for(values.size, 4 * group * tuning.reduce_quads), tuning.reduce_groups)
    result = new_array(device, (), dtype)
    kernel(
        groups * group,
        **as_input(values),
        partials=new_array(device, (groups,), dtype),
        finished=device._cache["reduce counter"],
        result=result,
    )
    return result


def chunk_totals(values: DeviceArray, operation: str, tuning: Tuning) -> DeviceArray:
    device, dtype = values.device, values.dtype
    kernel = shader(
        device,
        "chunk_totals",
        TYPE=TYPE_NAMES[dtype],
        OPERATION=operation.upper(),
        QUADS=tuning.chunk_quads,
    )
    totals = new_array(device, (groups_for(values.size, 4 * tuning.chunk_quads),), dtype)
    kernel(totals.size, **as_input(values), totals=totals)
    return totals


def _in_chunks(values: DeviceArray, operation: str, tuning: Tuning) -> DeviceArray:
    totals = chunk_totals(values, operation, tuning)
    return totals.reshape(()) if totals.size == 1 else _in_chunks(totals, operation, tuning)
