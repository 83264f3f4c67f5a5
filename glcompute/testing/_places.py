"""Saying and showing where two arrays differ."""

from __future__ import annotations

import numpy as np

from .._model.layout import AnyArray

_MOST_RUNS = 4
_SMALLEST_SIDE = 256


def spans(indices: AnyArray, length: int) -> str:
    """Sorted indices on one axis, in the words that point at the usual bugs."""
    first, last, steps = indices[0], indices[-1], np.diff(indices)
    if len(indices) == length > 1:
        return "all"
    if len(indices) > 3 and steps[0] > 1 and (steps == steps[0]).all():
        return f"{first} to {last} in steps of {steps[0]}"
    breaks = np.flatnonzero(steps > 1)
    if len(breaks) >= _MOST_RUNS:
        return f"{len(indices):,} of those from {first} to {last}"
    runs = np.split(indices, breaks + 1)
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def spans_by_axis(wrong: AnyArray) -> list[str]:
    axes = range(wrong.ndim)
    return [
        spans(
            np.flatnonzero(wrong.any(axis=tuple(a for a in axes if a != axis))), wrong.shape[axis]
        )
        for axis in axes
    ]


def diff_picture(wrong: AnyArray, error: AnyArray, backdrop: AnyArray) -> AnyArray:
    """A faint `backdrop` in grey, with differences from red (small) to yellow (the largest).

    All three are (height, width). A small picture is enlarged, so that one pixel can be seen.
    """

    def scaled(values: AnyArray, low: float | None = None) -> AnyArray:
        finite = np.isfinite(values)
        if not finite.any():
            return np.ones(values.shape)
        low = values[finite].min() if low is None else low
        with np.errstate(all="ignore"):
            return np.nan_to_num((values - low) / (values[finite].max() - low or 1), nan=1).clip(
                0, 1
            )

    picture = np.repeat((30 + 70 * scaled(backdrop.astype(float)))[..., np.newaxis], 3, axis=2)
    picture[wrong] = (255, 0, 0)
    picture[wrong, 1] = 220 * scaled(error[wrong].astype(float), 0) ** 2
    zoom = max(1, _SMALLEST_SIDE // max(wrong.shape))
    return picture.astype(np.uint8).repeat(zoom, axis=0).repeat(zoom, axis=1)
