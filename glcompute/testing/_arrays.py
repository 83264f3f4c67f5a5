"""Comparing arrays."""

from __future__ import annotations

import numbers
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from .._model.errors import ArgumentError
from .._model.layout import AnyArray
from .._model.npy import read_npy
from .._model.values import as_array
from ._places import diff_picture, spans_by_axis
from ._references import against_file, leave_behind

Expected = ArrayLike | os.PathLike[str]

#: rtol and atol, by the bytes of the result's floats.
_TOLERANCES = {2: (2e-3, 1e-4), 4: (1e-5, 1e-6), 8: (1e-12, 1e-13)}
_LISTED = 5


def check_tolerance(value: object, name: str) -> None:
    if not (isinstance(value, numbers.Real) and 0 <= float(value) < np.inf):
        raise ArgumentError(f"{name}= takes a finite number that is 0 or more, not {value!r:.60}.")


def _pairs(
    actual: AnyArray, expected: AnyArray, label: str
) -> Iterator[tuple[str, AnyArray, AnyArray]]:
    """Structured arrays field by field, whatever their padding and order."""
    names = actual.dtype.names
    is_one_number = not expected.dtype.names and not expected.ndim
    if not names or not (is_one_number or set(names) == set(expected.dtype.names or ())):
        yield label, actual, expected
        return
    for name in names:
        inner = expected[name] if expected.dtype.names else expected
        yield from _pairs(actual[name], inner, f"{label}.{name}" if label else name)


def _distance(actual: AnyArray, expected: AnyArray) -> AnyArray:
    """Integers are subtracted exactly, since float64 cannot tell large ones apart."""
    if "f" in (actual.dtype.kind, expected.dtype.kind):
        return np.asarray(np.abs(actual.astype(np.float64) - expected))
    common = np.result_type(actual, expected, np.uint8)
    if common.kind == "f":
        return np.asarray(abs(actual.astype(object) - expected.astype(object)), np.float64)
    high, low = np.maximum(actual, expected), np.minimum(actual, expected)
    return np.asarray(np.subtract(high.astype(np.uint64), low.astype(np.uint64)), np.float64)


def _hints(actual: AnyArray, expected: AnyArray, wrong: AnyArray) -> Iterator[str]:
    got = actual[wrong]
    if actual.ndim == 2 and len(actual) == actual.shape[1] and np.allclose(actual.T, expected):
        yield "The result is the transpose: NumPy's order is [y, x]."
    elif len(got) > 1 and not got.any():
        yield "Every one of them is 0, as if it was never written."
    if strange := np.count_nonzero(~np.isfinite(got)):
        yield f"{strange:,} of them are NaN or infinite."


def _complaint(
    actual: AnyArray, expected: AnyArray, wrong: AnyArray, error: AnyArray, rule: str
) -> list[str]:
    def row(flat: np.intp) -> str:
        at = tuple(map(int, np.unravel_index(flat, wrong.shape)))
        return f"{list(at)} is {actual[at]!s}, expected {expected[at]!s} (off by {error[at]:.6g})"

    if not wrong.ndim:
        return [f"{actual[()]!s} differs from {expected[()]!s} by {error:.6g}{rule}."]
    places, by_axis = np.flatnonzero(wrong), spans_by_axis(wrong)
    lines = [f"{len(places):,} of {wrong.size:,} values differ{rule}."]
    if len(places) > _LISTED:
        axes = "; ".join(f"axis {axis}: {text}" for axis, text in enumerate(by_axis))
        lines.append(f"where: {axes if wrong.ndim > 1 else by_axis[0]}")
    lines += [f"  {row(flat)}" for flat in places[:_LISTED]]
    if len(places) > _LISTED:
        lines += ["  ...", f"worst: {row(places[np.argmax(error[wrong])])}"]
    return [*lines, *_hints(actual, expected, wrong)]


def _is_picture(shape: tuple[int, ...]) -> bool:
    return len(shape) in (2, 3) and min(shape[:2]) > 4 and (*shape, 1)[2] <= 4


