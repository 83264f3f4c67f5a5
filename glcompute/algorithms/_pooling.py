"""The maximum or mean of each window of an image."""

from __future__ import annotations

import math
from typing import Any, NamedTuple, overload

from numpy.typing import ArrayLike

from .._compute.array import DeviceArray
from .._compute.device import DeviceLike
from .._compute.kernel import Kernel
from .._model.errors import ArgumentError
from .._model.layout import AnyArray, DType
from .._model.ndrange import Extent, whole_numbers
from . import _operands as operands
from ._operands import FLOAT, INT, TYPE_NAMES, UINT, Operand, flat, new_array, quads
from ._tuning import groups_for, shader, tuning_of

# A window of up to this many pixels gets a shader of its own, with its loops unrolled.
_LARGEST_UNROLLED = 25
# Past this, a group shares each window. With 1,024 sharers, the longest line that llvmpipe can
# hold takes half of its loop cap.
_LONGEST_ALONE = 1024
_RESULTS_A_DISPATCH = 2**20
_GLSL_TYPES = {FLOAT: ("float", "vec4"), INT: ("int", "ivec4"), UINT: ("uint", "uvec4")}


class _Axis(NamedTuple):
    extent: int
    window: int
    stride: int

    @property
    def results(self) -> int:
        return max(0, (self.extent - self.window) // self.stride + 1)


@overload
def max_pool(  # type: ignore[overload-overlap]
    image: DeviceArray, window: Extent, stride: Extent | None = ..., *, device: DeviceLike = ...
) -> DeviceArray: ...
@overload
def max_pool(
    image: ArrayLike, window: Extent, stride: Extent | None = ..., *, device: DeviceLike = ...
) -> AnyArray: ...
def max_pool(
    image: Operand, window: Extent, stride: Extent | None = None, *, device: DeviceLike = None
) -> Any:
    """The maximum of each window over the last two axes. A window with a NaN gives NaN.

    `window` and `stride` are one number or (rows, columns); the stride defaults to the window.
    Only whole windows count, so rows and columns that are left over are dropped.
    """
    return _pool(image, window, stride, "MAX", device)


@overload
def mean_pool(  # type: ignore[overload-overlap]
    image: DeviceArray, window: Extent, stride: Extent | None = ..., *, device: DeviceLike = ...
) -> DeviceArray: ...
@overload
def mean_pool(
    image: ArrayLike, window: Extent, stride: Extent | None = ..., *, device: DeviceLike = ...
) -> AnyArray: ...
def mean_pool(
    image: Operand, window: Extent, stride: Extent | None = None, *, device: DeviceLike = None
) -> Any:
    """The mean of each window, in float32. The arguments are those of `max_pool`."""
    return _pool(image, window, stride, "SUM", device)


def _pair(value: Extent, what: str) -> tuple[int, int]:
    numbers = whole_numbers(value, what, least=1)
    if len(numbers) not in (1, 2):
        raise ArgumentError(f"{what} is {value!r:.60}. Give one number, or (rows, columns).")
    return numbers[0], numbers[-1]


def _pool(
    image: Operand, window: Extent, stride: Extent | None, operation: str, device: DeviceLike
) -> AnyArray | DeviceArray:
    array = operands.checked(image, "image")
    if array.ndim < 2:
        raise ArgumentError(
            f"'image' has shape {array.shape}, and pooling needs two axes or more. "
            "For one row, pass image.reshape(1, -1) and the window (1, n)."
        )
    windows = _pair(window, "The window")
    strides = windows if stride is None else _pair(stride, "The stride")
    # A stride past the end gives one result however long it is, and this one fits a uint.
    down, across = (
        _Axis(extent, size, min(step, max(extent, 1)))
        for extent, size, step in zip(array.shape[-2:], windows, strides, strict=True)
    )
    owner = operands.device_for(device, image=array)
    source = operands.working_type(array)
    dtype = source if operation == "MAX" else FLOAT
    with owner._context:
        pixels = operands.resident(
            array, source if isinstance(array, DeviceArray) else dtype, "image", owner
        )
        result = new_array(owner, (*array.shape[:-2], down.results, across.results), dtype)
        if result.size:
            _fill(result, pixels, down, across, operation)
        return result if pixels is array else result.numpy()


def _kernel(name: str, pixels: DeviceArray, dtype: DType, operation: str, **more: object) -> Kernel:
    source, source4 = _GLSL_TYPES[pixels.dtype]
    macros = {"TYPE": TYPE_NAMES[dtype], "SOURCE": source, "SOURCE4": source4}
    return shader(pixels.device, name, OPERATION=operation, **macros, **more)


def _fill(
    result: DeviceArray, pixels: DeviceArray, down: _Axis, across: _Axis, operation: str
) -> None:
    dtype, area = result.dtype, down.window * across.window
    if down[1:] == across[1:] == (2, 2) and down.extent % 2 == across.extent % 8 == 0:
        _kernel("pool_2x2", pixels, dtype, operation)(
            result.size // 4,
            pixels=quads(pixels),
            result=quads(result),
            result_width=across.results // 4,
            divisor=area,
        )
    elif area <= _LARGEST_UNROLLED:
        window = f"uvec2({across.window}, {down.window})"
        _kernel("pool", pixels, dtype, operation, WINDOW=window)(
            result.size,
            pixels=flat(pixels),
            result=flat(result),
            size=(across.extent, down.extent),
            result_size=(across.results, down.results),
            stride=(across.stride, down.stride),
            divisor=area,
        )
    else:
        rows = new_array(pixels.device, (math.prod(pixels.shape[:-1]), across.results), dtype)
        _along(rows, pixels, across, 1, operation, 1)
        _along(result, rows, down, across.results, operation, area)


def _along(
    result: DeviceArray, pixels: DeviceArray, axis: _Axis, inner: int, operation: str, divisor: int
) -> None:
    together = axis.window > _LONGEST_ALONE
    group = 1024 if axis.window > 64 * _LONGEST_ALONE else 256
    kernel = _kernel(
        "pool_axis",
        pixels,
        result.dtype,
        operation,
        TOGETHER=together,
        GROUP=group,
        SUBGROUPS=together and tuning_of(pixels.device).subgroups,
    )
    # With a group for each result, one range could not count all the invocations.
    step = _RESULTS_A_DISPATCH if together else result.size
    for first in range(0, result.size, step):
        count = min(step, result.size - first)
        kernel(
            (count if together else groups_for(count, group)) * group,
            pixels=flat(pixels),
            result=flat(result),
            extent=axis.extent,
            result_extent=axis.results,
            inner=inner,
            window=axis.window,
            stride=axis.stride,
            first_result=first,
            results=result.size,
            divisor=divisor,
        )
