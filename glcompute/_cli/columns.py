"""An array of GLSL values as a table: a row for each element and a column for each number."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from .._model.layout import AnyArray, Array, Numeric, Struct, Type, plain_dtype


def element_of(type: Type) -> Type:
    return type.element if isinstance(type, Array) else type


def new_array(type: Type, leading: tuple[int, ...] = ()) -> AnyArray:
    """Zeros of `type`. For an array type, `leading` is the shape that its elements take."""
    if isinstance(type, Array):
        return np.zeros(leading or (type.length or 0,), plain_dtype(type.element, type.stride))
    return np.zeros((), plain_dtype(type))


def leading_shape(element: Type, array: AnyArray) -> tuple[int, ...]:
    return array.shape[: array.ndim - plain_dtype(element).ndim]


def _columns(type: Type, array: AnyArray, depth: int, name: str) -> Iterator[tuple[str, AnyArray]]:
    if isinstance(type, Struct):
        for field in type.fields:
            yield from _columns(field.type, array[field.name], depth, f"{name}.{field.name}")
    elif isinstance(type, Array):
        for index in range(type.length or 0):
            inner = np.moveaxis(array, depth, 0)[index, ...]
            yield from _columns(type.element, inner, depth, f"{name}[{index}]")
    elif type.columns > 1:
        for row, column in np.ndindex(type.shape):
            yield f"{name}.r{row}c{column}", array[..., row, column]
    elif type.rows > 1:
        for index in range(type.rows):
            yield f"{name}.{'xyzw'[index]}", array[..., index]
    else:
        yield name, array


def columns_of(element: Type, array: AnyArray) -> dict[str, AnyArray]:
    """A view of each number of `element`, under a name such as `position.x`."""
    found = _columns(element, array, len(leading_shape(element, array)), "")
    return {name.removeprefix("."): view for name, view in found}


def leaves_of(array: AnyArray) -> Iterator[AnyArray]:
    """The array itself, or a view of each of its innermost fields."""
    if not array.dtype.names:
        yield array
    for name in array.dtype.names or ():
        yield from leaves_of(array[name])


def is_scalar(type: Type) -> bool:
    return isinstance(type, Numeric) and not type.shape