def _compare_numbers(
    actual: AnyArray, expected: AnyArray, rtol: float | None, atol: float | None
) -> tuple[list[str], AnyArray | None]:
    if actual.dtype.names or expected.dtype.names:
        given, wanted = (array.dtype.names or "no fields" for array in (actual, expected))
        return [f"The result has {given}, expected {wanted}."], None
    for name, array in (("actual", actual), ("expected", expected)):
        if array.dtype.kind not in "biuf":
            raise ArgumentError(f"'{name}' must hold real numbers, not {array.dtype}.")
    if expected.ndim and actual.shape != expected.shape:
        return [f"The result has shape {actual.shape}, expected {expected.shape}."], None
    usual = _TOLERANCES.get(actual.itemsize, (0, 0)) if actual.dtype.kind == "f" else (0, 0)
    rtol, atol = usual[0] if rtol is None else rtol, usual[1] if atol is None else atol
    expected = np.broadcast_to(expected, actual.shape)
    with np.errstate(all="ignore"):
        error = _distance(actual, expected)
        near = np.isfinite(error) & (error <= atol + rtol * np.abs(expected.astype(np.float64)))
    alike = ~np.isfinite(actual) & ((actual == expected) | (np.isnan(actual) & np.isnan(expected)))
    wrong = np.asarray(~(near | alike))
    if not wrong.any():
        return [], None
    rule = f" (rtol={rtol:g}, atol={atol:g})" if rtol or atol else ""
    lines = _complaint(actual, expected, wrong, error, rule)
    if not _is_picture(actual.shape):
        return lines, None
    planes = (*actual.shape[:2], -1)
    return lines, diff_picture(
        wrong.reshape(planes).max(axis=2),
        np.where(wrong, error, 0).reshape(planes).max(axis=2),
        expected.reshape(planes)[..., 0],
    )


def _problem(
    actual: ArrayLike, expected: Expected, rtol: float | None, atol: float | None
) -> str | None:
    result = as_array(actual, "actual")
    if result.dtype.kind not in "biufV":
        raise ArgumentError(f"'actual' must hold real numbers, not {result.dtype}.")

    def compare(wanted: AnyArray) -> tuple[list[str], dict[str, AnyArray]]:
        lines, files = [], {}
        for label, *pair in _pairs(result, wanted, ""):
            found, picture = _compare_numbers(pair[0], pair[1], rtol, atol)
            lines += [f"{label}: {found[0]}", *found[1:]] if label and found else found
            if picture is not None:
                files["diff.png"] = picture
        return lines, files

    if isinstance(expected, str | os.PathLike):
        if Path(expected).suffix.lower() != ".npy":
            raise ArgumentError(
                f"A reference array is a .npy file, not {expected}. "
                "For a picture, use assert_image_matches."
            )
        return against_file(result, expected, lambda path: np.array(read_npy(path)), compare)
    lines, files = compare(as_array(expected, "expected"))
    return "\n".join([*lines, *(leave_behind("array", files) if files else ())]) or None


def assert_close(
    actual: ArrayLike, expected: Expected, *, rtol: float | None = None, atol: float | None = None
) -> None:
    """Fail, saying where, unless `abs(actual - expected) <= atol + rtol * abs(expected)`.

    `expected` is an array of the same shape, one number, or the path of a .npy reference. The
    tolerances that are left out suit the dtype of `actual`, and are 0 for integers.
    """
    __tracebackhide__ = True
    check_tolerance(0 if rtol is None else rtol, "rtol")
    check_tolerance(0 if atol is None else atol, "atol")
    if problem := _problem(actual, expected, rtol, atol):
        raise AssertionError(problem)


def assert_equal(actual: ArrayLike, expected: Expected) -> None:
    """`assert_close` with no tolerance."""
    __tracebackhide__ = True
    if problem := _problem(actual, expected, 0, 0):
        raise AssertionError(problem)
