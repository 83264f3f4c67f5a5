"""Reading .npy files, never through pickle."""

from __future__ import annotations

import os
import re
import warnings
from pathlib import Path

import numpy as np

from .errors import ArgumentError
from .layout import AnyArray

_LONGEST_HEADER = 10_000


def read_npy(path: str | os.PathLike[str]) -> AnyArray:
    """A read-only map of the file, so that a header cannot claim more than the file holds."""
    try:
        with Path(path).open("rb") as file:
            start = file.read(_LONGEST_HEADER)
    except OSError as error:
        raise ArgumentError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if not start.startswith(np.lib.format.MAGIC_PREFIX):
        raise ArgumentError(f"{path} is not a .npy file. Write it with numpy.save.")
    if re.search(rb"'\|O", start[12:].partition(b"\n")[0]):
        raise ArgumentError(
            f"{path} holds Python objects, and reading those could run code. "
            "Save an array of numbers."
        )
    try:
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
    except Exception as error:  # NumPy's header parser raises whatever its parts raise.
        raise ArgumentError(f"{path} is damaged or cut short ({error}). Save it again.") from None
