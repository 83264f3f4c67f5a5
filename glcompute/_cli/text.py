"""Plain-text tables, which stay whole in a pipe or a narrow terminal."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from .output import printable


def aligned(rows: Sequence[Sequence[str]], sides: str) -> list[str]:
    """`sides` has < or > for each column; its last stands for all further ones."""
    widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
    sides = sides.ljust(len(widths), sides[-1])
    return [
        "  ".join(f"{cell:{sides[i]}{widths[i]}}" for i, cell in enumerate(row)).rstrip()
        for row in rows
    ]


def by_axis(numbers: Sequence[int] | None) -> str:
    """`16 × 8`, without the axes of size 1 at the end."""
    shown = list(numbers or ())
    while len(shown) > 1 and shown[-1] == 1:
        shown.pop()
    return " × ".join(f"{number:,}" for number in shown) or "-"


def counted(numbers: Sequence[int], noun: str) -> str:
    return f"{by_axis(numbers)} {noun}{'s' * (math.prod(numbers) != 1)}"


def say(lines: Iterable[str], aside: bool = False) -> None:
    """Print to standard output, or `aside` to standard error, in the order of the calls."""
    stream = sys.stderr if aside else sys.stdout
    encoding = stream.encoding or "utf-8"
    for line in lines:
        if not encoding.lower().startswith("utf"):
            line = line.replace("×", "x").encode(encoding, "backslashreplace").decode(encoding)
        print(printable(line), file=stream)
    stream.flush()
