"""NumPy values as JSON."""

from __future__ import annotations

from typing import Any

import numpy as np


def plain(value: Any) -> Any:
    """JSON has no NaN, so that is a string. A float32 gets only the digits that it needs."""
    if not isinstance(value, np.ndarray | np.generic):
        return value
    value = np.asarray(value)
    if value.ndim:
        return [plain(item) for item in value] if value.dtype.kind in "fV" else value.tolist()
    if value.dtype.names:
        return {name: plain(value[name]) for name in value.dtype.names}
    if value.dtype.kind != "f":
        return value.item()
    if np.isfinite(value):
        return float(str(value[()]))
    return "NaN" if np.isnan(value) else "Infinity" if value > 0 else "-Infinity"
